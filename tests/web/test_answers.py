import base64
import threading
import time

import pytest

import studio
from studio.data.gallery import GALLERY_DIR
from studio.explore.workspace import Workspace
from studio.web import jobs, uploads
from studio.web.jobs import Jobs, PendingError
from studio.web.neighbours_page import NeighboursPage


@pytest.fixture
def ask(dag):
    workspace = Workspace(dag, studio.open_collection().select(range(4)))
    workspace.explorer()
    page = NeighboursPage(workspace, keep=None)
    return lambda request, **details: page.answer({"ask": request, "with": details})


def awaited(queue, key, work):
    while True:
        try:
            return queue.result(key, work)
        except PendingError:
            continue


def test_only_the_opened_collections_images_are_served(ask):
    assert ask("cards", places=[3], model=0)["cards"][0]["name"] == "02-smiling.jpg"
    assert all("no image number" in ask("cards", places=[place], model=0)["error"] for place in (4, -1))
    assert "out of date" in ask("view", state={})["error"]
    assert (
        "no longer held"
        in ask("show", state={"probe": {"photo": str(GALLERY_DIR / "09-neutral.jpg")}})["error"]
    )


def test_a_bad_or_oversized_upload_is_named(ask, monkeypatch):
    data = base64.b64encode(b"no photo" * 10).decode()
    assert "me.jpg is not a readable photo" in ask("upload", name="me.jpg", data=data)["error"]
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 50)
    assert "me.jpg is larger" in ask("upload", name="me.jpg", data=data)["error"]


def test_a_job_gives_way_only_once_nobody_asks_for_it(monkeypatch):
    queue, ended, done = Jobs(), threading.Event(), threading.Event()

    def endless(progress):
        try:
            while not done.wait(0.01):
                progress("Fitting", 0, 1)
        finally:
            ended.set()

    monkeypatch.setattr(jobs, "_FORGOTTEN", 1000)
    with pytest.raises(PendingError):
        queue.result("first", endless)
    assert awaited(queue, "second", lambda progress: time.sleep(0.3) or 2) == 2 and not ended.is_set()
    queue._jobs["first"].asked_at -= 2000
    assert awaited(queue, "third", lambda progress: ended.wait(60))
    done.set()
    assert awaited(queue, "first", lambda progress: "anew") == "anew"
