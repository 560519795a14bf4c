import json
import shutil
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import studio
from studio import widgets
from studio.data.gallery import GALLERY_DIR
from studio.workspace import saved_view
from studio.workspace.saved_view import SavedView


def rewritten(path, change, out):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "view.json":
                change(head := json.loads(content))
                content = json.dumps(head)
            new.writestr(name, content)
    return out


@pytest.fixture(scope="module")
def views(tmp_path_factory, dag, flf):
    folder, few = tmp_path_factory.mktemp("views"), studio.open_collection().select(range(6))
    made = [
        widgets.Swap(dag),
        widgets.Codes(flf),
        widgets.Neighbours(dag, few),
        widgets.Map(dag, few, method="pca"),
    ]
    for number, widget in enumerate(made):
        widget.save(folder / f"{number}.view")
    return sorted(folder.iterdir())


def test_an_upload_travels_with_its_landmarks_and_without_its_metadata(tmp_path, dag):
    exif = Image.Exif()
    exif[0x010E] = "taken at home"
    Image.open(GALLERY_DIR / "09-smiling.jpg").save(tmp_path / "me.jpg", exif=exif)
    first = widgets.Neighbours(dag, probe=tmp_path / "me.jpg", second="04-neutral.jpg", blend=0.8, k=3)
    first.save(tmp_path / "me.view")
    (tmp_path / "me.jpg").unlink()
    again = widgets.open_view(tmp_path / "me.view")
    np.testing.assert_array_equal(again.probe.image, first.probe.image)
    np.testing.assert_array_equal(again.probe.landmarks, first.probe.landmarks)
    assert again.result.equals(first.result) and b"at home" not in (tmp_path / "me.view").read_bytes()


def test_it_tells_of_changed_data_and_models_but_not_of_moved_files(tmp_path, album, dag, tiny_run):
    widgets.Map(dag, album, method="pca", selection=["ben/1.jpg"]).save(view := tmp_path / "map.view")
    moved = album.rename(tmp_path / "moved")
    with pytest.raises(studio.StudioError, match="name it with --data"):
        widgets.open_view(view)
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert widgets.open_view(view, collection=moved).selected_ids == ("ben/1.jpg",)
    with pytest.warns(UserWarning, match="saved with dag-faces, and tiny differs"):
        widgets.open_view(view, tiny_run, moved)
    shutil.copy(GALLERY_DIR / "30-neutral.jpg", moved.rename(album) / "anna/1.jpg")
    with pytest.warns(UserWarning, match="album has changed"):
        widgets.open_view(view)


def test_a_newer_a_foreign_and_an_oversized_file_are_refused(views, tmp_path, monkeypatch):
    with pytest.raises(studio.StudioError, match=r"version 3.*upgrade"):
        SavedView.read(rewritten(views[0], lambda head: head.update(version=3), tmp_path / "new.view"))
    with pytest.raises(studio.StudioError, match="not a saved view"):
        SavedView.read(GALLERY_DIR / "01-neutral.jpg")
    monkeypatch.setattr(saved_view, "_MAX_HEAD_BYTES", 100)
    with pytest.raises(studio.StudioError, match="unpacks to more"):
        SavedView.read(views[0])


@given(st.data())
def test_damaged_bytes_are_refused_or_harmless(views, data):
    content = bytearray(views[2].read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    with suppress(studio.StudioError):
        assert SavedView.read(bytes(content), "x").settings == SavedView.read(views[2]).settings


@given(st.data(), st.sampled_from([None, -1, 99, 0.5, "x", [], [99], {}, {"id": 1}]))
def test_a_damaged_setting_is_refused_or_mended(views, tmp_path, data, value):
    def damage(head):
        head["settings"][data.draw(st.sampled_from(sorted(head["settings"])))] = value

    with suppress(studio.StudioError):
        assert studio.figures.draw(
            rewritten(data.draw(st.sampled_from(views)), damage, tmp_path / "x.view")
        ).axes
