"""The HTML of the codes page."""

import json
import math
from functools import partial
from html import escape
from itertools import cycle

import numpy as np

from studio.errors import StudioError
from studio.markup import html_table, source_of
from studio.models.scores import EDIT_SUCCEEDS, leak_table, stored_scores
from studio.pages.codes.dimensions import Dimension, traversal
from studio.pages.codes.encoded_image import EncodedFace, EncodedImage
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import CODES, letter
from studio.workspace.photo import Photo

STEPS = 9  # of a traversal
_JUDGED = ("edit keeps the rest of s", "edit keeps y", "swap of d brings y", "swap of d keeps s")


def _image(picture: np.ndarray, about: str, lossless: bool = True) -> str:
    return f'<img src="{source_of(picture, lossless)}" alt="{escape(about)}" title="{escape(about)}">'


def _runs(*action: str, photo: Photo) -> str:
    """The attribute that makes a button run an action on this photo."""
    return f'data-action="{escape(json.dumps([*action, {"photo": photo.token}]))}"'


def _marks(mix: Mix) -> dict[str, tuple[str, str]]:
    """The class that colours each code, and the one character that stands for it."""
    initials = [code[:1] for code in mix.names]
    signs = initials if len(set(initials)) == len(initials) else map(str, range(1, len(initials) + 1))
    looks = (f"take-{each}" for each in cycle(CODES))
    return {code: (look, escape(sign)) for code, look, sign in zip(mix.names, looks, signs, strict=False)}


def _badges(mix: Mix) -> dict[str, str]:
    return {code: f'<i class="{look}">{sign}</i>' for code, (look, sign) in _marks(mix).items()}


def tray(mix: Mix) -> str:
    cards, marks, badges = "", _marks(mix), _badges(mix)
    for index, (photo, image) in enumerate(zip(mix.view.images, mix.images, strict=True)):
        name = letter(index)
        takes = "".join(
            f'<button class="take {marks[code][0]}" {_runs("take_code", code, photo=photo)} '
            f'aria-pressed="{str(donor == index).lower()}" aria-label="Take {escape(code)} from {name}" '
            f'title="Take {escape(code)} from {name}">{marks[code][1]}</button>'
            for code, donor in zip(mix.names, mix.view.donors, strict=True)
        )
        remove = (
            f'<button class="remove" {_runs("remove_photo", photo=photo)} '
            f'aria-label="Remove {name}">&times;</button>'
        )
        pictures = photo.derived(("tray", mix.model), partial(_input_and_reconstruction, image))
        cards += f"""<div class="card"><b>{name}</b>{remove * (len(mix.images) > 1)}
<button class="edit" {_runs("edit_photo", photo=photo)} aria-label="Edit {name}">{pictures}</button>
<div class="takes">{takes}</div></div>"""
    legend = '<div class="legend"><span>Input</span><span>Rebuilt</span><span>Take</span></div>'
    plain = ((code, f"{code}, of {mix.model.code_sizes[code]:,} numbers") for code in mix.names)
    meant = _meanings(mix) if mix.has_dsl else plain
    meanings = "".join(f"<span>{badges[code]} {escape(words)}</span>" for code, words in meant)
    meanings += '<span class="quiet">Click an image to edit it.</span>'
    images = f'<div class="images">{legend}{cards}</div>'
    return f'<div class="tray">{images}<div class="meanings">{meanings}</div></div>'


def _meanings(mix: Mix) -> list[tuple[str, str]]:
    of_faces = isinstance(mix.images[0], EncodedFace) and "lighting" not in mix.model.s.columns
    rest = "the rest" + ": pose, light, setting" * of_faces
    return [("d", "who or what it is"), ("s", "the sliders' attributes"), ("l", rest)]


def _input_and_reconstruction(image: EncodedImage) -> str:
    return _image(image.seen, image.name) + _image(image.reconstruction, f"Reconstruction of {image.name}")


