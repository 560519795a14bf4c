"""The README's teaser, and the manual's figures that need nothing but the gallery and the shipped models."""

from io import BytesIO
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from matplotlib.figure import Figure
from PIL import Image

from studio.data.gallery import GALLERY_DIR
from studio.faces.face import load_face
from studio.faces.morph import morph
from studio.faces.shape_model import KEEPABLE
from studio.faces.swap import swap_geometry
from studio.figures.public import draw
from studio.models.model import load_model
from studio.printing.figure import PrintFigure
from studio.printing.picture_grid import INPUT, Cell, picture_grid

_DPI, _PORTRAITS, _SHARP = 200, "flf-portraits", "flf-portraits-2"
_DEFAULTS = ("pairs", "neighbours", "roc", "tsne", "swap-matrix", "continuum", "map", "leaks")
_EDITS: dict[str, dict[str, Any]] = {
    "Smile": {"smiling": 1, "open_mouth": 1},
    "Glasses": {"eyeglasses": 1},
    "Blond": {"hair_colour": "blond"},
    "Older": {"older": 1},
    "Older and grey": {"older": 1, "hair_colour": "gray"},
}


def edited_row(name: str, edits: list[str]) -> list[Cell]:
    face, model = load_face(GALLERY_DIR / name), load_model(_PORTRAITS)
    return [Cell(face.image, "Photo", INPUT), *(Cell(model.edit(face, _EDITS[e]).image, e) for e in edits)]


def teaser() -> np.ndarray:
    a, b = (load_face(GALLERY_DIR / name) for name in ("40-smiling.jpg", "19-neutral.jpg"))
    swaps = [
        Cell(a.image, "A", INPUT),
        Cell(b.image, "B", INPUT),
        Cell(swap_geometry(a, b, keep=KEEPABLE).image, "A, with B's own shape"),
        Cell(morph(b, a, keep=KEEPABLE).image, "B, halfway to A"),
    ]
    faces = _pixels(
        picture_grid(5.2, [swaps, edited_row("50-neutral.jpg", ["Smile", "Glasses", "Older and grey"])])
    )
    maps = _pixels(draw("map", width="single", codes=["appearance"], colour="none", method="pca"))
    maps = maps.resize((maps.width * faces.height // maps.height, faces.height))
    return np.hstack([np.array(faces), np.array(maps)])


def _pixels(figure: Figure) -> Image.Image:
    assert isinstance(figure, PrintFigure)
    return Image.open(BytesIO(figure.file(".png", _DPI))).convert("RGB")


def main(out: Annotated[Path, typer.Option("-o", help="The folder to write into.")]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    Image.fromarray(teaser()).save(out / "teaser.png", optimize=True)
    rows = [edited_row(f"{number}-neutral.jpg", list(_EDITS)) for number in ("58", "19", "50")]
    figures = {name: draw(name) for name in _DEFAULTS} | {"edits": picture_grid(6.875, rows)}
    figures |= {name: draw(name, _SHARP) for name in ("swap-grid", "interpolation")}
    figures["attribute-strips"] = draw(
        "attribute-strips", _PORTRAITS, width="double", count=3, on_photo=True, across=True
    )
    for name, figure in figures.items():
        _pixels(figure).save(out / f"{name}.png", optimize=True)


if __name__ == "__main__":
    typer.run(main)
