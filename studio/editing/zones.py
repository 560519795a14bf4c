"""Soft masks of the parts of a face, in a shape-free texture of a given side."""

from functools import cache

import cv2
import numpy as np

from studio.faces.masks import fading_in, fading_out, hull, polygon, smoothstep, with_forehead
from studio.faces.texture import reference_shape


@cache
def jaw(side: int) -> np.ndarray:
    line = np.zeros((side, side), np.float32)
    cv2.polylines(line, [reference_shape(side)[:17].round().astype(np.int32)], False, 1, max(1, side // 14))
    return cv2.GaussianBlur(line, (0, 0), side / 100)[..., None]


@cache
def eyes(side: int) -> np.ndarray:
    shape = reference_shape(side)
    eyes = polygon(shape[36:42], (side, side)) | polygon(shape[42:48], (side, side))
    return (2 * cv2.GaussianBlur(eyes.astype(np.float32), (0, 0), side / 128)).clip(0, 1)


@cache
def nose(side: int) -> np.ndarray:
    """Its bridge and its sides, above the nostrils."""
    shape = reference_shape(side)
    corners = np.vstack([shape[[31, 35]] - (0, side / 24), (2 * shape[[39, 42]] + shape[27]) / 3])
    return fading_out(hull(corners, (side, side)), side / 24)[..., None]


@cache
def whole_nose(side: int) -> np.ndarray:
    shape = reference_shape(side)
    wings = shape[[31, 35]] + side / 40 * np.array([(-1, -1), (1, -1)])
    return fading_out(hull(np.vstack([shape[28:36], wings]), (side, side)), side / 20)


@cache
def nostrils(side: int) -> np.ndarray:
    return fading_out(hull(reference_shape(side)[29:36] - (0, side / 128), (side, side)), side / 60)[
        ..., None
    ]


@cache
def frames(side: int) -> np.ndarray:
    """Where glasses cross bare skin: the bridge of the nose, and the cheeks below the eyes."""
    shape, size = reference_shape(side), (side, side)
    band = np.vstack(
        [shape[[0, 16]], shape[27] - (0, side / 40), (shape[[1, 15]] + shape[[2, 14]]) / 2, shape[29]]
    )
    lids = sum(
        fading_out(cv2.dilate(polygon(shape[at : at + 6], size), np.ones((3, 3))), side / 50)
        for at in (36, 42)
    )
    return (fading_out(hull(band, size), side / 40) * (1 - lids) * (1 - brows(side)[..., 0]))[..., None]


@cache
def lips(side: int) -> np.ndarray:
    lips = polygon(reference_shape(side)[48:60], (side, side)).astype(np.float32)
    return smoothstep(cv2.GaussianBlur(lips, (0, 0), side / 128), 0.3, 0.95)[..., None]


@cache
def around_lips(side: int) -> np.ndarray:
    return fading_out(polygon(reference_shape(side)[48:60], (side, side)), side / 40)[..., None]


@cache
def between_lips(side: int) -> np.ndarray:
    return fading_out(polygon(reference_shape(side)[60:68], (side, side)), side / 24)[..., None]


@cache
def beard(side: int) -> np.ndarray:
    """Around the mouth, from the nose to the chin."""
    corners = reference_shape(side)[[48, 54, 35, 31, 7, 8, 9]]
    corners[:4] += side / 40 * np.array([(-1.5, -1), (1.5, -1), (1, 0.9), (-1, 0.9)])
    return fading_out(hull(corners, (side, side)), side / 22)[..., None]


@cache
def under_lip(side: int) -> np.ndarray:
    """Where the lower lip casts its shadow."""
    shape = reference_shape(side)
    corners = np.vstack([shape[55:60], np.add(shape[56:59], (0, side / 22))])
    return fading_out(hull(corners, (side, side)), side / 30)[..., None]


@cache
def brows(side: int) -> np.ndarray:
    brows = hull(reference_shape(side)[17:27], (side, side))
    return fading_out(cv2.dilate(brows, np.ones((3, 3))), side / 40)[..., None]


@cache
def brow_lines(side: int) -> np.ndarray:
    lines, shape = np.zeros((side, side), np.uint8), reference_shape(side).round().astype(np.int32)
    cv2.polylines(lines, [shape[17:22], shape[22:27]], False, 1, max(1, side // 40))
    return fading_out(lines, side / 50)


@cache
def around_eyes(side: int) -> np.ndarray:
    shape = reference_shape(side)
    both = [
        hull(np.vstack([shape[brow : brow + 5], shape[eye : eye + 6]]), (side, side))
        for brow, eye in ((17, 36), (22, 42))
    ]
    return fading_out(both[0] | both[1], side / 30)


@cache
def above_eyes(side: int) -> np.ndarray:
    """The brows, and the lids down to just above the lashes."""
    shape = reference_shape(side)
    corners = np.vstack([shape[17:27] - (0, side / 45), shape[[17, 26]], shape[[37, 44]] - (0, side / 64)])
    lashes = sum(fading_out(polygon(shape[at : at + 6], (side, side)), side / 45) for at in (36, 42))
    return (fading_out(hull(corners, (side, side)), side / 40) * (1 - lashes)).astype(np.float32)


@cache
def within_outline(side: int) -> np.ndarray:
    """At the face's outline, the decoded skin is mixed with what lay behind it."""
    return fading_in(hull(with_forehead(reference_shape(side), 0.9), (side, side)), side / 14)


@cache
def inner_face(side: int) -> np.ndarray:
    """From the brows to the chin, without the eyes, whose gaze is the photo's."""
    shape = reference_shape(side)
    face = polygon(
        cv2.convexHull(np.vstack([shape[2:15], shape[17:27] - (0, side / 20)]).astype(np.int32))[:, 0],
        (side, side),
    )
    return smoothstep(cv2.GaussianBlur(face.astype(np.float32), (0, 0), side / 40), 0.5, 1) * (1 - eyes(side))


@cache
def bare_face(side: int) -> np.ndarray:
    return within_outline(side) * (1 - eyes(side)) * (1 - lips(side)[..., 0])


@cache
def lashes(side: int) -> np.ndarray:
    return fading_out((eyes(side) > 0.9).astype(np.uint8), side / 70)


@cache
def near_eyes(side: int) -> np.ndarray:
    """The eyes with their lids, where makeup lies."""
    return (1.6 * fading_out((eyes(side) > 0.9).astype(np.uint8), side / 17)).clip(max=1)


@cache
def smile_folds(side: int) -> np.ndarray:
    """From beside the nose, around the corners of the mouth."""
    shape, lines = reference_shape(side), np.zeros((side, side), np.uint8)
    for wing, corner, out in ((31, 48, -1), (35, 54, 1)):
        beside = np.array([(6 * out, -4), (9 * out, -3), (7 * out, 9)])
        course = shape[[wing, corner, corner]] + side / 128 * beside
        cv2.polylines(lines, [course.round().astype(np.int32)], False, 1, max(1, side // 16))
    wings = fading_out(
        hull(
            np.vstack([shape[28:36], shape[[31, 35]] + side / 50 * np.array([(-1, -1), (1, -1)])]),
            (side, side),
        ),
        side / 50,
    )
    return fading_out(lines, side / 26) * (1 - around_lips(side)[..., 0]) * (1 - wings)
