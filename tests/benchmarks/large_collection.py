"""A large collection on the map page, in Chromium."""

import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
from pages import chromium, expect, launched
from timing import row, seconds, span, within

LASSO = [(0.3, 0.2), (0.7, 0.2), (0.7, 0.6), (0.3, 0.6), (0.3, 0.2)]
DRAWN = "document.querySelectorAll('[data-state=ready] .st-plot[data-thumbnails]').length == 2"


def watch_memory(server, seen):
    while server.is_running():
        with suppress(psutil.Error):
            seen.append(sum(each.memory_info().rss for each in [server, *server.children(recursive=True)]))
        time.sleep(0.5)


def show(page, address):
    page.goto(address, wait_until="commit")
    page.wait_for_function(DRAWN, timeout=0, polling=100)


def lasso(page, box):
    for number, (x, y) in enumerate(LASSO):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if number == 0:
            page.mouse.down()
    page.mouse.up()
    expect(page.locator(".st-list .st-card")).to_have_count(120)


def hover(page, box):
    for step in range(40):
        start = time.perf_counter()
        page.mouse.move(box["x"] + box["width"] * (0.3 + step / 100), box["y"] + box["height"] * 0.55)
        with suppress(AssertionError):
            expect(page.locator(".st-tooltip img")).to_be_visible(timeout=1500)
            return time.perf_counter() - start
    raise AssertionError("no point was found to hover on")


def measure(data):
    memory = []
    with chromium() as new_page:
        for _ in range(2):  # the first fills the cache, if it is empty
            start = time.perf_counter()
            with launched("map", "--data", data) as (address, server), new_page() as page:
                threading.Thread(target=watch_memory, args=[server, memory], daemon=True).start()
                show(page, address)
                launching = time.perf_counter() - start
                reloading = seconds(lambda: show(page, address))
                page.wait_for_timeout(3000)
                box, name = (
                    page.locator(".st-plot").first.bounding_box(),
                    page.locator(".st-summary").inner_text(),
                )
                lassoing = seconds(lambda: lasso(page, box))  # noqa: B023
                selected = page.locator(".st-map h3").inner_text()
                page.wait_for_timeout(3000)
                hovering = hover(page, box)
    code = "import studio, sys; studio.Explorer('dag-faces', sys.argv[1]).project()"
    reopening = seconds(lambda: subprocess.run([sys.executable, "-c", code, data], check=True))
    yield within(f"Reopening {name} and its UMAP in a new Python, imports included", reopening, 10)
    yield within("Reopening its map page, to both UMAPs", reloading, 10)
    yield within("The same, from `studio launch`", launching, 8)
    yield row(
        f"Hover, to the face; a lasso, to the list of {selected}", f"{span(hovering)}; {span(lassoing)}"
    )
    yield row(
        "The server and its workers, at most",
        f"{max(memory) / 1e9:.2f} GB",
        target="under 3 GB",
        met=max(memory) < 3e9,
    )
