"""The HTML of the codes page."""

import math
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from studio.explore.codes_view import CODES, CodesView, letter
from studio.markup import html_table, source_of
from studio.models.scores import EDIT_SUCCEEDS, WEAK, leak_table, stored_scores

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint

# Runs in the browser: a click on a button of the tray tells the server which one it was.
TRAY_SCRIPT = """element.addEventListener("click", ({ target }) => {
  if (target.dataset.act) trigger("click", { act: target.dataset.act, place: Number(target.dataset.place) });
});"""


def _image(picture: np.ndarray, about: str, lossless: bool = True) -> str:
    return f'<img src="{source_of(picture, lossless)}" alt="{escape(about)}" title="{escape(about)}">'


def tray(view: CodesView) -> str:
    cards = ""
    for place, image in enumerate(view.images):
        name = letter(place)
        takes = "".join(
            f'<button class="take take-{code}" data-act="{code}" data-place="{place}" '
            f'aria-pressed="{str(donor == place).lower()}" aria-label="Take {code} from {name}" '
            f'title="Take {code} from {name}">{code}</button>'
            for code, donor in zip(CODES, view.donors, strict=True)
        )
        remove = (
            f'<button class="remove" data-act="remove" data-place="{place}" '
            f'aria-label="Remove {name}">&times;</button>'
        )
        cards += f"""<div class="card"><b>{name}</b>{remove * (len(view.images) > 1)}
{_image(image.seen, image.name)}{_image(image.reconstruction, f"Reconstruction of {image.name}")}
<div class="takes">{takes}</div></div>"""
    legend = '<div class="legend"><span>Input</span><span>Rebuilt</span><span>Take</span></div>'
    return f'<div class="tray">{legend}{cards}</div>'


def results(view: CodesView) -> str:
    mix = view.mix()
    recipe = " ".join(
        f'<span><i class="take-{code}">{code}</i> {words}</span>' for code, words in view.recipe().items()
    )
    panels = f"""<figure class="mix"><h2>Mix {recipe}</h2>{_image(mix, "The mix")}
<figcaption>Decoded at {len(mix)} &times; {len(mix)} pixels.</figcaption></figure>"""
    if view.with_photo:
        panels += f"""<figure class="on-photo"><h2>Photo {letter(view.donors[2])}, with only the change</h2>
{_image(view.on_photo(mix), "The photo with the change", lossless=False)}
<figcaption>Not the decoder's output: all fine detail is the photo's.</figcaption></figure>"""
    return f'<div class="mixes">{panels}</div>'


def grid(view: CodesView) -> str:
    top, side = view.axes
    if not (top and side):
        return '<p class="quiet">Tick at least one image for the top, and one for the side.</p>'

    def heading(place: int, code: str) -> str:
        image = view.images[place]
        return f'<div class="given given-{code}"><b>{letter(place)}</b>{_image(image.seen, image.name)}</div>'

    cells = '<div class="corner"><span><i class="take-d">d</i> &rarr;</span><span><i class="take-s">s</i> '
    cells += '<i class="take-l">l</i> &darr;</span></div>' + "".join(heading(place, "d") for place in top)
    for place, row in zip(side, view.grid(top, side), strict=True):
        cells += heading(place, "l")
        for giver, cell in zip(top, row, strict=True):
            cells += _image(cell, f"d of {letter(giver)}, s and l of {letter(place)}")
    return f'<div class="swap-grid" style="--across:{len(top) + 1};--down:{len(side) + 1}">{cells}</div>'


_JUDGED = ("edit keeps the rest of s", "edit keeps y", "swap of d brings y", "swap of d keeps s")


def effect(success: float | None) -> str:
    if success is None:
        return "not measured"
    return f"works {success:.0%}" if success >= WEAK else f"\u26a0 weak: works {success:.0%}"


def leaks(model: "Checkpoint") -> str:
    report = model.report
    about = f"<p><b>y</b>, the label that d should hold, is {escape(model.y.described())}. "
    about += f"<b>s</b> is {escape(model.s.described())}.</p>"
    if spared := model.config["training"]["settings"]["spared"]:
        about += f"<p>By design, d may keep {escape(', '.join(spared))}, which counts in the leaks of s.</p>"
    if not report:
        return f"""<div class="leaks">{about}<p>Nothing was measured: a run does that at its last step,
if it has validation images. <code>studio evaluate</code> measures any model.</p></div>"""
    scores = stored_scores(report, model.s)
    judged = [
        [str(s.measure).capitalize(), "" if math.isnan(s.chance) else f"{s.chance:.1%}", f"{s.value:.1%}"]
        for s in scores
        if s.measure.kind in _JUDGED
        or (s.measure.kind == EDIT_SUCCEEDS and s.measure.column and not s.measure.value)
    ]
    return f"""<div class="leaks"><section>{_table(leak_table(scores))}
<p class="quiet">Balanced accuracy of freshly trained probes, on {escape(report["on"])}. If the codes were
cleanly split, only y from d would be above chance. <b>Paper</b>: the probe is fitted on the training split,
which unseen people rule out. <b>Strict</b>: it is cross-validated on these images. A linear probe at chance
shows little if s was erased linearly: read the MLP's.</p></section>
<section>{_table([["An independent judge", "Doing nothing", "Score"], *judged])}
{about}</section></div>"""


def _table(lines: list[list[str]]) -> str:
    return html_table(lines) if len(lines) > 1 else ""
