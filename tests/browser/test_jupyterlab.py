import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress

import nbformat
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

from studio.data.gallery import GALLERY_DIR

CELLS = [
    "import ipywidgets; from studio import widgets; swap = widgets.Swap(); swap",
    "codes = widgets.Codes(); codes",
    "maps = widgets.Map(method='pca'); maps",
    "near = widgets.Neighbours(); ipywidgets.link((near, 'probe'), (maps, 'probe')); near",
    "",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def lab(browser, folder):
    """A notebook in JupyterLab, with the four widgets showing."""
    cells = list(map(nbformat.v4.new_code_cell, CELLS))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "widgets.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        f"--IdentityProvider.token={token}",
        "--LabApp.news_url=None",
    ]
    options += [
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    own = {f"JUPYTER_{name}_DIR": str(folder / ".jupyter") for name in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", *options]
    with subprocess.Popen(command, cwd=folder, env=os.environ | own, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.2)
            with browser.new_page(viewport={"width": 1366, "height": 3200}) as page:
                address, requests = f"http://127.0.0.1:{port}", []
                page.on("request", lambda request: requests.append(request.url))
                page.goto(f"{address}/doc/tree/widgets.ipynb?token={token}")
                expect(page.get_by_text("(ipykernel) | Idle")).to_be_visible()
                choose(page, "Run", "Run All Cells")
                expect(page.locator(".st-row")).to_have_count(4, timeout=120_000)
                expect(page.locator(".st-plot[data-thumbnails]")).to_have_count(2)
                yield page
            assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []
        finally:
            # Asked to stop while a kernel restarts, Jupyter can wait for ever.
            for process in [server, *psutil.Process(server.pid).children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def run(lab, code, gives=None):
    cell = lab.locator(".jp-CodeCell").last
    cell.locator(".cm-content").fill(code)
    lab.keyboard.press("Control+Enter")
    if gives:
        expect(cell.locator(".jp-OutputArea-output")).to_contain_text(gives)


def widget(lab, number):
    return lab.locator(".jp-CodeCell").nth(number).locator(".jp-OutputArea")


def test_swap_and_python_follow_each_other(lab, folder):
    swap = widget(lab, 0)
    swap.get_by_label("Shape amount").fill("0.5")
    swap.locator("aside").last.locator("input[type=file]").first.set_input_files(
        GALLERY_DIR / "20-neutral.jpg"
    )
    expect(swap.locator("aside").last).to_contain_text("20-neutral.jpg")
    run(lab, "print(swap.amount, swap.geometry.name); swap.amount = -0.25", "0.5 20-neutral.jpg")
    expect(swap.locator(".results")).to_have_attribute("data-amount", "-0.25")
    swap.get_by_role("button", name="Save as figure").click()
    expect(swap).to_contain_text("Saved swap.pdf, swap.png, swap.view")
    assert (folder / "swap.pdf").read_bytes().startswith(b"%PDF")


def test_the_swap_widget_chooses_a_face_and_takes_landmarks(lab, folder):
    group = Image.new("RGB", (800, 448), "white")
    group.paste(Image.open(GALLERY_DIR / "01-smiling.jpg"))
    group.paste(Image.open(GALLERY_DIR / "30-neutral.jpg").resize((320, 320)), (460, 60))
    group.save(folder / "group.png")
    picker = widget(lab, 0).locator("aside").first
    picker.locator("input[type=file]").first.set_input_files(folder / "group.png")
    picker.get_by_label("Which face").select_option("Face 2 of 2")
    run(lab, "print('right', swap.appearance.landmarks[:, 0].min() > 460)", "right True")
    picker.locator("input[type=file]").last.set_input_files(GALLERY_DIR / "01-smiling.pts")
    expect(picker.get_by_label("Which face")).to_be_hidden()
    run(lab, "print(swap.appearance.landmark_model, swap.appearance.landmarks.max() < 448)", "supplied True")


def test_a_point_that_is_dragged_in_the_widget_moves_in_python(lab):
    swap = widget(lab, 0)
    run(lab, "before = swap.geometry.landmarks; print('noted')", "noted")
    swap.get_by_role("button", name="Edit landmarks").last.click()
    result = swap.locator(".results img").first
    unticked = result.get_attribute("src")
    swap.get_by_label("Expression").check()
    # Otherwise the tick's picture could pass for the drag's.
    expect(result).not_to_have_attribute("src", unticked)
    swap.locator(".st-canvas circle").nth(8).hover(force=True)
    first = result.get_attribute("src")
    lab.mouse.down()
    swap.locator(".st-canvas circle").nth(57).hover(force=True)
    lab.mouse.up()
    expect(result).not_to_have_attribute("src", first)
    for key in ("p", "ArrowLeft", "n", "n", "ArrowLeft", "Control+z"):
        lab.keyboard.press(key)
    swap.get_by_role("button", name="Done").click()
    expect(swap.locator("aside").last).to_be_visible()
    moved = "(swap.geometry.landmarks != before).any(axis=1).nonzero()[0]"
    run(lab, f"print({moved}, swap.keep)", "[7 8] ('expression',)")


def test_codes_and_python_follow_each_other(lab):
    codes = widget(lab, 1)
    codes.get_by_role("button", name="Add a sample").click()
    codes.get_by_alt_text("Sample 9", exact=True).click()
    codes.get_by_role("button", name="Take d from E").click()
    codes.get_by_label("eyeglasses").fill("1.5")
    expect(codes.locator(".mix h2")).to_contain_text("edited")
    run(lab, "print(codes.d_from, codes.attributes['eyeglasses']); codes.showing = 'grid'", "4 1.5")
    expect(codes.locator(".swap-grid img")).to_have_count(35)


def test_a_lasso_comes_back_as_a_table_and_a_selection_from_python_shows(lab, lasso, explorer):
    lasso(lab, 0, 0.01, 0.01, 0.5, 0.99)
    x = explorer.project("appearance", "pca")["map_x"]
    count = (x < (x.min() + x.max()) / 2).sum()
    expect(widget(lab, 2)).to_contain_text(f"{count} selected")
    run(lab, "print(type(maps.selection).__name__, len(maps.selection))", f"DataFrame {count}")
    run(lab, "maps.selection = ['02-neutral.jpg', '03-smiling.jpg']")
    expect(widget(lab, 2).locator(".st-list img")).to_have_count(2)
    lab.wait_for_function("String(document.querySelectorAll('.st-plot')[1].data[0].selectedpoints) === '2,5'")


def test_a_click_on_the_map_moves_the_linked_neighbours(lab):
    lab.locator(".st-plot .point").nth(20).hover(force=True)
    expect(lab.locator(".st-tooltip")).to_contain_text("11-neutral.jpg")
    lab.locator(".st-plot .point").nth(20).click(force=True)
    expect(widget(lab, 3).locator(".st-probe")).to_contain_text("11-neutral.jpg")
    card = widget(lab, 3).locator(".st-row .st-card").nth(3)
    name = card.get_attribute("data-name")
    card.locator("img").click()
    expect(widget(lab, 3).locator(".st-probe")).to_contain_text(name)
    run(lab, "print('probe', maps.probe)", f"probe {name}")


def test_keys_in_a_widget_are_not_the_notebooks_shortcuts(lab):
    near = widget(lab, 3)
    near.get_by_label("Label", exact=True).focus()
    lab.keyboard.press("m")
    near.locator("input[type=number]").fill("3")
    lab.keyboard.press("Enter")
    expect(near.locator(".st-row .st-card")).to_have_count(12)
    expect(lab.locator(".jp-MarkdownCell")).to_have_count(0)


@pytest.mark.parametrize("width", [1000, 1280])
def test_the_images_and_the_meanings_of_the_codes_are_whole_in_a_narrow_notebook(lab, width):
    before, meanings = lab.viewport_size, widget(lab, 1).locator(".meanings")
    lab.set_viewport_size(before | {"width": width})
    try:
        expect(meanings).to_be_in_viewport(ratio=1)
        expect(widget(lab, 1).locator(".tray .card").last).to_be_in_viewport(ratio=1)
    finally:
        lab.set_viewport_size(before)


@pytest.mark.parametrize("width", [560, 800, 1280])
def test_the_edited_photo_leads_in_a_narrow_notebook(lab, width):
    before, codes = lab.viewport_size, widget(lab, 1)
    run(lab, "codes.showing, codes.with_photo = 'mix', True")
    expect(codes.get_by_alt_text("The edited photo")).to_be_visible()
    lab.set_viewport_size(before | {"width": width})
    try:
        # Jupyter lays the notebook out a moment later, and may have scrolled it.
        fits = "([part, width]) => Math.abs(part.getBoundingClientRect().right - width) < 100"
        lab.wait_for_function(fits, arg=[codes.element_handle(), width])
        slider = codes.get_by_label("eyeglasses").bounding_box()
        assert 0 < slider["x"] < width - slider["width"]
        photo, mix = (codes.get_by_alt_text(name).bounding_box() for name in ("The edited photo", "The mix"))
        assert photo["width"] > max(200, 1.4 * mix["width"])
    finally:
        lab.set_viewport_size(before)


def test_a_picture_that_waits_for_a_running_cell_is_marked_as_old(lab, folder):
    codes = widget(lab, 1)
    run(lab, "import os, time; print('busy')\nwhile not os.path.exists('go'): time.sleep(0.1)", "busy")
    try:
        codes.get_by_label("eyeglasses").fill("0.5")
        expect(codes).to_contain_text("Waiting for the kernel")
        expect(codes.locator(".mix img")).to_have_css("opacity", "0.45")
        widget(lab, 2).get_by_label("Method").select_option("PCA")
        expect(widget(lab, 2).locator(".st-plot").first).to_have_css("opacity", "0.45")
    finally:
        (folder / "go").touch()
    expect(codes).not_to_contain_text("Waiting for the kernel")
    expect(codes.locator(".mix img")).to_have_css("opacity", "1")


def test_a_query_that_matches_nothing_is_named(lab):
    run(lab, "near.among = 'nobody'")
    expect(widget(lab, 3)).to_contain_text("No other image has the labels or the name “nobody”")
    run(lab, "near.among = ''")


def test_masks_dicts_names_and_queries_reach_the_widgets(lab):
    maps, picture = widget(lab, 2), widget(lab, 1).locator(".mix img")
    table = "studio.open_collection().table.sort_values('expression')"
    run(lab, f"import studio; maps.selection = {table}.person == 'composite 09'; codes.showing = 'mix'")
    expect(maps.locator(".st-list figcaption")).to_have_text(["composite 09"] * 2)
    maps.get_by_label("Find by name or label").fill("composite 09, expression = smiling")
    lab.keyboard.press("Enter")
    expect(maps).to_contain_text("1 selected")
    maps.get_by_label("Name of the selection").fill("mine")
    lab.keyboard.press("Enter")
    expect(maps.get_by_role("button", name="mine (1)")).to_be_visible()
    before = picture.get_attribute("src")
    run(lab, "codes.attributes['bangs'] = 1; maps.named_selections", "{'mine': ('09-smiling.jpg',)}")
    expect(picture).not_to_have_attribute("src", before)


def test_a_map_is_drawn_though_an_earlier_one_went_before_plotly_came(lab):
    lab.evaluate("delete globalThis.studioPlotly")
    cell = lab.locator(".jp-CodeCell").last
    # This map never hears from Python, as when its cell is cleared or its kernel is busy.
    run(lab, "unheard = widgets.Map(method='pca'); unheard._line.send = lambda message: None; unheard")
    expect(cell).to_contain_text("Waiting for the kernel")
    run(lab, "unheard.close(); widgets.Map(method='pca')")
    expect(cell.locator(".st-plot[data-thumbnails]")).to_have_count(2)
    run(lab, "print('cleared')", "cleared")


def all_four_show(page):
    for part in (".results img", ".tray", ".st-plot[data-thumbnails]", ".st-row"):
        expect(page.locator(part).first).to_be_attached(timeout=120_000)


def save(lab):
    with lab.expect_response(lambda response: response.request.method == "PUT" and ".ipynb" in response.url):
        lab.locator(".jp-CodeCell").last.locator(".cm-content").press("Control+s")


def test_the_widgets_come_back_after_a_reload_in_a_busy_browser(lab):
    save(lab)
    # anywidget gives a script two seconds to load. Here they have always passed.
    lab.add_init_script("""{ const timeout = AbortSignal.timeout.bind(AbortSignal);
      AbortSignal.timeout = (ms) => timeout(ms === 2000 ? 0 : ms); }""")
    throttle = lab.context.new_cdp_session(lab)
    throttle.send("Emulation.setCPUThrottlingRate", {"rate": 2})
    lab.reload()
    all_four_show(lab)
    throttle.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    expect(widget(lab, 2).get_by_role("button", name="mine (1)")).to_be_visible()


def test_the_widgets_work_in_notebook_7_and_say_when_the_kernel_has_gone(lab):
    save(lab)
    lab.on("dialog", lambda dialog: dialog.accept())
    lab.goto(lab.url.replace("/doc/tree/", "/notebooks/"))
    expect(lab.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_visible(timeout=120_000)
    choose(lab, "Edit", "Clear Outputs of All Cells")
    expect(lab.locator(".jp-OutputArea-output")).to_have_count(0)
    choose(lab, "Run", "Run All Cells")
    all_four_show(lab)
    widget(lab, 0).get_by_label("Shape amount").fill("0.75")
    expect(widget(lab, 0).locator(".results")).to_have_attribute("data-amount", "0.75")
    choose(lab, "Kernel", "Restart Kernel…")
    lab.locator(".jp-Dialog .jp-mod-accept").click()
    expect(widget(lab, 0).get_by_role("alert")).to_contain_text("run its cell again")
