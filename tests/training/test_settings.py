import json

import pytest

import studio
from studio.methods.dag.settings import DagSettings
from studio.models.catalogue import shipped_models
from studio.training.presets import checked, parse_change, preset_path, read_preset


def test_the_small_preset_is_what_dag_faces_was_trained_with():
    config = json.loads((shipped_models()["dag-faces"] / "config.json").read_text())
    assert DagSettings.completed(config["training"]["settings"]) == read_preset("small", "dag")


def test_the_paper_preset_sets_every_key_to_the_papers_form():
    paper = DagSettings(**read_preset("paper", "dag"))
    assert (paper.appearance_weight, paper.geometry_weight, paper.alpha) == (1.3, 0.75, 9.4)
    assert (paper.candidates, paper.warped_share, paper.shape_weight) == (1000, 1, 0)
    assert paper.full_epochs and read_preset("paper", "dag").keys() == vars(paper).keys()


def test_a_preset_saved_on_windows_reads_the_same(tmp_path):
    text = preset_path("small", "dag").read_text().replace("optimiser =", "Optimizer =")
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_preset(tmp_path / "mine.toml", "dag") == read_preset("small", "dag")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("learning-rate=1e-3", {"learning_rate": 0.001}),
        ("margin = .2", {"margin": 0.2}),
        ("HEAD=SphereFace", {"head": "sphereface"}),
        ("baseline=True", {"baseline": True}),
        ("crop=0,8,56", {"crop": [0, 8, 56]}),
    ],
)
def test_a_change_is_read_as_people_type_it(typed, expected):
    assert checked(dict([parse_change(typed)]), "here", "dag") == expected


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("steps", "KEY=VALUE"),
        ("step=5", "did you mean steps"),
        ("steps=1.5", "whole number"),
        ("dropout=2", "from 0 to 1"),
        ("alpha=nan", "a number"),
        ("head=arcface", "one of softmax, sphereface, cosface"),
    ],
)
def test_a_wrong_change_says_what_is_allowed(typed, message):
    with pytest.raises(studio.StudioError, match=message):
        checked(dict([parse_change(typed)]), "here", "dag")
