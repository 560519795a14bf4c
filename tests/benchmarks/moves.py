"""The server's CPU time for one move of each swap slider and of a landmark, with 12-megapixel photos."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pages import twelve_megapixels
from timing import within

from studio.pages.controller import Upload
from studio.pages.swap.controller import SwapController
from studio.workspace.workspace import Workspace


def measure():
    page = SwapController(Workspace(), "dag-faces")
    page.finish_loading()
    view = page.first_view()
    with TemporaryDirectory() as folder:
        for slot, name in (("appearance", "30-neutral.jpg"), ("geometry", "45-smiling.jpg")):
            view = page.set_photo(view, slot, Upload(name, Path(twelve_megapixels(name, folder))))
    points, amounts = view.appearance.face.landmarks, np.linspace(-0.5, 1.5, 20)
    chin_down = (np.arange(len(points)) == 8)[:, None] * (0, 60)
    blended = page.set(view, "appearance_amount", 0.5)
    slides = [["set", "amount", amount] for amount in amounts]
    drags = [["move_landmarks", (points + amount * chin_down).tolist()] for amount in amounts]
    for name, start, actions in (
        ("shape slider", view, slides),
        ("shape slider, with half the appearance", blended, slides),
        ("appearance slider", view, [["set", "appearance_amount", amount] for amount in amounts]),
        ("landmark editor", page.open_editor(view, "appearance"), drags),
        ("landmark editor, with half the appearance", page.open_editor(blended, "appearance"), drags),
    ):
        yield within(f"CPU time for a move of the {name}", median_cpu(page, start, actions), 0.15)


def median_cpu(page, view, actions):
    reply, taken = page.json_of(page.act(vars(view))), []
    for action in actions:
        start = time.process_time()
        page.answer(
            {"ask": "act", "with": {"state": reply["state"], "shown": reply["shown"], "action": action}}
        )
        taken.append(time.process_time() - start)
    return float(np.median(taken))
