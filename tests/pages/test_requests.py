import shutil
import threading
import time
from pathlib import Path

import gradio as gr
import numpy as np
import pytest

import studio
from studio.data.gallery import GALLERY_DIR
from studio.pages.controller import Upload
from studio.pages.table import PAGES, controllers_for
from studio.progress import silent
from studio.workspace.jobs import Jobs, PendingError
from studio.workspace.photo import Photo, PhotoStore
from studio.workspace.workspace import Workspace
from studio_apps.binding import Binding


@pytest.fixture(scope="module")
def workspace(dag):
    return Workspace(dag, studio.open_collection().select(range(4)))


def asker(workspace, page):
    (controller,) = controllers_for(page, workspace, strict=False)

    def ask(request, **details):
        with controller.waiting(silent):
            return controller.answer(
                {"ask": request, "with": details}, lambda f: Upload(f["upload"], Path(f["path"]))
            )

    return ask


def awaited(queue, key, work):
    while True:
        try:
            return queue.result(key, work)
        except PendingError:
            continue


def test_only_the_opened_collections_images_are_served(workspace):
    ask, path = asker(workspace, "neighbours"), str(GALLERY_DIR / "09-neutral.jpg")
    assert ask("cards", indices=[3], model=0)["cards"][0]["name"] == "02-smiling.jpg"
    assert all("no image number" in ask("cards", indices=[index], model=0)["error"] for index in (4, -1))
    assert "out of date" in ask("subject_named", value=path, model=0)["error"]
    assert "out of date" in ask("act", state=None, action=["set_pair", []])["message"]
    assert "no longer holds" in ask("act", state={"probe": {"photo": path}})["error"]


def test_the_app_reads_only_uploaded_files_and_only_for_its_own_run(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    page = Binding(*controllers_for("neighbours", workspace, strict=False))
    with gr.Blocks(analytics_enabled=False):
        answer = page.mount().answer

    def upload(path, key=page.key):
        action = ["set_probe", {"upload": "me.jpg", "path": str(path)}]
        with page.controller.waiting(silent):
            return answer({"key": key, "ask": "act", "with": {"state": None, "action": action}})

    uploaded = shutil.copy(GALLERY_DIR / "09-neutral.jpg", tmp_path)
    assert upload(uploaded)["probe"]["name"] == "me.jpg"
    assert "out of date" in upload(GALLERY_DIR / "09-neutral.jpg")["error"]
    assert "restarted" in upload(uploaded, key="of another run")["error"]


def test_a_refused_action_is_named_and_leaves_the_view(workspace):
    ask, file = asker(workspace, "neighbours"), {"upload": "me.jpg", "path": str(GALLERY_DIR / "gallery.csv")}
    reply = ask("act", state={"probe": 2, "k": 3}, action=["set_probe", file])
    assert "me.jpg is not a readable photo" in reply["message"]
    assert (reply["state"]["probe"], reply["state"]["k"]) == (2, 3)


@pytest.mark.parametrize("page", PAGES)
def test_a_state_survives_the_browser_and_each_control_can_be_set_to_what_it_shows(workspace, page):
    ask = asker(workspace, page)
    first = ask("act", state=None)
    again = ask("act", state=first["state"], shown=first["shown"])
    assert again["state"] == first["state"] and again["panels"] == again["controls"] == {}
    for name, control in first["controls"].items():
        if control["visible"]:
            reply = ask("act", state=first["state"], action=[*control["action"], control["value"]])
            assert not reply["message"] and reply["controls"][name] == control


def test_a_control_that_the_user_holds_is_not_sent_back_unless_its_change_is_refused(workspace):
    ask = asker(workspace, "swap")
    first = ask("act", state=None)
    same = {"state": first["state"], "shown": first["shown"] | {"regions": None}, "held": ["regions"]}
    moved = ask("act", action=["set", "regions", ["jaw"]], **same)
    assert moved["controls"] == {} and list(moved["panels"]) == ["results"]
    assert list(ask("act", action=["set", "regions", ["ears"]], **same)["controls"]) == ["regions"]


def test_photos_past_the_memory_limit_come_back_whole(monkeypatch, face):
    monkeypatch.setattr("studio.workspace.photo._MAX_MEMORY", 0)
    store = PhotoStore()
    photos = [store.add(Photo(str(n), studio.Face(face.image + n, face.landmarks))) for n in range(20)]
    assert store[photos[-1].token] is photos[-1] and store[photos[0].token] is not photos[0]
    for photo in photos * 2:
        back = store[photo.token]
        assert back == photo and back.name == photo.name and np.array_equal(back.image, photo.image)


def test_a_job_gives_way_only_once_all_who_asked_have_given_it_up():
    queue, ended, done = Jobs(), threading.Event(), threading.Event()

    def endless(progress):
        try:
            while not done.wait(0.01):
                progress("Fitting", 0, 1)
        finally:
            ended.set()

    with pytest.raises(PendingError) as pending:
        queue.result("first", endless)
    pending.value.askers.update(["one tab", "another"])
    queue.give_up("one tab", at_once=True)
    assert awaited(queue, "second", lambda progress: time.sleep(0.3) or 2) == 2 and not ended.is_set()
    queue.give_up("another")
    assert not ended.wait(0.1)  # It is in nobody's way.
    assert awaited(queue, "third", lambda progress: ended.wait(60))
    done.set()
    assert awaited(queue, "first", lambda progress: "anew") == "anew"
