"""Giving a photo the change of appearance between two faces, with no seam and no ghost of their hair.

The face takes the whole change, wherever the photos show features or bare skin. The ears, the neck and any
other skin nearby take only the change of colour. Everything else stays as it is.
"""

import cv2
import numpy as np

from studio.faces import masks
from studio.faces.face import Face
from studio.faces.resample import Window, rescale
from studio.faces.shape import spread, transform
from studio.faces.transfer import gain_and_lift
from studio.faces.warp import warp_into

# In spreads: the forehead's height, the neck's length, and how far past those the skin's colour is carried.
_FOREHEAD, _NECK, _BEYOND = 0.85, 0.9, 0.8
_MASK_SPREAD, _MASK_SCALE = 32, 0.3  # Masks are made on a copy that is shrunk no further than either.
_HEADROOM = 105  # Darkening starts from this far past white, so that skin in a glare darkens evenly too.
_PIXELS = 30_000  # The blend takes this many pixels at a time, so that they stay in the processor's cache.


def with_appearance(warped: Face, photo: Face, start: Face, end: Face, amount: float) -> np.ndarray:
    """The image of `warped`, which is `photo` in a new shape, changed as `start` changes into `end`."""
    target, size = warped.landmarks, spread(warped.landmarks)
    skin = _head_and_neck(target)
    window = Window.around(skin.min(axis=0) - _BEYOND * size, skin.max(axis=0) + _BEYOND * size, warped.image)
    result = warped.image.copy()
    own = before = result[window.slices]
    after, covered = _pasted(end, own, target - (window.left, window.top))
    if start is not photo:
        before, covered_by_start = _pasted(start, own, target - (window.left, window.top))
        covered = covered * covered_by_start

    scale = float(np.clip(_MASK_SPREAD / size, _MASK_SCALE, 1))
    small_own, matrix = rescale(own, scale)
    small_before, small_after = (
        small_own if before is own else rescale(before, scale)[0],
        rescale(after, scale)[0],
    )
    points = transform(target - (window.left, window.top), matrix)
    skins = [masks.find_skin(image, points) for image in (small_own, small_after)]
    skins += [masks.find_skin(small_before, points)] if before is not own else []
    weight = _face_weight(skins, points) * rescale(covered, scale)[0]
    for face in (end,) if start is photo else (start, end):
        weight *= masks.cheeks_shown(face.landmarks, points, weight.shape)
    tint = _skin_tint(small_own, small_before, small_after, amount, skins, weight, points)

    # Closed lips have no teeth to give, and need the other face's once they have been opened.
    mouth = masks.mouth_mask(points, weight.shape)
    in_photo, in_start, in_end = (masks.mouth_shown(face.landmarks, target) for face in (photo, start, end))
    share = amount * (1 - mouth * (1 - in_start * in_end))
    filling = mouth * (in_end * (1 - in_photo) * min(1, max(0, 5 * amount)))
    small_changed = _changed(small_own, None if before is own else small_before, small_after, share, filling)
    shading = _edge_shading(_tinted(small_own, tint), small_changed, weight, spread(points))

    weight, share, filling, shading, tint = (
        cv2.resize(each, (window.width, window.height)) for each in (weight, share, filling, shading, tint)
    )
    step = 1 + _PIXELS // window.width
    for rows in (slice(top, top + step) for top in range(0, window.height, step)):
        blend = _tinted(own[rows], tint[rows])
        if (columns := np.flatnonzero(weight[rows].any(axis=0))).size:
            part = rows, slice(columns[0], columns[-1] + 1)
            changed = _changed(
                own[part], None if before is own else before[part], after[part], share[part], filling[part]
            )
            blend[:, part[1]] = _mixed(blend[:, part[1]], _tinted(changed, _rgb(shading[part])), weight[part])
        own[rows] = cv2.convertScaleAbs(blend)
    return result


