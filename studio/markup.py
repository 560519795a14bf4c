"""Pieces of HTML. Pictures and arrays go inside it, which spares the browser a second request for each."""

import base64
import io
from collections.abc import Sequence
from html import escape

import numpy as np
from PIL import Image


def source_of(picture: np.ndarray, lossless: bool = False) -> str:
    data, kind = io.BytesIO(), "png" if lossless else "jpeg"
    Image.fromarray(picture).save(data, kind, quality=92, subsampling=0, compress_level=1)
    return file_source(data.getvalue(), kind)


def file_source(file: bytes, kind: str = "jpeg") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(file).decode()}"


def packed(numbers: np.ndarray) -> dict[str, str]:
    """What `unpack` in the browser turns into a typed array."""
    kind = np.dtype(np.float32) if numbers.dtype.kind == "f" else np.min_scalar_type(numbers.max(initial=0))
    data = base64.b64encode(numbers.astype(kind.newbyteorder("<")).tobytes()).decode()
    return {"type": kind.name, "data": data}


def html_table(lines: Sequence[Sequence[str]], labels: int = 1) -> str:
    """The header, then the rows. The first `labels` columns hold words, and the rest numbers."""

    def row(tag: str, line: Sequence[str]) -> str:
        sides = ("left" if place < labels else "right" for place in range(len(line)))
        cells = (
            f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
            for cell, side in zip(line, sides, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = f"<thead>{row('th', lines[0])}</thead>" * any(lines[0])
    return f"<table>{head}<tbody>{''.join(row('td', line) for line in lines[1:])}</tbody></table>"


def cell_output(heading: str, *parts: str, note: str = "") -> str:
    """What a notebook shows for an object. `parts` are HTML; a $ in a label is not taken for mathematics."""
    title, small = (
        f"<p><b>{escape(heading)}</b></p>" * bool(heading),
        f"<p><small>{escape(note)}</small></p>" * bool(note),
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{"".join(parts)}{small}</div>'


def picture(image: np.ndarray, about: str, height: int) -> str:
    style = f"height:{height}px;margin:0 4px 4px 0;border-radius:5px"
    return f'<img src="{source_of(image)}" alt="{escape(about)}" title="{escape(about)}" style="{style}">'
