"""What an earlier release stored must open, whole, in this one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import studio
from studio.data import preparing
from studio.data.aligning import Preprocessing
from studio.tensor_file import read_tensors
from studio.workspace.saved_view import SavedView


@pytest.fixture(params=sorted(Path(__file__).with_name("fixtures").glob("version-*")), ids=lambda p: p.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_a_prepared_set_keeps_its_images_and_labels(stored):
    photos = studio.open_collection(stored / "prepared")
    assert len(photos) == 24 and photos.table["person"].nunique() == 12
    assert photos.table["id"].iloc[0] == "p01/neutral.jpg"  # p01/broken.jpg was skipped
    assert photos.image(0).shape == (16, 16, 3) and photos.image(0).std() > 10


def test_a_checkpoint_gives_the_codes_that_it_gave_then(stored):
    codes = studio.load_model(stored / "run/model", "cpu").encode(studio.open_collection(stored / "prepared"))
    with np.load(stored / "codes.npz") as then:
        for name in ("appearance", "geometry", "identity"):
            np.testing.assert_allclose(codes[name], then[name], atol=1e-4)


def test_a_checkpoint_still_knows_whom_it_held_out(stored):
    assert studio.evaluate(stored / "run", stored / "prepared", device="cpu").attrs["split"] == "test"


def test_a_run_carries_on_from_its_last_step(stored):
    steps = []
    studio.train(
        "dag",
        stored / "prepared",
        stored / "run",
        steps=6,
        resume=True,
        device="cpu",
        progress=lambda job, done, total: steps.append(done),
    )
    state, _ = read_tensors(stored / "run/state.safetensors")
    assert steps == [5, 6]
    assert {value.item() for key, value in state.items() if key.endswith("/step")} == {6}  # Adam's own count


@pytest.fixture(
    params=sorted(Path(__file__).with_name("fixtures").glob("flf-version-*")), ids=lambda p: p.name
)
def stored_flf(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_an_flf_checkpoint_encodes_and_decodes_as_it_did_then(stored_flf):
    model = studio.load_model(stored_flf / "run/model", "cpu")
    codes = model.encode(studio.open_collection(stored_flf / "prepared"))
    assert model.attributes == ["expression=neutral", "expression=smiling"]
    with np.load(stored_flf / "codes.npz") as then:
        for name in "dsl":
            np.testing.assert_allclose(codes[name], then[name], atol=1e-3)
        assert np.abs(model.decode(**codes) / 1.0 - then["decoded"]).max() <= 1


def test_an_flf_run_carries_on_from_its_last_step(stored_flf):
    studio.train("flf", stored_flf / "prepared", stored_flf / "run", steps=10, resume=True, device="cpu")
    state, notes = read_tensors(stored_flf / "run/state.safetensors")
    assert notes["steps"] == max(value.item() for key, value in state.items() if key.endswith("/step")) == 10


VIEWS = sorted(Path(__file__).with_name("fixtures").glob("view-version-*/*.view"))


@pytest.mark.parametrize("path", VIEWS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_view_gives_the_settings_photos_and_numbers_that_it_had(path):
    said, then = [], SavedView.read(path)
    make = studio.figures.table if path.stem == "table" else studio.figures.draw
    now = make(path, notify=said.append).saved_view
    assert said == [] and then.numbers
    assert then.settings.items() <= json.loads(json.dumps(now.settings)).items()
    assert [photo.image.tolist() for photo in now.photos] == [photo.image.tolist() for photo in then.photos]
    if then.page:
        assert type(studio.widgets.open_view(path)).__name__.lower() == then.page


@pytest.fixture
def downloads(tmp_path):
    """Kaggle's CelebA, whose CSV lists were ignored, and a folder with GIFs and sideways photos."""
    return shutil.copytree(Path(__file__).with_name("fixtures") / "reader-version-1", tmp_path / "downloads")


@pytest.mark.parametrize("name", ["celeba", "album"])
def test_a_released_run_keeps_its_images_and_split_now_that_its_data_reads_better(downloads, name, caplog):
    data, run = downloads / name, downloads / f"{name}-run"
    then, now = (run / "split.json").read_bytes(), studio.open_collection(data).table
    assert "split" in now or "p00/1.gif" in set(now["id"])
    for steps in (3, 4):  # The second time, today's code has rewritten the run's record.
        caplog.clear()
        studio.train("dag", data, run, steps=steps, resume=True, device="cpu")
        assert (run / "split.json").read_bytes() == then
        assert "keeps its images, labels and split" in caplog.text
    said = []
    studio.evaluate(run, data, measures="verification", device="cpu", notify=said.append)
    assert "Scoring 4 images" in " ".join(said) and "training images" not in " ".join(said)


def test_a_released_prepared_set_keeps_its_labels_when_it_is_prepared_again(downloads, caplog):
    folder, wanted = downloads / "celeba-prepared", Preprocessing("face", 16)
    then, manifest = rows_of(folder), json.loads((folder / "prepared.json").read_text())
    collection = preparing.collection_to_prepare(downloads / "celeba", folder)
    # The fingerprint holds the photos' paths and dates, which a checkout does not keep.
    recipe = f"1 {wanted} {wanted.landmark_model}"
    manifest["fingerprint"] = preparing._fingerprint_by_dates(collection, recipe)
    (folder / "prepared.json").write_text(json.dumps(manifest))
    preparing.prepare(collection, wanted, folder)
    assert rows_of(folder) == then and "keeps its images, labels and split" in caplog.text


def rows_of(folder):
    return studio.open_collection(folder).table.drop(columns="path").to_dict("records")


def test_a_released_view_keeps_its_collection_even_after_it_is_saved_again(downloads, caplog):
    view, said = downloads / "album.view", []
    then = SavedView.read(view)
    for _ in range(2):
        figure = studio.figures.draw(view, downloads / "album-run", downloads / "album", notify=said.append)
        assert figure.saved_view.collection.checksum == then.collection.checksum
        studio.figures.save(figure, view.with_suffix(".png"), dpi=30)
    assert "the view keeps its images" in caplog.text
    # Two neighbours of this barely trained run tie within 0.000002, so another processor may exchange them.
    assert set(said) <= {"The numbers differ from those that the view holds."}
    for old, new in zip(then.numbers["probes"], figure.saved_view.numbers["probes"], strict=True):
        for code, cosines in old["neighbours"].items():
            assert list(new["neighbours"][code].values()) == pytest.approx(list(cosines.values()), abs=2e-4)
