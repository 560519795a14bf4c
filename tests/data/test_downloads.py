"""Public sets as they are really downloaded, and an account of every file and row."""

import gzip
import io
import logging
import os
import re
import struct
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

import studio
from studio.data.aligning import Preprocessing
from studio.data.gallery import GALLERY_DIR
from studio.data.preparing import prepare
from studio.data.preprocess import preprocess
from studio.evaluation.pairs_file import read_pairs
from studio.workspace.workspace import APP_MODELS, models_taking


def write(root, files):
    """Text or bytes for each name. None stands for a small picture."""
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (20, 24), "grey").save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def rows(collection):
    table = collection.table.drop(columns="path").astype(object)
    return table.where(table.notna(), None).to_dict("records")


@pytest.fixture
def said(caplog):
    caplog.set_level(logging.INFO, "studio")
    return lambda: caplog.messages[-1]


KAGGLE_CELEBA = {
    "img_align_celeba/img_align_celeba/000001.jpg": None,
    "img_align_celeba/img_align_celeba/000003.jpg": None,
    "list_attr_celeba.csv": "image_id,Smiling\n000001.jpg,1\n000002.jpg,1\n000003.jpg,-1\n",
    "list_eval_partition.csv": "image_id,partition\n000001.jpg,0\n000002.jpg,1\n000003.jpg,2\n",
    "list_bbox_celeba.csv": "image_id,x_1\n",
}


@pytest.mark.parametrize(
    ("opened", "top"),
    [
        ("", "archive/img_align_celeba/img_align_celeba/"),
        ("archive", "img_align_celeba/img_align_celeba/"),
        ("archive/img_align_celeba/img_align_celeba", ""),
    ],
)
def test_kaggles_celeba_has_attributes_and_a_split_but_no_person(tmp_path, said, opened, top):
    write(tmp_path / "archive", KAGGLE_CELEBA)
    assert rows(studio.open_collection(tmp_path / opened)) == [
        {"id": f"{top}000001.jpg", "split": "train", "smiling": 1},
        {"id": f"{top}000003.jpg", "split": "test", "smiling": 0},
    ]
    assert "as CelebA: 2 images" in said() and "000002.jpg (a row of list_attr_celeba.csv" in said()
    assert bool(re.search("not used: .*list_bbox_celeba.csv", said())) == bool(top)


def test_kaggles_celeba_with_the_identity_file_has_everything(tmp_path):
    write(tmp_path, KAGGLE_CELEBA | {"identity_CelebA.txt": "000001.jpg 7\n000003.jpg 9\n"})
    last = {"id": "000003.jpg", "person": "9", "split": "test", "smiling": 0}
    assert rows(studio.open_collection(tmp_path))[1] == last


@pytest.mark.parametrize(
    "opened", ["", "set", "set/lfw-deepfunneled", "set/lfw-deepfunneled/lfw-deepfunneled"]
)
def test_kaggles_lfw_has_its_pairs(tmp_path, said, opened):
    names = [f"{person}/{person}_000{number}.jpg" for person in ("A_B", "C_D") for number in (1, 2)]
    pairs = "name,imagenum1,imagenum2,\nA_B,1,2,\nC_D,1,2E+00,\nA_B,1,C_D,2\nA_B,2,C_D,1\n"
    photos = dict.fromkeys(f"lfw-deepfunneled/lfw-deepfunneled/{name}" for name in names)
    write(tmp_path / "set", photos | {"pairs.csv": pairs})
    lfw = studio.open_collection(tmp_path / opened)
    assert lfw.name == "LFW" and lfw.table["person"].tolist() == ["A_B", "A_B", "C_D", "C_D"]
    assert models_taking(lfw, APP_MODELS)[0] == "dag-portraits"  # Its photos show whole heads.
    assert "the pairs in pairs.csv" in said() and "not used" not in said()
    assert read_pairs(lfw.origin.pairs, lfw).same.tolist() == [True, True, False, False]
    assert "2 matching and 2 other pairs" in said()
    if opened in ("", "set"):  # It was a plain folder, whose ids count from what was opened.
        assert (tmp_path / opened / lfw.table["id"][0]).is_file()


MNIST_IMAGES, MNIST_LABELS = struct.pack(">4I", 2051, 1, 4, 4) + bytes(16), struct.pack(">2IB", 2049, 1, 7)


