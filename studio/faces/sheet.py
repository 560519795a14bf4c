"""Contact sheets: small pictures laid out in a grid, as one image."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

_GAP = 4


def enlarged(image: np.ndarray, side: int) -> np.ndarray:
    smooth = cv2.INTER_CUBIC if side > len(image) else cv2.INTER_AREA
    return cv2.resize(image, (side, side), interpolation=smooth)


def words_cell(text: str, side: int) -> np.ndarray:
    """A cell for a sheet, with `text` in its middle."""
    cell = Image.new("RGB", (side, side), "white")
    ImageDraw.Draw(cell).text(
        (side / 2, side / 2), text, "black", ImageFont.load_default(14), "mm", align="center"
    )
    return np.array(cell)


def sheet(rows: Sequence[Iterable[np.ndarray | None]], side: int, labels: Sequence[str] = ()) -> np.ndarray:
    """Square pictures in cells of `side` pixels, on white. None is an empty cell. `labels` name the rows."""
    cells, step, font = [list(row) for row in rows], side + _GAP, ImageFont.load_default(14)
    margin = max(
        (round(font.getlength(line)) + 4 * _GAP for text in labels for line in text.split("\n")), default=_GAP
    )
    page = Image.new("RGB", (max(map(len, cells)) * step + margin, len(cells) * step + _GAP), "white")
    for down, row in enumerate(cells):
        for across, image in enumerate(row):
            if image is not None:
                page.paste(
                    Image.fromarray(enlarged(image, side)), (margin + across * step, _GAP + down * step)
                )
    for down, text in enumerate(labels):
        ImageDraw.Draw(page).text((2 * _GAP, (down + 0.5) * step), text, "black", font, "lm")
    return np.array(page)
