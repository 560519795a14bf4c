import io
import json
import urllib.error
import urllib.request

import numpy as np
import pillow_heif
import psutil
import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

import studio
from studio.data.gallery import GALLERY_DIR

BOTH = ("pose", "expression")


def upload(page, letter, path, button="Upload"):
    with page.expect_file_chooser() as chooser:
        page.locator(f"#picker-{letter}").get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def set_amount(page, amount):
    page.locator("#amount input[type=range]").fill(str(amount))
    expect(page.locator(".results")).to_have_attribute("data-amount", str(amount))


def distances(page, part="phi"):
    """Of the left result, before and after."""
    return [float(number) for number in page.locator(f"td.{part}").all_inner_texts()[:2]]


def drag(page, point, by):
    box = point.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + by[0], y + by[1], steps=3)
    page.mouse.up()


def download(page, label, panel=0):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=label).nth(panel).click()
    return Image.open(io.BytesIO(waiting.value.path().read_bytes()))


@pytest.fixture
def phone_photo(tmp_path):
    """Stored on its side, with the EXIF tag that says so."""
    upright = Image.open(GALLERY_DIR / "30-neutral.jpg").resize((1344, 1344)).crop((120, 0, 1220, 1344))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90, expand=True).save(tmp_path / "me.jpg", exif=exif, quality=95)
    return tmp_path / "me.jpg"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_opens_on_a_finished_swap_that_fits_a_laptop(page, address, scheme):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{address}?__theme={scheme}")
    expect(page.locator("table.codes")).to_have_count(2)
    before, after = distances(page, "own-shape")
    assert before > 0.03 and after < 0.01
    assert page.locator("#keep input:checked").count() == 2
    expect(page.locator("#appearance_amount input[type=range]")).to_have_value("0")
    size = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    assert size[0] <= 1280 and size[1] <= 720


def test_the_slider_moves_the_shape_and_the_geometry_code(page):
    def geometry_to_donor():
        return float(page.locator("tr[data-code=geometry] .bar").nth(1).inner_text())

    for kept in ("Pose", "Expression"):
        page.get_by_label(kept, exact=True).uncheck()
    set_amount(page, 0)
    start, at_start = distances(page), geometry_to_donor()
    assert start[0] == start[1]
    set_amount(page, 0.5)
    assert distances(page)[1] == pytest.approx(start[0] / 2, abs=0.002)
    set_amount(page, 1)
    assert geometry_to_donor() > at_start


def test_a_typed_amount_is_brought_into_range(page):
    for typed, used in (("", "0"), ("-0.5", "-0.5"), ("5", "2")):
        page.locator("#amount input[type=number]").fill(typed)
        expect(page.locator(".results")).to_have_attribute("data-amount", used)


def test_an_uploaded_photo_downloads_whole_as_the_engine_swaps_it(page, phone_photo):
    donor = GALLERY_DIR / "04-smiling.jpg"
    upload(page, "A", phone_photo)
    expect(page.locator("#picker-A .caption")).to_contain_text("1100 \u00d7 1344")
    set_amount(page, 0.5)
    picture = download(page, "Download PNG")
    assert np.array_equal(picture, studio.swap_geometry(phone_photo, donor, 0.5, keep=BOTH).image)
    assert json.loads(picture.info["Swap"])["amount"] == 0.5
    page.locator("#appearance_amount input[type=range]").fill("0.3")
    morphed = studio.morph(phone_photo, donor, 0.5, 0.3, keep=BOTH)
    assert np.array_equal(download(page, "Download PNG"), morphed.image)