@pytest.mark.parametrize(
    "images",
    [
        "MNIST/raw/train-images-idx3-ubyte",
        "data/MNIST/raw/train-images-idx3-ubyte",
        "train-images-idx3-ubyte/train-images-idx3-ubyte",
    ],
)
def test_mnist_is_found_beside_svhn_once_and_fashion_is_not_taken_for_it(tmp_path, said, images):
    files = {images: MNIST_IMAGES, f"{images}.gz": gzip.compress(MNIST_IMAGES)}
    files |= {images.replace("images-idx3", "labels-idx1"): MNIST_LABELS}
    write(tmp_path, files | {"FashionMNIST/raw/t10k-images-idx3-ubyte": MNIST_IMAGES})
    savemat(tmp_path / "test_32x32.mat", {"X": np.zeros((8, 8, 3, 1), np.uint8), "y": [[10]]})
    table = studio.open_collection(tmp_path).table
    assert dict(zip(table["id"], table["digit"], strict=True)) == {"mnist/train/0": 7, "svhn/test/0": 0}
    assert "FashionMNIST/raw/t10k" in said()


def test_an_image_folder_gets_its_split_and_labels_and_accounts_for_the_rest(tmp_path, said):
    files = dict.fromkeys(["train/images/1.png", "train/images/2.png", "test/images/1.png"])
    files["train/metadata.csv"] = "file_name,label\nimages/1.png,cat\nimages/gone.png,dog\n"
    files["test/metadata.jsonl"] = '{"file_name": "images/1.png", "label": "dog"}\n'
    assert rows(studio.open_collection(write(tmp_path, files))) == [
        {"id": "test/images/1.png", "split": "test", "label": "dog"},
        {"id": "train/images/1.png", "split": "train", "label": "cat"},
        {"id": "train/images/2.png", "split": "train", "label": None},
    ]
    assert "gone.png (a row whose photo is missing)" in said() and "2.png (its labels" in said()


def test_images_inside_parquet_files_open_with_their_labels_and_split(tmp_path):
    for split, level in (("train", 10), ("test", 200)):
        Image.new("L", (28, 28), level).save(file := io.BytesIO(), "png")
        table = pd.DataFrame({"image": [{"bytes": file.getvalue(), "path": "a.png"}], "label": [level]})
        table.to_parquet(tmp_path / f"{split}-00000-of-00001.parquet")
    collection = studio.open_collection(tmp_path)
    assert collection.table[["split", "label"]].to_numpy().tolist() == [["test", 200], ["train", 10]]
    assert preprocess(collection, Preprocessing(collection.origin.align, 16)).images()[
        :, 0, 0, 0
    ].tolist() == [200, 10]
    assert len(studio.open_collection(tmp_path / "test-00000-of-00001.parquet")) == 1


@pytest.mark.parametrize("opened", ["", "ExtendedYaleB"])
def test_faces_are_found_in_uncropped_yale_b_in_every_pose(tmp_path, said, opened):
    scene = Image.new("L", (640, 480), 90)
    scene.paste(Image.open(GALLERY_DIR / "01-neutral.jpg").resize((300, 300)), (330, 150))
    (folder := tmp_path / "ExtendedYaleB/yaleB11").mkdir(parents=True)
    for shot in ("P00A+000E+00", "P03A-070E+45", "P00_Ambient"):
        scene.save(folder / f"yaleB11_{shot}.pgm")
    yale = studio.open_collection(tmp_path / opened)
    assert yale.table[["pose", "lighting"]].to_numpy().tolist() == [[0, "front"], [3, "upper right"]]
    assert "uncropped" in said() and "an ambient shot" in said()
    squares = preprocess(yale, wanted := Preprocessing(yale.origin.align, 64)).images()
    assert np.array_equal(squares[0], wanted(studio.load_face(scene)).square)


@pytest.mark.parametrize("first_id", ["001", "1"])
def test_a_row_per_person_is_joined_to_the_files_that_its_ids_name(tmp_path, said, first_id):
    files = dict.fromkeys(
        ["neutral/001_03.jpg", "smiling/001_08.jpg", "neutral/003_03.jpg", "smiling/010_08.jpg"]
    )
    write(tmp_path, files | {"info.csv": f"face_id,age\n{first_id},24\n003,8\n004,30\n"})
    table = studio.open_collection(tmp_path / "info.csv").table
    assert table[["id", "person", "age", "folder"]].to_numpy().tolist() == [
        ["neutral/001_03.jpg", first_id, 24, "neutral"],
        ["neutral/003_03.jpg", "003", 8, "neutral"],
        ["smiling/001_08.jpg", first_id, 24, "smiling"],
    ]
    assert "face_id 004 (a row that names no photo)" in said() and "010_08.jpg (a photo that no" in said()


