"""The colours that hair of any decoded colour would have at each place on a photo's head."""

import cv2
import numpy as np
import torch
from scipy.ndimage import map_coordinates

from studio.devices import exclusive
from studio.editing.colours import lab
from studio.editing.head_map import ALIGNED_HEAD, HeadMap, to_square
from studio.faces.face import Face
from studio.faces.masks import blurred, smoothstep, spread_out
from studio.faces.shape import transform
from studio.models.hair_light import TONES, USUAL_COLOURS, hair_light


class HairCurves:
    """`hair-light`'s tone curves for one photo."""

    def __init__(self, face: Face, head: HeadMap, device: torch.device) -> None:
        pixels, hair, skin = (each[ALIGNED_HEAD.slices] for each in (head.pixels, head.hair, head.skin))
        with exclusive(device):
            curves = hair_light(pixels, hair, skin, device)
        # The network never learnt what lies off the hair. At its edge, it learnt a blur with the skin.
        inner = cv2.erode(hair, np.ones((3, 3))) * smoothstep(blurred(skin, 4), 0.45, 0.03) + 0.03 * hair
        known = cv2.resize(inner, curves.shape[2:4], interpolation=cv2.INTER_AREA) ** 3
        self.curves = np.array([[spread_out(each, known, finest=0.9) for each in kind] for kind in curves])
        self.to_square = to_square(face)

    def colours(self, places: np.ndarray, tones: np.ndarray) -> np.ndarray:
        """`(kinds, N, 3)` RGB, for `(N, 2)` places in the photo and their `(kinds, N)` tones."""
        in_head = (transform(places, self.to_square) - ALIGNED_HEAD[:2] + 0.5) / ALIGNED_HEAD.width
        columns, rows = in_head.T * self.curves.shape[2] - 0.5
        colours = np.empty((*tones.shape, 3), np.float32)
        for kind, channel in np.ndindex(len(tones), 3):
            at = [np.interp(tones[kind], TONES, range(len(TONES))), rows, columns]
            colours[kind, :, channel] = map_coordinates(
                self.curves[kind, ..., channel], at, order=1, mode="nearest"
            )
        return colours


def kind_shares(colour: np.ndarray) -> np.ndarray:
    """How much hair of this RGB colour is like each of the network's kinds."""
    nearness = 1 / (np.square((lab(USUAL_COLOURS) - lab(colour)) * (1, 1.5, 1.5)).sum(axis=1) + 20) ** 1.5
    return (nearness / nearness.sum()).astype(np.float32)