def test_a_doubtful_fit_offers_the_editor_whose_points_drag_undo_and_download(page, tmp_path):
    masked = Image.open(GALLERY_DIR / "30-neutral.jpg")
    ImageDraw.Draw(masked).ellipse((150, 255, 300, 380), "#9cd")
    masked.save(photo := tmp_path / "masked.png")
    upload(page, "A", photo)
    page.get_by_role("button", name="Check the landmarks").click()
    expect(page.locator(".st-canvas image")).to_have_count(1)
    found, chin = studio.load_face(photo).landmarks, page.locator(".st-canvas circle").nth(8)
    result = page.locator(".results img").first

    def moves():
        with page.expect_download() as waiting:
            page.get_by_role("button", name="Download .pts").click()
        assert waiting.value.suggested_filename == "masked.pts"
        return studio.load_face(photo, landmarks=waiting.value.path()).landmarks - found

    first = result.get_attribute("src")
    drag(page, chin, (0, -30))
    expect(result).not_to_have_attribute("src", first)
    far = moves()
    assert far[8, 1] < -5 and np.abs(np.delete(far, 8, axis=0)).max() < 0.01
    page.get_by_role("button", name="Undo").click()
    expect(result).to_have_attribute("src", first)
    page.get_by_role("button", name="Zoom in").click()
    drag(page, chin, (0, -30))
    assert moves()[8, 1] == pytest.approx(far[8, 1] / 1.5, abs=0.05)
    page.locator(".st-canvas svg").focus()
    for key in ("n", "ArrowRight", "Escape"):
        page.keyboard.press(key)
    expect(page.locator("#picker-A .caption")).to_have_attribute("title", "Landmarks: supplied")
    expect(page.locator("#picker-A .warning")).to_have_count(0)
    page.locator("#picker-A").get_by_role("button", name="Edit landmarks").click()
    assert np.flatnonzero(np.abs(moves()).max(axis=1) > 0.01).tolist() == [8, 9]


def test_a_reply_leaves_the_editors_points_in_the_page(page):
    page.locator("#picker-B").get_by_role("button", name="Edit landmarks").click()
    chin, result = page.locator(".st-canvas circle").nth(8), page.locator(".results img").first
    before, first = chin.element_handle(), result.get_attribute("src")
    drag(page, chin, (0, -30))
    expect(result).not_to_have_attribute("src", first)
    assert chin.evaluate("(chin, before) => chin === before", before)
    expect(chin).to_have_class("st-chosen")
    page.get_by_role("button", name="Place anew").click()
    expect(page.locator(".st-canvas circle, .st-canvas polyline")).to_have_count(0)
    page.get_by_role("button", name="Place anew").click()
    expect(page.locator(".st-canvas circle")).to_have_count(68)


def test_a_heic_photo_uploads(page, tmp_path):
    pillow_heif.from_pillow(Image.open(GALLERY_DIR / "30-neutral.jpg")).save(tmp_path / "IMG_1.HEIC")
    upload(page, "B", tmp_path / "IMG_1.HEIC")
    expect(page.locator("#picker-B .caption")).to_contain_text("IMG_1.HEIC")


def test_a_photo_of_a_type_that_the_browser_does_not_know_can_be_dropped(page):
    pgm = io.BytesIO()
    Image.open(GALLERY_DIR / "30-neutral.jpg").convert("L").resize((200, 200)).save(pgm, "PPM")
    dragged = page.evaluate_handle(
        """bytes => { const dragged = new DataTransfer();
        dragged.items.add(new File([new Uint8Array(bytes)], "grey.pgm")); return dragged; }""",
        list(pgm.getvalue()),
    )
    page.locator("#picker-A .photo img").dispatch_event("drop", {"dataTransfer": dragged})
    expect(page.locator("#picker-A .caption")).to_contain_text("grey.pgm")


def test_the_animation_downloads(page):
    animation = download(page, "Download animation", panel=1)
    assert animation.format == "GIF" and animation.n_frames > 10


