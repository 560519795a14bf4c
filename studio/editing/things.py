"""Putting a decoded thing, such as glasses, on a photo. It is stiff and opaque, where skin is neither."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from studio.editing.colours import log_gain, with_gain
from studio.faces.masks import smoothstep
from studio.faces.shape import REGIONS, eye_span, invert, transform
from studio.faces.texture import reference_shape
from studio.models.network import Thing

_ZOOM = 6  # the outline is traced at this many times the texture's size
_FAINTEST = 0.27  # the depth, in log units, of the faintest line that is solid
_BEFORE_EYES = 0.9  # how far its middle stands out, as a share of how far the nose's bridge does
_DARKER = 0.4  # it is at most this bright beside the skin, so that it shows on dark skin too
_SHADOW = 0.5  # the share of its darkening that falls on the skin beneath it


class Overlay:
    """A thing's solid parts, their colours, and the shadow that they cast."""

    def __init__(self, thing: Thing) -> None:
        self.side = len(thing.worn)
        worn, bare = (
            cv2.resize(each, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC) for each in thing[1:]
        )
        added = -log_gain(bare, worn).mean(axis=2)
        # The solid parts are dark lines, down to half their depth, that join the darkest of what it adds.
        near = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7 * _ZOOM + 1,) * 2)
        depth = cv2.morphologyEx(np.log(worn.mean(axis=2).clip(0) + 25), cv2.MORPH_BLACKHAT, near)
        depth = cv2.GaussianBlur(depth * smoothstep(added, 0, 0.15), (0, 0), _ZOOM / 2)
        above = depth - np.maximum(
            0.56 * cv2.GaussianBlur(cv2.dilate(depth, near[::2, ::2]), (0, 0), _ZOOM), _FAINTEST
        )
        pieces = cv2.connectedComponents((above > 0).astype(np.uint8))[1]
        kept = np.isin(pieces, pieces[(added > 0.7 * added.max()) & (pieces > 0)])
        solid = _with_smooth_outline(kept)
        shadow = -_SHADOW * cv2.GaussianBlur(added.clip(0) * solid, (0, 0), 1.5 * _ZOOM)
        colour = np.average(worn, axis=(0, 1), weights=solid * added.clip(0) ** 2 + 1e-9).astype(np.float32)
        self.layers = np.dstack([solid, np.roll(shadow, _ZOOM, axis=0), (0.5 * colour + 0.2 * worn).clip(0)])

    def put_on(self, pixels: np.ndarray, landmarks: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """`allowed` says for each pixel how much of the thing shows there."""
        layers, texture = self.layers, (reference_shape(self.side) + 0.5) * _ZOOM - 0.5
        if (shrunk := eye_span(texture) / eye_span(landmarks)) > 1.5:
            layers = cv2.GaussianBlur(layers, (0, 0), 0.4 * shrunk)
        placed = cv2.remap(layers, _places(landmarks, texture, pixels.shape), None, cv2.INTER_LINEAR)
        solid, shadow, colours = np.split(placed, [1, 2], axis=2)
        shaded = with_gain(pixels, shadow * allowed[..., None])
        return shaded + solid * allowed[..., None] * (np.minimum(colours, _DARKER * shaded) - shaded)


def _with_smooth_outline(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    smooth = [
        gaussian_filter1d(16.0 * each, 2 * _ZOOM, axis=0, mode="wrap").astype(np.int32) for each in outlines
    ]
    drawn = cv2.fillPoly(np.zeros(mask.shape, np.uint8), smooth, 255, shift=4)
    return cv2.GaussianBlur(drawn.astype(np.float32) / 255, (0, 0), _ZOOM / 6)


def _places(landmarks: np.ndarray, texture: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Each pixel's place in the texture. The thing turns with the head, and does not bend with the face."""
    frame, pixels = invert(_frame(landmarks)), np.dstack(np.meshgrid(*map(np.arange, shape[1::-1])))
    places = cv2.transform(pixels.astype(np.float32), frame)
    # Its middle stands before the eyes, as the bridge of the nose does, and its ends curve back.
    shift = np.clip(_BEFORE_EYES * transform(landmarks[27:29], frame)[:, 0].mean(), -0.3, 0.3)
    across = np.linspace(-2, 2, 81)
    places[..., 0] = np.interp(places[..., 0], across + shift * (1 - across.clip(-1.2, 1.2) ** 2), across)
    return cv2.transform(places, _frame(texture))


def _frame(points: np.ndarray) -> np.ndarray:
    """To the picture, from coordinates in which the eyes lie at (-0.5, 0) and (0.5, 0)."""
    left, right = points[36:42].mean(axis=0), points[42:48].mean(axis=0)
    across, middle = right - left, (left + right) / 2
    down = np.array([-across[1], across[0]]) / np.linalg.norm(across)
    to_mouth = abs((points[REGIONS["mouth"]][:7].mean(axis=0) - middle) @ down)
    return np.column_stack([across, np.sqrt(np.linalg.norm(across) * to_mouth) * down, middle])
