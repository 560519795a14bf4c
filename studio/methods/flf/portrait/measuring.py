"""From aligned heads to what the portrait encoders read: a texture with its hair and skin in set colours."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from studio.devices import constant
from studio.faces.masks import fading_out, hull
from studio.faces.shape import REGIONS
from studio.faces.shape_model import shape_model
from studio.faces.texture import reference_shape, texture_places
from studio.loop.step import Arrays, Tensors
from studio.methods.flf.portrait.colouring import PLAIN_COLOURS, uncoloured
from studio.models.head_parts import HAIR, head_parts
from studio.models.network import to_tensor
from studio.training.batch_warp import sample

_PARTS_SIDE, _LEAST_AREA, _LIGHT_SIDE = 128, 0.002, 16


class Heads(NamedTuple):
    """A row per head."""

    texture: Tensor  # (N, 3, S, S)
    plain_texture: Tensor  # with the hair and the skin in the plain colours
    parts: Tensor  # (N, 2, S, S): where the texture shows hair, and where skin
    colours: Tensor  # (N, 2, 3): the mean colours of those two
    shape: Tensor  # (N, 136): the landmarks' offsets from the reference shape, in 128ths of the side
    own_shape: Tensor  # by the shape model


@torch.no_grad()
def small_parts(images: np.ndarray, device: torch.device) -> np.ndarray:
    """`(N, 2, 64, 64)` `uint8`: the hair and skin of aligned heads, small enough to keep for a set."""
    sized = np.stack([cv2.resize(each, (_PARTS_SIDE,) * 2, interpolation=cv2.INTER_AREA) for each in images])
    return F.avg_pool2d(head_parts(sized, device)[:, HAIR:], 2).mul(255).round().byte().cpu().numpy()


def raw_heads(images: np.ndarray, landmarks: np.ndarray, parts: np.ndarray) -> Arrays:
    """The CPU's share of `measured`."""
    size = images.shape[1]
    shape = ((landmarks - reference_shape(size)) * 128 / size).reshape(len(images), -1)
    numbers = {
        "places": texture_places(landmarks, size),
        "shape": shape,
        "own": shape_model().split(landmarks).own,
    }
    return {"images": np.array(images), "parts": parts} | {
        name: np.asarray(a, np.float32) for name, a in numbers.items()
    }


@torch.no_grad()
def measured(raw: Tensors, soft_dye: bool) -> Heads:
    size, device = raw["images"].shape[1], raw["images"].device
    texture = sample(to_tensor(raw["images"], device), raw["places"], "bicubic")
    masks = sample(raw["parts"] / 255, (raw["places"] + 0.5) * raw["parts"].shape[-1] / size - 0.5)
    weights = (masks * torch.stack([torch.ones_like(bare := face_mask(size, device, bare=True)), bare])) ** 2
    # Where a part is hardly there, as the hair of a bald head, its colour is the plain one.
    least = _LEAST_AREA * size**2
    totals = torch.einsum("nphw,nchw->npc", weights, texture) + least * constant(PLAIN_COLOURS, device)
    colours = totals / (weights.sum(dim=(2, 3))[..., None] + least)
    plain = uncoloured(texture := texture.clamp(-1, 1), masks, colours, soft_dye)
    return Heads(texture, plain, masks, colours, raw["shape"], raw["own"])


def face_window(size: int) -> tuple[slice, slice]:
    """The rows and columns of a texture that hold the face."""
    return slice(3 * size // 16, 15 * size // 16), slice(3 * size // 16, 13 * size // 16)


def whole_square(face: Tensor, size: int) -> Tensor:
    rows, columns = face_window(size)
    return F.pad(face, (columns.start, size - columns.stop, rows.start, size - rows.stop))


@cache
def face_mask(size: int, device: torch.device, bare: bool = False) -> Tensor:
    """`(S, S)`, with soft edges: the face from the forehead to the chin. `bare` leaves only its skin."""
    shape, mask, unit = reference_shape(size), np.zeros((size, size), np.float32), size / 128
    outline = np.vstack([shape[:17], shape[17:27] - (0, 13 * unit)])
    cv2.fillConvexPoly(mask, cv2.convexHull(outline.round().astype(np.int32)), 1)
    cv2.erode(mask, np.ones((3, 3), np.uint8), mask, iterations=round(2 * unit))
    if bare:
        for feature in (
            shape[[*range(17, 22), 39, 40, 41, 36]],
            shape[[*range(22, 27), 45, 46, 47, 42]],
            shape[REGIONS["mouth"]],
        ):
            corners = cv2.convexHull(feature.round().astype(np.int32))
            cv2.polylines(cv2.fillConvexPoly(mask, corners, 0), [corners], True, 0, round(4 * unit))
    return torch.from_numpy(cv2.GaussianBlur(mask, (0, 0), 1.5 * unit)).to(device)


@cache
def near_the_face(size: int, device: torch.device) -> Tensor:
    """`(S, S)`: 1 all over `face_mask`, and 0 just beyond it."""
    face = (face_mask(size, device) > 0.1).cpu().numpy().astype(np.uint8)
    return torch.from_numpy(fading_out(face, size / 64)).to(device)


@cache
def off_the_mouth(size: int, device: torch.device) -> Tensor:
    """`(S, S)`. What l held of the mouth would stay as a ghost when s changes it."""
    mouth = hull(reference_shape(size)[REGIONS["mouth"]], (size, size))
    return torch.from_numpy(1 - fading_out(mouth, size / 20)).to(device)


def face_light(texture: Tensor, skin: Tensor) -> Tensor:
    """The smooth shading of the bare skin, carried on across the eyes and the mouth."""
    size = texture.shape[-1]
    weights = skin * face_mask(size, texture.device, bare=True) + 1e-4
    small = F.adaptive_avg_pool2d(torch.cat([texture * weights, weights], dim=1), _LIGHT_SIDE)
    steps = torch.arange(_LIGHT_SIDE, device=texture.device)
    blur = torch.exp(-((steps[:, None] - steps) ** 2) / (2 * 0.9**2))
    small = blur @ small @ blur
    return F.interpolate(small[:, :3] / small[:, 3:], size, mode="bilinear")
