"""Heads whose masks are sure, made as hard to mark as those in everyday photos."""

from typing import Any

import cv2
import numpy as np
import torch

from studio.models.hair_matte import BEYOND
from studio.models.head_parts import HAIR, OTHER, SKIN, head_parts

SIDE = 192
_HAT, _BROWS = 34, 58  # rows of a head of 128 pixels: above the first, a hat hides all hair
_CROWN = np.s_[14:26, 48:80]


def sure_parts(image: np.ndarray, labels: Any) -> np.ndarray | None:
    """What `head-parts` marks, held to CelebA's `labels`. It is 0 where unknown, and `None` if doubtful."""
    plain, mirrored = head_parts(np.stack([image, image[:, ::-1]]), torch.device("cpu")).numpy()
    parts = np.moveaxis(plain + mirrored[..., ::-1], 0, 2) / 2
    hair = parts[..., HAIR].copy()
    if labels.wearing_hat:
        parts[:_HAT] = np.eye(3)[OTHER]
        parts[_HAT:_BROWS][hair[_HAT:_BROWS] > 0.2] = 0
    elif labels.bald:
        parts[:_HAT, :, HAIR] = 0
    elif parts[_CROWN][..., OTHER].mean() > 0.25:
        return None
    # Every edge is unsure. A wide band of doubt is a ground that may have been taken for hair.
    doubt = cv2.erode(((hair > 0.15) & (hair < 0.85)).astype(np.uint8), np.ones((5, 5)))
    if doubt.mean() > 0.02 and not labels.wearing_hat:
        return None
    known = parts.sum(axis=2, keepdims=True)
    return (known * parts**2 / (np.square(parts).sum(axis=2, keepdims=True) + 1e-9)).astype(np.float32)


def hardened(image: np.ndarray, parts: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A `SIDE` square of the head, with its parts: dyed, before another ground, badly lit or cut off."""
    pixels: np.ndarray = image.astype(np.float32)
    hair = parts[..., HAIR, None]
    if rng.random() < 0.12:
        pixels += hair * pixels * (np.exp(rng.normal(0, 0.45, 3)) - 1).astype(np.float32)
    if rng.random() < 0.45:
        pixels = _before_a_like_ground(pixels, parts, rng)
    matrix = cv2.getRotationMatrix2D((64, 64), rng.normal(0, 9), rng.uniform(1.0, 1.55)).astype(float)
    matrix[:, 2] += (SIDE - 128) / 2 + rng.normal((0, -10), (20, 16))
    pixels, parts = (
        cv2.warpAffine(each, matrix, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REFLECT)
        for each, flags in ((pixels, cv2.INTER_CUBIC), (parts, cv2.INTER_LINEAR))
    )
    image = _badly_taken(pixels, rng)
    if rng.random() < 0.3:
        past = cv2.warpAffine(np.ones((128, 128), np.uint8), matrix, (SIDE, SIDE)) == 0
        image[past], parts[past] = BEYOND, np.eye(3)[OTHER]
    return (image, parts) if rng.random() < 0.5 else (image[:, ::-1].copy(), parts[:, ::-1].copy())


def _clouds(side: int, cells: int, rng: np.random.Generator) -> np.ndarray:
    noise = rng.normal(size=(cells, cells)).astype(np.float32)
    return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)[..., None]


def _before_a_like_ground(pixels: np.ndarray, parts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The ground and the clothes keep their pattern, and take nearly the colour of the hair, or black."""
    hair, other = (np.average(pixels, (0, 1), parts[..., each] ** 2 + 1e-6) for each in (HAIR, OTHER))
    aim = hair * rng.uniform(0.25, 1.4) * np.exp(rng.normal(0, 0.12, 3))
    ground = aim * ((pixels + 12) / (other + 12)).clip(0.01) ** rng.uniform(0, 0.9)
    ground *= np.exp(0.2 * _clouds(len(pixels), int(rng.integers(2, 7)), rng))
    # The old ground shows through the hair's edge, where it would stay as a halo.
    share = cv2.GaussianBlur(cv2.dilate(parts[..., OTHER], np.ones((3, 3))), (0, 0), 0.8)
    return (pixels + (share * (1 - parts[..., SKIN]))[..., None] * (ground - pixels)).astype(np.float32)


def _badly_taken(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # A large photo, made small, is crisper than these enlarged ones.
    pixels = pixels + rng.uniform(0, 1.5) * (pixels - cv2.GaussianBlur(pixels, (0, 0), 1.0))
    light = pixels.clip(0, 255) / 255
    if rng.random() < 0.14:
        light = light.mean(axis=2, keepdims=True).repeat(3, axis=2)
    if rng.random() < 0.6:
        cast = rng.normal(-0.15, 0.25) + rng.normal(0, 0.13, 3) + 0.2 * _clouds(SIDE, 3, rng)
        light = light ** np.exp(rng.normal(0.1, 0.25)) * np.exp(cast)
    noisy = 255 * light + rng.normal(0, rng.uniform(0, 2), (SIDE, SIDE, 1))
    return noisy.round().clip(0, 255).astype(np.uint8)
