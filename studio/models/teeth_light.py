"""A network that says what colour teeth would have in a photo's light, and never sees the teeth."""

from typing import cast

import cv2
import numpy as np
import torch
from scipy.ndimage import map_coordinates
from torch import Tensor, nn

from studio.faces.shape import eye_span
from studio.models.helpers import shipped_helper

_SPAN = 48  # the eye span, in pixels, of the faces that it learnt from
PATCHES = 11
_ALONG, _ACROSS = 12, 5  # the points of each patch
_RANKS = (0, 6, 30, 52, 58, 60)  # They split a patch's points from the darkest to the brightest.
SOFTENING = 0.04  # keeps ratios tame near black


def patches(landmarks: np.ndarray) -> np.ndarray:
    """`(patches, points, 2)`: places on the skin, the eyes and the surroundings.

    The lips are left out, as the teeth of a real smile blur into them.
    """
    points = landmarks @ (1, 1j)
    right = points[45] - points[36]
    down, far = 1j * right, points[30] + right * np.array([-1.2, 1.2])

    def beyond(lip: np.ndarray, way: complex) -> tuple[np.ndarray, np.ndarray]:
        return lip + 0.03 * way, lip + 0.2 * way

    pairs = [
        beyond(points[48:55], -down),
        beyond(points[[48, 59, 58, 57, 56, 55, 54]], down),
        *(
            beyond(points[each] + down * np.array([-0.15, 0.1]), way)
            for each, way in ((48, -right), (54, right))
        ),
        (points[36:40], points[[36, 41, 40, 39]]),
        (points[42:46], points[[42, 47, 46, 45]]),
        *((points[[a, b]] + 0.1 * down, points[c]) for a, b, c in ((36, 27, [3, 33]), (45, 27, [13, 33]))),
        beyond(points[18:26], -1.5 * down),
        (far - 1.3 * down, far - 0.3 * down),
        (far + 0.2 * down, far + 1.1 * down),
    ]
    lines = np.array(
        [
            [np.interp(np.linspace(0, len(each) - 1, _ALONG), range(len(each)), each) for each in pair]
            for pair in pairs
        ]
    )
    share = np.linspace(0, 1, _ACROSS)[:, None]
    places = (lines[:, :1] * (1 - share) + lines[:, 1:] * share).reshape(len(pairs), -1)
    return np.stack([places.real, places.imag], axis=2)


def colours_at(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`(3, ...)`, from 0 to 1."""
    at = np.moveaxis(places[..., ::-1], -1, 0)
    return (
        np.array(
            [map_coordinates(each, at, np.float32, order=1, mode="nearest") for each in cv2.split(image)]
        )
        / 255
    )


class TeethLight(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(3 * (PATCHES * (len(_RANKS) - 1) + 1), 128),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(128, 64),
            nn.GELU(),
            nn.Linear(64, 3),
        )

    def forward(self, colours: Tensor) -> Tensor:
        """`(N, 3)` logs of the softened colour, for `(N, 3, patches, points)` colours from 0 to 1."""
        ranked = colours.take_along_dim(colours.sum(dim=1, keepdim=True).argsort(dim=3), dim=3)
        bands = torch.stack([each.mean(dim=3) for each in ranked.tensor_split(_RANKS[1:-1], dim=3)], dim=3)
        logs = (bands + SOFTENING).log()
        skin = logs[:, :, :4, 2].mean(dim=2, keepdim=True)
        seen = torch.cat([logs.flatten(2) - skin, skin + 0.7], dim=2)
        level = seen.mean(dim=1, keepdim=True)
        return skin[..., 0] + 0.3 * self.layers((level + 5 * (seen - level)).flatten(1))


def teeth_light(image: np.ndarray, landmarks: np.ndarray, device: torch.device) -> np.ndarray:
    """RGB levels of the bright part of a smile."""
    network = cast(TeethLight, shipped_helper("teeth-light", TeethLight, device))
    zoom = min(1, _SPAN / eye_span(landmarks))
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    colours = torch.from_numpy(colours_at(small, (patches(landmarks) + 0.5) * zoom - 0.5)).to(device)
    return 255 * (network(colours[None])[0].exp() - SOFTENING).clamp(0, 1).float().cpu().numpy()
