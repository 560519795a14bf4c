"""Real heads under drawn hair, as a camera would take them and a rough mask would mark them."""

from typing import NamedTuple

import cv2
import numpy as np

from studio.faces.masks import blurred, smoothstep, spread_out
from studio.models.hair_edges import HEAD_SIZES, ROUGH_HEAD, rough_guide
from studio.models.head_parts import HAIR, SKIN
from studio.recipes.drawn_hair import between, clouds, drawn_hair

_SHADOW, _FOLD = np.array([(0.85, 1, 1.1), (0.75, 1.05, 1.15)], np.float32)  # Both lose red last.


class Scene(NamedTuple):
    """Each is `(side, side, channels)`, from 0 to 1."""

    image: np.ndarray
    guide: np.ndarray  # as `rough_guide`
    share: np.ndarray
    hair: np.ndarray  # its colour, times its share


def scene(image: np.ndarray, parts: np.ndarray, rng: np.random.Generator) -> Scene:
    """For an aligned head and its masks. Its own hair is taken off, and lends its colours to the drawn."""
    side, pixels = int(rng.integers(*HEAD_SIZES)), image.astype(np.float32) / 255

    def large(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 1)

    def filled(known: np.ndarray) -> np.ndarray:
        return large(pixels + (1 - known[..., None]) * (spread_out(pixels, known**4 + 1e-9, 1) - pixels))

    hair, skin = parts[..., HAIR], parts[..., SKIN]
    clear = blurred(cv2.erode(smoothstep(hair, 0.2, 0.05), np.ones((3, 3))), 0.6)
    nearest = spread_out(parts, 1 - hair + 1e-9)[..., SKIN]
    on_skin = smoothstep(large(nearest + (1 - hair) * (skin - nearest)), 0.35, 0.65)[..., None]
    colour = filled(cv2.erode(smoothstep(hair, 0.6, 0.95), np.ones((3, 3))))
    if rng.random() < 0.1:
        colour *= np.exp(rng.normal(0, 0.4, 3)).astype(np.float32)
    usual = np.average(pixels, (0, 1), hair**4 + 1e-9)
    ground = _ground(filled(clear * (1 - smoothstep(skin, 0.1, 0.4))), usual, rng)
    behind = ground + on_skin * (_with_pores(filled(clear * smoothstep(skin, 0.3, 0.7)), rng) - ground)

    share, shading = drawn_hair(large(blurred(cv2.dilate(hair, np.ones((3, 3))), 0.7)), rng)
    contrast = between(0.07, 0.8, rng) * (1.15 - colour.mean(axis=2)) * np.exp(0.4 * clouds(side, 4, rng))
    # Thin hair catches the light from behind.
    lit = (rng.random() < 0.25) * rng.uniform(0, 1.1) * (clouds(side, 3, rng) + 0.5).clip(0, 1.3)
    shading = contrast * shading + lit * (1 - blurred(share, side / 90))
    colour = ((colour + 0.01) * np.exp(shading)[..., None]).clip(0, 1)
    shadow = np.roll(
        blurred(share, side * between(0.004, 0.03, rng)), rng.normal(2, 3, 2).astype(int), (0, 1)
    )
    strength = on_skin * rng.uniform(0, 0.5) + (1 - on_skin) * max(0, rng.uniform(-1.5, 0.7))
    behind *= (1 - strength * shadow[..., None]) ** _SHADOW
    if rng.random() < 0.5:  # An ear, a collar or a shoulder may hide the hair, with a crisp edge.
        before = smoothstep(large(1 - hair), 0.45, 0.6) * smoothstep(clouds(side, 3, rng), 0, 0.4)
        share *= 1 - before * smoothstep(np.linspace(0, 1, side, dtype=np.float32), 0.4, 0.55)[:, None]

    share, softness = share[..., None], between(0.3, 1.4, rng)
    gain = np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.07, 3)).astype(np.float32)
    layers = [(each * gain).clip(0, 1) for each in (colour, behind)]
    if rng.random() < 0.1:
        layers = [each.mean(axis=2, keepdims=True).repeat(3, axis=2) for each in layers]
    own, rest, share = (
        blurred(each.astype(np.float32), softness)
        for each in (share * layers[0], (1 - share) * layers[1], share)
    )
    taken = _taken(own + rest, rng)
    small, true, bare = (
        cv2.resize(each.astype(np.float32), (ROUGH_HEAD,) * 2, interpolation=cv2.INTER_AREA)
        for each in (taken, share, on_skin)
    )
    rough = _roughly(true, rng)
    guide = cv2.resize(rough_guide(small, rough, blurred(bare, 1.2) * (1 - rough)), (side, side))
    return Scene(taken.astype(np.float32) / 255, guide, share[..., None], own)


