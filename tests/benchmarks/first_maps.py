"""A newcomer's first maps in Chromium, with an empty cache, while UMAP compiles in the background."""

import os
from tempfile import TemporaryDirectory

from pages import chromium, expect, launched
from PIL import Image
from timing import seconds, within

from studio.data.gallery import GALLERY_DIR


def maps_show(page, method):
    expect(page.locator("[data-state=ready] .st-status b")).to_have_text([method] * 2)
    expect(page.locator(".st-plot[data-thumbnails]")).to_have_count(2)


def two_hundred_photos(folder):
    for number, path in enumerate((sorted(GALLERY_DIR.glob("*.jpg")) * 2)[:200]):
        Image.open(path).rotate(number / 40).save(f"{folder}/{number}.jpg")
    return folder


def measure():
    with chromium() as new_page, TemporaryDirectory() as photos, TemporaryDirectory() as empty:
        with launched() as (address, _), new_page() as page:
            page.goto(address)
            expect(page.locator("table.codes")).to_have_count(2)
            page.get_by_role("tab", name="Map", exact=True).click()
            yield within(
                "The gallery's first UMAPs, from a click on Map", seconds(lambda: maps_show(page, "UMAP")), 5
            )
        os.environ["STUDIO_CACHE"] = empty
        with launched("map", "--data", two_hundred_photos(photos)) as (address, _), new_page() as page:
            page.goto(address)
            expect(page.locator(".st-plot[data-thumbnails]")).to_have_count(2)
            page.wait_for_timeout(2000)  # as long as it takes to find the list
            page.get_by_label("Method", exact=True).select_option("t-SNE")
            yield within(
                "The first two t-SNEs of 200 encoded photos", seconds(lambda: maps_show(page, "t-SNE")), 5
            )
