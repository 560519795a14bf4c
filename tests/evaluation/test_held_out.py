"""No image that a run trained on may be scored as a test image without a warning."""

import json
import shutil

import pytest

import studio
from studio.data.gallery import GALLERY_DIR


def scored(models, data, **options):
    notes = []
    table = studio.evaluate(models, data, measures="identification", notify=notes.append, **options)
    return table["count"].iloc[0], " ".join(notes)


@pytest.fixture
def table():
    return studio.open_collection().table


def test_the_split_is_found_through_another_table_of_the_same_photos(tiny_run, table, tmp_path):
    shutil.copytree(GALLERY_DIR, tmp_path / "photos")
    rows = {"file": "photos/" + table["id"], "name": table["person"].str.upper()}
    table.assign(**rows)[list(rows)].to_csv(tmp_path / "labels.csv", index=False)
    assert scored(tiny_run, tmp_path / "labels.csv")[0] == 12


def test_a_renamed_person_does_not_become_test_data(tiny_run, table, tmp_path):
    trained = next(iter(json.loads((tiny_run / "split.json").read_text())["train"].values()))
    table.replace(trained, "Renamed").to_csv(tmp_path / "labels.csv", index=False)
    count, notes = scored(tiny_run, tmp_path / "labels.csv")
    assert count == 12 and "whom no run lists are left out: 2" in notes


def test_a_split_column_that_contradicts_the_run_gets_a_warning(tiny_run, table, tmp_path):
    table.assign(split="test").to_csv(tmp_path / "labels.csv", index=False)
    assert "104 of them are training images" in scored(tiny_run, tmp_path / "labels.csv")[1]


def test_what_the_parent_of_a_fine_tuned_model_saw_counts_as_training(tiny_run, tmp_path):
    notes, settings = [], {"split_seed": 1, "batch_size": 4}
    studio.train("dag", None, tmp_path, init=tiny_run, settings=settings, steps=1, notify=notes.append)
    studio.train("dag", None, tmp_path, resume=True, steps=2)
    assert any("starting model was trained on" in note for note in notes)
    splits = [json.loads((run / "split.json").read_text()) for run in (tiny_run, tmp_path)]
    either = len(splits[0]["train"] | splits[1]["train"])
    assert either > 104
    assert f"{either} of them are training images" in scored(tmp_path, None, split="all")[1]


def test_training_photos_under_other_labels_get_a_warning(tiny_run, table, tmp_path):
    table.assign(person="x" + table["person"], split="test").to_csv(tmp_path / "labels.csv", index=False)
    assert "104 of them have the file names of images" in scored(tiny_run, tmp_path / "labels.csv")[1]
    assert "file names" not in scored(tiny_run, None, split="all")[1]


def test_a_folder_of_runs_is_scored_and_an_unfinished_one_is_named(tiny_run, tmp_path):
    for name in ("done", "stopped"):
        shutil.copytree(tiny_run, tmp_path / name)
    config = json.loads((path := tmp_path / "stopped/model/config.json").read_text())
    config["training"]["settings"]["steps"] = 9000
    path.write_text(json.dumps(config))
    notes = scored(tmp_path, None)[1]
    assert "stopped is unfinished" in notes and "of its 9,000 steps" in notes and "done is" not in notes


def test_a_column_called_id_can_name_the_person(tiny, table, tmp_path):
    table[["path"]].assign(ID=table["person"]).to_csv(data := tmp_path / "labels.csv", index=False)
    model = studio.train("dag", data, tmp_path / "run", settings=tiny, steps=1, target="ID")
    studio.train("dag", data, tmp_path / "run", steps=2, resume=True, target="ID")
    assert scored(model, data)[0] == 12
    assert scored("dag-faces", data, target="ID")[0] == 128


def test_a_column_of_moods_that_is_taken_for_the_person_is_named(table, tmp_path):
    rows = table[["path"]].assign(who=table["person"], label=table["expression"])
    rows.to_csv(data := tmp_path / "labels.csv", index=False)
    caption = studio.figures.table("verification", "dag-faces", data).caption
    assert "The column label is taken to say who each image shows (2 different)" in caption
    caption = studio.figures.table("verification", "dag-faces", data, target="who").caption
    assert "on 128 pairs" in caption and "column" not in caption
