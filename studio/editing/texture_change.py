"""Carrying the change between two decoded textures onto the photo that they came from."""

import cv2
import numpy as np

from studio.editing import zones
from studio.editing.brow_hairs import brow_hairs
from studio.editing.brows import with_own_brows
from studio.editing.colours import log_gain, log_level, with_gain
from studio.editing.focus import as_crisp
from studio.faces.masks import blurred, smoothstep, spread_out
from studio.faces.texture import reference_shape, with_border

_MAX_ZOOM = 8
_MEAN = np.full((1, 3), 1 / 3)
_USUAL_DIFFERENCE = 0.16  # between two people's textures, as the root mean square of their log ratio
_BOLDER = 2.3  # The decoder draws every face a little nearer to the average one than it is.
_FAINT, _FRAMES = 0.025, (0.038, 0.055)  # the size of such lines in log brightness: without glasses, and with
_STUBBLE, _BEARD = 0.05, (0.04, 0.07)  # likewise, of the shading around a mouth: without a beard, and with
_SHADING = (0.1, 0.3)  # the most that another person's shading is carried: on the skin, and around the eyes
_TURNED = (12, 32)  # degrees of yaw
_LIFTED = (0.2, 0.6)  # gains in log brightness
_EDGE_FROM, _EDGE_TO = 0.14, 0.38  # steps in log brightness between neighbouring pixels that count as an edge


def _whole(zoom: float) -> int:
    return int(np.clip(round(zoom), 1, _MAX_ZOOM))


def sharpened(values: np.ndarray, zoom: float) -> np.ndarray:
    """Log values, enlarged. An edge that is as sharp as the small image allows stays sharp."""
    if (zoom := _whole(zoom)) == 1:
        return values
    whole = cv2.resize(values, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    # Only the part that has edges is worked on, which for a smile is the mouth.
    rise = cv2.morphologyEx(values.mean(axis=2), cv2.MORPH_GRADIENT, np.ones((5, 5)))
    left, top, width, height = cv2.boundingRect(
        cv2.dilate((rise > _EDGE_FROM).astype(np.uint8), np.ones((5, 5)))
    )
    if not width:
        return whole
    large = whole[top * zoom : (top + height) * zoom, left * zoom : (left + width) * zoom]
    grey, near = (
        cv2.transform(large, _MEAN),
        cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3 * zoom | 1,) * 2),
    )
    low, high = (cv2.GaussianBlur(bound(grey, near), (0, 0), zoom / 2) for bound in (cv2.erode, cv2.dilate))
    steep = 0.5 * min(1.0, 1.2 / zoom + 0.12)
    stepped = low + (high - low) * smoothstep((grey - low) / (high - low + 1e-4), 0.5 - steep, 0.5 + steep)
    large += (smoothstep(high - low, _EDGE_FROM, _EDGE_TO) * (stepped - grey))[..., None]
    return whole


