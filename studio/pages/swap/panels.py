"""The HTML of the swap page."""

import json
from html import escape

from studio.faces.overlays import with_frames
from studio.faces.resample import rescale
from studio.faces.shape import transform
from studio.markup import source_of
from studio.models.encoder import Encoder
from studio.pages.swap.preview import Preview, both_ways
from studio.pages.swap.view import SLOTS, UNPLACED, SwapView
from studio.workspace.photo import Photo

_THUMBNAIL = 560
_DOUBTFUL = "This fit is doubtful, as when a face is covered or turned far aside."
# The columns of the readout: each one's heading, format and explanation.
_DISTANCES = {
    "own-shape": ("Own shape", "{:.3f}", "\u03c6 between the faces, from the front and with no expression"),
    "pose": (
        "Pose",
        "{:.0f}\u00b0",
        "The difference in yaw and pitch together. A longer chin reads as a raised head, so this moves "
        "by some degrees even if the pose is kept",
    ),
    "expression": ("Expression", "{:.3f}", "\u03c6 between the mean face with each one's smile and mouth"),
    "phi": ("All, \u03c6", "{:.3f}", "The DAG paper's distance between two shapes. 0 is one shape"),
}


def tag(letter: str) -> str:
    return f'<span class="tag tag-{letter}">{letter}</span>'


def photo(view: SwapView, slot: str) -> str:
    shown: Photo = getattr(view, slot)
    html = shown.derived("panel", lambda: _photo(shown))
    if slot in view.faceless:
        return html + _note(
            f"No face was found in {view.faceless[slot].name}.", "Mark it", "mark_by_hand", slot
        )
    if warnings := shown.face.warnings:
        # The last warning of a doubtful fit sends the reader to this page, where the button does that.
        warnings[-1] = _DOUBTFUL if shown.face.doubtful else warnings[-1]
        return html + _note(" ".join(warnings), "Check the landmarks", "open_editor", slot)
    return html


def results(view: SwapView, model: Encoder | None) -> str:
    view, (in_a, in_b) = view.live(), view.point_counts
    unplaced = [letter for slot, letter in SLOTS.items() if view.photo(slot).face.landmark_model == UNPLACED]
    if unplaced:
        panels = f"""<p class="unmatched">{tag(unplaced[0])} has no landmarks yet.<br>
In the editor, click the middle of each eye, and then of the mouth.</p>"""
    elif in_a != in_b:
        panels = f"""<p class="unmatched">{tag("A")} has {in_a} landmarks and {tag("B")} has {in_b}.<br>
Load a .pts or .tem file for the other face too, with the same points in the same order.</p>"""
    else:
        first, second = both_ways(view, model, quick=True)
        panels = _result(view, first, model, "A", "B") + _result(view, second, model, "B", "A")
    amounts = f'data-amount="{view.amount:g}" data-appearance="{view.appearance_amount:g}"'
    return f'<div class="results" {amounts}>{panels}</div>'


def _photo(photo: Photo) -> str:
    """The whole photo. If it shows several faces, each is framed and numbered."""
    face, (height, width) = photo.face, photo.image.shape[:2]
    image, matrix = rescale(photo.image, _THUMBNAIL / max(height, width))
    if len(photo.faces) > 1:
        shapes = [transform(each.landmarks, matrix) for each in photo.faces]
        image = with_frames(image, shapes, photo.faces.index(face))
    return f"""<div class="photo">
<img src="{source_of(image)}" alt="{escape(photo.name)}" draggable="false"></div>
<p class="caption" title="Landmarks: {escape(face.landmark_model)}">
<b>{escape(photo.name)}</b><span>{width} &times; {height}</span></p>"""


def _note(text: str, offer: str, *action: str) -> str:
    button = f'<button type="button" data-action="{escape(json.dumps(action))}">{offer}</button>'
    return f'<p class="warning" role="status">{escape(text)} {button}</p>'


def _result(view: SwapView, shown: Preview, model: Encoder | None, own: str, donor: str) -> str:
    taken = view.share_taken + view.shape_taken
    title = f"{tag(own)} appearance <i>+</i> {tag(donor)} {taken}"
    if view.appearance_amount:
        taken = f"{taken}, {view.appearance_amount:.0%} appearance"
        title = f"{tag(own)} <i>+</i> {tag(donor)} {taken}"
    if view.has_68_points:
        codes = _similarities(shown, own, donor, model.name if model else "")
    else:
        codes = f"""<p class="codes waiting">These faces have {view.point_counts[0]} landmarks.
Keep, Regions, the distance in parts and the model's codes need dlib's 68.</p>"""
    return f"""<figure>
<h2>{title}</h2>
<img src="{source_of(shown.picture)}" alt="Face {own} with face {donor}'s {taken}">
{_distances(shown, donor)}{codes}
</figure>"""


def _distances(shown: Preview, donor: str) -> str:
    columns = list(_DISTANCES.items())[0 if shown.parts else -1 :]
    rows = "".join(
        f'<td title="{escape(about)}"><span class="hint">{text}</span></td>'
        for _, (text, _, about) in columns
    )
    rows = f"<thead><tr><th>Distance to {donor}</th>{rows}</tr></thead>"
    for when, parts, phi in zip(
        ("Before", "After"), shown.parts or [(), ()], (shown.phi_before, shown.phi_after), strict=True
    ):
        weight = "b" if when == "After" else "span"
        cells = (
            f'<td class="{name}"><{weight}>{form.format(value)}</{weight}></td>'
            for (name, (_, form, _)), value in zip(columns, (*parts, phi), strict=True)
        )
        rows += f"<tr><th>{when}</th>{''.join(cells)}</tr>"
    return f'<table class="distances">{rows}</table>'


def _similarities(preview: Preview, own: str, donor: str, model_name: str) -> str:
    if not preview.similarity:
        return '<p class="codes waiting">Loading the model&hellip;</p>'
    rows = ""
    for code, cosines in preview.similarity.items():
        bars = "".join(
            _bar(value, letter) for letter, value in sorted(zip((own, donor), cosines, strict=True))
        )
        rows += f'<tr data-code="{escape(code)}"><th>{escape(code.capitalize())}</th>{bars}</tr>'
    about = escape(
        f"The cosine between the result's code and each source's, by {model_name}. 1 is the same code."
    )
    head = '<tr><th><span class="hint">Code similarity</span></th><td>to A</td><td>to B</td></tr>'
    return f'<table class="codes" title="{about}"><thead>{head}</thead>{rows}</table>'


def _bar(value: float, letter: str) -> str:
    return f'<td><span class="bar bar-{letter}" style="--fill:{max(0, value):.0%}">{value:z.2f}</span></td>'
