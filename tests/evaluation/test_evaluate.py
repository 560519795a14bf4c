import shutil

import numpy as np
import pandas as pd
import pytest

import studio
from studio.data.gallery import GALLERY_DIR
from studio.faces.alignment import template


def value(table, model, code, measure):
    return table.set_index(["model", "code", "measure"])["value"].to_dict()[model, code, measure]


class Handmade:
    """Codes whose content is known: the landmarks, and the colours of patches around some of them."""

    def __init__(self, names=("geometry", "appearance")):
        self.names = names

    def encode(self, faces):
        shapes = np.array([(face.landmarks - template(112)).ravel() for face in faces])
        colours = np.array([face.image[28:84, 28:84].mean(axis=(0, 1)) - (180, 135, 115) for face in faces])
        return dict(zip(self.names, (shapes, colours), strict=True))


@pytest.fixture(scope="module")
def some():
    return studio.open_collection().select(np.arange(24))


def test_the_swap_and_neighbour_tests_pass_true_codes_and_fail_crossed_ones(some):
    models = {"true": Handmade(), "crossed": Handmade(("appearance", "geometry"))}
    table = studio.evaluate(models, some, measures="swap, neighbors")
    for code in ("appearance", "geometry"):
        assert value(table, "true", code, f"swap follows {code}") > 0.9
        assert value(table, "crossed", code, f"swap follows {code}") < 0.1
    for measure, nearer, further in (
        ("shape", "geometry", "appearance"),
        ("colour", "appearance", "geometry"),
    ):
        measure = f"neighbour {measure} distance"
        assert value(table, "true", nearer, measure) < value(table, "true", further, measure)


def test_a_file_of_codes_is_matched_by_id_and_scores_from_chance_to_perfect(tmp_path):
    table = studio.open_collection().table.sample(frac=1, random_state=0)
    noise = np.random.default_rng(0).normal(size=(128, 16))
    np.savez(
        tmp_path / "c.npz",
        id=np.array(table["id"], str),
        who=pd.get_dummies(table["person"], dtype=int).to_numpy(),
        noise=noise,
    )
    scores = studio.evaluate(tmp_path / "c.npz", None)
    for measure in ("verification accuracy", "rank-1"):
        assert value(scores, "c.npz", "who", measure) == 1
    assert value(scores, "c.npz", "noise", "verification accuracy") == pytest.approx(0.5, abs=0.15)
    assert value(scores, "c.npz", "noise", "rank-1") < 0.05


def test_a_run_is_scored_on_the_people_that_it_held_out(tiny_run):
    table = studio.evaluate(tiny_run, None, measures="identification")
    assert (table.attrs["split"], table["count"].tolist()) == ("test", [12] * 3)
    notes = []
    studio.evaluate(tiny_run, None, measures="identification", split="all", notify=notes.append)
    assert "104 of them are training images" in notes[-1]


def test_seeds_of_one_recipe_get_a_mean_and_a_spread(tiny_run, tiny, tmp_path):
    other = studio.train("dag", None, tmp_path / "other", settings=tiny, steps=4, seed=1, device="cpu")
    table = studio.evaluate([tiny_run, other], None, measures="swap")
    first, second, both = table[table["code"] == "geometry"].itertuples()
    assert both.model == "mean of tiny, other"
    assert (both.value, both.spread) == pytest.approx(
        ((first.value + second.value) / 2, abs(first.value - second.value) / 2**0.5)
    )


