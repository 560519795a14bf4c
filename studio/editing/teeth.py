"""A decoded row of teeth, traced so that it is sharp at any size."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates, minimum_filter1d

from studio.faces.masks import smoothstep
from studio.faces.texture import reference_shape

UPPER_LIP, LOWER_LIP = [60, 61, 62, 63, 64], [60, 67, 66, 65, 64]
# The pixels in which a row is traced: from its middle to one end, and from the lip to the tips.
HALF_ROW, TOOTH = 128, 48
_NARROWER = 0.76  # The row curves away, so each tooth looks this much as wide as the one before.
_LENGTHS = np.array([1, 0.9, 0.95, 0.88, 0.82, 0.76, 0.7])  # from the middle outwards
_CANINE = 2


def traced(texture: np.ndarray) -> np.ndarray:
    """Four layers over the whole row: the teeth, their brightness, the gums between them, and their gloss.

    Decoded teeth are three or four pixels high. They give the width of the front teeth and the fall of light.
    """
    level, front = _decoded(texture)
    across, down = np.linspace(-1, 1, 2 * HALF_ROW), np.linspace(0, 1.25, round(1.25 * TOOTH))[:, None]
    gaps = np.append(0, np.cumsum(front * _NARROWER ** np.arange(len(_LENGTHS))))
    tooth, within = np.divmod(
        np.interp(np.abs(across), gaps, range(len(gaps))).clip(max=len(_LENGTHS) - 1e-3), 1
    )
    tooth, off_centre = tooth.astype(int), np.abs(2 * within - 1)
    # No two teeth are quite alike, and an even row looks false.
    longer, brighter = np.random.default_rng(5).uniform(-1, 1, (2, 2, len(_LENGTHS)))[
        :, 1 * (across > 0), tooth
    ]
    rounded = np.where(tooth >= _CANINE, 0.17 * off_centre**2, (0.1 + 0.06 * (within > 0.5)) * off_centre**7)
    tip = _LENGTHS[tooth] + 0.025 * longer - rounded
    level = np.interp(np.abs(across), np.linspace(0, 0.92, len(level)), level)
    teeth = smoothstep(down - tip, 0.04, -0.06) * smoothstep(np.abs(across), 1, 0.86)
    from_gap = (1 - off_centre) * np.diff(gaps)[tooth] / 2
    # Neighbours touch half way down, and stand apart above and below that.
    line = np.exp(-from_gap / (0.011 + 0.035 * (down - 0.55) ** 2))
    enamel = (0.38 + 0.62 * level**0.6) * (1 - 0.14 * line) * (1 + 0.035 * brighter * (1 + 0.4 * tooth))
    enamel *= (1 - (0.025 + 0.02 * tooth) * (2.6 * (within - 0.38)) ** 2) * (1 - 0.3 * (down - 0.55) ** 2)
    gums = smoothstep(down - 0.42 * off_centre**4 + 0.06, 0.07, -0.07)
    gloss = np.exp(
        -(((within - 0.4 - 0.08 * longer) / 0.2) ** 2) - ((down - 0.55 - 0.08 * brighter) / 0.2) ** 2
    )
    return np.dstack([teeth, enamel / enamel.max(), gums, gloss * level**2]).astype(np.float32)


def _decoded(texture: np.ndarray) -> tuple[np.ndarray, float]:
    """From the middle of the row outwards: how bright it is, and the share of the way to its first gap."""
    shape = reference_shape(len(texture))
    across, down = np.linspace(0, 1, HALF_ROW), np.linspace(0.12, 0.85, TOOTH)[:, None]
    middle, reach = shape[62, 0], 0.88 * (shape[64, 0] - shape[62, 0])
    top, bottom = (np.interp(middle + reach * across, *shape[lip].T) for lip in (UPPER_LIP, LOWER_LIP))
    xs, ys = np.broadcast_arrays(reach * across, top + (bottom - top) * down)
    grey = sum(map_coordinates(texture[..., 1:].mean(axis=2), [ys, middle + side * xs]) for side in (-1, 1))
    row = gaussian_filter1d(grey, 1.3 * (pixel := HALF_ROW / reach), axis=1)
    brightest = row[:, : HALF_ROW // 2].mean(axis=1).argmax()
    # A gap is a column that is darker than those beside it.
    ripple = (grey - row)[: 3 * brightest // 2 + 1].mean(axis=0)
    gaps = across[ripple == minimum_filter1d(ripple, round(2 * pixel))]
    front = np.clip(np.append(gaps[gaps > 0.15], 1)[0], 0.28, 0.34)
    return (row[brightest] - row.min()) / (np.ptp(row) + 1), float(front)
