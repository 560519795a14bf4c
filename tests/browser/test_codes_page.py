import base64
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import studio
from studio.data.gallery import GALLERY_DIR


@pytest.fixture(scope="module")
def address(browser, launch):
    with launch(page="codes") as (url, _, _):
        yield url


@pytest.fixture(scope="module")
def flf():
    return studio.load_model("flf-portraits", "cpu")


@pytest.fixture
def page(visit, address):
    with visit(address) as page:
        page.get_by_role("button", name="Take s from A").click()
        expect(page.locator(".mix h2:visible")).to_have_text("Mix d A s A l A")
        yield page


def pixels(image):
    return np.array(Image.open(io.BytesIO(base64.b64decode(image.get_attribute("src").split(",")[1]))), int)


def mix(page, *recipe):
    """The mix, once its heading holds these words."""
    for words in recipe:
        expect(page.locator(".mix h2:visible")).to_contain_text(words)
    return pixels(page.locator(".mix img:visible"))


def box(page, label):
    return page.get_by_label(f"number input for {label}", exact=True).locator("visible=true")


def slide(page, label, value):
    page.get_by_label(f"range slider for {label}", exact=True).locator("visible=true").fill(str(value))


def upload(page, *paths):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Add my own images").click()
    chooser.value.set_files(paths)


def download(page, label):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=label).click()
    return Image.open(io.BytesIO(waiting.value.path().read_bytes()))


def codes_of(flf, *names):
    return [flf.encode(GALLERY_DIR / f"{name}.jpg") for name in names]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_offers_the_flf_models_only_and_fits_a_laptop(page, address, scheme):
    page.goto(f"{address}?__theme={scheme}")
    expect(page.locator(".card:visible")).to_have_count(4)
    assert page.get_by_role("tab").all_inner_texts()[:4] == [
        "flf-portraits",
        "flf-faces",
        "flf-digits",
        "flf-lighting",
    ]
    expect(page.locator(".meanings:visible")).to_be_in_viewport(ratio=1)
    size = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    assert size[0] <= 1366 and size[1] <= 768


def test_each_code_comes_from_the_chosen_image(page, flf):
    b, c, d = codes_of(flf, "04-smiling", "30-neutral", "21-smiling")
    for label in ("Take d from B", "Take s from D", "Take l from C"):
        page.get_by_role("button", name=label).click()
    shown = mix(page, "d B", "s D", "l C")
    assert np.abs(shown - flf.decode(d=b["d"], s=d["s"], l=c["l"])[0]).max() <= 2
    assert float(box(page, "Smiling").input_value()) == pytest.approx(d["s"][0, 0], abs=0.006)


def test_a_slider_goes_beyond_one_and_back_to_the_prediction(page, flf):
    (a,), start = codes_of(flf, "11-neutral"), mix(page)
    a["s"][0, flf.attributes.index("smiling")] = 1.6
    slide(page, "Smiling", 1.6)
    assert np.abs(mix(page, "edited") - flf.decode(**a)[0]).max() <= 2
    page.get_by_role("button", name="Back to the predicted s").click()
    expect(page.locator(".mix h2:visible")).not_to_contain_text("edited")
    assert np.array_equal(mix(page), start)


def test_a_typed_hair_colour_displaces_the_others(page):
    box(page, "Hair colour: gray").fill("1")
    for colour in ("black", "blond", "brown"):
        expect(box(page, f"Hair colour: {colour}")).to_have_value("0")


def test_interpolating_and_zeroing(page, flf):
    a, b = codes_of(flf, "11-neutral", "04-smiling")
    slide(page, "by", 0.5)
    page.locator(".zeroed:visible").get_by_label("l").check()
    expected = flf.decode(d=(a["d"] + b["d"]) / 2, s=a["s"], l=0 * a["l"])[0]
    assert np.abs(mix(page, "50% to B", "l zero") - expected).max() <= 2


def test_an_upload_is_changed_at_its_full_size_and_a_bad_one_is_explained(page, tmp_path):
    Image.open(GALLERY_DIR / "45-neutral.jpg").resize((1200, 1200)).save(tmp_path / "me.jpg")
    Image.new("RGB", (200, 200), "grey").save(tmp_path / "wall & door.png")
    upload(page, tmp_path / "wall & door.png", tmp_path / "me.jpg")
    expect(page.get_by_role("alert")).to_contain_text("No face was found in wall")
    mix(page, "d E", "s E", "l E")
    slide(page, "Eyeglasses", 1)
    mix(page, "edited")
    expect(page.locator(".on-photo:visible")).to_contain_text("Eyeglasses = 1")
    saved, photo = np.array(download(page, "Download photo"), int), np.array(Image.open(tmp_path / "me.jpg"))
    assert np.array_equal(saved[:10], photo[:10]) and np.abs(saved - photo).max() > 30
    assert download(page, "Download mix").info["Model"] == "flf-portraits"
    assert download(page, "Download reconstructions").size == (5 * 132 + 4, 2 * 132 + 4)


