"""What must stay as it is when an edit changes a face."""

import cv2
import numpy as np

from studio.editing.head_map import HeadMap
from studio.editing.mattes import Regions
from studio.faces.masks import blurred, fading_out, hull, smoothstep, upwards, with_forehead
from studio.faces.resample import Window
from studio.faces.shape import eye_span, spread

_LONG, _GIVE = 34, 12  # pixels of the head's square: an edge that counts, and the band that yields beside it


def face_alone(mattes: Regions, own: np.ndarray) -> np.ndarray:
    """From 0 to 1, in the mattes' window. On a turned head, the jaw's landmarks often lie on the wall."""
    features = hull(own[17:] - mattes.window[:2], mattes.skin.shape)
    head = np.maximum(mattes.skin + mattes.hair, fading_out(features, 0.08 * spread(own)))
    return ((head - mattes.hair).clip(0, 1) * _in_sight(mattes, own)).astype(np.float32)


def with_paint(on_face: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Puts back a broad liner or a dark lipstick that was taken for a shadow. Sunglasses stay out."""
    result, span = on_face.copy(), eye_span(own)
    for points, width, reach in ((own[36:48], 0.25, 0.35), (own[48:], 0.35, 0.15)):
        window = Window.around(points.min(axis=0) - 0.5 * span, points.max(axis=0) + 0.5 * span, on_face)
        if (part := result[window.slices]).size:
            square = np.ones((round(width * span) | 1,) * 2, np.uint8)
            # By default, all beyond the window would count as face.
            closed = cv2.morphologyEx(part, cv2.MORPH_CLOSE, square, borderValue=(0,))
            near = fading_out(hull(points - window[:2], part.shape), reach * span)
            part += smoothstep(near, 0, 0.3) * (closed - part).clip(0)
    return result


def _in_sight(mattes: Regions, own: np.ndarray) -> np.ndarray:
    """Nothing is drawn on what is broad and far darker than the skin: sunglasses, a beard, a deep shadow."""
    scale = min(1, 20 / spread(own))
    red, skin = (
        cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for each in (mattes.pixels[..., 0], mattes.skin)
    )
    # The median passes over an eye or a brow.
    share = (cv2.medianBlur(red.astype(np.uint8), 9) + 1.0) / (np.average(red, weights=skin + 1e-9) + 1)
    return cv2.resize(blurred(smoothstep(share, 0.28, 0.5), 0.8), mattes.window[2:])


def free_to_move(mattes: Regions, own: np.ndarray, window: Window, shape: tuple[int, ...]) -> np.ndarray:
    """From 0 to 1, across and down, for each pixel of a `window` in a photo of this `shape`.

    Walls away from the head must not bend, and nothing may be pulled in from beyond the photo's edge.
    """
    step = max(1, int(spread(own) / 20))
    size, reach = (-(-window.width // step), -(-window.height // step)), spread(own) / step
    shift = np.column_stack([np.eye(2), np.subtract(mattes.window[:2], window[:2])]) / step
    head = cv2.warpAffine(mattes.hair + mattes.skin, shift, size, flags=cv2.INTER_NEAREST) > 0.5
    skull = hull((with_forehead(own, 1) - window[:2]) / step, head.shape)
    near = cv2.resize(blurred(fading_out(head | skull, 0.7 * reach), reach / 10), window[2:])
    across, down = (
        smoothstep(np.minimum(places, side - 1 - places), -0.05 * spread(own), 0.4 * spread(own))
        for places, side in ((window.xs, shape[1]), (window.ys[:, None], shape[0]))
    )
    # A spline carries a move of the brows on, ever larger, but the hairline and the crown are the skull's.
    up = upwards(own) / spread(own) ** 2
    height = window.xs * up[0] + window.ys[:, None] * up[1] - (own[17:27] @ up).max()
    near = near * smoothstep(height, 0.9, 0.05)
    return np.dstack([near * across, near * down]).astype(np.float32)


def off_straight_edges(head: HeadMap, points: np.ndarray) -> np.ndarray:
    """From 0 to 1, in the head's square. The least bend in a frame or a banner would give an edit away."""
    grey = cv2.cvtColor(head.pixels.astype(np.uint8), cv2.COLOR_RGB2GRAY)
    found, edges = cv2.createLineSegmentDetector().detect(grey)[0], np.zeros_like(grey)
    off_head = 1 - cv2.dilate(head.hair + head.skin, np.ones((5, 5)))
    ledges = np.zeros_like(grey)
    for ends in () if found is None else found.reshape(-1, 2, 2):
        columns, rows = np.linspace(ends[0], ends[1], 20).round().astype(int).clip(0, len(grey) - 1).T
        if np.linalg.norm(ends[1] - ends[0]) > _LONG and off_head[rows, columns].mean() > 0.5:
            cv2.polylines(edges, [ends.round().astype(np.int32)], False, (1,), 3)
            if (ledge := _under_the_chin(ends, points[8])) is not None:
                cv2.polylines(ledges, [ledge.round().astype(np.int32)], False, (1,), 3)
    # A collar that ends at the jaw would hold one spot of it back, and dent it.
    edges[fading_out(hull(points, edges.shape), 0.7 * _GIVE) > 0] = 0
    return 1 - fading_out(np.maximum(edges, ledges), _GIVE)


def _under_the_chin(ends: np.ndarray, chin: np.ndarray) -> np.ndarray | None:
    """A level edge that the chin rests on, such as a table's, from one side of the jaw to the other."""
    (x, y), (across, down) = ends[0], ends[1] - ends[0]
    if abs(down) > 0.4 * abs(across) or abs(chin[0] - np.clip(chin[0], *np.sort(ends[:, 0]))) > _LONG / 2:
        return None
    columns = chin[0] + np.array([-1.2, 1.2]) * _LONG
    rows = y + (columns - x) * down / across
    return np.column_stack([columns, rows]) if abs(rows.mean() - chin[1]) < _GIVE else None
