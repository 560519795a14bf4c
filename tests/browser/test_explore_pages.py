import io
import shutil
import zipfile
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import studio
from studio.data.gallery import GALLERY_DIR

LIT = "plot => plot.data[0].selectedpoints ?? []"
MIDDLES = (
    "all => all.map(each => each.getBoundingClientRect()).map(b => [b.x + b.width / 2, b.y + b.height / 2])"
)


@pytest.fixture(scope="module")
def tabs(browser, launch):
    with launch(page="neighbours") as (url, _, _):
        yield url


@pytest.fixture(scope="module")
def explorer():
    """With the model that the pages start with."""
    return studio.Explorer("dag-portraits")


@pytest.fixture
def page(visit, tabs):
    with visit(tabs) as page:
        expect(page.locator(".st-row")).to_have_count(4)
        yield page


def names(cards):
    return cards.evaluate_all("cards => cards.map(card => card.dataset.name)")


def row(page, code):
    return page.locator(f".st-row[data-code={code}] .st-card")


def probe_is(page, name):
    expect(page.locator(".st-probe .st-card")).to_have_attribute("data-name", name)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).locator("visible=true")


def download(page, name, folder):
    with page.expect_download() as waiting:
        button(page, name).click()
    waiting.value.save_as(path := folder / waiting.value.suggested_filename)
    return path


def upload(page, name, path):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(path)


def send(page, card, where):
    card.locator(".st-more").click()
    page.get_by_role("menuitem", name=where).click()


def maps_show(page, method):
    expect(page.locator("[data-state=ready] .st-status b")).to_have_text([method] * 2, timeout=200_000)
    expect(page.locator(".st-plot[data-thumbnails]")).to_have_count(2)


def open_maps(page, method="PCA"):
    page.get_by_role("tab", name="Map").click()
    page.get_by_label("Method").select_option(method)
    maps_show(page, method)


def fits_the_screen(page):
    size = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    return size[0] <= 1366 and size[1] <= 768


def test_a_click_makes_a_neighbour_the_probe_and_other_tabs_stay(page, visit, tabs, explorer):
    assert fits_the_screen(page)
    with visit(tabs) as other:
        probe_is(other, "01-neutral.jpg")
        chosen = names(row(page, "geometry"))[2]
        row(page, "geometry").nth(2).locator("img").click()
        probe_is(page, chosen)
        expected = explorer.neighbours(chosen, "appearance", 8)
        assert names(row(page, "appearance")) == expected["id"].tolist()
        assert row(page, "appearance").locator("b").all_inner_texts() == [
            f"{s:.2f}" for s in expected["similarity"]
        ]
        other.get_by_label("References").check()
        expect(other.locator(".st-row")).to_have_count(6)
        probe_is(other, "01-neutral.jpg")
    button(page, "Back").click()
    probe_is(page, "01-neutral.jpg")


def test_the_blend_takes_its_geometry_from_a_second_face(page, explorer):
    second = names(row(page, "identity"))[5]
    send(page, row(page, "identity").nth(5), "Take geometry from this image")
    page.get_by_label("Blend", exact=True).fill("0.75")
    expect(page.locator(".st-blend")).to_contain_text("25% appearance + 75% geometry")
    expected = explorer.neighbours({"appearance": 0, "geometry": second}, {"appearance": 1, "geometry": 3}, 8)
    assert names(page.locator(".st-blend .st-card")) == expected["id"].tolist()


def test_a_neighbour_goes_to_the_swap_and_codes_pages(page):
    name = names(row(page, "geometry"))[0]
    send(page, row(page, "geometry").first, "as face B")
    expect(page.locator("#picker-B .caption")).to_contain_text(name)
    expect(page.locator(".results")).to_be_visible()
    page.get_by_role("tab", name="Neighbours").click()
    send(page, row(page, "geometry").first, "Send to Codes")
    expect(page.locator(f'.tray img[alt="{name}"]')).to_be_visible()


