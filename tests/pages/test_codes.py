from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from PIL import Image

import studio
from studio.data.gallery import GALLERY_DIR
from studio.faces.transfer import with_change
from studio.models.catalogue import shipped_models
from studio.pages.codes.controller import CodesController
from studio.pages.codes.encoded_image import encoded_image
from studio.pages.codes.export import export
from studio.pages.codes.figure import draw
from studio.pages.codes.mix import Mix
from studio.pages.codes.panels import mixed
from studio.pages.codes.view import CodesView
from studio.pages.controller import Notice
from studio.pages.table import controllers_for
from studio.workspace.photo import Photo
from studio.workspace.samples import samples_for
from studio.workspace.workspace import Workspace


@pytest.fixture(scope="module")
def view(face, donor):
    return CodesView((Photo("a", face), Photo("b", donor)))


@pytest.fixture(scope="module")
def codes(flf):
    return CodesController(Workspace(flf))


def test_a_mix_is_what_the_model_decodes(view, flf, face, donor):
    a, b, mix = flf.encode(face), flf.encode(donor), Mix(flf.encoder, replace(view, donors=(1, 0, 0)))
    assert np.array_equal(mix.decoded(), flf.decode(d=b["d"], s=a["s"], l=a["l"])[0])
    _, own, swapped = mix.grid()[0]
    assert np.array_equal(own, mix.images[0].reconstruction)
    assert np.abs(swapped / 1.0 - mix.decoded()).max() <= 1


def test_interpolating_and_zeroing_touch_one_code_each(view, flf):
    mix = Mix(flf.encoder, replace(view, blended="l", towards=1, amount=0.25, zeroed=("d",)))
    (a, b), codes = (image.codes for image in mix.images), mix.codes()
    np.testing.assert_allclose(codes["l"], 0.75 * a["l"] + 0.25 * b["l"], atol=1e-6)
    assert not codes["d"].any() and np.array_equal(codes["s"], a["s"])
    assert mix.recipe() == {"d": "zero", "s": "A", "l": "A, 25% to B"}


def test_the_values_of_a_category_make_room_for_the_one_that_was_moved(view, flf):
    hair = [column for column, name in enumerate(flf.attributes) if name.startswith("hair_colour=")]
    s = np.zeros(len(flf.attributes))
    s[hair] = 0.6, 0.3, 0.1, 0
    mix = Mix(flf.encoder, replace(view, s=tuple(s)))
    assert mix.with_attributes({hair[3]: 0}).attributes()[hair] == pytest.approx([0.6, 0.3, 0.1, 0])
    assert mix.with_attributes({hair[1]: 0.65}).attributes()[hair] == pytest.approx([0.3, 0.65, 0.05, 0])


_INDEX = st.integers(0, 3)


@given(st.tuples(_INDEX, _INDEX, _INDEX), _INDEX, st.sets(_INDEX), _INDEX)
def test_removing_an_image_moves_nothing_to_another_in_silence(codes, face, donors, towards, ticked, gone):
    photos = tuple(Photo(name, face) for name in "abcd")
    before = CodesView(photos, donors, towards=towards, amount=0.5, top=tuple(ticked))
    outcome = codes.remove_photo(before, photos[gone])
    assert isinstance(outcome, Notice) == (gone in donors)
    after = outcome.view if gone in donors else outcome
    assert all(
        after.images[new] == photos[old] for old, new in zip(donors, after.donors, strict=True) if old != gone
    )
    assert after.amount == 0 if towards == gone else after.images[after.towards] == photos[towards]
    added = codes.add_photo(after, new := Photo("e", face))
    assert {added.images[n] for n in added.axes[0]} == {photos[n] for n in ticked - {gone}} | {new}
    assert codes.remove_photo(added, photos[gone]) == added


def test_the_photo_changes_only_on_the_head(view, flf, face, tmp_path):
    mix = Mix(flf.encoder, view)
    assert np.array_equal(mix.on_photo(), face.image)
    saved = Image.open(export(Mix(flf.encoder, replace(view, donors=(0, 1, 0))), tmp_path, "photo"))
    changed = np.abs(np.array(saved, int) - face.image).max(axis=2)
    mouth = face.landmarks[48:].mean(axis=0).astype(int)
    assert changed[mouth[1] - 15 : mouth[1] + 15, mouth[0] - 30 : mouth[0] + 30].mean() > 8
    assert not changed[:20, :20].any() and "only the decoded change" in saved.info["Description"]


