"""Servers, Chromium and large photos for the benchmarks."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import psutil
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from studio.data.gallery import GALLERY_DIR

STUDIO = [sys.executable, "-m", "studio"]
expect.set_options(timeout=120_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield lambda: browser.new_page(viewport={"width": 1366, "height": 768})


@contextmanager
def serving(command):
    """The address that the command prints, and its process."""
    server = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
    try:
        yield re.search(r"http://\S+", server.stdout.readline())[0], server
    finally:
        server.terminate()
        server.wait()


def launched(*arguments):
    return serving([*STUDIO, "launch", *arguments, "--no-browser"])


def twelve_megapixels(name, folder):
    Image.open(GALLERY_DIR / name).resize((4000, 4000)).crop((500, 0, 3500, 4000)).save(
        path := f"{folder}/{name}"
    )
    return path
