"""The map page as one HTML file, which holds the replies that the server would give."""

import csv
import io
import json
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from studio.data.aligned_set import jpeg
from studio.data.collection import default_target
from studio.data.spreadsheet import csv_text
from studio.explore.projection import Projection
from studio.faces.photo import load_photo
from studio.faces.resample import rescale
from studio.markup import file_source
from studio.pages import bundle
from studio.pages.collection_controller import label_text
from studio.pages.controller import Controller, Json
from studio.pages.map.maps import Maps
from studio.pages.map.view import NO_COLOUR

MAX_THUMBNAILS = 5000
_SIDE = 112
_NO_NETWORK = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'"


def offline_html(page: type[Controller], maps: Maps, projections: list[Projection], first: Json) -> str:
    """`first` is the reply that draws the page."""
    collection = maps.workspace.collection
    table = maps.table().drop(
        columns="path"
    )  # A path reveals this computer's folders, and works on no other.
    replies = {
        "first": first,
        "points": [maps.points_payload(side, each) for side, each in enumerate(projections)],
        "colouring": {name: maps.colours_payload(name) for name in (NO_COLOUR, *maps.colour_names)},
        "names": table["id"].tolist(),
        "labels": list(map(label_text, table[default_target(collection) or "id"])),
        "images": _thumbnails(maps),
        "csv": _csv_lines(table),
    }
    # No "<" is left, so no name or label can end the script.
    data = json.dumps(replies, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_NO_NETWORK}">
<title>{escape(collection.name)}: maps</title><style>{bundle.styles()}</style></head>
<body class="studio-offline"><div id="map"></div>
<script type="application/json" id="replies">{data}</script>
<script>{bundle.plotly()}</script>
<script>{bundle.script(page, Path(__file__).with_suffix(".js"))}</script></body></html>
"""


def _thumbnails(maps: Maps) -> dict[int, str]:
    """The selection's thumbnails come first, and a seeded sample of the rest fills the remaining room."""
    encoded = maps.encoded(0)
    order = np.random.default_rng(0).permutation(len(encoded.indices))
    chosen = np.isin(encoded.indices[order], maps.view.selection)
    rows = order[np.argsort(~chosen, kind="stable")][:MAX_THUMBNAILS].tolist()
    files = zip(encoded.indices[rows].tolist(), encoded.aligned.thumbnails(rows), strict=True)
    return {index: file_source(_small(file)) for index, file in files}


def _small(file: bytes) -> bytes:
    picture = load_photo(file)
    return jpeg(rescale(picture, _SIDE / max(picture.shape))[0]) if max(picture.shape) > _SIDE else file


def _csv_lines(table: pd.DataFrame) -> list[str]:
    """The header, then each row, whose cells may hold line breaks of their own."""
    lines = []
    for cells in csv.reader(io.StringIO(csv_text(table), newline="")):
        csv.writer(line := io.StringIO()).writerow(cells)
        lines.append(line.getvalue())
    return lines
