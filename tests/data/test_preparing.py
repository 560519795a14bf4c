import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import studio
from studio.data.aligning import Preprocessing
from studio.data.preparing import prepare
from studio.data.preprocess import preprocess

FACES = Preprocessing("face", 64)
EVERY = slice(None)


def test_unusable_files_are_skipped_counted_and_listed(album, tmp_path):
    (album / "anna" / "broken.jpg").write_bytes(b"no photo")
    Image.new("RGB", (80, 80), "grey").save(album / "ben" / "wall.png")
    prepared = prepare(studio.open_collection(album), FACES, tmp_path / "out")
    assert len(prepared) == len(studio.open_collection(tmp_path / "out")) == 6
    assert "2 skipped" in prepared.summary()
    reasons = pd.read_csv(tmp_path / "out" / "skipped.csv", index_col="id")["reason"]
    assert "not a readable photo" in reasons["anna/broken.jpg"]
    assert "No face" in reasons["ben/wall.png"]


def test_an_interrupted_run_does_only_the_rest(album, tmp_path):
    def stop(job, done, total):
        if done and job.startswith("Preparing"):
            raise KeyboardInterrupt

    collection, reports = studio.open_collection(album), []
    with pytest.raises(KeyboardInterrupt):
        prepare(collection, FACES, tmp_path / "out", stop)
    with pytest.raises(studio.StudioError, match="only partly prepared"):
        studio.open_collection(tmp_path / "out")
    resumed = prepare(collection, FACES, tmp_path / "out", lambda job, done, total: reports.append(done))
    assert reports == [0, 2]
    assert np.array_equal(resumed.images(EVERY), preprocess(collection, FACES).images(EVERY))


def test_workers_give_what_one_process_gives(album, tmp_path):
    one, two = (prepare(studio.open_collection(album), FACES, tmp_path / str(n), workers=n) for n in (1, 2))
    np.testing.assert_allclose(one.landmarks(), two.landmarks(), atol=0.01)


def test_a_raw_photo_and_its_prepared_copy_give_matching_codes(album, tmp_path, tiny_run):
    model, collection = studio.load_model(tiny_run), studio.open_collection(album)
    prepare(collection, FACES, tmp_path / "out")
    raw = model.encode(collection.table["path"])
    shutil.rmtree(album)
    for name, code in model.encode(studio.open_collection(tmp_path / "out")).items():
        np.testing.assert_allclose(code, raw[name], atol=1e-5)


def test_images_that_are_no_faces_are_only_resized(tmp_path):
    Image.new("RGB", (50, 30), (9, 8, 7)).save(tmp_path / "tile.png")
    collection = studio.open_collection(tmp_path)
    with pytest.raises(studio.StudioError, match="--align resize"):
        preprocess(collection, FACES)
    assert np.array_equal(
        preprocess(collection, Preprocessing("resize", 16)).images()[0], np.tile((9, 8, 7), (16, 16, 1))
    )


def test_a_benchmark_gives_a_missed_face_a_fixed_box_and_never_drops_one(tmp_path):
    (tmp_path / "lfw" / "Some_One").mkdir(parents=True)
    Image.new("RGB", (250, 250), "grey").save(tmp_path / "lfw" / "Some_One" / "Some_One_0001.jpg")
    prepared = preprocess(studio.open_collection(tmp_path), FACES)
    assert (len(prepared), prepared.fixed_boxes) == (1, 1)
    (tmp_path / "lfw" / "Some_One" / "Some_One_0002.jpg").write_bytes(b"cut")
    with pytest.raises(studio.StudioError, match="LFW needs every image"):
        preprocess(studio.open_collection(tmp_path), FACES)


def test_a_folder_with_other_content_is_left_alone(album, tmp_path):
    collection = studio.open_collection(album)
    before = set(album.iterdir())
    with pytest.raises(studio.StudioError, match="holds other files"):
        prepare(collection, FACES, album)
    assert set(album.iterdir()) == before
    prepare(collection, FACES, tmp_path / "out")
    with pytest.raises(studio.StudioError, match="other files or settings"):
        prepare(collection, Preprocessing("face", 32), tmp_path / "out")
    with pytest.raises(studio.StudioError, match="this needs --align face --size 112"):
        preprocess(studio.open_collection(tmp_path / "out"), Preprocessing("face", 112))


def test_photos_that_exchange_names_are_other_files_to_a_prepared_set(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for name, colour in (("a.bmp", "red"), ("b.bmp", "blue")):
        Image.new("RGB", (16, 16), colour).save(photos / name)
        os.utime(photos / name, (1e9, 1e9))
    before = prepare(studio.open_collection(photos), Preprocessing("resize", 16), tmp_path / "before")
    for old, new in ("ac", "ba", "cb"):
        (photos / f"{old}.bmp").rename(photos / f"{new}.bmp")
    with pytest.raises(studio.StudioError, match="other files"):
        prepare(studio.open_collection(photos), Preprocessing("resize", 16), tmp_path / "before")
    after = prepare(studio.open_collection(photos), Preprocessing("resize", 16), tmp_path / "after")
    assert set(before.keys()).isdisjoint(after.keys())  # Codes are cached by these.