@given(st.integers(0, 255), st.integers(0, 255))
def test_a_photo_that_equals_its_reconstruction_becomes_the_mix(old, new):
    before, after = (np.full((8, 8, 3), level, np.uint8) for level in (old, new))
    assert np.array_equal(with_change(before, before, after), after)


def test_a_small_change_lands_at_the_same_place_of_a_larger_image():
    before, after = np.zeros((2, 20, 20, 3), np.uint8)
    after[12, 5] = 200
    changed = with_change(np.zeros((100, 100, 3), np.uint8), before, after)
    assert np.unravel_index(changed[..., 0].argmax(), (100, 100)) == (62, 27)


def test_flf_digits_reads_the_digits_that_we_draw():
    model = studio.load_model("flf-digits", "cpu").encoder
    images = [encoded_image(model, opener()) for opener in samples_for(model).openers[:30]]
    read = model.predict_y({"d": np.array([image.codes["d"] for image in images])})[:, 0]
    assert np.mean(read == [int(image.name[0]) for image in images]) >= 0.9


def test_flf_lighting_lights_the_side_that_is_named(face):
    model = studio.load_model("flf-lighting", "cpu")
    codes = model.encode(face)
    left = model.decode(**codes | {"s": [name == "lighting=upper left" for name in model.attributes]})[0]
    assert left[:, :20].mean() > 2 * left[:, -20:].mean()


def test_the_models_are_small():
    sizes = {
        name: sum(path.stat().st_size for path in folder.iterdir())
        for name, folder in shipped_models().items()
    }
    assert sizes["flf-faces"] + sizes["flf-digits"] + sizes["flf-lighting"] < 30e6
    assert max(sizes["flf-portraits"], sizes["flf-portraits-2"]) < 20e6


def test_whatever_names_no_model_keeps_the_first_ones_but_the_app_starts_with_portraits():
    def names(**newer):
        return [each.model.name for each in controllers_for("codes", Workspace(), strict=True, **newer)]

    assert names() == ["flf-faces", "flf-digits", "flf-lighting"]
    assert names(newer=True) == ["flf-portraits", *names()]
    assert Workspace().names == ["dag-faces", "flf-faces", "flf-lighting"]
    assert studio.load_model().name == "dag-faces" and "bangs" in studio.widgets.Codes().attributes
    assert "flf-faces" in studio.figures.draw("swap-grid", count=2).caption


def test_the_lighting_page_opens_on_faces_that_are_lit_from_different_sides():
    photos = samples_for(studio.load_model("flf-lighting", "cpu").encoder).first_photos()
    cheeks = [
        [p.image[y, x].mean() for x, y in p.content.landmarks[[[2, 31], [14, 35]]].mean(axis=1).astype(int)]
        for p in photos
    ]
    left_over_right = np.divide(*np.transpose(cheeks))
    assert left_over_right.max() > 1.4 and left_over_right.min() < 0.7
    assert 0.85 < left_over_right[0] < 1.15  # The one that is edited is evenly lit.


def test_a_figure_names_what_was_set_and_gives_no_rate_beside_a_photo(codes, view, flf):
    changed = codes.set_attributes(replace(view, with_photo=True), {"eyeglasses": 1.5})
    assert "Eyeglasses = 1.5" in draw(codes, changed, None).caption
    slider = f"s {flf.attributes.index('eyeglasses')}"
    assert codes.controls(changed)[slider].info == ""
    assert codes.controls(replace(changed, with_photo=False))[slider].info.startswith("works 9")


def test_the_second_portrait_model_rebuilds_the_hair_and_a_vivid_wall():
    face = studio.load_face(GALLERY_DIR / "30-neutral.jpg")
    image = face.image.copy()
    image[:, : int(face.landmarks[0, 0]) - 40] = (110, 0, 200)
    model = studio.load_model("flf-portraits-2", "cpu")
    square = model.encoder.preprocessing(painted := studio.load_face(image)).square
    errors = np.abs(model.decode(**model.encode(painted))[0] - square.astype(int))
    assert (square[:, :4] == (110, 0, 200)).all() and errors[:, :4].mean() < 6
    assert errors[:30].mean() < 4 and errors.mean() < 5