def _pasted(face: Face, image: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A copy of `image` with `face` warped over the head at `target`, and a mask of what `face` covers."""
    head = _head(target)
    window = Window.around(head.min(axis=0) - 1, head.max(axis=0) + 2, image)
    pasted, covered = image.copy(), np.zeros(image.shape[:2], np.float32)
    pasted[window.slices], covered[window.slices] = warp_into(face.image, face.landmarks, target, window)
    return pasted, covered


def _changed(
    own: np.ndarray, before: np.ndarray | None, after: np.ndarray, share: np.ndarray, filling: np.ndarray
) -> np.ndarray:
    """`own` with `share` of the change to `after` from `before`, or from itself; and `filling` of `after`."""
    changed = _mixed(own if before is None else before, after, share).clip(0, 255)
    if before is not None:
        gain, lift = gain_and_lift(before, changed)
        changed = (own * (gain + 1) + lift).clip(0, 255)
    return _mixed(changed, after, filling)


def _face_weight(skins: list[masks.Skin], points: np.ndarray) -> np.ndarray:
    """Where the whole change applies."""
    bare = np.prod([skin.bare for skin in skins], axis=0)
    size, shape = spread(points), bare.shape
    well_inside_skin = masks.smoothstep(masks.blurred(bare, size / 8), 0.55, 0.95)
    # The brows are blended only below a bare forehead; otherwise they may be the ends of a fringe.
    shift = np.column_stack([np.eye(2), -0.33 * masks.upwards(points)])
    bare_above = cv2.warpAffine(masks.blurred(bare, size / 3), shift, shape[1::-1])
    brows = masks.features_mask(points, shape, brows=True) * masks.smoothstep(bare_above, 0.12, 0.3)
    face = masks.fading_in(masks.hull(_head(points), shape), 0.18 * size)
    return face * np.max([masks.features_mask(points, shape, brows=False), brows, well_inside_skin], axis=0)


def _skin_tint(
    own: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    amount: float,
    skins: list[masks.Skin],
    weight: np.ndarray,
    points: np.ndarray,
) -> np.ndarray:
    """The factors for `_tinted` that give the skin of `own`, which is `skins[0]`, the change of colour."""
    size, shape = spread(points), weight.shape
    samples = weight * np.prod([skin.likely for skin in skins], axis=0)
    old, new = (_local_mean(image, samples, size / 3, pull=0.3) for image in (before, after))
    new = (old + amount * (new - old)).clip(0, 255)
    nearby = masks.smoothstep(
        masks.fading_out(masks.hull(_head_and_neck(points), shape), _BEYOND * size), 0, 0.6
    )
    skin = masks.smoothstep(masks.blurred(skins[0].likely, size / 40), 0, 0.8) * nearby
    # Where the background too passes for skin, as in a grey photo, only the face's outline can be believed.
    # A plain backdrop, such as a white one behind pale skin, can still be told by its exact colour.
    outline = masks.fading_out(masks.hull(_head(points), shape), size / 6)
    unlike = masks.unlike_median(own, skins[0].likely * (1 - nearby))
    leaking, still_leaking = (
        masks.smoothstep(_local_mean(likely, 1 - nearby, size / 2, pull=0.3), 0.15, 0.4)
        for likely in (skins[0].likely, skins[0].likely * unlike)
    )
    skin *= np.maximum(1 - leaking * (1 - outline), unlike * (1 - still_leaking))
    # The shadow under the chin is too dark to be known as skin by its colour.
    under_chin = 0.6 * points + 0.4 * points.mean(axis=0) - 0.8 * masks.upwards(points)
    reach = np.max(
        [
            skin,
            masks.fading_out(masks.hull(np.vstack([points, under_chin]), shape), size / 20),
            masks.smoothstep(weight, 0, 0.3),
        ],
        axis=0,
    )
    return cv2.exp(_log_factor(old, new) * _rgb(reach))


def _edge_shading(outside: np.ndarray, inside: np.ndarray, weight: np.ndarray, size: float) -> np.ndarray:
    """The factor for `_tinted` that lights the new face's rim as the photo is lit, to hide the join."""
    darker = _log_factor(*(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (inside, outside)))
    rim = 1 - masks.smoothstep(masks.blurred(weight, size / 4), 0.5, 1)
    return cv2.exp(_local_mean(darker, weight * (1 - weight), size / 6, pull=0.1) * rim)


def _local_mean(values: np.ndarray, weights: np.ndarray, sigma: float, pull: float) -> np.ndarray:
    """A weighted mean around each pixel. Where the weights are small, it is pulled to the overall mean."""
    weights = weights + 1e-6 if values.ndim == 2 else _rgb(weights + 1e-6)
    total, count = (masks.blurred(each, sigma) for each in (values * weights, weights))
    total, count = (cv2.add(each, pull * np.array(cv2.mean(each))) for each in (total, count))
    return total / count


def _head(landmarks: np.ndarray) -> np.ndarray:
    return masks.with_forehead(landmarks, _FOREHEAD)


def _head_and_neck(landmarks: np.ndarray) -> np.ndarray:
    return np.vstack([_head(landmarks), landmarks - _NECK * masks.upwards(landmarks)])


def _tinted(image: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each level with its odds multiplied. Unlike a gain, this cannot clip."""
    scaled, ceiling = image * factors, _ceiling(factors < 1)
    return ceiling * scaled / (ceiling + scaled - image)


def _log_factor(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The logarithm of the factor with which `_tinted` makes `old` into `new`."""
    ceiling = _ceiling(new < old) + 4
    return cv2.log((new + 4) / (ceiling - new) * (ceiling - old) / (old + 4))


def _ceiling(darkening: np.ndarray) -> np.ndarray:
    return 255 + darkening * np.float32(_HEADROOM)


def _mixed(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    first = first.astype(np.float32, copy=False)
    return first + _rgb(share) * (second - first)


def _rgb(mask: np.ndarray) -> np.ndarray:
    """Three equal channels. NumPy multiplies these far faster than it broadcasts one."""
    return cv2.merge([mask] * 3)