def mixed(mix: Mix) -> str:
    with_photo = mix.view.with_photo and mix.has_dsl
    if with_photo:
        decoded, edited, remarks = mix.decoded_and_on_photo()
    else:
        decoded = mix.decoded()
    recipe = " ".join(f"<span>{_badges(mix)[code]} {words}</span>" for code, words in mix.recipe().items())
    whole = escape("; ".join(f"{code}: {words}" for code, words in mix.recipe().items()))
    about = _caption([] if with_photo else mix.warnings(), f"Decoded at {len(decoded)} pixels.")
    panels = f"""<figure class="mix"><h2 title="{whole}">Mix {recipe}</h2>{_image(decoded, "The mix")}
{about}</figure>"""
    if not with_photo:
        return f'<div class="mixes">{panels}</div>'
    before = mix.donor("l").photo.derived(("before", mix.model), partial(_before, mix))
    photo, changes = mix.view.donors[2], escape(", ".join(mix.taken_from_others() + mix.changes()))
    usual = "The decoded change, carried onto the photo."
    if mix.model.name == "flf-faces":
        usual = "flf-faces cannot bend a photo, so a smile hardly shows: flf-portraits can."
    caption = _caption(mix.warnings() + remarks, usual)
    return f"""<div class="mixes with-photo"><figure class="on-photo">
<h2>Photo {letter(photo)}, edited <span title="{changes}">{changes}</span></h2>
{_image(edited, "The edited photo", lossless=False)}
{caption}</figure>
<figure class="before"><h2>Before</h2>{before}</figure>{panels}</div>"""


def _caption(warnings: list[str], usual: str) -> str:
    words = f"<b>{escape(' '.join(warnings))}</b>" if warnings else usual
    return f"<figcaption>{words}</figcaption>"


def _before(mix: Mix) -> str:
    return _image(mix.donor("l").preview(), "The photo before the edit", lossless=False)


def grid(mix: Mix) -> str:
    try:
        (top, side), rows = mix.view.axes, mix.grid()
    except StudioError as error:
        return f'<p class="quiet">{escape(str(error))}</p>'

    def heading(index: int, code: str) -> str:
        image = mix.images[index]
        return f'<div class="given given-{code}"><b>{letter(index)}</b>{_image(image.seen, image.name)}</div>'

    (top_badge, *side_badges), (first, rest) = _badges(mix).values(), mix.grid_words
    cells = f'<div class="corner"><span>{top_badge} &rarr;</span><span>{" ".join(side_badges)} &darr;</span>'
    cells += "</div>" + "".join(heading(index, "d") for index in top)
    for index, (_, *row) in zip(side, rows, strict=True):
        cells += heading(index, "l")
        for donor, cell in zip(top, row, strict=True):
            cells += _image(cell, f"{first} of {letter(donor)}, {rest} of {letter(index)}")
    return f'<div class="swap-grid" style="--across:{len(top) + 1};--down:{len(side) + 1}">{cells}</div>'


def traversals(dimensions: list[Dimension], mix: Mix) -> str:
    cells, start = "", mix.codes()
    for each in dimensions:
        cells += f"<span><b>{escape(each.name)}</b> &sigma; {each.deviation:.2g}</span>"
        pictures = enumerate(mix.framed(traversal(mix.model, start, each, STEPS)), start=1)
        cells += "".join(_image(picture, f"{each.name}, step {step}") for step, picture in pictures)
    about = "Each row moves one dimension of the mix from low to high. The most active comes first."
    return f"""<div class="traversals" style="--across:{STEPS};--down:{len(dimensions)}">{cells}</div>
<p class="quiet centred">{about if dimensions else "No dimension varies in this collection."}</p>"""


def leaks(mix: Mix) -> str:
    model, report = mix.model, mix.model.report
    about = f"<p><b>y</b>, the label that d should hold, is {escape(model.y.described())}. "
    about += f"<b>s</b> is {escape(model.s.described())}.</p>"
    if spared := model.training.get("settings", {}).get("spared"):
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
so it cannot read y of unseen people. <b>Strict</b>: it is cross-validated on these images.
A linear probe at chance shows little if s was erased linearly: read the MLP's.</p></section>
<section>{_table([["An independent judge", "Doing nothing", "Score"], *judged])}
{about}</section></div>"""


def _table(lines: list[list[str]]) -> str:
    return html_table(lines) if len(lines) > 1 else ""
