import copy
import re

import ipywidgets
import numpy as np
import pandas as pd
import pytest
import traitlets
from PIL import Image

import studio
from studio import widgets
from studio.pages.map.maps import Maps


def test_swap_follows_its_traits(dag, face, donor):
    swap, heard = widgets.Swap(dag, appearance=face, geometry="14-neutral.jpg"), []
    swap.observe(lambda change: heard.append(change.new), "amount")
    slider = ipywidgets.FloatSlider(0.25)
    ipywidgets.link((slider, "value"), (swap, "amount"))
    slider.value, swap.regions = 0.5, "Jaw"
    assert isinstance(swap, ipywidgets.DOMWidget) and heard == [0.25, 0.5] and swap.regions == ("jaw",)
    np.testing.assert_array_equal(swap.result.image, studio.swap_geometry(face, donor, 0.5, ["jaw"]).image)


def test_swap_keeps_nothing_until_asked_and_its_view_holds_every_setting(dag, face, donor, tmp_path):
    swap = widgets.Swap(dag, appearance=face, geometry=donor)
    assert (swap.keep, swap.appearance_amount) == ((), 0)
    swap.keep, swap.appearance_amount = "expression, pose", 0.4
    swap.save(tmp_path / "swap.view")
    expected = studio.morph(face, donor, 1, 0.4, keep=("pose", "expression"))
    np.testing.assert_array_equal(widgets.open_view(tmp_path / "swap.view").result.image, expected.image)
    assert "keeping its pose and expression, with 40%" in swap.figure().caption


def test_the_map_is_coloured_by_expression_apart_from_own_shape(explorer):
    maps = widgets.Map(explorer, method="pca", colour="smile")
    table = Maps(maps._controller.workspace, maps._view).table()
    neutral, smiling = (table[table["expression"] == each] for each in ("neutral", "smiling"))
    assert (smiling["smile"].to_numpy() > neutral["smile"].to_numpy()).all()
    assert np.corrcoef(smiling["own shape 1"], neutral["own shape 1"])[0, 1] > 0.8


def test_codes_decodes_what_its_traits_say(flf, face, donor):
    codes = widgets.Codes(
        flf, images=[face, donor], d_from=1, s_from=0, l_from=0, attributes={"Eyeglasses": 1}
    )
    a, b = flf.encode(face), flf.encode(donor)
    a["s"][0, flf.attributes.index("eyeglasses")] = 1
    np.testing.assert_allclose(codes.result, flf.decode(b["d"], a["s"], a["l"])[0], atol=1)
    codes.attributes = {"hair_colour=blond": 1}
    assert codes.attributes["eyeglasses"] == 1 and codes.attributes["hair_colour=black"] == 0
    codes.s_from = 1
    assert list(codes.attributes.values()) == pytest.approx(b["s"][0], abs=1e-4)


def test_the_sliders_outlast_a_new_donor_but_not_their_own_image_or_a_reset(flf, face, donor):
    codes = widgets.Codes(flf, images=[face], attributes={"eyeglasses": 1})
    codes.images = [*codes.images, donor]
    assert codes.attributes["eyeglasses"] == 1
    codes.images = codes.images[::-1]
    assert codes.attributes["eyeglasses"] < 0.5
    plain, codes.attributes = codes.result, {"eyeglasses": 1}
    codes.reset_attributes()
    assert codes.attributes["eyeglasses"] < 0.5 and np.array_equal(codes.result, plain)


def test_neighbours_shows_the_explorers_answers(explorer):
    rows = widgets.Neighbours(explorer, probe="07-smiling.jpg", k=4, other_people=True).result
    expected = explorer.neighbours("07-smiling.jpg", "geometry", 4, other_people=True)
    pd.testing.assert_frame_equal(
        rows[rows["code"] == "geometry"].drop(columns="code").reset_index(drop=True), expected
    )


def test_a_selection_is_a_table_however_it_is_given(explorer):
    maps, table = widgets.Map(explorer), explorer.collection.table
    mask = table["person"] == "composite 03"
    assert maps.selection.empty and list(maps.selection) == list(table)
    gappy = mask.astype("boolean").mask(table["person"] == "composite 04")
    for chosen in (
        mask,
        gappy,
        table[mask],
        ["03-smiling.jpg", "03-neutral.jpg"],
        explorer.collection.select(mask),
    ):
        maps.selection = None
        assert maps.selection.empty and maps.selected_ids == ()
        maps.selection = chosen
        assert maps.selection["person"].tolist() == ["composite 03"] * 2
        assert maps.selected_ids == ("03-neutral.jpg", "03-smiling.jpg")


