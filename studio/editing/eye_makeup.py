"""The photo's own eyeliner, mascara and eye shadow. The decoded ones are an average, and lie elsewhere."""

from typing import NamedTuple

import cv2
import numpy as np
import torch

from studio.devices import exclusive
from studio.editing.colours import LUMINANCE, log_gain, with_gain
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
    return change.transpose(1, 2, 0) * usual_colour(crop) * (inside * (1 - _kept(outline)))[..., None]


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
