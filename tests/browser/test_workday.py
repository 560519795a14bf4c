"""From a plain `studio launch`: opening, scores, labels, reloads, the keyboard and Firefox."""

import json
import os
import re
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import psutil
import pytest
import websocket
from PIL import Image
from playwright.sync_api import expect

import studio
from studio.data.gallery import GALLERY_DIR

FLF_MEASURES = ("probes", "classifier", "open-set", "reconstruction", "edits")
# Makes each poll for a map's points late, as on a very busy computer.
LATE_POLLS = """() => { const fetchNow = fetch;
  window.fetch = async (...request) => {
    const delay = String(request[1]?.body).includes('"ask":"points"') ? 3500 : 0;
    await new Promise((wake) => setTimeout(wake, delay));
    return fetchNow(...request);
  }; }"""


@pytest.fixture(scope="module")
def studio_app(browser, launch):
    with launch(page=None) as (url, process, folder):
        yield url, process, folder


@pytest.fixture
def page(visit, studio_app):
    url, process, _ = studio_app
    with visit(url, f"?token={process.token}") as page:
        expect(page.locator("table.codes")).to_have_count(2)
        yield page


@pytest.fixture(scope="module")
def photos(studio_app):
    """Thirty people with two photos each, a copy that crosses the split, and a file that is no photo."""
    root = studio_app[2] / "photos"
    for number in range(1, 31):
        person = "Tom_Cruise" if number == 1 else f"Study_participant_{number:03}_session_one"
        (folder := root / ("train" if number < 21 else "test") / person).mkdir(parents=True)
        for file in GALLERY_DIR.glob(f"{number:02}-*"):
            shutil.copy(file, folder)
    Image.open(GALLERY_DIR / "01-neutral.jpg").resize((300, 300)).save(folder / "small.jpg")
    (folder / "notes.jpg").write_text("no photo")
    return root


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).locator("visible=true").first


def box(page, label):
    return page.get_by_label(label, exact=True).and_(page.locator("input:visible, select:visible"))


