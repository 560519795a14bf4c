"""FLF with the `portrait` option, on the gallery."""

import json
import signal

import numpy as np
import pytest
import torch
from scipy.stats import pearsonr

import studio
from studio.data.gallery import GALLERY_DIR
from studio.data.labels import Labels
from studio.faces.shape import MIRROR_ORDER
from studio.methods.flf.portrait.measuring import Heads

SHARP = {"patch_directions": 24, "soft_dye": True, "d_from_edges": True, "joint_effect": True}
SHARP |= {"learnt_spread": 0.25, "erasure_share": 0.6, "lasting_d": True}


@pytest.fixture(scope="module", params=[{}, SHARP], ids=["plain", "sharp"])
def settings(request, tiny_portrait):
    return tiny_portrait | request.param


@pytest.fixture(scope="module")
def trained(tmp_path_factory, settings):
    return studio.train("flf", None, tmp_path_factory.mktemp("runs") / "a", settings=settings, steps=6)


def test_an_attribute_that_the_user_trained_edits_a_photo(trained):
    """The linear start gives this at once. The gallery's own smiling photo says how wide a smile is."""
    neutral, smiling = (studio.load_face(GALLERY_DIR / f"05-{each}.jpg") for each in ("neutral", "smiling"))
    faces = (neutral, smiling, trained.edit(neutral, {"expression": "smiling"}, s_from=neutral))
    plain, real, edited = (np.linalg.norm(face.landmarks[54] - face.landmarks[48]) for face in faces)
    assert 0.3 < (edited - plain) / (real - plain) < 1.7


def test_a_resumed_run_ends_with_the_same_weights(trained, settings, tmp_path):
    def stop(job, done, total):
        if job == "Training" and done == 3:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        studio.train("flf", None, tmp_path, settings=settings, steps=6, progress=stop)
    resumed, unbroken = studio.train("flf", None, tmp_path, resume=True).encoder, trained.encoder
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)


def test_settings_that_do_not_fit_together_are_refused(tiny_portrait, tmp_path):
    with pytest.raises(studio.StudioError, match="an even batch_size"):
        studio.train("flf", None, tmp_path, settings=tiny_portrait | {"batch_size": 7})


def test_no_d_turns_the_head(trained):
    codes = trained.encode([GALLERY_DIR / f"{number:02}-neutral.jpg" for number in range(1, 13)])
    shapes = [
        trained.encoder.layers({"d": d, "s": codes["s"][0], "l": codes["l"][0]}).landmarks for d in codes["d"]
    ]
    moves = np.array(shapes[1:]) - shapes[0]
    assert np.abs(moves).max() > 0.3
    assert moves[:, MIRROR_ORDER] * (-1, 1) == pytest.approx(moves, abs=1e-3)


def test_the_erasure_takes_s_from_the_learnt_numbers_of_d_alone(tiny_portrait, tmp_path):
    gallery, found = studio.open_collection("gallery"), []
    for share in (0, 0.5):
        settings, run = tiny_portrait | {"mirror": False, "erasure_share": share}, tmp_path / str(share)
        model = studio.train("flf", None, run, settings=settings, steps=4)
        seen = gallery.select(gallery.table["id"].isin(json.loads((run / "split.json").read_text())["train"]))
        d, smiles = model.encode(seen)["d"], seen.table["expression"] == "smiling"
        found.append((d[:, :-4], max(abs(pearsonr(each, smiles).statistic) for each in d[:, -4:].T)))
    (linear, before), (also_linear, after) = found
    assert after < 0.005 and before > 0.05
    assert np.corrcoef(linear.ravel(), also_linear.ravel())[0, 1] > 0.99


def test_lasting_d_is_fitted_at_the_end_or_says_why_not(tiny_portrait, tmp_path):
    for size, fits in ((2, True), (16, False)):
        said, settings = [], tiny_portrait | {"lasting_d": True, "linear_size": size, "d_size": size}
        model = studio.train(
            "flf", None, tmp_path / str(size), settings=settings, steps=30 if fits else 2, notify=said.append
        )
        assert bool(model.encoder.network.quadratic_eraser.effects.any()) == fits
        assert any("Too few images" in each for each in said) != fits


def test_a_column_that_only_the_preset_names_is_explained(tiny_portrait, tmp_path):
    with pytest.raises(studio.StudioError, match=r"no column 'male'.*`confounders` names it"):
        studio.train("flf", None, tmp_path, settings=tiny_portrait | {"confounders": ["male"]})


def test_fine_tuning_on_few_faces_keeps_the_effects_and_takes_a_portrait_preset(trained, tmp_path):
    few, said = studio.open_collection("gallery").select(range(24)), []
    quick = {"confounders": [], "perceptual_weight": 0, "batch_size": 4, "mixed_precision": False}
    tuned = studio.train(
        "flf",
        few,
        tmp_path,
        init=trained,
        attributes="expression",
        settings=quick,
        steps=1,
        notify=said.append,
    )
    assert tuned.encoder.network.linear.texture_effects.equal(trained.encoder.network.linear.texture_effects)
    assert any("The portraits" in each for each in said) and any("effect" in each for each in said)


def test_a_thing_keeps_its_form_if_new_faces_give_none():
    linear = studio.load_model("flf-portraits-3", "cpu").encoder.network.linear
    form, smile = linear.texture_effects[3].clone(), linear.texture_effects[0].clone()
    generator = torch.Generator().manual_seed(0)
    sizes = ((3, 128, 128), (3, 128, 128), (2, 128, 128), (2, 3), (136,), (len(linear.own_to_shape),))
    heads = Heads(*(torch.rand(20, *size, generator=generator) for size in sizes))
    s = (torch.rand(20, 9, generator=generator) < 0.5).float()
    labels = Labels({str(number): [] for number in range(9)})
    linear.fit_effects([heads], s, s[:, :0], labels, torch.arange(20) // 2)
    assert linear.texture_effects[3].equal(form) and not linear.texture_effects[0].equal(smile)


def test_a_control_that_is_fine_tuned_on_few_faces_gets_effects(tiny_portrait, tmp_path):
    plain = studio.train("flf", None, tmp_path / "a", settings=tiny_portrait | {"control": "plain"}, steps=1)
    settings = tiny_portrait | {"control": "none", "confounders": [], "perceptual_weight": 0}
    few = studio.open_collection("gallery").select(range(24))
    tuned = studio.train("flf", few, tmp_path / "b", init=plain, settings=settings, steps=1)
    assert tuned.encoder.network.linear.texture_effects.any()
