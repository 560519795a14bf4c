"""The table that the portrait models train on: CelebA's labels, with some renamed and the glasses sorted."""

import numpy as np
import pandas as pd
from scipy.ndimage import grey_closing, map_coordinates

from studio.data.aligned_set import AlignedSet
from studio.faces.texture import reference_shape, texture_places

_DARK = 0.66  # lenses are dark if what is behind them has less than this share of the cheeks' brightness
_BOLD_SHARE = 0.3


def portrait_table(heads: AlignedSet) -> pd.DataFrame:
    table = heads.collection.table.reset_index(drop=True)
    wearers = np.flatnonzero(table["eyeglasses"] == 1)
    dark, plain = _kinds_of_glasses(heads.select(wearers))
    eyeglasses, sunglasses = np.zeros(len(table)), np.zeros(len(table), int)
    # Clear glasses with faint or unusual frames get no label, so that the decoder learns one clear form.
    eyeglasses[wearers], sunglasses[wearers] = np.select([plain, dark], [1, 0], np.nan), dark
    aged = table[["gray_hair", "bald", "bags_under_eyes"]].any(axis=1)
    # Mild cases of age and makeup get no label either, so that an edit from 0 to 1 is plain to see.
    return table[["id", "path", "person", "split", "smiling", "hair_colour", "male"]].assign(
        open_mouth=table["mouth_slightly_open"],
        older=(1 - table["young"]).astype("Int64").where(aged | (table["young"] == 1)),
        eyeglasses=pd.array(eyeglasses).astype("Int64"),
        sunglasses=sunglasses,
        makeup=table["heavy_makeup"]
        .astype("Int64")
        .where(table["heavy_makeup"] == table["wearing_lipstick"]),
        beard=1 - table["no_beard"],
    )


def _kinds_of_glasses(heads: AlignedSet) -> tuple[np.ndarray, np.ndarray]:
    """Which glasses are dark, and which are clear with a bold frame of the usual depth. Model-labelled."""
    size, textures = heads.preprocessing.size, []
    for images, landmarks in heads.batches():
        for image, places in zip(images, texture_places(landmarks, size), strict=True):
            textures.append(map_coordinates(image.mean(axis=2), places.T[::-1], order=1, mode="nearest").T)
    light, shape, unit = np.log(np.array(textures) + 20), reference_shape(size), size / 128

    def patch(images: np.ndarray, first: int, last: int, top: float, bottom: float) -> np.ndarray:
        """Between two landmarks, and between two distances below them, in 128ths of the side."""
        y = shape[[first, last], 1].mean()
        return images[
            :,
            round(y + top * unit) : round(y + bottom * unit),
            round(shape[first, 0]) : round(shape[last, 0]),
        ]

    eyes = ((36, 39), (42, 45))
    lenses = np.mean([np.quantile(patch(light, *eye, -1, 6), 0.7, axis=(1, 2)) for eye in eyes], axis=0)
    dark = (
        np.exp(lenses - np.mean([patch(light, *eye, 16, 20).mean(axis=(1, 2)) for eye in eyes], axis=0))
        < _DARK
    )
    lines = grey_closing(light, (1, round(6 * unit), 1)) - light  # how much darker than above and below
    rims = [patch(lines, *eye, 4, 13) for eye in eyes]
    strength = np.min([each.max(axis=1).mean(axis=1) for each in rims], axis=0)
    bold = ~dark & (strength > np.quantile(strength[~dark], 1 - _BOLD_SHARE))
    depth = np.mean([each.mean(axis=2).argmax(axis=1) for each in rims], axis=0)
    return dark, bold & (np.abs(depth - np.median(depth[bold])) <= 2 * unit)
