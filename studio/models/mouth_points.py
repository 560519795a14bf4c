"""A small network that gives a second opinion on where the lips are.

A landmark model may take a bright lip for teeth, or a moustache for the gap between the lips. A swap hides
such a slip, but an edit that opens the mouth would draw teeth in the wrong place.
"""

from dataclasses import replace
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from studio.devices import exclusive
from studio.faces.alignment import align, alignment_matrix
from studio.faces.face import SUPPLIED, Face
from studio.faces.masks import smoothstep
from studio.faces.shape import MIRROR_ORDER, REGIONS, eye_span, invert, transform
from studio.models.helpers import shipped_helper
from studio.models.network import to_tensor
from studio.models.resnet import WIDTHS, ResNet

HEAD, CROP = 96, [24, 44, 48]  # the side of the aligned head, and the left, top and side of what is seen
MOUTH = list(REGIONS["mouth"])
MIRRORED = [MIRROR_ORDER[point] - MOUTH[0] for point in MOUTH]
_SEEN, _CELLS = 64, 16
_PARTING = [61, 62, 63, 65, 66, 67]
# In eye spans. Closer than the first, the landmark model is the more exact; from the second, it has slipped.
_AGREED, _SLIPPED = 0.018, 0.03


class MouthPoints(nn.Module):
    """Two stages of ResNet-18 give a map for each point, whose centre of mass is its place."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = ResNet(stages=2)
        self.maps = nn.Sequential(
            nn.Conv2d(WIDTHS[1], 96, 3, padding=1, bias=False),
            nn.BatchNorm2d(96),
            nn.ReLU(),
            nn.Conv2d(96, 4 * len(MOUTH), 1),
            nn.PixelShuffle(2),
        )

    def forward(self, crops: Tensor) -> Tensor:
        """`(N, 20, 2)`: `(x, y)` in the pixels of the crops."""
        features = self.trunk(nn.functional.interpolate(crops, _SEEN, mode="bilinear"))[-1]
        maps = self.maps(features).float().flatten(2).softmax(dim=2).unflatten(2, (_CELLS, _CELLS))
        centres = (torch.arange(_CELLS, device=maps.device) + 0.5) * CROP[2] / _CELLS - 0.5
        return torch.stack([maps.sum(dim=2) @ centres, maps.sum(dim=3) @ centres], dim=2)

    @torch.no_grad()
    def in_heads(self, heads: np.ndarray) -> np.ndarray:
        """The points in aligned heads, as the mean of what it sees in each and in its mirror image."""
        (left, top, side), device = CROP, next(self.parameters()).device
        with exclusive(device):
            crops = to_tensor(heads[:, top : top + side, left : left + side], device)
            plain, other = (self(each).cpu().numpy() for each in (crops, crops.flip(3)))
        return (plain + other[:, MIRRORED] * (-1, 1) + (side - 1, 0)) / 2 + (left, top)


def shipped_mouth_points(device: torch.device) -> MouthPoints:
    return cast(MouthPoints, shipped_helper("mouth-points", MouthPoints, device))


def with_checked_mouth(face: Face, device: torch.device) -> Face:
    """The face with its lips put right, if a landmark model has slipped there. A user's own points stay."""
    if face.landmark_model == SUPPLIED:
        return face
    found, head = face.landmarks.copy(), align(face.image, face.landmarks, HEAD, "head")[0]
    to_photo = invert(alignment_matrix(face.landmarks, HEAD, "head"))
    found[MOUTH] = transform(shipped_mouth_points(device).in_heads(head[None])[0], to_photo)
    # Along the lips, a point has no true place. Only the difference across them counts.
    down = to_photo[:, 1] / np.linalg.norm(to_photo[:, 1])
    apart = np.abs((found - face.landmarks)[_PARTING] @ down).mean() / eye_span(found)
    if not (share := float(smoothstep(apart, _AGREED, _SLIPPED))):
        return face
    return replace(face, landmarks=face.landmarks + share * (found - face.landmarks))
