"""Putting a decoded thing, such as glasses, on a photo. It is stiff and opaque, where skin is neither."""

import math

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates

from studio.editing.colours import log_gain, log_level, with_gain
from studio.editing.focus import blur_of, grain_like
from studio.faces.masks import blurred, fading_in, fading_out, hull, smoothstep, with_forehead
from studio.faces.shape import REGIONS, eye_span, invert, transform
from studio.faces.texture import reference_shape
from studio.models.network import Thing

_ZOOM = 6  # the outline is traced at this many times the texture's size
_FINER = 4
_FAINTEST = 0.27  # the depth, in log units, of the faintest line that is solid
_BEFORE_EYES = 0.9  # how far its middle stands out, as a share of how far the nose's bridge does
_DARKER = 0.4  # it is at most this bright beside the skin, so that it shows on dark skin too
_SHADOW = 0.5  # the share of its darkening that falls on the skin beneath it
_SHADE = np.array([0.8, 1.05, 1.2], np.float32)  # Skin in shadow loses red last.
_GLOSS = 2.4
_AT_THE_SIDE = 0.8  # a thing that spans this share of the face's width goes on to the ears
_TO_EAR = 0.5  # how far an arm runs past the jaw's end, as a share of the temple that it has crossed
_EAR_TOP = 0.1  # in eye spans, above the jaw's end
_FADED = 60  # the level of black in a faded photo, at most


class Overlay:
    """A thing's solid parts, their colours, and the shadow that they cast."""

    def __init__(self, thing: Thing) -> None:
        self.side = len(thing.worn)
        worn, bare = (
            cv2.resize(each, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)
            for each in (thing.worn, thing.bare)
        )
        added = -log_gain(bare, worn).mean(axis=2)
        # The solid parts are dark lines, down to half their depth, that join the darkest of what it adds.
        near = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7 * _ZOOM + 1,) * 2)
        depth = cv2.morphologyEx(log_level(worn), cv2.MORPH_BLACKHAT, near)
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
        self.colour, self.texture = 0.7 * colour.clip(0), (reference_shape(self.side) + 0.5) * _ZOOM - 0.5
        # In pixels from the middle of the nearest line, and that line's half width.
        inside = blurred(cv2.distanceTransform((solid > 0.5).astype(np.uint8), cv2.DIST_L2, 5), 1)
        self.half_width = blurred(cv2.dilate(inside, np.ones((2 * _ZOOM + 1,) * 2)), 2)
        self.off_middle = self.half_width - inside
        self.ends = _ends(solid, self.texture)

    def put_on(
        self, pixels: np.ndarray, landmarks: np.ndarray, hair: np.ndarray, skin: np.ndarray, share: float
    ) -> np.ndarray:
        """`hair` and `skin` are each pixel's shares of those. Hair may hide the thing.

        A `share` below 1 makes its lines thinner, since faint ones would be a ghost.
        """
        layers, shrunk = self.layers, eye_span(self.texture) / eye_span(landmarks)
        if (thickness := 0.3 + 0.7 * share) < 0.99:
            layers = layers.copy()
            layers[..., 0] *= smoothstep(thickness * self.half_width - self.off_middle, -1, 1)
        if (blur := max(0.4 * (shrunk > 1.5), 0.7 * blur_of(pixels, landmarks)) * shrunk) > 0.5:
            layers = blurred(layers, blur)
        places = _places(landmarks, self.texture, pixels.shape)
        solid, shadow, *colours = cv2.split(cv2.remap(layers, places, None, cv2.INTER_LINEAR))
        shown = 1 - 0.85 * hair * _before_the_face(landmarks, pixels.shape)
        solid, shadow, colour = solid * shown, shadow * shown, cv2.merge(colours)
        # An arm lies against the head, and goes behind it at its outline.
        on_head = fading_out((hair + skin > 0.5).astype(np.uint8), 0.03 * eye_span(landmarks))
        for (end, width), jaw in zip(self.ends, (landmarks[:4], landmarks[16:12:-1]), strict=False):
            start = cv2.minMaxLoc(cv2.magnitude(*cv2.split(places - end)))[2]
            arm = _arm(np.array(start), jaw, landmarks, thickness * width / shrunk, hair)
            arm = blurred(arm * on_head, max(0.3, blur / shrunk))
            colour += (arm * (1 - solid))[..., None] * (self.colour - colour)
            fall = 0.6 * width / shrunk
            shadow = np.minimum(shadow, -0.6 * _SHADOW * np.roll(blurred(arm, fall), round(fall), axis=0))
            solid = np.maximum(solid, arm)
        shaded = with_gain(pixels, share * shadow[..., None] * _SHADE)
        # In a faded photo, nothing is black.
        darkest = np.quantile(pixels[::2, ::2], 0.0007, axis=(0, 1)).astype(np.float32).clip(max=_FADED)
        # It lies in the light of the skin near it. Any finer, and the skin would seem to show through.
        on = np.nonzero(solid > 0.002)
        light = blurred(shaded, 0.2 * eye_span(landmarks))[on]
        colour = np.maximum(_DARKER * light * np.tanh(0.8 * colour[on] / (_DARKER * light + 1)), darkest)
        mirrored = (light + light.max(axis=1, keepdims=True)) / 2
        colour += (
            _gloss(solid, landmarks)[on][:, None] * (mirrored - colour) + grain_like(pixels)[on][:, None]
        )
        shaded[on] += min(1.0, 5 * share) * solid[on][:, None] * (colour - shaded[on])
        return shaded