def _ground(own: np.ndarray, hair: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An enlarged ground is blurred, so most get crisp shapes, lines and grain."""
    side, usual = len(own), own.mean(axis=(0, 1))
    if rng.random() < 0.2:
        return own + rng.uniform(0, 0.1) * np.tanh((own - blurred(own, side / 130)) / 0.035)
    if rng.random() < 0.3:
        usual = hair * between(0.3, 2, rng) * np.exp(rng.normal(0, 0.15, 3))
    elif rng.random() < 0.35:
        usual = np.full(3, rng.uniform(0.7, 1.1))
    elif rng.random() < 0.3:
        usual = rng.uniform(0, 1, 3) ** 2 + 0.01
    shapes, spread = np.full((side, side, 3), 128, np.uint8), between(2, 70, rng)
    for _ in range(int(between(1, 120, rng))):
        tint = (128 + rng.normal(0, spread) + rng.normal(0, spread / 4, 3)).tolist()
        corners = (rng.uniform(0, side, 2) + rng.normal(0, between(6, side / 2, rng), (3, 2))).astype(
            np.int32
        )
        if rng.random() < 0.7:
            cv2.fillPoly(shapes, [corners], tint, cv2.LINE_AA)
        else:
            cv2.polylines(shapes, [corners], False, tint, int(between(1.5, 9, rng)), cv2.LINE_AA)
    grain = between(0.003, 0.15, rng) * clouds(side, side / between(1.5, 12, rng), rng)
    logs = (shapes.astype(np.float32) - 128) / 70 + (grain + 0.1 * clouds(side, 3, rng))[..., None]
    if rng.random() < 0.5:  # Print, weave and lettering are curved lines of another colour than the hair.
        pattern = clouds(side, between(6, 70, rng), rng) / between(0.08, 0.5, rng)
        pattern = np.exp(-(pattern**4)) * smoothstep(clouds(side, 4, rng), -0.3, 0)
        logs += pattern[..., None] * (rng.normal(-0.4, 0.9) + rng.normal(0, 0.2, 3)).astype(np.float32)
    base = own if rng.random() < 0.4 else usual.astype(np.float32)
    return blurred((base * np.exp(logs)).clip(0, 1), max(0.3, between(0.15, 5, rng)))


def _with_pores(skin: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Enlarged skin is blurred too. Left so, it would teach that every crisp line is a hair."""
    side = len(skin)
    pores = between(0.004, 0.05, rng) * clouds(side, side / between(1, 3, rng), rng)
    crisp = skin + rng.uniform(0, 0.12) * np.tanh((skin - blurred(skin, side / 130)) / 0.035)
    # Wrinkles and the folds of an ear are dark lines too, but redder than hair.
    lines = np.exp(-((clouds(side, between(8, 40, rng), rng) / between(0.04, 0.2, rng)) ** 2))
    lines *= between(0.03, 0.5, rng) * smoothstep(clouds(side, 12, rng), 0.2, 1.5)
    return (crisp * np.exp(pores[..., None] - lines[..., None] * _FOLD)).clip(0, 1)


def _taken(light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`uint8`, sharpened, noisy and saved as a JPEG."""
    light = light + max(0, rng.uniform(-0.8, 1.0)) * (light - blurred(light, 1.0))
    noise = between(0.2, 4, rng) * rng.standard_normal((*light.shape[:2], 1), np.float32)
    levels = (255 * light + noise).round().clip(0, 255).astype(np.uint8)
    saved = cv2.imencode(".jpg", levels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR))[..., ::-1]


def _roughly(share: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As a coarse network does, it fills gaps, rounds edges, and misses or adds patches."""
    side = len(share)
    share = cv2.morphologyEx(share, cv2.MORPH_CLOSE, np.ones((1 + 2 * int(rng.integers(6)),) * 2))
    solid = (blurred(share, between(0.8, 3.5, rng)) > rng.uniform(0.35, 0.85)).astype(np.uint8)
    depth = np.subtract(
        *(cv2.distanceTransform(each, cv2.DIST_L2, 3).clip(max=side) for each in (solid, 1 - solid))
    )
    patches = clouds(side, rng.uniform(5, 12), rng)
    depth += rng.normal(-0.2, 0.6) + between(0.4, 1.8, rng) * clouds(side, rng.uniform(6, 20), rng)
    depth += between(1.5, 8, rng) * (0.6 * (patches - 1).clip(0) + (patches + 0.8).clip(max=0))
    softness = between(0.7, 2.2, rng) * np.exp(0.4 * clouds(side, 6, rng))
    return 0.5 + 0.5 * np.tanh(blurred(depth, 0.8) / softness / 1.5)
