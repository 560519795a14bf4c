"""Sets whose splits are folders, as competitions publish them, and tables that are a little off."""

import io
import logging

import pandas as pd
import pytest
from PIL import Image

import studio
from studio.data.aligning import Preprocessing
from studio.data.opening import open_as_released
from studio.data.preparing import prepare
from studio.data.preprocess import preprocess

NUMBERED_APART = [f"{split}/{number}.jpg" for split in ("train", "test") for number in (1, 2)]


@pytest.fixture
def opened(tmp_path, caplog):
    """Writes the photos and one table, and gives the collection's table and all that was said."""
    caplog.set_level(logging.INFO, "studio")

    def opened(photos, table="", text=""):
        for name in photos:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (20, 24), "grey").save(tmp_path / name)
        if table:
            (tmp_path / table).write_text(text)
        return studio.open_collection(tmp_path / table).table.set_index("id"), " ".join(caplog.messages)

    return opened


@pytest.mark.parametrize("text", ["id,label\n1,a\n2,b\n", "file,label\n1.jpg,a\n2.jpg,b\n"])
def test_a_splits_table_does_not_label_the_namesakes_in_another_split(opened, text):
    table, _ = opened(NUMBERED_APART, "train.csv", text)
    assert table["label"].to_dict() == {"train/1.jpg": "a", "train/2.jpg": "b"}
    with pytest.raises(studio.StudioError, match=r"fits both test/1\.jpg and train/1\.jpg"):
        opened([], "labels.csv", text)


def test_a_table_of_people_takes_its_split_from_the_folders(opened):
    table, _ = opened(["train/7/a.jpg", "test/7/a.jpg", "train/8/a.jpg"], "info.csv", "who,age\n7,30\n8,40\n")
    assert table["split"].to_dict() == {name: name.split("/")[0] for name in table.index} and len(table) == 3


def test_a_stray_photo_does_not_spoil_a_long_table_of_a_few_peoples_photos(opened):
    photos = [f"{each}/{person:03}_03.jpg" for each in ("neutral", "smiling") for person in (1, 2, 3)]
    text = "face_id,age\n" + "".join(f"{person:03},{20 + person // 2}\n" for person in range(1, 30))
    table, said = opened([*photos, "me.jpg"], "info.csv", text)
    assert sorted(table.index) == photos and "25 more" in said


@pytest.mark.parametrize("top", ["{0}/{0}", "seg_{0}/seg_{0}", "set/faces-{0}"])
def test_splits_are_found_in_doubled_folders_and_longer_names(opened, tmp_path, top):
    wanted = {
        f"{top.format(split)}/{person}/1.jpg": [person, split]
        for split in ("train", "test")
        for person in ("anna", "ben")
    }
    table, _ = opened(wanted)
    assert table[["person", "split"]].T.to_dict("list") == wanted
    assert "anna" not in set(open_as_released(tmp_path, "the run").table["person"])


def test_people_called_val_or_dev_are_no_splits_and_merged_folders_are_named(opened):
    table, said = opened(["Val_Kilmer/film/1.jpg", "Val_Kilmer/stage/1.jpg", "Dev_Patel/film/1.jpg"])
    assert "split" not in table and set(table["person"]) == {"Val_Kilmer", "Dev_Patel"}
    assert "where Val_Kilmer/film and Val_Kilmer/stage are one person" in said


def test_photos_that_a_table_omits_and_an_empty_column_are_named(opened):
    table, said = opened(["img/1.jpg", "img/2.jpg", "img/.3.jpg"], "labels.csv", "path,age\nimg/1.jpg,\n")
    assert len(table) == 1 and "age (empty). Left out: img/2.jpg (a photo that no row names)." in said


@pytest.mark.parametrize(
    ("notes", "warning"),
    [
        (('"tall', "", '"short'), "Lines 2 to 4"),
        (("", '"tall', ""), "Lines 3 to 4"),
        (('"a\nb"', "", ""), ""),
    ],
)
def test_a_quotation_mark_that_swallows_rows_gets_a_warning(opened, notes, warning):
    text = "path,note\n" + "".join(f"{number}.jpg,{note}\n" for number, note in enumerate(notes))
    _, said = opened(["0.jpg", "1.jpg", "2.jpg"], "labels.csv", text)
    assert warning in said and ("quotation mark" in said) == bool(warning)


def test_damaged_images_in_parquet_are_skipped_and_counted(tmp_path):
    Image.new("L", (28, 28), 90).save(file := io.BytesIO(), "png")
    cells = [{"bytes": file.getvalue()[:50]}, {"bytes": file.getvalue()}, None]
    pd.DataFrame({"image": cells}).to_parquet(path := tmp_path / "a.parquet")
    collection, resize = studio.open_collection(path), Preprocessing("resize", 16)
    for result in (preprocess(collection, resize), prepare(collection, resize, tmp_path / "prepared")):
        assert result.images()[:, 0, 0, 0].tolist() == [90]
        assert result.skipped["id"].tolist() == ["a.parquet/0", "a.parquet/2"]
