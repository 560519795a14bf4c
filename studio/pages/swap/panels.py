"""The HTML of the swap page."""

from html import escape

from studio.faces.overlays import with_frames
from studio.faces.resample import rescale
from studio.faces.shape import transform
from studio.markup import source_of
from studio.models.encoder import Encoder
from studio.pages.swap.preview import Preview, preview
from studio.pages.swap.view import SwapView
from studio.workspace.photo import Photo

_THUMBNAIL = 560
_PHI_HELP = (
    "The DAG paper's distance between two sets of landmarks, before and after the warp. 0 is one shape."
)


def tag(letter: str) -> str:
    return f'<span class="tag tag-{letter}">{letter}</span>'


def photo(photo: Photo) -> str:
    return photo.derived("panel", lambda: _photo(photo))


def results(view: SwapView, model: Encoder | None) -> str:
    name = model.name if model else ""
    panels = _result(preview(view, model), "A", "B", name) + _result(
        preview(view.reversed(), model), "B", "A", name
    )
    return f'<div class="results" data-amount="{view.amount:g}">{panels}</div>'


def _photo(photo: Photo) -> str:
    """The whole photo. If it shows several faces, each is framed and numbered."""
    face, (height, width) = photo.portrait.whole, photo.image.shape[:2]
    image, matrix = rescale(photo.image, _THUMBNAIL / max(height, width))
    if len(photo.faces) > 1:
        shapes = [transform(each.landmarks, matrix) for each in photo.faces]
        image = with_frames(image, shapes, photo.faces.index(face))
    return f"""<div class="photo">
<img src="{source_of(image)}" alt="{escape(photo.name)}" draggable="false"></div>
<p class="caption" title="Landmarks: {escape(face.landmark_model)}">
<b>{escape(photo.name)}</b><span>{width} &times; {height}</span></p>"""


def _result(preview: Preview, own: str, donor: str, model_name: str) -> str:
    return f"""<figure>
<h2>{tag(own)} appearance <i>+</i> {tag(donor)} geometry</h2>
<img src="{source_of(preview.picture)}" alt="Face {own} with the geometry of face {donor}">
<p class="phi" title="{escape(_PHI_HELP)}"><span class="hint">Shape distance &phi; to {donor}</span>
<b>{preview.phi_before:.3f} &rarr; {preview.phi_after:.3f}</b></p>
{_similarities(preview, own, donor, model_name)}
</figure>"""


def _similarities(preview: Preview, own: str, donor: str, model_name: str) -> str:
    if not preview.similarity:
        return '<p class="codes waiting">Loading the model&hellip;</p>'
    rows = ""
    for code, cosines in preview.similarity.items():
        bars = "".join(
            _bar(value, letter) for letter, value in sorted(zip((own, donor), cosines, strict=True))
        )
        rows += f'<tr data-code="{code}"><th>{code.capitalize()}</th>{bars}</tr>'
    about = escape(
        f"The cosine between the result's code and each source's, by {model_name}. 1 is the same code."
    )
    head = '<tr><th><span class="hint">Code similarity</span></th><td>to A</td><td>to B</td></tr>'
    return f'<table class="codes" title="{about}"><thead>{head}</thead>{rows}</table>'


def _bar(value: float, letter: str) -> str:
    return f'<td><span class="bar bar-{letter}" style="--fill:{max(0, value):.0%}">{value:.2f}</span></td>'
