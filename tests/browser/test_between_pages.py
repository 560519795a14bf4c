"""What happens between pages, between slow requests, and between runs of the studio."""

import io
import re
import socket

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import studio
from studio.data.gallery import GALLERY_DIR

BOTH = ("pose", "expression")


@pytest.fixture(scope="module")
def tabs(browser, launch):
    with launch(page=None) as (url, _, _):
        yield url


@pytest.fixture
def page(visit, tabs):
    with visit(tabs) as page:
        expect(page.locator("table.codes")).to_have_count(2)
        yield page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).locator("visible=true").first


def upload(page, name, *paths):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(paths)


def go_to(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def downloaded_png(page):
    with page.expect_download() as waiting:
        button(page, "Download PNG").click()
    return np.array(Image.open(io.BytesIO(waiting.value.path().read_bytes())))


def hold_actions(page):
    """Keeps back the page's requests to run an action, until the returned function is called."""
    held, state = [], {"holding": True}

    def hold(route):
        is_action = '"ask":"act"' in (route.request.post_data or "")
        held.append(route) if is_action and state["holding"] else route.continue_()

    def release():
        for _ in range(800):  # The page sends its request some time after the click.
            if held:
                break
            page.wait_for_timeout(50)
        assert held
        state["holding"] = False
        for route in held:
            route.continue_()

    page.route(lambda url: "/component_server" in url, hold)
    return release


@pytest.mark.parametrize("widget", ["Codes", "Neighbours"])
def test_swap_takes_an_upload_after_another_pages_view_was_opened(page, tmp_path, widget):
    getattr(studio.widgets, widget)().save(tmp_path / "other.view")
    upload(page, "Open view", tmp_path / "other.view")
    expect(page.get_by_role("tab", name=widget)).to_have_attribute("aria-selected", "true")
    go_to(page, "Swap")
    upload(page, "Upload", photo := GALLERY_DIR / "30-neutral.jpg")
    expect(page.locator("#picker-A .caption")).to_contain_text(photo.name)
    expected = studio.swap_geometry(photo.read_bytes(), GALLERY_DIR / "04-smiling.jpg", keep=BOTH)
    assert np.array_equal(downloaded_png(page), expected.image)


def test_uploads_behind_a_slow_one_keep_its_photo_and_each_get_a_message(page, tmp_path, face):
    group = Image.new("RGB", (800, 448), "white")
    group.paste(Image.fromarray(face.image))
    group.paste(Image.open(GALLERY_DIR / "30-neutral.jpg").resize((320, 320)), (460, 60))
    group.save(tmp_path / "group.png")
    (tmp_path / "notes.jpg").write_text("no photo")
    Image.new("RGB", (200, 200), "grey").save(tmp_path / "wall.png")
    release = hold_actions(page)
    for name in ("group.png", "notes.jpg", "wall.png"):
        with page.expect_response("**/upload*"):
            upload(page, "Upload", tmp_path / name)
    page.locator("#amount input[type=range]").fill("0.5")
    release()
    expect(page.locator(".results")).to_have_attribute("data-amount", "0.5")
    expect(page.get_by_role("alert")).to_contain_text(
        ["notes.jpg is not a readable", "No face was found in wall"]
    )
    expected = studio.swap_geometry(tmp_path / "group.png", GALLERY_DIR / "04-smiling.jpg", 0.5, keep=BOTH)
    assert np.array_equal(downloaded_png(page), expected.image)


def test_a_slider_that_is_moved_during_a_slow_action_ends_where_it_was_put(page):
    go_to(page, "Codes")
    release = hold_actions(page)
    button(page, "Take s from B").click()
    page.get_by_label("range slider for Smiling").fill("1.7")
    release()
    expect(page.locator(".mix h2")).to_contain_text("s B, edited")
    expect(page.get_by_label("number input for Smiling")).to_have_value("1.7")


def test_a_tab_from_before_a_restart_asks_to_be_reloaded(launch, browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    with browser.new_page() as page:
        with launch("--port", port, page=None) as (url, _, _):
            page.goto(url)
            upload(page, "Upload", GALLERY_DIR / "30-neutral.jpg")
            expect(page.locator("#picker-A .caption")).to_contain_text("30-neutral.jpg")
            go_to(page, "Codes")
            expect(page.locator(".tray")).to_be_visible()
            go_to(page, "Neighbours")
            expect(page.locator(".st-row")).to_have_count(4)
        button(page, "Random").click()
        expect(page.get_by_role("alert")).to_contain_text("did not answer")
        downloads = []
        page.on("download", lambda download: downloads.append(download))
        with launch("--port", port, page=None):
            for tab, name in (("Swap", "Download PNG"), ("Codes", "Take d from B"), ("Neighbours", "Random")):
                go_to(page, tab)
                button(page, name).click()
                expect(page.get_by_role("alert").last).to_contain_text("restarted since this page was loaded")
            go_to(page, "Swap")
            button(page, "Close").click()
            studio.widgets.Swap().save(tmp_path / "swap.view")
            upload(page, "Open view", tmp_path / "swap.view")
            expect(page.get_by_role("alert")).to_contain_text("restarted since this page was loaded")
        assert downloads == []


def test_a_pasted_picture_goes_to_the_page_that_is_showing(page):
    png = io.BytesIO()
    Image.open(GALLERY_DIR / "30-neutral.jpg").save(png, "PNG")
    page.evaluate(
        """bytes => navigator.clipboard.write(
        [new ClipboardItem({"image/png": new Blob([new Uint8Array(bytes)], {type: "image/png"})})])""",
        list(png.getvalue()),
    )
    for tab, ready, pasted in (
        ("Codes", ".tray", '.tray img[alt="image.png"]'),
        ("Neighbours", ".st-probe img", '.st-probe img[alt="image.png"]'),
    ):
        go_to(page, tab)
        expect(page.locator(ready)).to_be_visible()
        page.keyboard.press("ControlOrMeta+V")
        expect(page.locator(pasted)).to_be_visible()
    go_to(page, "Swap")
    expect(page.locator("#picker-A .caption")).to_contain_text("Composite 11")
    go_to(page, "Codes")
    expect(page.locator('.tray img[alt="image.png"]')).to_be_visible()


def test_a_view_sets_the_tabs_and_controls_of_a_page_that_was_never_shown(page, tmp_path, face):
    codes = studio.widgets.Codes("flf-lighting", images=[face, "02-neutral.jpg"], zeroed="l")
    codes.save(tmp_path / "mix.view")
    codes.showing = "grid"
    codes.save(tmp_path / "grid.view")
    chosen = []
    sets_tab = re.compile(rb'"action":\["set","showing","(\w+)"')
    page.on("request", lambda request: chosen.extend(sets_tab.findall(request.post_data_buffer or b"")))
    upload(page, "Open view", tmp_path / "grid.view")
    expect(page.locator(".swap-grid:visible > img")).to_have_count(4)
    go_to(page, "What leaks")
    expect(page.locator(".leaks:visible")).to_contain_text("lighting")
    upload(page, "Open view", tmp_path / "grid.view")
    expect(page.locator(".swap-grid:visible > img")).to_have_count(4)
    upload(page, "Open view", tmp_path / "mix.view")
    expect(page.locator(".zeroed:visible").get_by_label("l")).to_be_checked()
    expect(page.locator(".mix h2:visible")).to_contain_text("l zero")
    assert chosen == [b"leaks"]  # A tab that a view chose is not sent back as the user's choice.
