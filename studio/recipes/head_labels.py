"""Masks of hair and skin for photos that have none. They are model-labelled, in three steps.

1. Landmarks and CelebA's attributes give a few places in each photo whose part is nearly certain.
2. A small classifier learns from DINOv2's features at those places, and labels every patch.
3. The labels are snapped to the photo's colours, and the classifier learns again from the result.
"""

from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import gaussian_filter
from torch import nn

from studio.evaluation.classifiers.fitting import fit, seeded_gradients
from studio.faces.shape import eye_span
from studio.loop.hardware import half_precision
from studio.models.head_parts import HAIR, OTHER, SKIN

TEACHER = "facebook/dinov2-small"
SIDE, PATCHES, UNKNOWN = 128, 20, 255
_ROUNDS, _PHOTOS_PER_ROUND, _EXAMPLES = 2, 600, 200_000
_REACH = 16
_NEIGHBOURS = [
    (round(radius * np.sin(angle)), round(radius * np.cos(angle)))
    for radius in (1, 2, 4, 7, 11, _REACH)
    for angle in np.arange(8) * np.pi / 4 + radius
]


@torch.no_grad()
def patch_features(images: np.ndarray) -> np.ndarray:
    """`(N, 20, 20, 384)`."""
    from transformers import AutoModel

    teacher, features = AutoModel.from_pretrained(TEACHER).eval(), []
    mean, deviation = (
        torch.tensor(each).view(3, 1, 1) for each in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    )
    for batch in torch.from_numpy(images).permute(0, 3, 1, 2).split(4):
        large = (F.interpolate(batch / 255, 14 * PATCHES, mode="bicubic") - mean) / deviation
        with torch.autocast("cpu", torch.bfloat16, enabled=half_precision(torch.device("cpu")) == "bf16"):
            patches = teacher(large).last_hidden_state[:, 1:]
        features.append(patches.unflatten(1, (PATCHES, PATCHES)).half())
    return torch.cat(features).numpy()


def sure_places(landmarks: np.ndarray, labels: Any) -> np.ndarray:
    """The part at each patch, or `UNKNOWN`. Lengths are in eye spans, and `labels` is a row of CelebA's."""
    parts, span = np.full((SIDE, SIDE), UNKNOWN, np.uint8), eye_span(landmarks)
    brow, chin = landmarks[17:27].mean(axis=0), landmarks[8]
    ys, xs = np.mgrid[:SIDE, :SIDE]

    def oval(centre: np.ndarray, right: float, down: float, width: float, height: float) -> np.ndarray:
        return (
            np.hypot(((xs - centre[0]) / span - right) / width, ((ys - centre[1]) / span - down) / height) < 1
        )

    short = labels.male and not labels.wavy_hair
    haired = isinstance(labels.hair_colour, str) and not (
        labels.bald or labels.receding_hairline or labels.wearing_hat
    )
    beyond = ~oval(brow, 0, 0, 1.55, 1.75)
    parts[beyond & (ys < brow[1] - 0.4 * span)] = OTHER
    if short:
        parts[beyond & ~oval(chin, 0, 0.7, 0.7, 0.7)] = OTHER
    if labels.wearing_necktie and short:
        parts[ys > chin[1] + 0.3 * span] = OTHER
    if labels.wearing_hat:
        parts[oval(brow, 0, -1.0, 0.4, 0.15)] = OTHER
    elif labels.bald:
        parts[oval(brow, 0, -0.5, 0.6, 0.6)] = SKIN
    elif labels.receding_hairline:
        parts[oval(brow, 0, -0.35, 0.45, 0.35)] = SKIN
    if haired:
        parts[oval(brow, 0, -1.1, 0.4, 0.1)] = HAIR
        if labels.bangs:
            parts[oval(brow, 0, -0.55, 0.35, 0.15)] = HAIR
    for side, temple, ear, jaw in ((-1, 0, 1, 3), (1, 16, 15, 13)):
        if short and not labels.wearing_hat and abs(landmarks[temple, 0] - landmarks[27, 0]) > 0.8 * span:
            parts[oval(landmarks[ear], 0.09 * side, -0.03, 0.07, 0.12)] = SKIN
            parts[oval(landmarks[temple], 0.05 * side, -0.4, 0.08, 0.1) & haired] = HAIR
        if haired and not labels.male and labels.wavy_hair and not labels.wearing_earrings:
            parts[oval(landmarks[jaw], 0.3 * side, 0.2, 0.13, 0.25)] = HAIR
    middle = landmarks.mean(axis=0)
    face = middle + (landmarks[:27] - middle) * (0.75 if labels.bangs else 0.88)
    cv2.fillConvexPoly(parts, cv2.convexHull(face.astype(np.int32)), SKIN)
    if not (labels.bangs or labels.wearing_hat):
        parts[oval(brow, 0, -0.28, 0.22, 0.16)] = SKIN
    if labels.no_beard and not labels.wearing_necktie:
        parts[oval(np.array([landmarks[[4, 12], 0].mean(), chin[1]]), 0, 0.13, 0.16, 0.16)] = SKIN
    centres = ((np.arange(PATCHES) + 0.5) * SIDE / PATCHES).astype(int)
    return parts[centres][:, centres]


