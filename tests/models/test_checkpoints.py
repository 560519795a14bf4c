import itertools
import json
import shutil
import sys
from contextlib import suppress

import numpy as np
import pytest
import torch

import studio
from studio.models.catalogue import shipped_models
from studio.tensor_file import read_tensors, write_tensors


@pytest.fixture
def checkpoint(tiny_run, tmp_path):
    return shutil.copytree(tiny_run / "model", tmp_path / "copy")


def test_a_checkpoint_moves_and_its_card_names_no_folder(checkpoint, tiny_run, face):
    codes = [studio.load_model(folder).encode([face])["identity"] for folder in (checkpoint, tiny_run)]
    assert np.array_equal(*codes)
    card = (checkpoint / "README.md").read_text()
    assert "studio train dag --data gallery -o tiny" in card
    assert "CC BY 4.0" in card
    assert str(tiny_run.parent) not in card + (checkpoint / "config.json").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda config: config.update(version=2), "upgrade disentangle-studio"),
        (lambda config: config.pop("network"), "is damaged"),
        (lambda config: config.update(training=None), "is damaged"),
        (lambda config: config["network"].update(code_size=10**9), "do not match"),
        (lambda config: config["network"].update(units=[10**9] * 4), "do not match"),
    ],
)
def test_a_newer_or_altered_config_is_refused(checkpoint, change, message):
    config = json.loads((checkpoint / "config.json").read_text())
    change(config)
    (checkpoint / "config.json").write_text(json.dumps(config))
    with pytest.raises(studio.StudioError, match=message):
        studio.load_model(checkpoint)


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1])])
def test_cut_or_flipped_weights_are_refused(checkpoint, damage):
    weights = checkpoint / "model.safetensors"
    weights.write_bytes(damage(weights.read_bytes()))
    with pytest.raises(studio.StudioError, match=r"model\.safetensors is missing or damaged"):
        studio.load_model(checkpoint)


def test_a_pickle_in_place_of_the_weights_is_not_loaded(checkpoint):
    torch.save(studio.load_model(checkpoint).encoder.network.state_dict(), checkpoint / "model.safetensors")
    with pytest.raises(studio.StudioError, match="missing or damaged"):
        studio.load_model(checkpoint)


def test_an_unknown_name_or_device_says_what_there_is(tiny_run):
    with pytest.raises(studio.StudioError, match="dag-faces"):
        studio.load_model("dag-face")
    with pytest.raises(studio.StudioError, match="use cpu"):
        studio.load_model(tiny_run, "cuda:99")


def test_encode_gives_a_row_per_input_whatever_is_beside_it(tiny_run, face, donor):
    model = studio.load_model(tiny_run)
    both = model.encode([face, donor])
    assert list(both) == ["appearance", "geometry", "identity"]
    np.testing.assert_allclose(model.encode(donor)["geometry"], both["geometry"][1:], atol=1e-5)
    assert model.encode([])["geometry"].shape == (0, 8)


def test_encode_names_the_input_that_it_cannot_use(tiny_run, face):
    with pytest.raises(studio.StudioError, match="No face was found in input 1"):
        studio.load_model(tiny_run).encode([face, np.zeros((50, 50, 3), np.uint8)])


@pytest.mark.parametrize("name", ["dag-faces", "dag-portraits"])
def test_the_shipped_model_is_small_and_fully_trained(name):
    folder = shipped_models()[name]
    training = json.loads((folder / "config.json").read_text())["training"]
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 12e6
    assert training["data"].startswith("CelebA")
    assert training["steps_done"] == training["settings"]["steps"]


def test_ctrl_c_at_any_moment_of_loading_is_not_taken_for_a_damaged_file(tmp_path):
    write_tensors(path := tmp_path / "model.safetensors", {"a": torch.ones(3), "b": torch.tensor(2)})
    read_tensors(path)
    for moment in range(1, 200):
        calls = itertools.count(1)

        def interrupt(frame, event, argument, calls=calls, moment=moment):
            if next(calls) == moment:
                raise KeyboardInterrupt

        tracer = sys.gettrace()
        with suppress(KeyboardInterrupt):
            try:
                sys.settrace(interrupt)
                assert read_tensors(path)[0]["b"] == 2
            finally:
                sys.settrace(tracer)
