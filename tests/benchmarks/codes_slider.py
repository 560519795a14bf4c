"""From a slider of the codes page to both new pictures, in Chromium."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from studio.data.gallery import GALLERY_DIR

SLIDE = """async value => {
  const slider = document.querySelector(".sliders input[type=range]"), start = performance.now();
  const mix = () => document.querySelector(".mix img").src, before = mix();
  slider.value = value;
  slider.dispatchEvent(new Event("input", {bubbles: true}));
  while (mix() === before) await new Promise(requestAnimationFrame);
  await Promise.all([...document.querySelectorAll(".mixes img")].map(image => image.decode()));
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def report(page, label):
    page.wait_for_timeout(2000)
    times = [page.evaluate(SLIDE, step / 20 + 0.01) for step in range(-10, 30)]
    median, slow = np.percentile(times, [50, 95])
    print(f"Slider, {label}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")


command = [sys.executable, "-m", "studio", "launch", "codes", "--no-browser", *sys.argv[1:]]
server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
try:
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
        expect(page.locator(".mix img:visible")).to_have_count(1, timeout=60_000)
        report(page, "gallery faces")
        large = Image.open(GALLERY_DIR / "45-neutral.jpg").resize((4000, 4000)).crop((500, 0, 3500, 4000))
        large.save(Path(folder, "large.jpg"))
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Add my own images").click()
        chooser.value.set_files(Path(folder, "large.jpg"))
        page.get_by_role("button", name="Take l from E").click()
        report(page, "a 12-megapixel photo")
finally:
    server.terminate()
