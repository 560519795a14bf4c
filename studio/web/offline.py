"""The map page as one HTML file, which holds the answers that the server would give."""

import csv
import io
import json
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from studio.data.aligned_set import jpeg
from studio.data.collection import default_target
from studio.data.spreadsheet import csv_text
from studio.explore.map_view import MapView
from studio.faces.photo import load_photo
from studio.faces.resample import rescale
from studio.markup import file_source
from studio.web import bundle

MAX_THUMBNAILS = 5000
_SIDE = 112
_NO_NETWORK = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'"


def offline_map(view: MapView, answers: dict[str, Any]) -> str:
    collection = view.workspace.collection
    table = view.table().drop(columns="path")  # a path tells of this computer, and is of no use on another
    labels = table[default_target(collection) or "id"]
    held = answers | {
        "names": table["id"].tolist(),
        "labels": ["" if pd.isna(label) else str(label) for label in labels],
        "images": _thumbnails(view),
        "csv": _csv_lines(table),
    }
    # No "<" is left, so no name or label can end the script.
    data = json.dumps(held, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_NO_NETWORK}">
<title>{escape(collection.name)}: maps</title><style>{bundle.styles()}</style></head>
<body class="studio-offline"><div id="map"></div>
<script type="application/json" id="held">{data}</script>
<script>{bundle.plotly()}</script>
<script>{bundle.script("map", "offline")}</script></body></html>
"""


def _thumbnails(view: MapView) -> dict[int, str]:
    """Of the selection first, and then of a sample."""
    explorer = view.explorer(0)
    order = np.random.default_rng(0).permutation(len(explorer._places))
    chosen = np.isin(explorer._places[order], view.selection)
    rows = order[np.argsort(~chosen, kind="stable")][:MAX_THUMBNAILS].tolist()
    files = explorer._examined.thumbnails(rows)
    return {
        int(explorer._places[row]): file_source(_small(file)) for row, file in zip(rows, files, strict=True)
    }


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
