import os
import shutil

import numpy as np
import pytest

import studio
from studio.data import aligning
from studio.data.aligning import Preprocessing
from studio.data.disk_cache import DiskCache
from studio.data.preprocess import preprocess

FACES = Preprocessing("face", 64)


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("STUDIO_CACHE", str(tmp_path / "cache"))


def test_training_exploring_and_evaluating_detect_each_face_once(album, tiny, tmp_path, monkeypatch):
    searched, load_face = [], aligning.load_face
    monkeypatch.setattr(
        aligning,
        "load_face",
        lambda source, **more: searched.append(isinstance(source, os.PathLike)) or load_face(source, **more),
    )
    model = studio.train("dag", album, tmp_path / "run", settings=tiny, steps=1)
    studio.Explorer(model, album)
    studio.evaluate(model, album, measures="verification", split="all")
    preprocess(studio.open_collection(album), Preprocessing("face", 32))
    assert sum(searched) == 6


def test_the_cache_follows_the_photos_and_records_the_landmark_model(album):
    assert preprocess(studio.open_collection(album), FACES).landmark_model.startswith("compact")
    shutil.copy(album / "ben" / "1.jpg", album / "anna" / "1.jpg")
    again = preprocess(studio.open_collection(album), FACES).images()
    assert np.array_equal(again[2], again[4])


def test_two_photos_of_one_size_and_time_that_exchange_names_keep_their_own_pixels(album):
    first, second, spare = album / "anna/1.jpg", album / "ben/1.jpg", album / "spare"
    for path in (first, second):
        path.write_bytes(path.read_bytes().ljust(40_000, b"\0"))
        os.utime(path, (1e9, 1e9))
    before = preprocess(studio.open_collection(album), FACES).images()
    first.rename(spare), second.rename(first), spare.rename(second)
    assert np.array_equal(preprocess(studio.open_collection(album), FACES).images()[[2, 4]], before[[4, 2]])


DAMAGES = {
    "zeroed": lambda data: bytes(len(data)),
    "cut short": lambda data: data[: len(data) // 2],
    "zeroed in part": lambda data: data[:-20_000] + bytes(10_000) + data[-10_000:],
    "a flipped bit": lambda data: data[:-40] + bytes([data[-40] ^ 1]) + data[-39:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_is_rebuilt(album, dag, damage):
    before = studio.Explorer(dag, album).codes["geometry"]
    for path in DiskCache().folder.glob("*.sqlite"):
        path.write_bytes(DAMAGES[damage](path.read_bytes()))
    np.testing.assert_allclose(dag.encode(studio.open_collection(album))["geometry"], before, atol=1e-4)
    np.testing.assert_allclose(studio.Explorer(dag, album).codes["geometry"], before, atol=1e-4)
