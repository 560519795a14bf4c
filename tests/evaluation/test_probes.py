import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import studio
from studio.data.labels import Labels
from studio.evaluation.classifiers import probes
from studio.evaluation.measures.identification import open_set_rank_one
from studio.evaluation.measures.leaks import LeakTable
from studio.faces.resample import resize
from studio.models.checkpoint import Checkpoint
from studio.models.scores import edit_success
from studio.progress import silent

THREE, YES_NO = Labels({"a": ["x", "y", "z"]}), Labels({"a": []})


@pytest.mark.parametrize(("labels", "shares"), [(THREE, [0.7, 0.2, 0.1]), (YES_NO, [0.9, 0.1])])
def test_the_linear_probe_reads_what_scikit_learns_logistic_regression_reads(labels, shares):
    rng = np.random.default_rng(0)
    true = rng.choice(len(shares), 1200, p=shares)
    codes = (rng.normal(size=(1200, 10)) + rng.normal(size=(3, 10))[true] / 2) * np.logspace(-1, 2, 10)
    ours = probes.transferred("linear", codes[:600], true[:600, None], labels, codes[600:])[:, 0]
    peer = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", tol=1e-8))
    assert np.mean(ours == peer.fit(codes[:600], true[:600]).predict(codes[600:])) > 0.995
    expected = balanced_accuracy_score(true[600:], ours), 1 / len(shares), 600
    assert probes.balanced_accuracy(ours, true[600:]) == pytest.approx(expected)


def strict(kind, codes, true):
    return probes.balanced_accuracy(probes.cross_validated(kind, codes, true[:, None], YES_NO)[:, 0], true)[0]


def test_only_the_mlp_finds_a_leak_that_is_not_linear():
    codes = np.random.default_rng(0).normal(size=(600, 4))
    true = (codes[:, 0] * codes[:, 1] > 0) * 1
    assert strict("linear", codes, true) < 0.6 < 0.9 < strict("MLP", codes, true)


@pytest.mark.parametrize("kind", probes.KINDS)
@pytest.mark.parametrize("width", [200, 1100])
def test_noise_that_a_probe_could_learn_by_heart_reads_as_chance(kind, width):
    rng = np.random.default_rng(0)
    assert strict(kind, rng.normal(size=(300, width)), rng.integers(2, size=300)) == pytest.approx(
        0.5, abs=0.09
    )


def test_two_photos_of_each_person_with_opposite_labels_do_not_score_below_chance():
    people, smiling = np.repeat(np.arange(60), 2), np.tile([0, 1], 60)
    table = pd.DataFrame({"person": people.astype(str), "smiling": smiling})
    only_identity = np.random.default_rng(0).normal(size=(60, 200))[people]
    leaks = LeakTable({"y": ["person"], "s": ["smiling"]}, table, None)
    scores = {str(each.measure): each.value for each in leaks.scores("", {"d": only_identity}, {}, silent)}
    assert scores["s, linear probe, strict"] == scores["s, MLP probe, strict"] == 0.5
    assert scores["y, linear probe, strict"] > 0.9


def test_open_set_rank_one_by_hand():
    people = np.repeat(np.arange(20), 3)
    folds, probed, chance = open_set_rank_one(np.eye(20)[people], people)
    assert (folds.tolist(), probed, chance) == ([1] * 5, 40, 0.25)
    # All alike: every probe names the same one of its fold's four people.
    assert open_set_rank_one(np.ones((60, 2)), people)[0] == pytest.approx([0.25] * 5)


@pytest.fixture(scope="module")
def table(shapes_run, shapes):
    return studio.evaluate(shapes_run, shapes, device="cpu")


def value(table, code, measure, column="value"):
    return table[(table["code"] == code) & (table["measure"] == measure)][column].item()