def test_a_skipped_image_is_neither_selected_nor_in_the_legend(album, dag):
    (album / "nobody").mkdir()
    Image.new("RGB", (80, 80)).save(album / "nobody" / "wall.png")
    maps = widgets.Map(dag, album, colour="person", selection=["nobody/wall.png", "ben/1.jpg"])
    assert maps.selected_ids == ("ben/1.jpg",)
    colouring = Maps(maps._controller.workspace, maps._view).colouring("person")
    assert sorted(colouring.texts[:-1]) == ["Zoë Lee", "anna", "ben"] and not colouring.any_missing


def test_maps_and_neighbours_link_both_ways(explorer, flf, face):
    maps, other, neighbours = widgets.Map(explorer), widgets.Map(flf), widgets.Neighbours(explorer)
    ipywidgets.link((maps, "probe"), (neighbours, "probe"))
    ipywidgets.link((maps, "selected_ids"), (other, "selected_ids"))
    maps.probe = 5
    assert neighbours.probe == "03-smiling.jpg"
    neighbours.probe = face
    assert maps.probe is face
    other.selection = ["02-neutral.jpg"]
    assert maps.selection["id"].tolist() == ["02-neutral.jpg"]


@pytest.mark.parametrize(
    ("kind", "name", "value", "message"),
    [
        ("Swap", "amount", 9, "greater than"),
        ("Swap", "amount", float("nan"), "expected a float"),
        ("Swap", "appearance", None, "photo"),
        ("Codes", "images", None, "room for 1 to"),
        ("Map", "codes", None, "give two"),
        ("Swap", "geometry", "nobody.jpg", "nobody.jpg does not exist"),
        ("Swap", "regions", ["ears"], "choose from 'jaw'"),
        ("Swap", "keep", "hair", "cannot keep 'hair'"),
        ("Codes", "d_from", 7, "names no image"),
        ("Codes", "attributes", {"hat": 1}, "no attribute 'hat'"),
        ("Neighbours", "blended", ("geometry", "geometry"), "two different codes"),
        ("Map", "colour", "age", "cannot be 'age'"),
        ("Map", "method", "mds", "choose pca"),
        ("Map", "selected_ids", ["x.jpg"], "no image 'x.jpg'"),
    ],
)
def test_a_wrong_value_is_refused_and_the_old_one_stays(kind, name, value, message):
    widget = getattr(widgets, kind)()
    before = getattr(widget, name)
    with pytest.raises((studio.StudioError, traitlets.TraitError), match=message):
        setattr(widget, name, value)
    assert getattr(widget, name) == before


def test_a_wrong_model_or_trait_is_refused(dag, flf):
    for make in (lambda: widgets.Swap(flf), lambda: widgets.Codes(dag), lambda: widgets.Map(dag, color="x")):
        with pytest.raises(studio.StudioError, match=r"DAG model|no decoder|no trait 'color'"):
            make()


def test_objects_show_as_a_cells_last_line_with_their_text_inert(awkward, dag, face):
    photos = studio.open_collection(awkward)
    scores = studio.evaluate({"<b>": dag}, photos, measures="verification")
    shown = [
        each._repr_html_() for each in (photos, scores, dag, studio.Face(face.image, face.landmarks, "<b>"))
    ]
    assert shown[0].count("<img") == 8 and "&lt;img src=x" in shown[0] and "<i>" not in shown[0]
    assert (
        "&lt;b&gt;" in shown[1]
        and f"{scores['value'].iloc[0]:.2%}" in shown[1]
        and type(scores) is pd.DataFrame
    )
    assert "non-commercial" in shown[2] and "&lt;b&gt;" in shown[3]


def test_a_mask_is_read_by_its_index(explorer):
    maps, table = widgets.Map(explorer, method="pca"), explorer.collection.table
    shuffled = table.sample(frac=1, random_state=0)
    for each in (shuffled, shuffled.set_index("id")):
        maps.selection = None
        maps.selection = each["person"] == "composite 03"
        assert maps.selected_ids == ("03-neutral.jpg", "03-smiling.jpg")
        assert set(explorer.collection.select(each["person"] == "composite 03").table["person"]) == {
            "composite 03"
        }


