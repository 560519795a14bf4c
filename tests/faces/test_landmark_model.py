import bz2
import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import studio
from studio.faces import download, landmark_model
from studio.recipes import landmarks as recipe
from studio.recipes.london import london_photos


@pytest.fixture
def nothing_installed(tmp_path, monkeypatch):
    monkeypatch.delenv("STUDIO_LANDMARKS")
    monkeypatch.setenv("STUDIO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(landmark_model, "DEBIAN_PATH", tmp_path / "debian.dat")


def test_the_users_path_beats_debians_beats_the_download_beats_ours(nothing_installed, tmp_path, monkeypatch):
    assert landmark_model.choose()[0] == landmark_model.shipped_path("compact")
    for path in (landmark_model.downloaded_path(), landmark_model.DEBIAN_PATH):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        assert landmark_model.choose()[0] == path
    (tmp_path / "mine.dat").touch()
    monkeypatch.setenv("STUDIO_LANDMARKS", str(tmp_path / "mine.dat"))
    assert landmark_model.choose()[0] == tmp_path / "mine.dat"


@pytest.mark.parametrize(
    ("setting", "kinds"),
    [(None, "compact fast"), ("shipped", "compact fast"), ("compact", "compact compact")],
)
def test_the_fast_model_serves_only_those_who_ask(nothing_installed, face, monkeypatch, setting, kinds):
    if setting:
        monkeypatch.setenv("STUDIO_LANDMARKS", setting)
    found = [studio.load_face(face.image), studio.load_face(face.image, fast=True)]
    assert [each.landmark_model.split(":")[0] for each in found] == kinds.split()


@pytest.mark.parametrize("name", ["missing.dat", "notes.dat", "notes.safetensors"])
def test_a_wrong_landmark_setting_is_named(face, tmp_path, monkeypatch, name):
    if "notes" in name:
        (tmp_path / name).write_text("not a model")
    monkeypatch.setenv("STUDIO_LANDMARKS", str(tmp_path / name))
    with pytest.raises(studio.StudioError, match=name):
        studio.load_face(face.image)


@pytest.fixture
def served_archive(nothing_installed, tmp_path, monkeypatch):
    archive = bz2.compress(b"predictor")
    (tmp_path / "model.bz2").write_bytes(archive)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{server.server_port}/model.bz2")
        yield archive
        server.shutdown()


def test_the_download_is_unpacked_and_then_used(served_archive, monkeypatch):
    monkeypatch.setattr(download, "ARCHIVE_SHA256", hashlib.sha256(served_archive).hexdigest())
    reports = []
    download.download_landmarks(lambda *report: reports.append(report))
    assert landmark_model.choose()[0].read_bytes() == b"predictor"
    assert reports


def test_a_download_with_the_wrong_checksum_is_not_kept(served_archive):
    with pytest.raises(studio.StudioError, match="wrong checksum"):
        download.download_landmarks()
    assert not landmark_model.downloaded_path().exists()


@pytest.mark.parametrize("name", landmark_model.SHIPPED)
def test_a_shipped_model_is_as_near_to_dlibs_as_its_card_says(real_data, monkeypatch, name):
    monkeypatch.delenv("STUDIO_LANDMARKS")
    if not landmark_model.installed_full_path():
        pytest.skip("dlib's full landmark model is not installed")
    photos = [
        recipe.Photo(photo.path, "studio", photo.person) for photo in london_photos(real_data / "london")
    ]
    path = landmark_model.shipped_path(name)
    measured = recipe.score(landmark_model.load(path), [photo for photo in photos if photo.split == "test"])
    stated = json.loads(path.with_name("scores.json").read_text())["test, studio"]
    assert measured == pytest.approx(stated, abs=0.001)
    assert measured["mean"] <= 0.03
    assert path.stat().st_size <= 20e6