def test_the_table_holds_every_probe_of_the_paper_beside_its_chance(table):
    assert table.attrs["split"] == "test" and table["count"].iloc[0] == 24
    for code in ("pixels", "d", "l"):
        for probe in ("linear probe, paper", "MLP probe, paper", "linear probe, strict", "MLP probe, strict"):
            assert value(table, code, f"y, {probe}", "chance") == pytest.approx(1 / 3)
            assert value(table, code, f"s, {probe}", "chance") == pytest.approx((1 / 3 + 1 / 2) / 2)
    assert (
        value(table, "pixels", "s, linear probe, paper")
        > 0.95
        > 0.65
        > value(table, "d", "s, linear probe, paper")
    )
    assert value(table, "d", "y, own classifier") > 0.9
    assert (
        value(table, "d", "swap of d brings y")
        > 0.7
        > 0.2
        > value(table, "d", "swap of d brings y", "chance")
    )


def test_the_reconstruction_error_is_the_mean_squared_error(shapes_run, shapes):
    model, pictures = studio.load_model(shapes_run, "cpu"), studio.open_collection(shapes)
    real = np.stack([resize(pictures.image(row), 16, 16)[0] for row in range(len(pictures))]) / 255
    error = np.square(model.decode(**model.encode(pictures)) / 255 - real).mean()
    row = studio.evaluate(model, pictures, measures="reconstruction", split="all").iloc[0]
    assert (row["value"], row["chance"]) == pytest.approx((error, real.var(axis=0).mean()))


def test_a_decoder_that_ignores_s_fails_the_edit_test(shapes_run, shapes, monkeypatch):
    decode = Checkpoint.decode
    monkeypatch.setattr(Checkpoint, "decode", lambda self, codes: decode(self, codes | {"s": [1, 0, 0, 0]}))
    row = studio.evaluate(shapes_run, shapes, measures="edits").set_index("measure").loc["edit succeeds"]
    assert row["value"] == row["chance"] < 0.5


def test_unseen_people_get_only_the_strict_protocol_and_any_model_is_probed(dag, tmp_path):
    gallery = studio.open_collection()
    gallery.table["split"] = np.where(gallery.table.index < 88, "train", "test")
    told = pd.get_dummies(gallery.table["expression"]).to_numpy(float)
    np.savez(tmp_path / "told.npz", id=np.array(gallery.table["id"], dtype=str), told=told)
    table = studio.evaluate([dag, tmp_path / "told.npz"], gallery, measures="probes", attributes="Expression")
    assert set(table["code"]) == {"pixels", "appearance", "geometry", "identity", "told"}
    assert {name.split(", ")[2] for name in table["measure"] if name[0] == "y"} == {"strict"}
    assert value(table, "told", "s, linear probe, paper") == value(table, "told", "s, MLP probe, strict") == 1


def test_a_pairs_file_scores_flf_by_tar_at_far(flf, tmp_path):
    ids = studio.open_collection().table["id"]
    pairs = [(2 * n, 2 * n + 1, 1) for n in range(64)] + [(n, n + 2, 0) for n in range(120)]
    (tmp_path / "pairs.csv").write_text("\n".join(f"{ids[a]},{ids[b]},{same}" for a, b, same in pairs))
    table = studio.evaluate(flf, None, pairs=tmp_path / "pairs.csv")
    assert value(table, "d", "TAR at FAR 1%") > 0.5 > value(table, "s", "TAR at FAR 1%")


def test_a_code_that_clusters_by_another_label_does_not_read_below_chance():
    people, true = np.repeat(np.arange(30), 10), np.tile([0, 1], 150)
    read = probes.cross_validated("linear", np.eye(30)[people], true[:, None], YES_NO, [people])
    assert probes.balanced_accuracy(read[:, 0], true)[0] == 0.5


def test_an_edit_that_the_judge_reads_anyway_does_not_count_as_working():
    rows = [
        {"model": "m", "code": "s", "measure": f"edit succeeds: {name}", "value": value, "chance": chance}
        for name, value, chance in (("a", 1, 1), ("b", 0.9, 0.5))
    ]
    assert edit_success({"rows": rows}, Labels({"a": [], "b": []})) == pytest.approx({"a": 0, "b": 0.8})
