"""The last touch on hair that was made fair. Its gloss, which dark hair needs, would look like metal."""

import cv2
import numpy as np
import torch

from studio.devices import exclusive
from studio.editing.colours import with_gain
from studio.editing.hair import Hair
from studio.editing.hair_curves import kind_shares
from studio.editing.head_map import to_square
from studio.editing.mattes import Mattes
from studio.faces.face import Face
from studio.faces.masks import blurred, spread_out
from studio.faces.resample import cut
from studio.faces.shape import transform
from studio.models.hair_edges import ROUGH_HEAD
from studio.models.hair_finish import AXES, HEAD, SOFTENING, HairFinish, gains, tone
from studio.models.helpers import shipped_helper

_SIDE = 176  # of the square around the head, at the network's scale
_BLOND = np.array([152, 122, 89], np.float32)  # as an edit usually aims for it
_STRAND = 1 / 380  # of the head's size. The network has seen nothing so fine, and must leave it alone.


def made_blond(hair: Hair, mattes: Mattes, own_colour: np.ndarray) -> np.ndarray:
    """The pixels of the mattes' window, without a finish."""
    hair.recolour(pixels := mattes.pixels.copy(), own_colour, _BLOND, dyed=1)
    return pixels.clip(0, 255)


class Finish:
    """Worked out once, for blond. Any other fair colour has the same locks, and takes a share of it."""

    def __init__(
        self, face: Face, hair: Hair, mattes: Mattes, own_colour: np.ndarray, device: torch.device
    ) -> None:
        self.hair, window, matrix = hair, mattes.window, to_square(face) * HEAD / ROUGH_HEAD
        image, share = face.image.copy(), np.zeros_like(face.image)
        image[window.slices] = blond = made_blond(hair, mattes, own_colour)
        share[window.slices] = 255 * mattes.hair[..., None]
        dyed, own, share = (cut(each, matrix, _SIDE) / np.float32(255) for each in (image, face.image, share))
        with exclusive(device):
            network = shipped_helper("hair-finish", HairFinish, device)
            lines = network(*(_as_batch(each).to(device) for each in (dyed, own, share[..., :1])))
        lines = cv2.resize(lines[0].permute(1, 2, 0).float().cpu().numpy(), (_SIDE, _SIDE))
        # Off the hair, the network has learnt nothing.
        lines = np.dstack([spread_out(each, share[..., 0] ** 2, finest=0.7) for each in np.dsplit(lines, 2)])
        local = np.column_stack([matrix[:, :2], transform(np.array(window[:2]), matrix)])
        lines = cv2.warpAffine(
            lines, local, window[2:], None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        )
        tones = tone(_as_batch(blurred(blond, _STRAND * mattes.head_size) / 255))
        self.gains = (gains(_as_batch(lines), tones)[0].permute(1, 2, 0).numpy() * mattes.hair[..., None])[
            hair.where
        ]

    def apply(self, pixels: np.ndarray, colour: np.ndarray, share: float) -> None:
        """In place, on the window's `pixels`, whose hair was lightened towards this `colour`."""
        _, _, blond, grey = kind_shares(colour)
        hue = blond * self.hair.colourful
        axes = share * np.array(AXES, np.float32) * np.array([[blond + grey], [hue], [hue]], np.float32)
        pixels[self.hair.where] = with_gain(pixels[self.hair.where], self.gains @ axes, 255 * SOFTENING)


def _as_batch(image: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(image).permute(2, 0, 1)[None]