def test_loading_sending_and_laying_out_open_no_stream_whose_end_could_lose_a_view(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.reload()
    name = row(page, "geometry").first.get_attribute("data-name")
    send(page, row(page, "geometry").first, "as face B")
    expect(page.locator("#picker-B .caption")).to_contain_text(name)
    assert [url for url in requests if "/queue/" in url] == []


def test_an_upload_is_searched_saved_and_opened_again(page, launch, visit, explorer, tmp_path):
    (tmp_path / "notes.jpg").write_text("no photo")
    upload(page, "My photo…", tmp_path / "notes.jpg")
    expect(page.locator(".st-problem:visible")).to_contain_text("notes.jpg is not a readable photo")
    page.get_by_label("Other people only").check()
    upload(page, "My photo…", shutil.copy(GALLERY_DIR / "33-smiling.jpg", tmp_path / "known.jpg"))
    probe_is(page, "33-smiling.jpg")
    expected = explorer.neighbours("33-smiling.jpg", "geometry", 8, other_people=True)
    assert names(row(page, "geometry")) == expected["id"].tolist()
    expect(page.get_by_text("Nobody is left out")).to_be_hidden()
    Image.open(GALLERY_DIR / "33-smiling.jpg").save(tmp_path / "new.png")
    upload(page, "My photo…", tmp_path / "new.png")
    probe_is(page, "new.png")
    expect(page.get_by_text("Nobody is left out")).to_be_visible()
    shown = names(page.locator(".st-row .st-card"))
    assert shown[0] == "33-smiling.jpg"
    with launch(page=str(download(page, "Save view", tmp_path))) as (url, _, _), visit(url) as again:
        probe_is(again, "new.png")
        assert names(again.locator(".st-row .st-card")) == shown


def test_pca_shows_until_the_slower_map_is_ready_and_a_zoom_on_it_is_not_kept(page):
    held = []

    def hold_the_fit(route):
        asked = route.request.post_data or ""
        is_fit = all(word in asked for word in ('"ask":"points"', '"tsne"')) and "if_cached" not in asked
        held.append(route) if is_fit and len(held) < 2 else route.continue_()

    open_maps(page)
    page.route(lambda url: "/component_server" in url, hold_the_fit)
    page.get_by_label("Method").select_option("t-SNE")
    expect(page.locator(".st-status")).to_contain_text(["PCA for now"] * 2)
    for _ in range(3):
        button(page, "Zoom in").first.click()
    for route in held:
        route.continue_()
    maps_show(page, "t-SNE")
    page.wait_for_function("""() => {
      const { data: [{ x }], layout: { xaxis } } = document.querySelector(".st-plot");
      return Math.max(...x) > 2 && x.every((at) => at > xaxis.range[0] && at < xaxis.range[1]); }""")
    assert fits_the_screen(page)


def test_a_click_is_not_lost_to_a_reply_that_comes_while_the_button_is_down(page):
    card = row(page, "geometry").nth(1)
    name = card.get_attribute("data-name")
    page.get_by_label("Neighbours", exact=True).and_(page.locator("input")).fill("3")
    card.locator("img").hover()
    # The press leaves the box, which sends its number.
    with page.expect_request_finished(lambda request: '"act"' in (request.post_data or "")):
        page.mouse.down()
    page.wait_for_timeout(300)
    page.mouse.up()
    probe_is(page, name)
    expect(row(page, "geometry")).to_have_count(3)


def test_a_lasso_lights_the_same_faces_in_the_other_map_and_lists_them(page, lasso, explorer, tmp_path):
    open_maps(page)
    lasso(page, 0, 0.01, 0.01, 0.5, 0.99)
    x = explorer.project("appearance", "pca").set_index("id")["map_x"]
    inside = x.index[x < (x.min() + x.max()) / 2].tolist()
    expect(page.locator(".st-list .st-card")).to_have_count(len(inside))
    assert names(page.locator(".st-list .st-card")) == inside
    assert x.index[page.locator(".st-plot").nth(1).evaluate(LIT)].tolist() == inside
    assert pd.read_csv(download(page, "Download CSV", tmp_path))["id"].tolist() == inside

    view = download(page, "Save view", tmp_path)
    button(page, "Clear").click()
    page.get_by_role("tab", name="Swap", exact=True).click()
    upload(page, "Open view", view)
    expect(page.locator(".st-list .st-card:visible")).to_have_count(len(inside))
    send(page, page.locator(".st-list .st-card").nth(1), "Find its neighbours")
    probe_is(page, inside[1])


def test_hover_shows_the_face_and_zooming_shows_thumbnails(page, tmp_path):
    open_maps(page)
    page.get_by_label("Colour", exact=True).select_option("brightness")
    expect(page.locator(".st-ramp")).to_be_visible()
    page.locator(".st-plot .point").nth(20).hover(force=True)
    expect(page.locator(".st-tooltip")).to_contain_text("11-neutral.jpg")
    expect(page.locator(".st-tooltip img")).to_be_visible()
    expect(page.locator(".st-plot image")).to_have_count(0)
    page.mouse.wheel(0, -300)
    expect(page.locator(".st-plot image").first).to_be_visible()
    zoom, plot = (page.locator(each).first.bounding_box() for each in (".st-side .st-zooms", ".st-plot"))
    assert zoom["y"] + zoom["height"] <= plot["y"], "The buttons would hide faces."
    button(page, "Show all").first.click()
    expect(page.locator(".st-plot image")).to_have_count(0)
    upload(page, "Place my photo…", shutil.copy(GALLERY_DIR / "33-smiling.jpg", tmp_path / "private.jpg"))
    expect(page.locator(".st-plot image")).to_have_count(2)
    photo = page.locator(".st-plot image").first.bounding_box()
    dots = page.locator(".st-plot").first.locator(".point").evaluate_all(MIDDLES)
    across, down = (np.array(dots) - (photo["x"], photo["y"])).T
    assert not ((across > 0) & (across < photo["width"]) & (down > 0) & (down < photo["height"])).any()
    for answer, included in (("Leave them out", False), ("Include them", True)):
        button(page, "Export HTML").click()
        expect(page.get_by_role("dialog")).to_contain_text("private.jpg")
        assert ("private.jpg" in download(page, answer, tmp_path).read_text(encoding="utf-8")) == included


@pytest.mark.parametrize("name", ["Swap", "Codes", "Neighbours", "Map"])
def test_each_page_saves_a_figure_that_its_view_rebuilds(page, tmp_path, name):
    open_maps(page) if name == "Map" else page.get_by_role("tab", name=name, exact=True).click()
    with zipfile.ZipFile(download(page, "Save as figure", tmp_path)) as archive:
        assert sorted(archive.namelist()) == [f"{name.lower()}.{end}" for end in ("pdf", "png", "view")]
        archive.extractall(tmp_path)
    studio.figures.save(studio.figures.draw(tmp_path / f"{name.lower()}.view"), tmp_path / "again.png")
    assert (tmp_path / "again.png").read_bytes() == (tmp_path / f"{name.lower()}.png").read_bytes()


def test_swap_and_codes_views_open_in_their_pages(page, tmp_path, face):
    studio.widgets.Swap(appearance=face, amount=0.4).save(tmp_path / "swap.view")
    upload(page, "Open view", tmp_path / "swap.view")
    expect(page.locator(".results")).to_have_attribute("data-amount", "0.4")
    expect(page.locator("#picker-A .caption")).to_contain_text("01-smiling.jpg")
    studio.widgets.Codes("flf-digits", d_from=4, towards=2, amount=0.3).save(tmp_path / "codes.view")
    upload(page, "Open view", tmp_path / "codes.view")
    expect(page.locator(".mix h2:visible")).to_contain_text("E, 30% to C")
    upload(page, "Open view", GALLERY_DIR / "gallery.csv")
    expect(page.get_by_text("is not a saved view: choose a .view file")).to_be_visible()
    toast, opener = (page.locator(each).bounding_box() for each in (".toast-wrap", "#open-view"))
    assert toast["y"] >= opener["y"] + opener["height"]


def test_the_exported_file_works_offline_and_labels_stay_text(launch, visit, lasso, awkward, tmp_path):
    def check(page):
        maps_show(page, "PCA")
        page.get_by_label("Colour", exact=True).select_option("person")
        expect(page.locator(".st-key")).to_have_count(6)
        page.locator(".st-plot .point").first.hover(force=True)
        expect(page.locator(".st-tooltip")).to_contain_text("<img src=x onerror=")
        lasso(page, 1, 0.005, 0.005, 0.995, 0.995)
        expect(page.locator(".st-list img")).to_have_count(12)
        assert len(page.locator(".st-plot").first.evaluate(LIT)) == 12
        table = pd.read_csv(io.BytesIO(download(page, "Download CSV", tmp_path).read_bytes()))
        assert table["person"].tolist()[2:8:2] == ["'=1+1", "</script><b>50% & $x_1$ #2", "two\nlines"]
        assert table["'=kind"][0] == "'@a"

    with launch("--data", awkward, page="map") as (url, _, _), visit(url) as page:
        open_maps(page)
        check(page)
        button(page, "Clear").click()
        exported = download(page, "Export HTML", tmp_path)
    assert str(tmp_path) not in exported.read_text(encoding="utf-8")
    with visit(exported.as_uri()) as page:
        check(page)


def test_eight_clients_at_once_each_get_their_own_results(browser, tabs, explorer):
    paths = explorer.collection.table.set_index("id")["path"]
    probes = [f"1{k}-neutral.jpg" for k in range(1, 9)]
    with ExitStack() as opened:
        pages = [opened.enter_context(browser.new_page()) for _ in range(8)]
        for page in pages:
            page.goto(tabs, wait_until="commit")
        for k, page in enumerate(pages, start=1):  # none waits for its answer
            page.get_by_label("Neighbours", exact=True).and_(page.locator("input")).fill(
                str(k), timeout=120_000
            )
            page.keyboard.press("Enter")
            page.locator(".st-neighbours aside input[type=file]").set_input_files(paths[probes[k - 1]])
        for k, page in enumerate(pages, start=1):
            probe_is(page, name := probes[k - 1])
            expected = explorer.neighbours(name, "geometry", k)
            assert names(row(page, "geometry")) == expected["id"].tolist()
            send(page, page.locator(".st-probe .st-card"), "as face A")
        for k, page in enumerate(pages, start=1):
            page.locator("#amount input[type=range]").fill(str(k / 10))
        donor = studio.load_face(paths["04-smiling.jpg"])
        for k, (page, name) in enumerate(zip(pages, probes, strict=True), start=1):
            own = studio.load_face(paths[name])
            swapped = studio.swap_geometry(own, donor, k / 10, keep=("pose", "expression"))
            expect(page.locator("figure:first-child td.phi")).to_have_text(
                [f"{studio.shape_distance(face, donor):.3f}" for face in (own, swapped)]
            )
