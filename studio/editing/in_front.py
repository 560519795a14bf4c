"""Finding what lies before a face, such as a hand."""

import cv2
import numpy as np
import torch

from studio.devices import exclusive
from studio.faces.alignment import align
from studio.faces.face import Face
from studio.faces.masks import blurred, fading_in, fading_out, hull, smoothstep, with_forehead
from studio.faces.resample import Window
from studio.faces.shape import spread
from studio.models.hair_matte import hair_matte
from studio.models.occluders import shipped_occluders

_CLOSER = 336  # the side at which DINOv2 looks at the head again, if it has seen a hand by the face
_SURE = 1.5  # a logit that some part of a thing must reach
_LEAST_AREA = 0.04  # in square spreads


def in_front(
    face: Face, logits: np.ndarray, own: np.ndarray, points: np.ndarray, head: Window, device: torch.device
) -> np.ndarray:
    """From 0 to 1, in a square around the aligned `head`. There, `own` marks the skin and the hair."""
    near = fading_out(hull(with_forehead(points, 1), own.shape), 0.8 * spread(points)) > 0
    if (logits[near] > _SURE).any():
        with exclusive(device):
            meanings = hair_matte(align(face.image, face.landmarks, _CLOSER, "head")[0][None], device)[1]
        closer, logits = occluder_logits(meanings[0], head[2:]), logits.copy()
        inside = fading_in(np.pad(np.ones(np.subtract(closer.shape, 2), np.uint8), 1), 8)
        logits[head.slices] += 0.75 * inside * (closer - logits[head.slices])
    return np.maximum(_sure_pieces(logits, points), _before_the_chin(own, points))


def occluder_logits(meanings: torch.Tensor, size: tuple[int, ...]) -> np.ndarray:
    """From `hair-matte`'s meanings of one image, to each pixel's logit of a hand or a microphone."""
    with exclusive(meanings.device):
        logits = shipped_occluders(meanings.device)(meanings.permute(1, 2, 0)).float().cpu().numpy()
    return cv2.resize(logits, size, interpolation=cv2.INTER_CUBIC).max(axis=2)


def _sure_pieces(logits: np.ndarray, points: np.ndarray) -> np.ndarray:
    count, pieces = cv2.connectedComponents((logits > -1).astype(np.uint8))
    sure = np.bincount(pieces[logits > _SURE], minlength=count) > _LEAST_AREA * spread(points) ** 2
    return smoothstep(logits, -1, 0.2) * sure[pieces]


def _before_the_chin(own: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A cup, a book or a scarf: where the landmarks have a chin, the photo shows neither skin nor hair."""
    chin, size = hull(points[[48, 54, 6, 7, 8, 9, 10]], own.shape), spread(points)
    other = smoothstep(own, 0.5, 0.2)
    if np.average(other, weights=fading_in(chin, 0.2 * size) + 1e-9) < 0.2:
        return np.zeros_like(own)
    return other * blurred(fading_out(chin, 1.6 * size), 2) * (np.arange(len(own)) > points[33, 1])[:, None]