def go_to(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def download(page, name, folder):
    with page.expect_download() as waiting:
        button(page, name).click()
    waiting.value.save_as(path := folder / waiting.value.suggested_filename)
    return path


def change(page, how, path):
    go_to(page, "Open")
    box(page, "Path").fill(str(path))
    with page.expect_navigation(timeout=120_000):
        button(page, how).click()


def maps_show(page, method):
    expect(page.locator("[data-state=ready] .st-status b")).to_have_text([method] * 2, timeout=200_000)
    expect(page.locator(".st-plot[data-thumbnails]")).to_have_count(2)


def test_a_days_work_needs_no_terminal(page, photos, tmp_path):
    (photos.parent / "server.log").touch()
    go_to(page, "Open")
    expect(button(page, "photos/")).to_be_visible()
    expect(button(page, "server.log")).to_have_count(0)
    button(page, "photos/").click()
    expect(button(page, "train/")).to_be_visible()
    button(page, "Open images").click()
    expect(page.locator(".st-skipped")).to_contain_text("notes.jpg is not a readable photo", timeout=120_000)
    expect(page.locator(".st-open")).to_contain_text("30, from the column person")
    expect(page.locator(".st-open")).to_contain_text("train 40")
    expect(page.locator(f'.st-open button[title="{photos.resolve()}"]')).to_be_visible()

    go_to(page, "Neighbours")
    box(page, "Find by name or label").fill("study participant")
    expect(page.locator(".st-matches")).to_contain_text("59 images found")
    button(page, "Show more (35 left)").click()
    expect(page.locator(".st-matches .st-card")).to_have_count(48)
    assert len(set(page.locator(".st-matches figcaption").all_inner_texts()[:20])) == 10
    box(page, "Find by name or label").fill("Tom Cruise")
    expect(page.locator(".st-matches .st-card")).to_have_count(2)
    page.locator(".st-matches img").first.click()
    expect(page.locator(".st-row .st-card").first).to_contain_text("near copy")
    button(page, "Copies across splits").click()
    expect(page.locator(".st-pair")).to_contain_text(["small.jpg"])
    page.keyboard.press("Escape")

    ids = studio.open_collection(photos).table["id"].to_numpy(str)
    np.savez(tmp_path / "noise.npz", id=ids, noise=np.random.default_rng(0).normal(size=(len(ids), 8)))
    change(page, "Add model", tmp_path / "noise.npz")
    go_to(page, "Neighbours")
    expect(page.locator(".st-probe")).to_contain_text("Tom_Cruise")  # The work goes along.

    go_to(page, "Scores")
    others = ("dag-faces", "flf-faces", "flf-lighting")
    for unticked in (*others, "identification", "swap", "own-shape-swap", "neighbours", *FLF_MEASURES):
        box(page, unticked).uncheck()
    box(page, "Whole LaTeX tables").check()
    button(page, "Run").click()
    scores = studio.evaluate(["dag-portraits", tmp_path / "noise.npz"], photos, measures="verification")
    for value in scores["value"]:
        expect(page.locator(".st-results table")).to_contain_text(f"{value:.2%}")
    assert pd.read_csv(download(page, "Download verification.csv", tmp_path))[
        "value"
    ].tolist() == pytest.approx(scores["value"].tolist())
    assert r"\textbf" in download(page, "Download verification.tex", tmp_path).read_text(encoding="utf-8")
    assert download(page, "Download roc.pdf", tmp_path).read_bytes().startswith(b"%PDF")

    go_to(page, "Map")
    box(page, "Method").select_option("PCA")
    box(page, "Colour").select_option("person")
    box(page, "Find in the legend").fill("tom cr")
    button(page, "Tom_Cruise").click()
    box(page, "Name of the selection").fill("famous")
    button(page, "Name it").click()
    expect(box(page, "Colour")).to_have_value("famous")
    table = studio.open_collection(download(page, "Save labels", tmp_path)).table
    assert table["person"][table["famous"] == 1].tolist() == ["Tom_Cruise"] * 2
    assert table["id"][table["famous"].isna()].str.endswith("notes.jpg").tolist() == [True]
    assert "map.pdf" in zipfile.ZipFile(download(page, "Save as figure", tmp_path)).namelist()

    change(page, "Add model", "flf-portraits")
    go_to(page, "Scores")
    expect(page.locator(".st-results table")).to_contain_text(f"{scores['value'][0]:.2%}")


def test_only_a_browser_with_the_token_sees_the_disk(visit, studio_app, photos):
    for query in ("", "?token=of-an-earlier-run"):
        with visit(studio_app[0], query) as page:
            go_to(page, "Open")
            expect(page.locator(".st-open")).to_contain_text("This browser may not open files")
            expect(box(page, "Path")).to_have_count(0)
            button(page, "Remove flf-faces").click()
            expect(page.get_by_role("alert")).to_contain_text("This browser may not open files")


def test_opening_shows_progress_and_can_be_cancelled(page, tmp_path):
    change_to = tmp_path / "slow"
    change_to.mkdir()
    for number in range(190):
        Image.effect_noise((400, 400), 40 + number).save(change_to / f"{number}.jpg")
    go_to(page, "Open")
    box(page, "Path").fill(str(tmp_path / "nowhere"))
    button(page, "Open images").click()
    expect(page.get_by_role("alert")).to_contain_text("nowhere does not exist")
    box(page, "Path").fill(str(change_to))
    button(page, "Open images").click()
    expect(page.locator(".st-open")).to_contain_text("of 190")
    button(page, "Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("Cancelled")
    expect(page.locator(".st-open h3").first).to_have_text("gallery")


def test_a_reload_comes_back_to_the_same_work(page):
    page.locator("#picker-A input[type=file]").first.set_input_files(GALLERY_DIR / "30-neutral.jpg")
    page.locator("#amount input[type=range]").fill("0.5")
    expect(page.locator(".results")).to_have_attribute("data-amount", "0.5")
    go_to(page, "Map")
    maps_show(page, "UMAP")
    box(page, "Find by name or label").fill("composite 03")
    page.keyboard.press("Enter")
    expect(page.locator(".st-list .st-card")).to_have_count(2)
    page.reload()
    expect(page.locator(".st-list .st-card:visible")).to_have_count(2)
    go_to(page, "Swap")
    expect(page.locator("#picker-A .caption")).to_contain_text("30-neutral.jpg")
    expect(page.locator("#amount input[type=range]")).to_have_value("0.5")


def test_late_polls_in_a_slow_browser_throw_no_fit_away(page, studio_app):
    def workers():
        return {each.pid for each in psutil.Process(studio_app[1].pid).children()}

    go_to(page, "Map")
    maps_show(page, "UMAP")
    box(page, "Seed").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator(".st-status").first).to_contain_text("PCA for now")
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 2})
    page.evaluate(LATE_POLLS)
    page.wait_for_function("document.querySelector('.st-map').innerText.includes('Fitting UMAP')")
    fitting = workers()
    maps_show(page, "UMAP")
    assert fitting and fitting <= workers()  # Stopping a fit ends its process.


