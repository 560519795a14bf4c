import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=40_000)


@pytest.fixture(scope="session")
def chromium():
    """Playwright's handle on it, and the options that start it."""
    with sync_playwright() as playwright:
        names = ("chromium", "chromium-browser", playwright.chromium.executable_path)
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            # CI sets the variable, so that a missing browser cannot pass there.
            stop = pytest.fail if os.environ.get("STUDIO_REQUIRE_BROWSER") else pytest.skip
            stop("Chromium is not installed: `playwright install chromium` fetches it")
        flags = ["--use-fake-device-for-media-stream", "--disable-background-networking"]
        yield playwright.chromium, {"executable_path": path, "args": flags}


@pytest.fixture(scope="session")
def browser(chromium):
    """Each of its pages is a stranger's."""
    kind, options = chromium
    return kind.launch(**options)


@pytest.fixture(scope="session")
def profile(chromium, tmp_path_factory):
    """A browser that keeps Gradio's scripts in its cache, as a user's does, which halves a page's load."""
    kind, options = chromium
    with kind.launch_persistent_context(
        tmp_path_factory.mktemp("profile"),
        viewport={"width": 1366, "height": 768},
        permissions=["clipboard-read", "clipboard-write", "camera"],
        **options,
    ) as context:
        yield context


@pytest.fixture(scope="session")
def launch(tmp_path_factory):
    """Starts `studio launch`, and gives its address, its process with its `token`, and its own folder."""

    @contextmanager
    def launch(*options, page="swap"):
        temporary = tmp_path_factory.mktemp("server")
        command = [sys.executable, "-m", "studio", "launch", *filter(None, [page]), "--no-browser", *options]
        environment = os.environ | {"TMPDIR": str(temporary)}
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment, cwd=temporary
        ) as process:
            try:
                url, process.token = re.search(
                    r"(http://\S+)\?token=(\w+)", process.stdout.readline()
                ).groups()
                yield url, process, temporary
            finally:
                process.terminate()

    return launch


@pytest.fixture(scope="session")
def address(browser, launch):
    with launch() as (url, _, _):
        yield url


@pytest.fixture
def visit(profile):
    """Opens an address. Any script error or request to another host fails the test."""

    @contextmanager
    def visit(address, query=""):
        requests, errors = [], []
        with profile.new_page() as page:
            forgotten = {"origin": address.rstrip("/"), "storageTypes": "local_storage"}  # it holds the token
            profile.new_cdp_session(page).send("Storage.clearDataForOrigin", forgotten)
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(address + query)
            yield page
        assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []
        assert errors == []

    return visit


@pytest.fixture
def page(visit, address):
    """The finished swap page."""
    with visit(address) as page:
        expect(page.locator("table.codes")).to_have_count(2)
        yield page


@pytest.fixture(scope="session")
def lasso():
    def lasso(page, side, left, top, right, bottom):
        """Around a box that is given in shares of the map's width and height."""
        plot = page.locator(".st-plot").nth(side)
        plot.scroll_into_view_if_needed()
        box = plot.bounding_box()
        corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        for number, (x, y) in enumerate(corners):
            page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
            if number == 0:
                page.mouse.down()
        page.mouse.up()

    return lasso
