import tracemalloc
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest

import studio
from studio.data import arrays


def dsprites_like(path, count=40):
    """With the arrays of the published file, whose `metadata` is pickled."""
    classes = np.random.default_rng(0).integers([1, 3, 6, 40, 32, 32], size=(count, 6))
    images = np.zeros((count, 64, 64), np.uint8)
    images[np.arange(count), classes[:, 5], classes[:, 4]] = 1
    np.savez_compressed(path, imgs=images, latents_classes=classes, metadata=np.array({"title": "x"}))
    return images, classes


def test_dsprites_opens_with_its_factors_named(tmp_path):
    images, classes = dsprites_like(path := tmp_path / "dsprites_ndarray.npz")
    opened = studio.open_collection(path)
    assert list(opened.table)[2:] == ["colour", "shape", "scale", "orientation", "x", "y"]
    assert np.array_equal(opened.table.iloc[:, 2:], classes) and "colour" not in opened.origin.factors
    assert np.array_equal(opened.select([7]).image(0), np.dstack([255 * images[7]] * 3))


def test_3d_shapes_opens_from_compressed_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "_SLAB", 10_000)
    labels = np.array(list(product([0, 0.1], repeat=6)))
    images = np.random.default_rng(0).integers(256, size=(64, 16, 16, 3), dtype=np.uint8)
    with h5py.File(path := tmp_path / "3dshapes.h5", "w") as file:
        file.create_dataset("images", data=images, chunks=(10, 4, 4, 1), compression="gzip")
        file["labels"] = labels
    for opened in (studio.open_collection(path), studio.open_collection(path)):  # unpacked, then reused
        assert np.array_equal([opened.image(row) for row in range(64)], images)
        assert np.array_equal(opened.table["wall_hue"], labels[:, 1])
    Path(opened.origin.pixels.filename).write_bytes(bytes(images.nbytes))  # a zeroed cache
    assert np.array_equal(studio.open_collection(path).image(5), images[5])


def test_a_large_set_is_never_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "_SLAB", 1_000_000)
    images, _ = dsprites_like(tmp_path / "large.npz", 10_000)
    tracemalloc.start()
    opened = studio.open_collection(tmp_path / "large.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes / 4 and np.array_equal(opened.image(9999)[..., 0], 255 * images[9999])


def test_floats_with_the_channels_first_and_named_factors(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(4, 3, 20, 20))
    np.savez(tmp_path / "a.npz", images=images / 255, labels=np.eye(4, 2), factor_names=["Hue", "size"])
    opened = studio.open_collection(tmp_path / "a.npz")
    assert opened.origin.factors == ("hue", "size")
    assert np.array_equal(opened.image(2), images[2].transpose(1, 2, 0))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"z": np.eye(3)}, "holds no images"),
        ({"imgs": np.eye(3)}, r"have the shape \(3, 3\)"),
        ({"imgs": np.zeros((3, 8, 8)), "labels": np.eye(2)}, "has 3 images, and labels of shape"),
        ({"imgs": np.full((3, 8, 8), -1.0)}, "run from -1 to -1"),
        ({"imgs": np.full((3, 8, 8), np.nan)}, "run from nan"),
    ],
)
def test_a_wrong_array_is_explained(tmp_path, content, message):
    np.savez(tmp_path / "a.npz", **content)
    with pytest.raises(studio.StudioError, match=message):
        studio.open_collection(tmp_path / "a.npz")


def test_the_sprites_show_their_factors():
    sprites = studio.open_collection("sprites")
    table, pixels = sprites.table, np.array([sprites.image(row) for row in range(len(sprites))], float)
    assert len(np.unique(pixels, axis=0)) == len(table.iloc[:, 2:].drop_duplicates()) == 1296
    assert np.array_equal(
        np.array(["red", "green", "blue"])[pixels.sum(axis=(1, 2)).argmax(1)], table["colour"]
    )
    ink = pixels.max(axis=3)
    for name, along in (("x", ink.sum(axis=1)), ("y", ink.sum(axis=2))):
        assert np.corrcoef(along @ np.arange(32) / along.sum(axis=1), table[name])[0, 1] > 0.99
    areas = table.assign(area=ink.sum(axis=(1, 2))).groupby(["shape", "size"])["area"].mean().unstack()
    assert (areas.diff(axis=1).iloc[:, 1:] > 0).all(axis=None) and (areas.diff().iloc[1:] < 0).all(axis=None)


def test_flf_trains_on_the_sprites(tmp_path):
    model = studio.train("flf", "sprites", tmp_path, preset="sprites", steps=2)
    assert model.attributes == ["colour=blue", "colour=green", "colour=red"]
    assert model.decode(**model.encode(studio.open_collection("sprites").select([0]))).shape == (1, 32, 32, 3)