def test_a_change_inside_a_dict_counts_as_setting_its_trait(flf):
    codes, other = widgets.Codes(flf), widgets.Codes(flf, attributes={"bangs": 1, "eyeglasses": 1})
    held = codes.attributes
    held["bangs"] = 1
    held.update(eyeglasses=1)
    np.testing.assert_array_equal(codes.result, other.result)
    with pytest.raises(studio.StudioError, match="not allowed"):
        codes.attributes["bangs"] = 9
    assert codes.attributes["bangs"] == 1 and type(copy.deepcopy(codes.attributes)) is dict


def test_named_selections_are_labels_that_views_keep_and_train_takes(album, dag, tiny_flf, tmp_path):
    maps = widgets.Map(dag, album, method="pca", named_selections={"Team = a": ["anna/1.jpg", "ben/1.jpg"]})
    maps.named_selections["keen"] = ["ben/1.jpg", "ben/2.jpg"]
    maps.named_selections["person = bea"] = ["anna/2.jpg"]
    with pytest.raises(studio.StudioError, match="has a column 'person' already"):
        maps.named_selections["person"] = ["anna/2.jpg"]
    maps.save(tmp_path / "map.view")
    widgets.open_view(tmp_path / "map.view").save(labels := tmp_path / "elsewhere" / "labels.csv")
    table = studio.open_collection(labels).table.set_index("id")
    assert (
        table.index[table["keen"] == 1].tolist() == ["ben/1.jpg", "ben/2.jpg"] and table["keen"].count() == 6
    )
    assert table["team"].dropna().to_dict() == {"anna/1.jpg": "a", "ben/1.jpg": "a"}
    assert table["person"][["anna/1.jpg", "anna/2.jpg"]].tolist() == ["anna", "bea"]
    settings = tiny_flf | {"target": "person", "attributes": ["keen"], "batch_size": 4}
    assert studio.train("flf", labels, tmp_path / "run", settings=settings, steps=1).attributes == ["keen"]


def test_neighbours_come_only_from_among_a_query(explorer):
    rows = widgets.Neighbours(explorer, among="expression = smiling", k=3).result
    expected = explorer.neighbours(0, "geometry", 127).query("expression == 'smiling'")
    assert rows["id"][rows["code"] == "geometry"].tolist() == expected["id"].head(3).tolist()


def test_a_reopened_view_has_its_folder_and_its_probe(album, dag, face, tmp_path):
    widgets.Swap(dag, album).save(view := tmp_path / "it.view")
    assert "of album" in widgets.open_view(view)._controller.sample_thumbnails()["credit"]
    for probe in ("ben/2.jpg", face):
        widgets.Map(dag, album, method="pca", probe=probe, photos=[face]).save(tmp_path / "map.view")
        again = widgets.open_view(tmp_path / "map.view")
        assert (
            getattr(again.probe, "name", again.probe) in ("ben/2.jpg", "01-smiling.jpg")
            and len(again.photos) == 1
        )
        assert type(again.probe) is type(probe)
    album.rename(tmp_path / "moved")
    with pytest.warns(UserWarning, match="had samples of album; these are of gallery"):
        assert widgets.open_view(view).appearance.name.endswith("1.jpg")


def test_regions_are_given_as_to_swap_geometry(dag):
    swap = studio.widgets.Swap(dag, regions="jaw, nose", amount=-0.5)
    assert swap.regions == ("jaw", "nose")
    swap.regions = None
    assert len(swap.regions) == 5
    assert any("\u221250% of B's geometry" in text.get_text() for text in swap.figure().axes[0].texts)


@pytest.mark.parametrize(("k", "width"), [(20, "double"), (50, "double"), (8, "single")])
def test_every_neighbour_in_a_figure_has_its_cosine(explorer, k, width):
    widget = studio.widgets.Neighbours(explorer, k=k)
    texts = [text.get_text() for text in widget.figure(width).axes[0].texts]
    cosines = [float(text) for text in texts if re.fullmatch(r"-?[01]\.\d+", text)]
    assert cosines == pytest.approx(widget.result["similarity"].tolist(), abs=0.006) and "Probe" in texts


def test_a_neighbours_figure_names_a_copy_a_second_photo_and_an_empty_search(explorer):
    first, second = explorer.collection.table["id"].iloc[[0, 9]]
    widget = studio.widgets.Neighbours(explorer, probe=explorer.collection.image(0), second=second)
    figure = widget.figure()
    assert any(text.get_text().endswith("\ncopy") for text in figure.axes[0].texts)
    assert f"from {second}." in figure.caption
    widget.probe, widget.among = first, "person = nobody"
    assert "No image matches" in [text.get_text() for text in widget.figure().axes[0].texts]