def test_the_digit_grid_has_d_along_the_top_and_l_down_the_side(page):
    page.get_by_role("tab", name="flf-digits").click()
    page.get_by_role("button", name="Remove E").click()
    expect(page.locator(".card:visible")).to_have_count(4)
    page.locator(".composites:visible .thumbnail-item").nth(8).click()
    expect(page.locator(".card:visible")).to_have_count(5)
    expect(page.get_by_label("Show the change on the photo").locator("visible=true")).to_have_count(0)
    page.get_by_role("tab", name="Swap grid").click()
    model, cell = studio.load_model("flf-digits"), page.get_by_alt_text("d of E, s and l of B")
    assert model.encoder.predict_y(model.encode(pixels(cell).astype(np.uint8))).item() == 8
    page.locator("fieldset:visible", has_text="down the side").get_by_label("A").uncheck()
    expect(page.locator(".swap-grid:visible > img")).to_have_count(20)
    assert download(page, "Download grid").size == (6 * 132 + 4, 5 * 132 + 4)


def test_a_click_on_an_image_takes_every_code_from_it(page):
    page.get_by_role("button", name="Edit C").locator("img").first.click()
    for code in "dsl":
        expect(page.get_by_role("button", name=f"Take {code} from C")).to_have_attribute(
            "aria-pressed", "true"
        )


def test_the_leak_table_is_one_click_away(page, flf):
    page.get_by_role("tab", name="What leaks").click()
    (row,) = (
        r
        for r in flf.encoder.config["report"]["rows"]
        if (r["code"], r["measure"]) == ("d", "s, MLP probe, strict")
    )
    expect(page.locator(".leaks tr:visible", has_text="s from d")).to_contain_text(f"{row['value']:.1%}")


def test_a_tab_keeps_a_reply_that_came_before_the_browsers_next_frame(page):
    page.evaluate("""() => {
        const waiting = [];
        window.requestAnimationFrame = (draw) => waiting.push(draw);
        window.nextFrame = () => waiting.splice(0).forEach((draw) => draw(performance.now()));
    }""")
    page.get_by_role("tab", name="What leaks").dispatch_event("click")
    expect(page.locator(".leaks")).to_contain_text("s from d")
    page.evaluate("() => new Promise((resolve) => (nextFrame(), setTimeout(resolve)))")
    assert page.locator(".leaks").count() == 1


def test_two_tabs_do_not_disturb_each_other(page, visit, address):
    page.get_by_role("button", name="Remove B").click()
    expect(page.locator(".card:visible")).to_have_count(3)
    with visit(address) as other:
        other.get_by_role("button", name="Take d from D").click()
        mix(other, "d D")
        expect(other.locator(".card:visible")).to_have_count(4)


def test_a_users_run_marks_weak_edits_and_keeps_its_labels_as_text(launch, visit, shapes, tiny_flf, tmp_path):
    data = shutil.copytree(shapes.parent, tmp_path / "data") / shapes.name
    data.write_text(shapes.read_text().replace("framed", "<b>framed</b>"))
    studio.train("flf", data, tmp_path / "run", settings=tiny_flf, attributes="<b>framed</b>", steps=2)
    with launch("--model", tmp_path / "run", "--data", data, page="codes") as (url, _, _), visit(url) as page:
        expect(page.locator(".sliders .weak")).to_contain_text("<b>framed</b>")
        expect(page.locator(".sliders .weak")).to_contain_text("weak")
        page.get_by_role("tab", name="What leaks").click()
        expect(page.locator(".leaks")).to_contain_text("Edit succeeds: <b>framed</b>")


def test_the_page_says_what_an_edit_could_not_do(page, tmp_path):
    Image.open(GALLERY_DIR / "30-neutral.jpg").convert("L").save(tmp_path / "old &amp; grey.png")
    upload(page, tmp_path / "old &amp; grey.png")
    expect(page.get_by_role("button", name="Remove E")).to_be_visible()
    mix(page, "l E")
    box(page, "Hair colour: blond").fill("1")
    expect(page.locator(".on-photo figcaption:visible")).to_contain_text("old &amp; grey")
    expect(page.locator(".on-photo figcaption:visible")).to_contain_text("only lightens or darkens")


