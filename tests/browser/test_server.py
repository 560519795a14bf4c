"""The server's guards, without a browser."""

import subprocess
import sys

import httpx
import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from studio_apps import access, mounts


@pytest.fixture(scope="module")
def server(launch):
    with launch() as (url, _, temporary), httpx.Client(base_url=url, trust_env=False) as client:
        yield client, url.rstrip("/"), temporary


@pytest.mark.parametrize("origin", ["https://elsewhere.invalid", "null", "http://127.0.0.1:1"])
def test_another_sites_uploads_and_calls_are_refused(server, origin):
    client, _, temporary = server
    files, headers = {"files": ("theirs.jpg", b"x")}, {"Origin": origin}
    assert client.post("gradio_api/upload", files=files, headers=headers).status_code == 403
    assert client.post("gradio_api/queue/join", json={"data": []}, headers=headers).status_code == 403
    assert not list(temporary.rglob("theirs.jpg"))


def test_the_studios_own_uploads_are_taken(server):
    client, url, temporary = server
    client.post("gradio_api/upload", files={"files": ("ours.jpg", b"x")}, headers={"Origin": url})
    assert list(temporary.rglob("ours.jpg"))


def test_a_stop_that_arrives_in_code_which_swallows_errors_still_stops(tmp_path, monkeypatch):
    script = """
import signal
from studio_apps.server import serve

def build(page):
    try:
        signal.raise_signal(signal.SIGTERM)
    except BaseException:
        pass

serve(build, None, False, print)
"""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert subprocess.check_output([sys.executable, "-c", script], timeout=200) == b""
    assert not list(tmp_path.glob("studio-*"))


def test_the_ticket_on_a_browsers_command_line_gives_the_token_once():
    client = TestClient(mounts.Router(PlainTextResponse("the studio")), follow_redirects=False)
    ticket = {"ticket": access.new_ticket()}
    assert client.get("/", params=ticket).headers["location"] == f"/?token={access.TOKEN}"
    assert client.get("/", params=ticket).text == "the studio"
    assert client.get("/opened/of-an-earlier-run/").headers["location"] == "/"
