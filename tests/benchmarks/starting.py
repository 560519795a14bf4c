"""How soon the command answers, and the swap page shows its first result."""

import subprocess
import sys
import time

import numpy as np
from pages import STUDIO, chromium, serving
from timing import median_seconds, slower, within

EMPTY = """import gradio, time
with gradio.Blocks(analytics_enabled=False) as page: gradio.HTML("<p class=empty>empty</p>")
theme = gradio.themes.Base(font=["sans-serif"], font_mono=["monospace"])
print(page.launch(quiet=True, prevent_thread_lock=True, ssr_mode=False, theme=theme)[1], flush=True)
time.sleep(600)"""


def measure():
    helped = median_seconds({"help": lambda: subprocess.check_output([*STUDIO, "--help"])}, rounds=10)
    yield within("`studio --help`", helped["help"], 0.5)
    apps = {
        ".results img": [*STUDIO, "launch", "swap", "--no-browser"],
        ".empty": [sys.executable, "-c", EMPTY],
    }
    times = {shown: [] for shown in apps}
    with chromium() as new_page:
        for _ in range(4):
            for shown, command in apps.items():
                with new_page() as page:
                    # The empty app would otherwise wait for its fonts and scripts from other hosts.
                    page.route(lambda url: "127.0.0.1" not in url, lambda route: route.abort())
                    start = time.perf_counter()
                    with serving(command) as (address, _):
                        page.goto(address, wait_until="commit")
                        page.wait_for_function("shown => document.querySelector(shown)", arg=shown)
                        times[shown].append(time.perf_counter() - start)
    ours, theirs = (np.median(taken[1:]) for taken in times.values())
    yield slower(
        "`studio launch swap`, to its first result in Chromium", ours, "an empty Gradio app", theirs, 1.5
    )