def test_a_map_of_thousands_is_drawn_and_lassoed(page, lasso, tmp_path):
    rng = np.random.default_rng(0)
    sides = np.arange(2100) % 2
    images = (rng.integers(40, size=(2100, 8, 8)) + 200 * sides[:, None, None]).astype(np.uint8)
    np.savez(tmp_path / "tiles.npz", imgs=images, latents_classes=sides[:, None])
    change(page, "Open images", tmp_path / "tiles.npz")
    go_to(page, "Map")
    box(page, "Method").select_option("PCA")
    box(page, "Left code").select_option("pixels")
    # The earlier code's PCA stays up until the reply comes. By pixels, each tile lies at one of the two ends.
    page.wait_for_function("""() => { const x = document.querySelector('.st-plot').data?.[0].x.map(Math.abs);
      return x && Math.min(...x) > 0.9 * Math.max(...x); }""")
    maps_show(page, "PCA")
    assert page.locator(".st-plot").first.evaluate("plot => plot.data[0].type") == "scattergl"
    lasso(page, 0, 0.01, 0.01, 0.5, 0.99)
    expect(page.locator(".st-map h3")).to_have_text("1,050 selected")


# For each tab: what to press, in order, and then what must appear, with its text.
MAIN_PATHS = {
    "Swap": (["#picker-B .thumbnail-item"], "#picker-B .caption", "Composite 01"),
    "Codes": (["[aria-label='Take d from C']"], ".tray [aria-label='Take d from C'][aria-pressed=true]", "d"),
    "Neighbours": (
        [".st-row .st-picture"],
        ".st-neighbours aside .st-line > button + button:enabled",
        "Back",
    ),
    "Map": ([".st-side[data-state=ready] .st-zooms button", ".st-key"], ".st-map h3", "64 selected"),
    "Open": ([".st-listing button"], ".st-listing", "server"),
    "Scores": ([".st-scores .st-primary"], ".st-results table", "verification accuracy"),
}


def test_each_page_works_by_keyboard_alone(page):
    def press(element):
        """Tabs to it, forwards or backwards as it lies. The arrow keys go along a row of tabs."""
        target = element.element_handle()
        way = """target => { const at = document.activeElement;
          if (at === target) return "";
          const after = at.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING;
          const inRow = at.role === "tab" && at.parentNode === target.parentNode;
          if (inRow && target.tabIndex < 0) return after ? "ArrowRight" : "ArrowLeft";
          return after ? "Tab" : "Shift+Tab"; }"""
        for _ in range(400):
            if not (key := target.evaluate(way)):
                return page.keyboard.press("Space")
            page.keyboard.press(key)
        pytest.fail(f"the keyboard does not reach {element}")

    for tab, (controls, result, text) in MAIN_PATHS.items():
        press(page.get_by_role("tab", name=tab, exact=True))
        for control in controls:
            press(page.locator(f"{control}:visible").first)
        expect(page.locator(f"{result}:visible").first).to_contain_text(text)


@pytest.fixture
def firefox(tmp_path):
    """Sends a WebDriver BiDi command to an ordinary Firefox, which Playwright cannot drive."""
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        (pytest.fail if os.environ.get("STUDIO_REQUIRE_BROWSER") else pytest.skip)("Firefox is not installed")
    (tmp_path / "user.js").write_text(
        'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'
    )
    command = [path, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            socket = websocket.create_connection(
                f"{address}/session", suppress_origin=True, http_no_proxy=["*"]
            )

            def send(method, **params):
                socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                reply = json.loads(socket.recv())
                assert reply["type"] == "success", reply
                return reply["result"]

            send("session.new", capabilities={})
            yield send
        finally:
            process.terminate()


def test_each_page_works_in_firefox(firefox, studio_app):
    context = firefox("browsingContext.create", type="tab")["context"]

    def shown(selector, text=""):
        waiting = f"""(async () => {{
          for (let tries = 0; tries < 480; tries++) {{
            const all = [...document.querySelectorAll({selector!r})];
            const found = all.find((each) => each.offsetParent && each.innerText.includes({text!r}));
            if (found) return found;
            await new Promise((wake) => setTimeout(wake, 250));
          }} }})()"""
        found = firefox("script.evaluate", expression=waiting, target={"context": context}, awaitPromise=True)
        assert "sharedId" in found["result"], f"{selector} did not show {text!r}"
        return {"type": "element", "element": {"sharedId": found["result"]["sharedId"]}}

    def click(*what):
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": shown(*what)}
        steps = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        firefox(
            "input.performActions",
            context=context,
            actions=[{"type": "pointer", "id": "mouse", "actions": steps}],
        )

    firefox("browsingContext.setViewport", context=context, viewport={"width": 1280, "height": 720})
    url, process, _ = studio_app
    firefox("browsingContext.navigate", context=context, url=f"{url}?token={process.token}", wait="complete")
    shown("table.codes")
    for tab, (controls, result, text) in MAIN_PATHS.items():
        click("#pages [role=tab]", tab)
        for control in controls:
            click(control)
        shown(result, text)
