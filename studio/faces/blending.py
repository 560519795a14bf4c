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


class Blend:
    """`warped`, which is `photo` in a new shape, made ready to change as `start` changes into `end`."""

    def __init__(self, warped: Face, photo: Face, start: Face, end: Face) -> None:
        target, size = warped.landmarks, spread(warped.landmarks)
        skin, self.warped = _head_and_neck(target), warped.image
        self.window = window = Window.around(
            skin.min(axis=0) - _BEYOND * size, skin.max(axis=0) + _BEYOND * size, warped.image
        )
        own, self.before = warped.image[window.slices], None
        self.after, covered = _pasted(end, own, target - (window.left, window.top))
        if start is not photo:
            self.before, covered_by_start = _pasted(start, own, target - (window.left, window.top))
            covered = covered * covered_by_start

        scale = float(np.clip(_MASK_SPREAD / size, _MASK_SCALE, 1))
        (self.small_own, matrix), self.small_after = rescale(own, scale), rescale(self.after, scale)[0]
        self.small_before = None if self.before is None else rescale(self.before, scale)[0]
        self.points = points = transform(target - (window.left, window.top), matrix)
        smalls = (self.small_own, self.small_after, self.small_before)
        self.skins = [masks.find_skin(image, points) for image in smalls if image is not None]
        self.weight = _face_weight(self.skins, points) * rescale(covered, scale)[0]
        for face in (end,) if start is photo else (start, end):
            self.weight *= masks.cheeks_shown(face.landmarks, points, self.weight.shape)
        self.skin_reach = _skin_reach(self.small_own, self.skins[0], self.weight, points)
        self.mouth = masks.mouth_mask(points, self.weight.shape)
        self.mouths_shown = [masks.mouth_shown(face.landmarks, target) for face in (photo, start, end)]

    def image(self, amount: float) -> np.ndarray:
        """The whole photo, with this much of the change."""
        window, before, after, result = self.window, self.before, self.after, self.warped.copy()
        own, tint = result[window.slices], self._skin_tint(amount)
        # Closed lips have no teeth to give, and need the other face's once they have been opened.
        in_photo, in_start, in_end = self.mouths_shown
        share = amount * (1 - self.mouth * (1 - in_start * in_end))
        filling = self.mouth * (in_end * (1 - in_photo) * min(1, max(0, 5 * amount)))
        small = _changed(self.small_own, self.small_before, self.small_after, share, filling)
        shading = _edge_shading(_tinted(self.small_own, tint), small, self.weight, spread(self.points))

        weight, share, filling, shading, tint = (
            cv2.resize(each, window[2:]) for each in (self.weight, share, filling, shading, tint)
        )
        step = 1 + _PIXELS // window.width
        for rows in (slice(top, top + step) for top in range(0, window.height, step)):
            blend = _tinted(own[rows], tint[rows])
            if (columns := np.flatnonzero(weight[rows].any(axis=0))).size:
                part = rows, slice(columns[0], columns[-1] + 1)
                start = None if before is None else before[part]
                changed = _changed(own[part], start, after[part], share[part], filling[part])
                changed = _tinted(changed, _rgb(shading[part]))
                blend[:, part[1]] = _mixed(blend[:, part[1]], changed, weight[part])
            own[rows] = cv2.convertScaleAbs(blend)
        return result

    def _skin_tint(self, amount: float) -> np.ndarray:
        """The factors for `_tinted` that give the photo's skin the change of colour."""
        samples = self.weight * np.prod([skin.likely for skin in self.skins], axis=0)
        pair = (self.small_own if self.small_before is None else self.small_before, self.small_after)
        old, new = (_local_mean(image, samples, spread(self.points) / 3, pull=0.3) for image in pair)
        return cv2.exp(_log_factor(old, (old + amount * (new - old)).clip(0, 255)) * _rgb(self.skin_reach))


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


def _skin_reach(own: np.ndarray, found: masks.Skin, weight: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where the change of the skin's colour applies."""
    size, shape = spread(points), weight.shape
    nearby = masks.smoothstep(
        masks.fading_out(masks.hull(_head_and_neck(points), shape), _BEYOND * size), 0, 0.6
    )
    skin = masks.smoothstep(masks.blurred(found.likely, size / 40), 0, 0.8) * nearby
    # Where the background too passes for skin, as in a grey photo, only the face's outline can be believed.
    # A plain backdrop, such as a white one behind pale skin, can still be told by its exact colour.
    outline = masks.fading_out(masks.hull(_head(points), shape), size / 6)
    unlike = masks.unlike_median(own, found.likely * (1 - nearby))
    leaking, still_leaking = (
        masks.smoothstep(_local_mean(likely, 1 - nearby, size / 2, pull=0.3), 0.15, 0.4)
        for likely in (found.likely, found.likely * unlike)
    )
    skin *= np.maximum(1 - leaking * (1 - outline), unlike * (1 - still_leaking))
    # The shadow under the chin is too dark to be known as skin by its colour.
    under_chin = 0.6 * points + 0.4 * points.mean(axis=0) - 0.8 * masks.upwards(points)
    return np.max(
        [
            skin,
            masks.fading_out(masks.hull(np.vstack([points, under_chin]), shape), size / 20),
            masks.smoothstep(weight, 0, 0.3),
        ],
        axis=0,
    )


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
