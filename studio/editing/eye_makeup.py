"""The photo's own eyeliner, mascara and eye shadow. The decoded ones are an average, and lie elsewhere."""

from typing import NamedTuple

import cv2
import numpy as np
import torch

from studio.devices import exclusive
from studio.editing.colours import LUMINANCE, WARM_SHADE, hue_of, log_gain, with_gain
from studio.editing.focus import grain_like
from studio.faces.face import Face
from studio.faces.masks import blurred, fading_in, polygon, smoothstep
from studio.faces.resample import Window
from studio.faces.shape import invert, transform
from studio.models.bare_eyes import HEIGHT, OUTLINES, WIDTH, BareEyes, eye_crop, seen, to_crops, usual_colour
from studio.models.helpers import shipped_helper

_HIDDEN = (0.05, 0.35)  # gains in log brightness, across which the photo's finest detail is the makeup's


class EyeMakeup(NamedTuple):
    """Around one eye: the `log_gain` that leaves it bare."""

    window: Window
    gain: np.ndarray

    def take_off(self, image: np.ndarray, share: np.ndarray) -> None:
        """In place. `share` is from 0 to 1, for each pixel of the window."""
        pixels = image[self.window.slices].astype(np.float32)
        image[self.window.slices] = with_gain(pixels, share[..., None] * self.gain).round().clip(0, 255)


def eye_makeup(face: Face, device: torch.device) -> list[EyeMakeup]:
    """Of each eye that is in the photo."""
    found = []
    for matrix, outline in zip(to_crops(face.landmarks), OUTLINES, strict=True):
        corners = transform(Window(0, 0, WIDTH, HEIGHT).corners(), invert(matrix))
        window = Window.around(corners.min(axis=0), corners.max(axis=0), face.image)
        if window.width and window.height:
            crop = eye_crop(face.image, matrix).astype(np.float32)
            change = _change(crop, transform(face.landmarks[outline], matrix), device)
            local = np.column_stack([matrix[:, :2], transform(np.array(window[:2]), matrix)])
            found.append(EyeMakeup(window, _at_full_size(face.image[window.slices], crop, change, local)))
    return found


def _change(crop: np.ndarray, outline: np.ndarray, device: torch.device) -> np.ndarray:
    with exclusive(device):
        network = shipped_helper("bare-eyes", BareEyes, device)
        change = network(torch.from_numpy(seen(crop, outline))[None].to(device))[0].cpu().numpy()
    inside = fading_in(np.pad(np.ones((HEIGHT - 2, WIDTH - 2), np.uint8), 1), 8)
    bare = _without_crumbs(crop, crop + change.transpose(1, 2, 0) * usual_colour(crop), outline)
    return (_like_lids(crop, bare, outline) - crop) * (inside * (1 - _kept(outline)))[..., None]


def _without_crumbs(crop: np.ndarray, bare: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Where thick paint went, its edge and its glitter are left, as thin lines and specks."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    thick = smoothstep(blurred(cv2.dilate(log_gain(crop, bare) @ LUMINANCE, disc), 1), 0.35, 0.7)
    lids = fading_in(1 - polygon(outline, crop.shape), 4)
    smooth = blurred(cv2.morphologyEx(cv2.medianBlur(bare, 3), cv2.MORPH_CLOSE, disc), 0.7)
    return bare + (thick * lids)[..., None] * (smooth - bare)


def _like_lids(crop: np.ndarray, bare: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """When unsure, the network gives a pale grey. Real lids are ruddy, and darker by the lashes."""
    away = cv2.distanceTransform(1 - polygon(outline, crop.shape), cv2.DIST_L2, 5)
    above = smoothstep(np.arange(HEIGHT)[:, None] - outline[[0, 3], 1].mean(), 2, -1)
    level = log_gain(usual_colour(crop) - 25, bare)
    lightened = log_gain(crop, bare) @ LUMINANCE
    excess = (level @ LUMINANCE + (0.3 + 0.55 * above) * np.exp(-away / 3)).clip(0, lightened.clip(0))
    shade = (excess - level @ LUMINANCE).clip(0, 0.8)[..., None]
    hue = shade * WARM_SHADE - hue_of(level)
    weight = smoothstep(blurred(lightened, 1), 0.08, 0.4) * smoothstep(away, 0, 2)
    return with_gain(bare, 0.4 * weight[..., None] * hue - excess[..., None])


def _kept(outline: np.ndarray) -> np.ndarray:
    """The eyeball and the upper lashes' roots. The network may take them for paint, and wash the eye out."""
    eyeball = cv2.erode(polygon(outline, (HEIGHT, WIDTH)), np.ones((3, 7)))
    lid = [(16 * outline[:4]).astype(np.int32)]  # in sixteenths of a pixel
    lashes = cv2.polylines(np.zeros_like(eyeball), lid, False, (255,), 1, cv2.LINE_AA, 4)
    return blurred(np.maximum(eyeball, lashes / np.float32(255)), 0.8)


def _at_full_size(photo: np.ndarray, crop: np.ndarray, change: np.ndarray, to_crop: np.ndarray) -> np.ndarray:
    """Detail that is too fine for the crop goes where the makeup goes, or a liner would leave its outline."""
    photo, flags = photo.astype(np.float32), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    lightened = blurred(cv2.dilate(log_gain(crop, crop + change) @ LUMINANCE, np.ones((3, 3))), 0.7)
    coarse, change, hidden = (
        cv2.warpAffine(each, to_crop, photo.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
        for each in (crop, change, smoothstep(lightened, *_HIDDEN))
    )
    return log_gain(
        photo, photo + change + hidden[..., None] * (coarse + grain_like(photo)[..., None] - photo)
    )