def test_the_london_set_opens_from_its_table(real_data):
    table = studio.open_collection(real_data / "london/london_info.csv").table
    assert (len(table), table["person"].nunique(), table["face_age"].iloc[0]) == (204, 102, 24)


SAVERS = {
    "xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
    "parquet": lambda table, path: table.set_index("path").to_parquet(path),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("suffix", SAVERS)
def test_other_formats_give_what_the_csv_gives_or_say_that_they_are_damaged(album, suffix):
    columns = {"path": ["anna/1.jpg", "Zoë Lee/1.jpg"], "person": ["007", "NA"], "glasses": [True, False]}
    table = pd.DataFrame(columns | {"age": [31.5, None], "rank": [3, 12]})
    table.to_csv(album / "labels.csv", index=False)
    SAVERS[suffix](table, path := album / f"labels.{suffix}")
    assert rows(studio.open_collection(path)) == rows(studio.open_collection(album / "labels.csv"))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(studio.StudioError, match=f"labels.{suffix} is not a"):
        studio.open_collection(path)


def test_every_file_of_a_folder_is_used_or_listed(tmp_path, said):
    photos = [f"train/ann/1.{suffix}" for suffix in ("avif", "gif", "jp2", "qoi", "tga")]
    others = {
        "labels.csv": "",
        "pairsDevTest.txt": "",
        "train/a.cr2": "",
        "train/b.mov": "",
        ".old/1.png": None,
    }
    collection = studio.open_collection(write(tmp_path, dict.fromkeys([*photos, "preview.gif"]) | others))
    assert collection.table["id"].tolist() == ["preview.gif", *photos]
    assert set(collection.table["person"][1:]) == {"ann"} and set(collection.table["split"][1:]) == {"train"}
    assert all(np.abs(collection.image(row) - 128.0).max() < 3 for row in range(6))
    assert "as a folder per person" in said() and "not used: labels.csv, pairsDevTest.txt." in said()
    listing = pd.read_csv(re.search(r"(\S+) lists them all", said())[1])
    assert set(listing["id"]) == {*list(others)[:4], ".old"} and listing["reason"].notna().all()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf_8_is_read_skipped_and_stored(tmp_path):
    write(tmp_path / "in", {os.fsdecode(b"Zo\xeb/1.png"): None, os.fsdecode(b"Zo\xeb/2.png"): "broken"})
    prepare(studio.open_collection(tmp_path / "in"), Preprocessing("resize", 16), tmp_path / "out")
    assert len(studio.open_collection(tmp_path / "out")) == 1


def test_ten_bit_data_is_refused_for_its_true_cause_every_time(tmp_path):
    grey = np.array(Image.open(GALLERY_DIR / "01-neutral.jpg").convert("L").resize((40, 40)), np.uint16)
    Image.fromarray(grey * 4 // 2).save(tmp_path / "scan.png")
    for _ in range(2):
        with pytest.raises(studio.StudioError, match="10-bit or 12-bit"):
            preprocess(studio.open_collection(tmp_path), Preprocessing("face", 64))


def test_a_pairs_file_may_write_its_labels_with_an_exponent(album):
    lines = ["anna/1.jpg,anna/2.jpg,1E+00", "ben/1.jpg,ben/2.jpg,1.00"]
    lines += ["anna/1.jpg,ben/2.jpg,0E+00", "anna/2.jpg,ben/2.jpg,-1.000000e+00"]
    write(album, {"pairs.csv": "\n".join(lines)})
    assert read_pairs(album / "pairs.csv", studio.open_collection(album)).same.tolist() == [1, 1, 0, 0]


def test_a_table_of_photos_to_morph_does_not_make_a_folder_lfw(tmp_path):
    photos = dict.fromkeys(f"people/{person}/{person}_0001.jpg" for person in ("A_B", "C_D"))
    write(tmp_path, photos | {"pairs.csv": "a,b\nme.jpg,other.jpg\n"})
    assert studio.open_collection(tmp_path / "people").name == "people"


def test_pictures_that_the_studio_wrote_among_the_people_are_named(tmp_path, said):
    photos = dict.fromkeys(["ann/1.jpg", "ben/1.jpg", "made/1-to-1-00.jpg"])
    write(tmp_path, photos | {"made/morphs.csv": "file,a,b\n1-to-1-00.jpg,ann/1.jpg,ben/1.jpg\n"})
    studio.open_collection(tmp_path)
    assert "the studio wrote into made" in said()
