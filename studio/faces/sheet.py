"""Contact sheets: small pictures laid out in a grid, as one image."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

_GAP = 4


def enlarged(image: np.ndarray, side: int) -> np.ndarray:
    smooth = cv2.INTER_CUBIC if side > len(image) else cv2.INTER_AREA
    return cv2.resize(image, (side, side), interpolation=smooth)


def sheet(rows: Sequence[Iterable[np.ndarray | None]], side: int) -> np.ndarray:
    """Square pictures in cells of `side` pixels, on white. None leaves a cell empty."""
    cells, step = [list(row) for row in rows], side + _GAP
    page = np.full((len(cells) * step + _GAP, max(map(len, cells)) * step + _GAP, 3), 255, np.uint8)
    for down, row in enumerate(cells):
        for across, image in enumerate(row):
            if image is not None:
                page[_GAP + down * step :, _GAP + across * step :][:side, :side] = enlarged(image, side)
    return page