def test_the_second_portrait_model_opens_a_mouth_without_a_smile():
    model = studio.load_model("flf-portraits-2", "cpu")
    codes = model.encode(GALLERY_DIR / "30-neutral.jpg")

    def lips(smiling, open_mouth):
        s = np.concatenate([[smiling, open_mouth], codes["s"][0, 2:]]).astype(np.float32)
        points = model.encoder.layers({"d": codes["d"][0], "s": s, "l": codes["l"][0]}).landmarks
        return np.linalg.norm(points[[54, 66]] - points[[48, 62]], axis=1)

    (width, gap), (smiles_width, _) = lips(0, 1) - lips(0, 0), lips(1, 1) - lips(0, 0)
    assert gap > 1 and abs(width) < smiles_width / 5


@pytest.mark.parametrize(("donors", "named"), [((1, 0, 0), True), ((0, 0, 0), False)])
def test_the_photos_heading_names_a_d_from_another_image(view, flf, donors, named):
    assert ("d from B" in mixed(Mix(flf.encoder, replace(view, donors=donors, with_photo=True)))) == named


def test_the_photos_heading_names_a_blend_of_d(view, flf):
    blended = replace(view, blended="d", towards=1, amount=1.0, with_photo=True)
    assert "d from A, 100% to B" in mixed(Mix(flf.encoder, blended))


def test_the_figure_of_the_leaks_tab_has_the_stored_probes(codes, view, flf):
    figure = draw(codes, replace(view, showing="leaks"), None)
    row = next(
        r for r in flf.encoder.report["rows"] if (r["code"], r["measure"]) == ("d", "s, MLP probe, paper")
    )
    (axes,) = figure.axes
    names = [
        [each.get_text() for each in labels] for labels in (axes.get_xticklabels(), axes.get_yticklabels())
    ]
    place = names[0].index("Paper,\nMLP"), [name[:8] for name in names[1]].index("s from d")
    assert [text.get_text() for text in axes.texts if text.get_position() == place] == [
        f"{100 * row['value']:.1f}"
    ]


def test_the_figure_names_another_d_under_the_photo(codes, view):
    figure = draw(codes, replace(view, donors=(1, 0, 0), with_photo=True), None)
    assert "d from B" in [text.get_text() for text in figure.findobj(Text)]


def test_the_figure_names_each_of_several_changes_under_the_photo(codes, view):
    asked = {"smiling": 1.5, "eyeglasses": 1, "bangs": 1, "hair_colour": "gray"}
    edited = codes.set_attributes(replace(view, donors=(1, 0, 0), with_photo=True), asked)
    texts = [text.get_text().split("\n") for text in draw(codes, edited, None).findobj(Text)]
    assert [set(lines) for lines in texts if lines[0] == "d from B"] == [
        {"d from B", "Smiling = 1.5", "Eyeglasses = 1", "Bangs = 1", "Hair colour: gray = 1"}
    ]


def test_the_figure_says_that_glasses_stayed_on(face):
    model = studio.load_model("flf-portraits", "cpu")
    page, worn = CodesController(Workspace(model)), model.edit(face, {"eyeglasses": 1})
    view = CodesView((Photo("a", worn),), with_photo=True)
    off, older = (
        draw(page, page.set_attributes(view, each), None) for each in ({"eyeglasses": 0}, {"older": 1})
    )
    assert "cannot be taken off" in off.caption and "cannot" not in older.caption
    assert "Eyeglasses = 0\n(not all carried over)" in [text.get_text() for text in off.findobj(Text)]


def test_the_leaks_tab_of_a_model_without_probes_still_gives_a_figure(codes, view, monkeypatch):
    monkeypatch.setattr(codes.model, "report", {})
    assert draw(codes, replace(view, showing="leaks"), None).caption.startswith("A mix decoded")


@pytest.mark.parametrize("with_photo", [False, True])
def test_a_mix_warns_of_a_doubtful_donor(view, flf, donor, with_photo):
    doubted = Photo("b", replace(donor, name="<b>.jpg", _was_doubtful=True))
    view = replace(view, images=(view.images[0], doubted), with_photo=with_photo)
    unused, used = (mixed(Mix(flf.encoder, replace(view, donors=(d, 0, 0)))) for d in (0, 1))
    assert "doubtful" not in unused and used.count("landmarks of &lt;b&gt;.jpg are doubtful") == 1