@pytest.mark.parametrize("kind", ["text", "cut short", "faceless"])
def test_a_bad_file_is_named_and_the_settings_stay(page, tmp_path, kind):
    bad = tmp_path / "my & photo.jpg"
    whole = (GALLERY_DIR / "30-neutral.jpg").read_bytes()
    bad.write_bytes(whole[: len(whole) // 2] if kind == "cut short" else b"not a photo")
    if kind == "faceless":
        Image.new("RGB", (300, 300), "grey").save(bad)
    set_amount(page, 0.5)
    picture = page.locator(".results img").first.get_attribute("src")
    upload(page, "A", bad)
    expect(page.get_by_role("alert")).to_contain_text(bad.name)
    expect(page.locator("#amount input[type=range]")).to_have_value("0.5")
    expect(page.locator(".results img").first).to_have_attribute("src", picture)


def test_another_face_in_the_photo_can_be_chosen(page, tmp_path, face):
    group = Image.new("RGB", (800, 448), "white")
    group.paste(Image.fromarray(face.image))
    group.paste(Image.open(GALLERY_DIR / "30-neutral.jpg").resize((320, 320)), (460, 60))
    group.save(tmp_path / "group.png")
    upload(page, "A", tmp_path / "group.png")
    page.locator("#picker-A .which input").click()
    page.get_by_role("option", name="Face 2 of 2").click()
    expect(page.locator("#picker-A .which input")).to_have_value("Face 2 of 2")
    changed = (np.array(download(page, "Download PNG")) != np.array(group)).any(axis=(0, 2))
    assert changed[460:].any() and not changed[:440].any()
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save view").click()
    page.locator("#picker-A .thumbnail-item").first.click()
    expect(page.locator("#picker-A .which input")).to_be_hidden()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open view").click()
    chooser.value.set_files(saving.value.path())
    expect(page.locator("#picker-A .which input:visible")).to_have_value("Face 2 of 2")


def test_a_landmark_file_rescues_a_photo_in_which_no_face_is_found(page, tmp_path):
    Image.new("RGB", (448, 448), "grey").save(tmp_path / "wall.png")
    upload(page, "A", tmp_path / "wall.png")
    expect(page.get_by_role("alert")).to_contain_text("No face was found in wall.png")
    upload(page, "A", GALLERY_DIR / "30-neutral.pts", "Load .pts or .tem")
    expect(page.locator("#picker-A .caption")).to_contain_text("wall.png")
    upload(page, "B", tmp_path / "wall.png")
    page.get_by_role("button", name="Mark it").click()
    expect(page.locator(".results")).to_contain_text("has no landmarks yet")
    for x, y in ((200, 250), (300, 250), (250, 360)):
        page.locator(".st-canvas svg").click(position={"x": x, "y": y})
    expect(page.locator(".results img")).to_have_count(2)


def test_the_gallery_regions_and_overlays_each_redraw(page):
    picture = page.locator(".results img").first
    for control in (
        page.locator("#picker-B .composites button.thumbnail-item").nth(4),
        page.get_by_label("Jaw"),
        page.get_by_label("Landmarks", exact=True),
        page.get_by_label("Grid", exact=True),
    ):
        before = picture.get_attribute("src")
        control.click()
        expect(picture).not_to_have_attribute("src", before)
    assert distances(page, "own-shape")[1] > 0.01  # the jaw stays behind


@pytest.mark.parametrize("by", ["button", "keys"])
def test_a_photo_is_pasted_from_the_clipboard(page, by):
    png = io.BytesIO()
    Image.open(GALLERY_DIR / "30-neutral.jpg").resize((500, 500)).save(png, "PNG")
    page.evaluate(
        """bytes => navigator.clipboard.write(
        [new ClipboardItem({"image/png": new Blob([new Uint8Array(bytes)], {type: "image/png"})})])""",
        list(png.getvalue()),
    )
    if by == "button":
        page.locator("#picker-B").get_by_role("button", name="Paste").click()
    else:
        page.locator("#picker-B h2").click()
        page.keyboard.press("ControlOrMeta+V")
    expect(page.locator("#picker-B .caption")).to_contain_text("500 \u00d7 500")


def test_a_webcam_picture_reaches_the_detector(page):
    picker = page.locator("#picker-A")
    picker.get_by_role("button", name="Webcam").click()
    picker.get_by_text("Click to Access Webcam").click()
    page.wait_for_function("document.querySelector('#picker-A video')?.videoWidth > 0")
    picker.get_by_label("capture photo").click()
    expect(page.get_by_role("alert")).to_contain_text("No face was found")  # Chromium films a test pattern
    expect(picker.locator(".photo img")).to_be_visible()
    expect(picker.locator("video")).to_have_count(0)


def test_a_second_server_takes_another_port_and_leaves_no_upload(browser, launch, address, phone_photo):
    with launch() as (url, process, temporary), browser.new_page() as page:
        sockets = psutil.Process(process.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"} and url != address
        page.goto(url)
        upload(page, "A", phone_photo)
        expect(page.locator("#picker-A .caption")).to_contain_text("me.jpg")
        assert list(temporary.rglob("me.jpg"))
        process.terminate()
        process.wait(60)
        assert [path for path in temporary.rglob("*") if path.suffix in (".jpg", ".jpeg", ".png")] == []


def test_an_oversized_file_is_refused_by_name(page):
    dragged = page.evaluate_handle(
        """() => { const dragged = new DataTransfer(), part = new Blob([new Uint8Array(1e6)]);
        dragged.items.add(new File(Array(501).fill(part), "huge.tif")); return dragged; }"""
    )
    page.locator("#picker-B .photo img").dispatch_event("drop", {"dataTransfer": dragged})
    expect(page.get_by_role("alert")).to_contain_text("huge.tif is larger than 500 MB")


def test_the_server_answers_only_at_its_own_address(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="400"):
        direct.open(urllib.request.Request(address, headers={"Host": "elsewhere.invalid"}))