def test_a_number_typed_past_the_end_is_brought_into_range(page):
    slide(page, "Smiling", 2)
    most = mix(page, "edited")
    page.get_by_role("button", name="Back to the predicted s").click()
    expect(page.locator(".mix h2:visible")).not_to_contain_text("edited")
    box(page, "Smiling").fill("50")
    assert np.array_equal(mix(page, "edited"), most)


def test_removing_the_image_of_an_interpolation_ends_it(page):
    start = mix(page)
    page.get_by_label("towards").locator("visible=true").click()
    page.get_by_role("option", name="D").click()
    slide(page, "by", 0.5)
    mix(page, "50% to D")
    page.get_by_role("button", name="Remove B").evaluate("button => (button.click(), button.click())")
    mix(page, "50% to C")
    page.get_by_role("button", name="Remove C").click()
    expect(page.locator(".mix h2:visible")).to_have_text("Mix d A s A l A")
    expect(box(page, "by")).to_have_value("0")
    assert np.array_equal(mix(page), start)
    page.get_by_role("button", name="Remove A").click()
    expect(page.get_by_role("alert")).to_contain_text("gave d, s, l, so the mix now uses A, Composite 30")


def test_adding_and_removing_images_keeps_the_ticks_of_the_grid(page):
    def side_has(*ticks):
        boxes = page.locator("fieldset:visible", has_text="down the side").locator("input")
        expect(boxes).to_have_count(len(ticks))
        for each, ticked in zip(boxes.all(), ticks, strict=True):
            expect(each).to_be_checked(checked=ticked)
        expect(page.locator(".swap-grid:visible > img")).to_have_count(len(ticks) * sum(ticks))

    page.get_by_role("tab", name="Swap grid").click()
    page.locator("fieldset:visible", has_text="down the side").get_by_label("C").uncheck()
    page.locator(".composites:visible .thumbnail-item").nth(8).click()
    side_has(True, True, False, True, True)
    page.get_by_role("button", name="Remove B").click()
    side_has(True, False, True, True)


def test_every_refused_file_gets_its_message(page, tmp_path):
    bad = [tmp_path / f"bad-{number}.jpg" for number in range(4)]
    for path in bad:
        path.write_text(path.name)
    good = [GALLERY_DIR / f"{number}-neutral.jpg" for number in range(40, 48)]
    upload(page, *bad, *good)
    expected = [f"{path.name} is not a readable" for path in bad] + [
        f"{path.name} was not added" for path in good[6:]
    ]
    expect(page.get_by_role("alert")).to_contain_text(expected)
    expect(page.locator(".card:visible")).to_have_count(10)


def test_a_users_own_decoder_is_mixed_and_traversed(launch, visit):
    painter = f"{Path(__file__).parents[1] / 'painter.py'}:Painter"
    with launch("--model", painter, "--data", "sprites", page="codes") as (url, _, _), visit(url) as page:
        assert mix(page, "i A")[0, 0].tolist() == [70, 130, 255]
        page.get_by_role("button", name="Take ink from D").click()
        assert mix(page, "i D")[0, 0].tolist() == [255, 80, 70]
        slide(page, "ink 0", -1)
        assert mix(page, "i D, edited")[0, 0] == pytest.approx([168, 80, 70], abs=4)
        page.get_by_role("tab", name="Traversals").click()
        expect(page.locator(".traversals span:visible").last).to_contain_text("<b>style 1")
        assert pixels(page.get_by_alt_text("ink 0, step 1"))[0, 0].tolist() == [70, 80, 70]


def test_a_long_remark_on_an_edit_moves_no_control(page, tmp_path):
    grey = tmp_path / "a photo of my grandmother when she was young, scanned in grey.png"
    Image.open(GALLERY_DIR / "30-neutral.jpg").convert("L").save(grey)
    upload(page, grey)
    mix(page, "l E")
    button, caption = (
        page.get_by_role("button", name="Download photo"),
        page.locator(".on-photo figcaption:visible"),
    )
    top, line = button.bounding_box()["y"], caption.bounding_box()["height"]
    slide(page, "Hair colour: blond", 1)
    expect(caption).to_contain_text("lacks colour")
    assert caption.bounding_box()["height"] > 1.5 * line and button.bounding_box()["y"] == top
