import gzip
import shutil
import struct
import unicodedata
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import studio
from studio.data.splits import split_by_person

IDS = ["Zoë Lee/1.jpg", "Zoë Lee/2.jpg", "anna/1.jpg", "anna/2.jpg", "ben/1.jpg", "ben/2.jpg"]


def test_a_folder_per_person_names_the_people(album):
    table = studio.open_collection(album).table
    assert table["id"].tolist() == IDS
    assert table["person"].tolist() == [name.split("/")[0] for name in IDS]


def test_a_flat_folder_has_no_labels(album):
    assert list(studio.open_collection(album / "anna").table) == ["id", "path"]


def test_clutter_and_link_loops_change_nothing(album):
    for junk in ("__MACOSX/anna/._1.jpg", "anna/._1.jpg", ".thumbnails/1.jpg", "ben/notes.txt"):
        (album / junk).parent.mkdir(parents=True, exist_ok=True)
        (album / junk).touch()
    (album / "anna" / "up").symlink_to(album)
    (album / "anna" / "self").symlink_to(album / "anna" / "self")
    (album / "alias").symlink_to(album / "ben")
    (album / "ben" / "2.jpg").rename(album / "ben" / "2.JPG")
    (album / "Zoë Lee").rename(album / unicodedata.normalize("NFD", "Zoë Lee"))
    assert studio.open_collection(album).table["id"].tolist() == [*IDS[:-1], "ben/2.JPG"]


def test_split_folders_are_splits_and_not_people(album):
    for person, split in (("anna", "Train"), ("ben", "Train"), ("Zoë Lee", "val")):
        (album / split).mkdir(exist_ok=True)
        shutil.move(album / person, album / split)
    table = studio.open_collection(album).table
    assert dict(zip(table["person"], table["split"], strict=True)) == {
        "anna": "train",
        "ben": "train",
        "Zoë Lee": "validation",
    }


@pytest.mark.parametrize(("name", "message"), [("gone", "does not exist"), (".", "holds no photos")])
def test_nothing_to_open_is_refused(tmp_path, name, message):
    with pytest.raises(studio.StudioError, match=message):
        studio.open_collection(tmp_path / name)


def test_the_gallery_holds_varied_composites_of_four_people():
    gallery = studio.open_collection()
    table = gallery.table
    assert table["person"].nunique() >= 60
    assert all(set(each) == {"neutral", "smiling"} for _, each in table.groupby("person")["expression"])
    assert all(len(set(sources.split())) >= 4 for sources in table["made_from"])
    faces = map(studio.load_face, table["path"][table["expression"] == "neutral"])
    real_peoples = 0.0826  # the median that the gallery's recipe prints
    assert np.median([studio.shape_distance(*pair) for pair in combinations(faces, 2)]) > 0.7 * real_peoples


@given(st.lists(st.integers(-1, 40), max_size=200), st.integers(0, 9))
def test_a_split_never_parts_a_person_and_repeats_with_its_seed(people, seed):
    people = np.array(people, int)
    splits = split_by_person(people, seed)
    assert (pd.Series(splits).groupby(people).nunique() == 1).all()
    assert splits.tolist() == split_by_person(people, seed).tolist()
    assert 2 * len(set(people[splits == "train"])) >= len(set(people))


def test_celeba_is_read_in_its_authors_layout(tmp_path):
    for folder in ("Anno", "Eval", "Img/img_align_celeba"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "Anno/identity_CelebA.txt").write_text("000001.jpg 2880\r\n000002.jpg 17\r\n")
    (tmp_path / "Eval/list_eval_partition.txt").write_text("000001.jpg 0\n000002.jpg 2\n")
    (tmp_path / "Anno/list_attr_celeba.txt").write_text(
        "2\nBald Smiling \n000001.jpg -1  1\n000002.jpg  1 -1\n"
    )
    table = studio.open_collection(tmp_path).table
    assert table.drop(columns="path").to_numpy().tolist() == [
        ["000001.jpg", "2880", "train", 0, 1],
        ["000002.jpg", "17", "test", 1, 0],
    ]


def test_mnist_and_svhn_are_read_in_their_authors_formats(tmp_path):
    digits = np.arange(2 * 28 * 28).astype(np.uint8).reshape(2, 28, 28)
    images = struct.pack(">4I", 2051, 2, 28, 28) + digits.tobytes()
    (tmp_path / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    (tmp_path / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(struct.pack(">2I2B", 2049, 2, 7, 2)))
    houses = np.random.default_rng(0).integers(256, size=(32, 32, 3, 2), dtype=np.uint8)
    savemat(tmp_path / "train_32x32.mat", {"X": houses, "y": [[10], [3]]})
    collection = studio.open_collection(tmp_path)
    assert collection.table["digit"].tolist() == [7, 2, 0, 3]
    assert np.array_equal(collection.image(1)[..., 0], digits[1])
    assert np.array_equal(collection.image(3), houses[..., 1])
    endless = struct.pack(">3I", 2050, 2**31, 0)  # two billion rows of nothing
    (tmp_path / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(endless))
    with pytest.raises(studio.StudioError, match="labels do not match"):
        studio.open_collection(tmp_path)


@pytest.mark.parametrize(
    ("name", "images", "label", "classes"),
    [
        ("celeba", 70_526, "person", 3847 + 850 + 736),
        ("lfw", 7701, "person", 4281),
        ("yaleb", 2414, "person", 38),
        ("digits", 70_000 + 554 + 486, "digit", 10),
    ],
)
def test_the_public_sets_open_whole(real_data, name, images, label, classes):
    collection = studio.open_collection(real_data / name)
    assert (len(collection), collection.table[label].nunique()) == (images, classes)
    assert collection.image(images - 1).std() > 1
