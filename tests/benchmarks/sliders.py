"""From a slider to the new pictures in Chromium, and the server's memory over 1,000 swaps."""

from tempfile import TemporaryDirectory

import numpy as np
from pages import chromium, expect, launched, twelve_megapixels
from timing import row, within

# From the slider's event until the new pictures are decoded and a frame is drawn.
SLIDE = """async ([slider, pictures, value]) => {
  const input = document.querySelector(slider), start = performance.now();
  const first = () => document.querySelector(pictures).src, before = first();
  input.value = value;
  input.dispatchEvent(new Event("input", {bubbles: true}));
  while (first() === before) await new Promise(requestAnimationFrame);
  await Promise.all([...document.querySelectorAll(pictures)].map(image => image.decode()));
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""
SWAP, CODES = ("#amount input[type=range]", ".results img"), (".sliders input[type=range]", ".mixes img")
APPEARANCE = ("#appearance_amount input[type=range]", ".results img")
MAKEUP = (".sliders input[aria-label='range slider for Makeup']", ".mixes img")


def slide(page, parts, moves=40):
    page.wait_for_timeout(2000)
    return np.median([page.evaluate(SLIDE, [*parts, move % 40 / 20 - 0.5]) for move in range(moves)]) / 1000


def add_photo(page, path, letter):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Add my own images").click()
    chooser.value.set_files(path)
    expect(page.locator(".on-photo h2:visible")).to_contain_text(f"Photo {letter}")


def measure():
    with chromium() as new_page, TemporaryDirectory() as folder:
        with launched("swap") as (address, server), new_page() as page:
            page.goto(address)
            expect(page.locator("table.codes")).to_have_count(2)
            yield within("The swap page's slider", slide(page, SWAP), 0.15)
            for letter, name in (("A", "30-neutral.jpg"), ("B", "45-smiling.jpg")):
                page.locator(f"#picker-{letter} input[type=file]").first.set_input_files(
                    twelve_megapixels(name, folder)
                )
                expect(page.locator(f"#picker-{letter} .caption")).to_contain_text("4000")
            yield within("The same, with 12-megapixel photos", slide(page, SWAP), 0.15)
            yield within("Its appearance slider, with those photos", slide(page, APPEARANCE), 0.15)
            yield within("Its shape slider, while the appearance is blended too", slide(page, SWAP), 0.15)
            before = server.memory_info().rss / 1e6
            slide(page, SWAP, 1000)
            after = server.memory_info().rss / 1e6
            yield row(
                "The server after 1,000 more",
                f"{after:.0f} MB",
                f"before, {before:.0f} MB",
                f"{after / before - 1:+.1%}",
                "flat",
                after < 1.05 * before,
            )
        with launched("codes") as (address, _), new_page() as page:
            page.goto(address)
            add_photo(page, twelve_megapixels("45-neutral.jpg", folder), "E")
            yield within("The codes page's slider, with a 12-megapixel photo", slide(page, CODES), 0.15)
            page.get_by_role("button", name="Take d from A").click()
            expect(page.locator(".on-photo h2:visible")).to_contain_text("d from A")
            yield within("The same, with another d", slide(page, CODES, 20), 0.15)
            add_photo(page, twelve_megapixels("21-smiling.jpg", folder), "F")
            page.get_by_label("range slider for Open mouth", exact=True).locator("visible=true").fill("0")
            expect(page.locator(".on-photo h2:visible")).to_contain_text("Open mouth = 0")
            yield within("The same, as it takes a broad smile away", slide(page, CODES, 20), 0.15)
        with launched("codes") as (address, _), new_page() as page:
            page.goto(address)
            add_photo(page, twelve_megapixels("01-neutral.jpg", folder), "E")
            yield within("The same, as it takes makeup off", slide(page, MAKEUP, 20), 0.15)
