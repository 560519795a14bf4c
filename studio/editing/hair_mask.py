"""Mending the network's mask of the hair, in the small square around a head."""

import cv2
import numpy as np

from studio.faces.masks import smoothstep

_LEAST_FACE = 150  # pixels
_REACH = 22  # pixels, by which a lock may run on past the network's mask


def touching(mask: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """A soft mask of the pieces that touch `anchor`, which leaves other people and stray marks out."""
    pieces = cv2.connectedComponents((mask > 0.5).astype(np.uint8))[1]
    kept = np.isin(pieces, pieces[(anchor > 0) & (pieces > 0)]).astype(np.float32)
    return cv2.GaussianBlur(cv2.dilate(kept, np.ones((7, 7))), (0, 0), 1.5)


def baldness(pixels: np.ndarray, hair: np.ndarray, skin: np.ndarray) -> float:
    """A thin rim of hair in the colour of fair skin is mostly scalp. Dark hair may match dark skin."""
    ours, theirs = (np.average(pixels, axis=(0, 1), weights=each**2 + 1e-9) for each in (hair, skin))
    alike = smoothstep(np.linalg.norm(ours - theirs, axis=0), 70, 45) * smoothstep(ours.mean(), 110, 140)
    return float(alike * smoothstep(cv2.erode(hair, np.ones((7, 7))).sum(), 450, 250))


def by_another_face(other_skin: np.ndarray, head: np.ndarray, chin: int) -> np.ndarray:
    """What lies nearer to a neighbour's face than to this `head`. Skin below the `chin` is a shoulder."""
    other = cv2.erode((other_skin > 0.5).astype(np.uint8), np.ones((7, 7)))
    other[chin:] = 0
    if other.sum() < _LEAST_FACE:
        return np.zeros(head.shape, np.float32)
    theirs, ours = (cv2.distanceTransform(1 - each, cv2.DIST_L2, 5) for each in (other, head))
    return smoothstep(ours - 0.7 * theirs, -2, 2) * smoothstep(ours, 12, 18)


def before_a_plain_wall(hair: np.ndarray, square: np.ndarray, skin: np.ndarray, chin: int) -> np.ndarray:
    """The network misses thin locks and those behind the ears. Before a plain wall, colour finds them."""
    away = cv2.distanceTransform((hair + skin < 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    rows, pixels = np.arange(len(hair))[:, None], square.astype(np.float32)
    ring = (away > _REACH) & (away < 2 * _REACH) & (rows < chin - _REACH)
    if not ring.any() or not (hair > 0.8).any():
        return hair
    wall, own = np.median(pixels[ring], axis=0), np.median(pixels[hair > 0.8], axis=0)
    contrast = float(np.linalg.norm(own - wall)) + 1
    if contrast < 90 or np.quantile(np.linalg.norm(pixels[ring] - wall, axis=1), 0.97) > 0.25 * contrast:
        return hair
    share = (pixels - wall) @ (own - wall) / contrast**2
    off_line = np.linalg.norm(pixels - wall - share[..., None] * (own - wall), axis=2)
    found = smoothstep(share, 0.2, 0.55) * smoothstep(off_line, 32, 20) * smoothstep(skin, 0.5, 0.25)
    # Below the chin, it may be clothes, unless those are of another colour.
    clothes = found[(rows > chin + _REACH) & (hair + skin < 0.1)]
    lowest = chin + (_REACH if clothes.size and clothes.mean() < 0.03 else -2 * _REACH)
    found *= smoothstep(away, _REACH, _REACH - 5) * smoothstep(rows, lowest, lowest - 8)
    pieces = cv2.connectedComponents((found > 0.3).astype(np.uint8))[1]
    # A rim around the skin is its own edge, or a shadow.
    locks = np.isin(pieces, pieces[(away > 3.5) & (found > 0.6)])
    # Above the ears, anything thick may be a hat.
    thick = cv2.dilate(
        cv2.erode((found * (1 - hair) > 0.5).astype(np.uint8), np.ones((7, 7))), np.ones((25, 25))
    )
    locks = locks * (1 - thick * smoothstep(rows, chin - 75, chin - 90))
    return np.maximum(hair, found * locks).astype(np.float32)