def _before_the_face(landmarks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Where hair would hang before a thing. On the far side of a turned head, only a fringe does."""
    span, face = eye_span(landmarks), hull(with_forehead(landmarks, 0.5), shape)
    across = (landmarks[45] - landmarks[36]) / span
    temples = (landmarks[[36, 16]] - landmarks[[0, 45]]) @ across / span
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    sides = ((columns - landmarks[27, 0]) * across[0] + (rows - landmarks[27, 1]) * across[1]) / span
    far = np.interp(sides, (-0.1, 0.1), smoothstep(temples, 0.2, 0.12)).astype(np.float32)
    return (1 - far) * fading_out(face, 0.15 * span) + far * fading_in(face, 0.2 * span) ** 2


def _gloss(solid: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """A rounded edge mirrors a light from above, at places along it. Without that, it looks painted."""
    span, across = eye_span(landmarks), (landmarks[45] - landmarks[36]) @ (1, 1j)
    width = max(0.7, 0.012 * span)
    # A wide blur is made of straight pieces, whose slopes would show as stripes.
    height, down, right = (blurred(each, width) for each in (solid, *np.gradient(solid)))
    turn = float(np.angle(across)) - 0.35
    facing = 2.5 * width * (down * math.cos(turn) - right * math.sin(turn))
    columns = (np.arange(solid.shape[1]) - landmarks[27, 0]) / span
    places = 0.3 + 0.7 * np.cos(2 * np.pi * (columns + 0.12)) ** 2
    return (_GLOSS * facing.clip(0) ** 2 * smoothstep(height, 0.55, 0.8) * places).astype(np.float32)


def _ends(solid: np.ndarray, texture: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """The place and the thickness of its two ends, if they reach the sides of the face."""
    columns = np.flatnonzero((solid > 0.5).any(axis=0))
    if not columns.size or np.ptp(columns) < _AT_THE_SIDE * np.ptp(texture[:, 0]):
        return []
    ends = columns[[0, -1]] + np.array([1, -1]) * round(1.5 * _ZOOM)
    rows = np.arange(len(solid))
    return [
        (
            np.array([x, np.average(rows, weights=solid[:, x] + 1e-9)], np.float32),
            min(float(solid[:, x].sum()), 3.0 * _ZOOM),
        )
        for x in ends
    ]


def _arm(
    end: np.ndarray, jaw: np.ndarray, landmarks: np.ndarray, width: float, hair: np.ndarray
) -> np.ndarray:
    """The average face looks ahead, and has an arm end on. A head that turns shows it from the side.

    `jaw` has the first points of the jaw's line on that side, from the ear down.
    """
    span, across = eye_span(landmarks), (landmarks[45] - landmarks[36]) @ (1, 1j)
    start, points, bridge = (each @ (1, 1j) for each in (end, jaw, landmarks[27]))
    side = np.sign(((start - bridge) / across).real)
    if (temple := side * ((points[0] - start) / across).real) <= 0:
        return np.zeros_like(hair)
    line = points[0] - start + across * (side * _TO_EAR * min(temple, 0.45) - 1j * _EAR_TOP)
    grid = np.arange(hair.shape[1]) + 1j * np.arange(len(hair))[:, None]
    pixels = ((grid - start) * abs(line) / line).astype(np.complex64)
    inside = 0.5 * width * (1 - 0.4 * pixels.real / abs(line)) - np.abs(pixels.imag)
    along = smoothstep(pixels.real, -1, 1) * smoothstep(abs(line) - pixels.real, 0, 0.06 * span)
    # It passes over short hair, and under hair that hangs below the ear.
    beside = points[1:] + 0.12 * side * across
    hanging = smoothstep(map_coordinates(hair, [beside.imag, beside.real], order=1).mean(), 0.1, 0.4)
    return (along * smoothstep(inside, -0.8, 0.8) * (1 - hair * (0.15 + 0.85 * hanging))).astype(np.float32)


def _with_smooth_outline(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    smooth = (gaussian_filter1d(each + 0.5, 2 * _ZOOM, axis=0, mode="wrap") for each in outlines)
    # It is drawn larger, or its steps would show on a large photo.
    corners = [(16 * (_FINER * each - 0.5)).astype(np.int32) for each in smooth]
    drawn = cv2.fillPoly(np.zeros(np.multiply(mask.shape, _FINER), np.uint8), corners, 255, shift=4)
    # An outline runs through the middle of the outermost pixels.
    drawn = cv2.dilate(drawn, np.ones((_FINER - 1,) * 2))
    drawn = cv2.resize(drawn, mask.shape[::-1], interpolation=cv2.INTER_AREA)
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
