from pathlib import Path

import numpy as np
import pytest

import studio
from studio.methods import METHODS, Method
from studio.training.presets import preset_text


def test_a_third_method_needs_one_folder_and_one_table_entry(monkeypatch, tmp_path, face):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    classes = (f"__init__:Toy{part}" for part in ("Settings", "Network", "Trainer"))
    monkeypatch.setitem(METHODS, "toy", Method("toy_method", *classes))

    trained = studio.train("toy", "gallery", tmp_path / "run", settings={"z-size": 10}, device="cpu")
    assert "z_size" in preset_text("toy-small")
    assert "A linear autoencoder." in (tmp_path / "run/model/README.md").read_text()

    loaded = studio.load_model(tmp_path / "run", "cpu")
    assert loaded.codes == ("z",) and loaded.attributes == []
    assert np.array_equal(loaded.encode(face)["z"], trained.encode(face)["z"])

    table = studio.evaluate(loaded, "gallery", measures="verification, swap, reconstruction")
    scores = table.set_index("measure")
    assert table.attrs["split"] == "test" and scores.loc["verification accuracy", "value"] > 0.6
    assert scores.loc["reconstruction error", "value"] < scores.loc["reconstruction error", "chance"]

    explorer = studio.Explorer(loaded, "gallery")
    assert explorer.neighbours(face, "z")["similarity"].iloc[0] == pytest.approx(1, abs=1e-4)
    assert len(explorer.project("z", "pca")) == 128
    assert "run" in studio.figures.draw("neighbours", loaded, "gallery", count=2).caption
