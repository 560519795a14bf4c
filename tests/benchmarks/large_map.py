"""A large collection on the map page, in Chromium: `large_map.py DATA`. The first run fills the cache."""

import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
from playwright.sync_api import expect, sync_playwright

peak = 0


def watch_memory(server):
    global peak
    while server.is_running():
        with suppress(psutil.Error):
            peak = max(
                peak, sum(each.memory_info().rss for each in [server, *server.children(recursive=True)])
            )
        time.sleep(0.5)


def report(what, start):
    print(f"{what}: {time.perf_counter() - start:.1f} s", flush=True)


def visit(page, opening):
    start = time.perf_counter()
    command = [sys.executable, "-m", "studio", "launch", "map", "--data", sys.argv[1], "--no-browser"]
    server = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
    threading.Thread(target=watch_memory, args=[server], daemon=True).start()
    try:
        address = re.search(r"http://\S+", server.stdout.readline())[0]
        report(f"{opening}, from the command to its address", start)
        page.goto(address, wait_until="commit")
        page.wait_for_function(
            "document.querySelectorAll('.st-plot[data-thumbnails]').length == 2", timeout=0
        )
        report(f"{opening}, to both maps", start)
        page.wait_for_function(
            "document.querySelectorAll('[data-state=ready]').length == 2", timeout=0, polling=250
        )
        report(f"{opening}, to both UMAPs", start)
        page.wait_for_timeout(3000)
        box = page.locator(".st-plot").first.bounding_box()
        corners = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in LASSO]
        start = time.perf_counter()
        page.mouse.move(*corners[0])
        page.mouse.down()
        for corner in corners[1:]:
            page.mouse.move(*corner, steps=2)
        page.mouse.up()
        expect(page.locator(".st-list .st-card")).to_have_count(120, timeout=60_000)
        report(f"A lasso, to the list of {page.locator('.st-map h3').inner_text()}", start)
        for step in range(40):
            start = time.perf_counter()
            page.mouse.move(box["x"] + box["width"] * (0.3 + step / 100), box["y"] + box["height"] * 0.55)
            with suppress(AssertionError):
                expect(page.locator(".st-tooltip img")).to_be_visible(timeout=1500)
                report("Hover, to the face", start)
                break
        if len(sys.argv) > 2:
            page.screenshot(path=sys.argv[2])
    finally:
        server.terminate()
        server.wait()


LASSO = [(0.3, 0.2), (0.7, 0.2), (0.7, 0.6), (0.3, 0.6), (0.3, 0.2)]
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for opening in ("Opening", "Reopening"):
        with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
            visit(page, opening)
print(f"The server and its workers, at most: {peak / 1e9:.2f} GB")