def classified(features: np.ndarray, parts: np.ndarray, balanced: bool) -> np.ndarray:
    """The probabilities at every patch, by a classifier that learns from the known `parts`."""
    rng, flat = np.random.default_rng(0), parts.ravel()
    groups = [flat == part for part in (OTHER, HAIR, SKIN)] if balanced else [flat != UNKNOWN]
    chosen = np.sort(
        np.concatenate([rng.choice(np.flatnonzero(g), _EXAMPLES // len(groups)) for g in groups])
    )
    known = torch.from_numpy(features.reshape(len(flat), -1)[chosen]).float() / 2
    true = torch.from_numpy(flat[chosen]).long()
    with seeded_gradients():
        network = nn.Sequential(nn.Dropout(0.3), nn.Linear(known.shape[1], 64), nn.ReLU(), nn.Linear(64, 3))

        def loss(rows: np.ndarray) -> torch.Tensor:
            # Zhang and Sabuncu's (2018) generalised cross-entropy, which shrugs wrong labels off.
            return -network(known[rows]).softmax(dim=1).gather(1, true[rows, None]).pow(0.7).mean()

        fit(network, loss, len(known), steps=3000, learning_rate=0.002)
    with torch.no_grad():
        return np.stack(
            [network(torch.tensor(each).float() / 2).softmax(dim=-1).numpy() for each in features]
        )


def snapped(image: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """`(SIDE, SIDE, 3)` probabilities that follow the photo's edges: a sparse conditional random field."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab) / np.array([14, 5, 5], np.float32)
    prior = cv2.GaussianBlur(cv2.resize(coarse, (SIDE, SIDE)), (0, 0), 2.5) * 0.985 + 0.005
    # How usual each pixel's colour is for each part, well inside that part in this photo.
    cells = tuple(np.moveaxis((lab * 2).astype(int), -1, 0))
    inside = cv2.erode(prior, np.ones((7, 7), np.uint8)) ** 4
    counts = np.zeros((*(each.max() + 1 for each in cells), 3), np.float32)
    np.add.at(counts, cells, inside)
    usual = gaussian_filter(counts / (inside.sum(axis=(0, 1)) + 20), (1.5, 1, 1, 0))[cells]
    evidence = torch.from_numpy(
        np.log(prior) + np.log(usual / (usual.sum(axis=2, keepdims=True) + 1e-9) + 0.05)
    )

    def around(values: torch.Tensor) -> list[torch.Tensor]:
        padded = F.pad(values, (_REACH,) * 4, mode="replicate")
        return [padded[:, _REACH + y :, _REACH + x :][:, :SIDE, :SIDE] for y, x in _NEIGHBOURS]

    colours, evidence = (
        torch.from_numpy(lab).permute(2, 0, 1).contiguous(),
        evidence.permute(2, 0, 1).contiguous(),
    )
    alike = [torch.exp(-(colours - other).square().sum(dim=0) / 2) for other in around(colours)]
    beliefs, total = evidence.softmax(dim=0), sum(alike) + 1
    for _ in range(4):
        votes = sum(weight * other for weight, other in zip(alike, around(beliefs), strict=True))
        beliefs = (evidence + 4 * votes / total).softmax(dim=0)
    return beliefs.permute(1, 2, 0).numpy()


def patch_parts(images: np.ndarray, features: np.ndarray, sure: np.ndarray, bald: np.ndarray) -> np.ndarray:
    """The probabilities at every patch, after the rounds of learning again."""
    coarse = classified(features, sure, balanced=True)
    for turn in range(_ROUNDS):
        parts = np.full_like(sure, UNKNOWN)
        for row in {
            *range(turn * _PHOTOS_PER_ROUND, min(len(images), (turn + 1) * _PHOTOS_PER_ROUND)),
            *np.flatnonzero(bald),
        }:
            fine = cv2.resize(
                snapped(images[row], coarse[row]), (PATCHES, PATCHES), interpolation=cv2.INTER_AREA
            )
            parts[row] = np.where(fine.max(axis=2) > 0.6, fine.argmax(axis=2), UNKNOWN)
            parts[row][(sure[row] == SKIN) & bald[row]] = SKIN
        coarse = classified(features, parts, balanced=False)
    return coarse