def carried(values: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
    """`values`, perhaps an enlarged copy of a texture of this `side`, read at `places` in the texture."""
    zoom = len(values) / side
    return cv2.remap(
        values, places * zoom + (zoom - 1) / 2, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def bare_skin(places: np.ndarray, side: int, allowed: np.ndarray) -> np.ndarray:
    return carried(zones.bare_face(side), places, side).clip(0, 1) * allowed


def hairs_of_brows(places: np.ndarray, side: int, zoom: float) -> np.ndarray:
    """A small photo shows less of them."""
    return carried(brow_hairs(side * _whole(zoom)), places, side) * min(zoom / 4, 1)


def turned(yaw: float) -> float:
    """From 0 to 1: how far the shading that d holds, which is frontal, misses a head's features."""
    return float(smoothstep(np.abs(yaw), *_TURNED))


def off_a_turned_nose(places: np.ndarray, side: int, yaw: float) -> np.ndarray:
    """From 0 to 1. A nose stands out of the face, so its frontal shading misses it once the head turns."""
    return 1 - 0.8 * turned(yaw) * carried(zones.whole_nose(side), places, side)


def outline(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Points around the face, and around all else that differs between two textures."""
    side = len(before)
    rows, columns = np.nonzero(np.abs(after - before).max(axis=2) > 0.5)
    places = np.vstack([np.column_stack([columns, rows]), reference_shape(side)])
    low, high = (places.min(axis=0) - 3).clip(0), (places.max(axis=0) + 3).clip(max=side - 1)
    return low + with_border(np.empty((0, 2)), 2) * (high - low)


def change_texture(
    pixels: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    places: np.ndarray,
    allowed: np.ndarray,
    zoom: float,
    other: float,
    yaw: float,
) -> np.ndarray:
    """`places` is each pixel's place in the textures, and `zoom` the photo's pixels to one of theirs."""
    gain, side, photo = _on_the_features(log_gain(before, after), other), len(before), pixels
    if other:
        frontal = 1 - 0.35 * turned(yaw)
        gain = gain + other * (frontal * with_own_brows(_tamed(gain), before) - gain)
        # Brows without their marks are bleached, and lips without their gloss are grey.
        bare = (
            zones.inner_face(side)
            * zones.within_outline(side)
            * (1 - 0.75 * zones.brow_lines(side))
            * (1 - zones.around_lips(side)[..., 0])
        )
        share = other * 0.9 * frontal * carried(bare, places, side) * allowed
        pixels = _without_own_marks(pixels, carried(before, places, side), share, zoom)
    # Where the decoder takes a detail away, the photo's sharper copy must go too, or it stays as a ghost.
    old, new = (cv2.Laplacian(cv2.GaussianBlur(log_level(each), (0, 0), 0.7), -1) for each in (before, after))
    kept, total = (cv2.GaussianBlur(old * each, (0, 0), 1.2) for each in (new, old))
    gone = ((total - kept) / (total + 2e-3)).clip(0, 1)
    gone *= 1 - 0.7 * other
    if gone.max() > 0.1 and zoom > 1.5:
        smooth = cv2.GaussianBlur(pixels, (0, 0), 0.5 * zoom)
        pixels = pixels + (carried(gone, places, side) * allowed)[..., None] * (smooth - pixels)
    gain = carried(sharpened(gain, zoom), places, side)
    if other:
        gain = gain + other * _on_own_edges(gain, pixels, zoom)[..., None]
        hairs = hairs_of_brows(places, side, zoom)
        level = log_level(after)
        hairs *= carried(smoothstep(blurred(level, side / 32) - level, 0.02, 0.14), places, side)
        gain += (other * 0.48 * hairs * gain[..., 1].clip(-0.3, 0))[..., None]
        # Near white, a camera shows little of any change.
        gain *= 1 - 0.6 * other * smoothstep(blurred(pixels[..., 1], 2 * zoom), 170, 240)[..., None]
    gain = gain * allowed[..., None]
    changed = with_gain(pixels, gain)
    # A deep shadow has no colour worth keeping. Where one is lifted, the skin takes its place.
    lifted = np.nonzero(gain[..., 1] > _LIFTED[0])
    weights = carried(zones.inner_face(side), places[::8, ::8], side).clip(1e-6)
    skin = np.average(pixels[::8, ::8], axis=(0, 1), weights=weights) + 1
    new, old = (each[lifted].mean(axis=1, keepdims=True) for each in (changed, pixels))
    as_skin = np.minimum(new, np.maximum(1.1 * old, skin.mean())) * skin / skin.mean()
    changed[lifted] += smoothstep(gain[lifted][:, 1:2], *_LIFTED) * (as_skin - changed[lifted])
    if other:
        changed = as_crisp(photo, changed, other * bare_skin(places, side, allowed), zoom)
    # A brown brow that greys loses red. A black one has none to lose, and would turn blue.
    blue, was_blue = (np.maximum(each[..., 2] - each[..., 0], 0) for each in (changed, pixels))
    return changed + np.maximum(blue - was_blue, 0)[..., None] * np.array([0.5, 0, -0.5], np.float32)


def _on_the_features(gain: np.ndarray, other: float) -> np.ndarray:
    """`gain`, without what a mean over many photos gets wrong about one face."""
    side = len(gain)
    # The jaw's line is the warp's to move. Drawn as well, it would be a stroke beside the photo's own.
    gain += zones.jaw(side) * (cv2.GaussianBlur(gain, (0, 0), side / 32) - gain)
    # The shading beside a nose is the lamp's. Made-up faces are mostly flash photos, and would bring theirs.
    gain += 0.75 * (1 - other) * zones.nose(side) * (cv2.GaussianBlur(gain, (0, 0), side / 20) - gain)
    # Decoded teeth are blurred into the lips, which they would turn grey.
    teeth = np.average(gain[..., 2].clip(0), weights=zones.between_lips(side)[..., 0] ** 4)
    teeth = float(smoothstep(teeth, 0.05, 0.2))
    gain -= teeth * zones.between_lips(side) * (gain - gain[..., :1]).clip(0)
    # The shadow under a lip is the lamp's too. Lifted in part, it leaves the lip a second edge.
    kept = (0.75 + 0.15 * teeth) * (1 - other)
    gain -= kept * zones.under_lip(side) * gain.mean(axis=2, keepdims=True).clip(0)
    # A brow that loses all its darkness leaves a bare, pale ridge.
    gain -= (0.45 - 0.25 * other) * zones.brows(side) * gain.mean(axis=2, keepdims=True).clip(0)
    return gain


def _tamed(gain: np.ndarray) -> np.ndarray:
    """A harsh light gets into d. So the change between two people is held to what faces really differ by."""
    side, gain = len(gain), _without_frames(gain)
    size = np.sqrt(np.average(np.square(gain).mean(axis=2), weights=zones.inner_face(side)))
    limit = 3.5 * _USUAL_DIFFERENCE
    held = limit * np.tanh(gain * min(_BOLDER, _USUAL_DIFFERENCE / float(size + 1e-6)) / limit)
    # A patch of another hue is a donor's glasses, stubble or lamp.
    hue = held - held.mean(axis=2, keepdims=True)
    held += 0.5 * (cv2.GaussianBlur(hue, (0, 0), side / 10) - hue)
    # A nose's shine and shadows are sharp in the photo. Strong, blurred ones beside them look like dirt.
    fine = held - cv2.GaussianBlur(held, (0, 0), side / 36)
    most = _SHADING[0] + (_SHADING[1] - _SHADING[0]) * zones.around_eyes(side)[..., None]
    held = _without_beard(held - fine + most * np.tanh(fine / most))
    return held * ((1 - 0.7 * zones.eyes(side)) * zones.within_outline(side))[..., None]


def _without_beard(gain: np.ndarray) -> np.ndarray:
    """A beard without its hairs is a smudge, and one that is bleached is a ghost."""
    side = len(gain)
    beard = zones.beard(side) * (1 - zones.nostrils(side))
    own = gain - spread_out(gain, zones.inner_face(side) * (1 - beard[..., 0]) ** 2, side / 25)
    size = np.sqrt(np.average(blurred(own.mean(axis=2), side / 64) ** 2, weights=beard[..., 0] ** 4))
    return gain + float(smoothstep(size, *_BEARD)) * beard * (_STUBBLE * np.tanh(own / _STUBBLE) - own)


def _without_frames(gain: np.ndarray) -> np.ndarray:
    """Strong lines below the eyes and across the nose are someone's glasses, which got into d."""
    frames, lines = zones.frames(len(gain)), gain - cv2.GaussianBlur(gain, (0, 0), len(gain) / 28)
    size = np.sqrt(np.average(lines.mean(axis=2) ** 2, weights=frames[..., 0]))
    return gain + float(smoothstep(size, *_FRAMES)) * frames * (_FAINT * np.tanh(lines / _FAINT) - lines)


def _on_own_edges(gain: np.ndarray, pixels: np.ndarray, zoom: float) -> np.ndarray:
    """What to add to `gain`, so that it follows the photo's own brows and lips and leaves no smudge by them.

    It is the finest part of He et al.'s (2010) guided filter. The rest would undo the change of person.
    """
    grey, level = cv2.log(cv2.transform(pixels.clip(0), _MEAN) + 25), cv2.transform(gain, _MEAN)
    mean, usual, both, squares = cv2.split(
        blurred(cv2.merge([grey, level, grey * level, grey * grey]), 1.8 * zoom)
    )
    slope = ((both - mean * usual) / (squares - mean * mean + 0.002)).clip(-0.4, 1)
    slope, offset = cv2.split(blurred(cv2.merge([slope, usual - slope * mean]), 1.2 * zoom))
    guided = slope * grey + offset - level
    return guided - blurred(guided, 0.7 * zoom)


def _without_own_marks(pixels: np.ndarray, decoded: np.ndarray, share: np.ndarray, zoom: float) -> np.ndarray:
    """The photo keeps its light and its grain. Between those, it loses `share` of what the decoder missed."""
    missed = log_gain(decoded, pixels).mean(axis=2)
    marks = blurred(missed, 0.7 * zoom) - blurred(missed, 4 * zoom)
    # A shine is the lamp's, and without it the skin looks like clay. Burnt-out skin has no marks to lose.
    marks -= marks.clip(0) * np.maximum(0.2, smoothstep(blurred(pixels[..., 1], 2 * zoom), 170, 230))
    return with_gain(pixels, -(share * marks)[..., None])


def extended(gain: np.ndarray, known: np.ndarray, margin: int) -> np.ndarray:
    """A small image's `gain`, carried on from where it is `known` into a margin on every side."""
    gain, known = np.pad(gain, [(margin,) * 2] * 2 + [(0, 0)]), np.pad(known, margin)
    return gain * known[..., None] + spread_out(gain, known**2, finest=3) * (1 - known[..., None])
