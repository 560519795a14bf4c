"""The HTML of the swap page's two results."""

from html import escape

from studio.explore.swap_view import SwapPreview, SwapView
from studio.markup import source_of

_PHI_HELP = (
    "The DAG paper's distance between two sets of landmarks, before and after the warp. 0 is one shape."
)


def tag(letter: str) -> str:
    return f'<span class="tag tag-{letter}">{letter}</span>'


def results(view: SwapView) -> str:
    name = view.model.name if view.model else ""
    panels = _panel(view.preview(), "A", "B", name) + _panel(view.reversed().preview(), "B", "A", name)
    return f'<div class="results" data-amount="{view.amount:g}">{panels}</div>'


def _panel(preview: SwapPreview, own: str, donor: str, model_name: str) -> str:
    return f"""<figure>
<h2>{tag(own)} appearance <i>+</i> {tag(donor)} geometry</h2>
<img src="{source_of(preview.picture)}" alt="Face {own} with the geometry of face {donor}">
<p class="phi" title="{escape(_PHI_HELP)}"><span class="hint">Shape distance &phi; to {donor}</span>
<b>{preview.phi_before:.3f} &rarr; {preview.phi_after:.3f}</b></p>
{_similarities(preview, own, donor, model_name)}
</figure>"""


def _similarities(preview: SwapPreview, own: str, donor: str, model_name: str) -> str:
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
