"""The last touch on hair that was made fair. With the gloss of dark hair, it would look like metal."""

import cv2
import numpy as np
import torch

from studio.devices import exclusive
from studio.editing.colours import with_gain
from studio.editing.hair_curves import kind_shares
from studio.editing.head_map import to_square
from studio.editing.subject import Subject
from studio.faces.masks import blurred, spread_out
from studio.faces.resample import cut
from studio.faces.shape import transform
from studio.models.hair_edges import ROUGH_HEAD
from studio.models.hair_finish import AXES, COLOURS, HEAD, SOFTENING, finishes, gains, tone
from studio.models.hair_light import KINDS
from studio.models.helpers import shipped_helper

_SIDE = 176  # of the square around the head, at the network's scale
_STRAND = 1 / 380  # of the head's size. The network has seen nothing so fine, and must leave it alone.
_MOST = np.array([0.5, 0.35, 0.15], np.float32)  # gains along the `AXES`
# How much of each axis is taken. With all, grey looks like a flat beige, and bright blond a little green.
_TAKEN = {"blond": np.array([1, 1, 0.55], np.float32), "gray": np.array([0.65, 0.1, 0.1], np.float32)}
_COLDEST = -0.08  # With less warmth, a lock turns blue.
_SLIGHT = 0.05  # a share that nobody would see


def unfinished(subject: Subject, own_colour: np.ndarray, kind: str) -> np.ndarray:
    """The pixels of the working copy's window, with hair of this kind."""
    pixels = subject.working.mattes.pixels.copy()
    subject.hair.recolour(pixels, own_colour, np.array(COLOURS[kind], np.float32), dyed=1)
    return pixels.clip(0, 255)


class Finish:
    """It is worked out once for each kind of hair. A colour on the way there takes a share of it."""

    def __init__(self, subject: Subject, own_colour: np.ndarray) -> None:
        self.subject, self.own_colour, self._known = subject, own_colour, dict[str, np.ndarray]()

    def apply(self, pixels: np.ndarray, colour: np.ndarray, share: float) -> None:
        """In place, on the window's `pixels`, whose hair was lightened towards this `colour`."""
        hair = self.subject.hair
        axes = np.array(AXES, np.float32) * np.array([[1], [hair.colourful], [hair.colourful]], np.float32)
        for kind, own_share in zip(KINDS, share * kind_shares(colour) - _SLIGHT, strict=True):
            if kind in COLOURS and own_share > 0:
                if kind not in self._known:
                    self._known[kind] = self._gains(kind)
                gain = self._known[kind] @ (own_share * axes)
                pixels[hair.where] = with_gain(pixels[hair.where], gain, 255 * SOFTENING)

    def _gains(self, kind: str) -> np.ndarray:
        """Along the `AXES`, for each pixel of the hair."""
        face, mattes, device = self.subject.working.face, self.subject.working.mattes, self.subject.device
        window, matrix = mattes.window, to_square(face) * HEAD / ROUGH_HEAD
        image, share = face.image.copy(), np.zeros_like(face.image)
        image[window.slices] = fair = unfinished(self.subject, self.own_colour, kind)
        share[window.slices] = 255 * mattes.hair[..., None]
        dyed, own, hair = (cut(each, matrix, _SIDE) / np.float32(255) for each in (image, face.image, share))
        with exclusive(device):
            network = shipped_helper("hair-finish", finishes, device).get_submodule(kind)
            found = network(*(_as_batch(each).to(device) for each in (dyed, own, hair[..., :1])))
        lines = cv2.resize(found[0].permute(1, 2, 0).float().cpu().numpy(), (_SIDE, _SIDE))
        # Off the hair, the network has learnt nothing.
        lines = np.dstack([spread_out(each, hair[..., 0] ** 2, finest=0.7) for each in np.dsplit(lines, 2)])
        local = np.column_stack([matrix[:, :2], transform(np.array(window[:2]), matrix)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        lines = cv2.warpAffine(lines, local, window[2:], None, flags, cv2.BORDER_REPLICATE)
        tones = tone(_as_batch(blurred(fair, _STRAND * mattes.head_size) / 255))
        where = self.subject.hair.where
        gain = gains(_as_batch(lines), tones)[0].permute(1, 2, 0).numpy()[where]
        gain[:, 1] = gain[:, 1].clip(_COLDEST)
        return _TAKEN[kind] * _MOST * np.tanh(gain / _MOST) * mattes.hair[where][:, None]


def _as_batch(image: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(image).permute(2, 0, 1)[None]