def test_an_ensemble_knows_what_its_members_know_between_them(tmp_path):
    ids, person = np.array(studio.open_collection().table["id"], str), np.arange(128) // 2
    for name, half in (("a", person // 8), ("b", person % 8)):
        np.savez(tmp_path / name, id=ids, identity=np.eye(8)[half])
    table = studio.evaluate([tmp_path / "a.npz", tmp_path / "b.npz"], None, ensemble=True)
    assert [value(table, model, "identity", "rank-1") for model in ("a.npz", "b.npz", "ensemble")] == [
        0,
        0,
        1,
    ]


def test_flipped_features_make_a_face_match_its_mirror_image(tmp_path, tiny_run):
    for number in range(1, 7):
        face = studio.load_face(GALLERY_DIR / f"{number:02}-neutral.jpg")
        shaded = (face.image * np.linspace(0.1, 1, 448)[:, None]).astype(np.uint8)
        for name, image in (("left.png", shaded), ("right.png", shaded[:, ::-1])):
            studio.Face(image, face.landmarks).save(tmp_path / str(number) / name)

    class Pixels:
        def encode(self, faces):
            return np.array([face.image.ravel() for face in faces])

    plain, flipped = (studio.evaluate(Pixels(), tmp_path, measures="identification", flip=f) for f in (0, 1))
    assert (plain["value"].item(), flipped["value"].item()) == (0, 1)


def test_distractors_take_the_place_of_the_other_people(some, dag):
    def rank_one(distractors):
        table = studio.evaluate(dag, some, measures="identification", distractors=distractors)
        return value(table, "dag-faces", "identity", "rank-1")

    assert rank_one(studio.open_collection().select(np.arange(100, 110))) > 0.8
    assert rank_one(some) == 0  # every probe finds itself among them


def test_attributes_transfer_frozen_and_fine_tuned(tmp_path, dag):
    table = studio.open_collection().table
    table = table.assign(smiling=table["expression"] == "smiling", split=["train"] * 96 + ["test"] * 32)
    table.to_csv(tmp_path / "labels.csv", index=False)
    before = dag.encode(table["path"][0])["identity"]
    scores = studio.evaluate(
        dag, tmp_path / "labels.csv", measures=["attributes", "attributes-tuned"], epochs=20
    )
    for kind in ("frozen", "fine-tuned"):
        assert value(scores, "dag-faces", "appearance+geometry", f"attributes, {kind}: smiling") > 0.85
    assert np.array_equal(dag.encode(table["path"][0])["identity"], before)


def test_dag_faces_has_two_different_codes_on_real_people(real_data, dag, tmp_path):
    for photo in sorted((real_data / "london").glob("*_front/*.jpg")):
        (tmp_path / photo.name[:3]).mkdir(exist_ok=True)
        shutil.copy(photo, tmp_path / photo.name[:3])
    table = studio.evaluate(dag, tmp_path)
    assert value(table, "dag-faces", "identity", "verification accuracy") > 0.9
    for code in ("appearance", "geometry"):
        assert value(table, "dag-faces", code, f"swap follows {code}") > 0.85


class Short:
    def encode(self, faces):
        return np.ones((1, 4))


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (Short(), {}, "a row per image"),
        (object(), {}, "an object with `encode`"),
        ("gone.npz", {}, r"gone\.npz is missing"),
        (Handmade(), {"measures": "beauty"}, "no measure 'beauty'"),
        (Handmade(), {"measures": "attributes"}, "needs a train split"),
        (Handmade(), {"split": "test"}, "has no test images"),
        (Handmade(), {"ensemble": True}, "two or more models"),
    ],
)
def test_what_cannot_be_scored_says_why(some, model, arguments, message):
    with pytest.raises(studio.StudioError, match=message):
        studio.evaluate(model, some, **arguments)


def test_the_order_of_a_tables_rows_changes_no_score(album, tiny_run):
    table = studio.open_collection(album).table
    table.iloc[[3, 0, 5, 2, 1, 4]][["path", "person"]].to_csv(album / "labels.csv", index=False)
    from_folder, from_table = (
        studio.evaluate(tiny_run, data, measures="verification", split="all")
        for data in (album, album / "labels.csv")
    )
    assert from_folder.equals(from_table) and from_folder.attrs["roc"] == from_table.attrs["roc"]
