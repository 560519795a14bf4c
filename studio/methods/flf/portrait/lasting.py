"""A portrait network whose d is cleared, after training, of what belongs to the photo and not the person."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from studio.data.aligned_set import AlignedSet
from studio.editing.colours import LUMINANCE
from studio.methods.flf.network import FlfConfig
from studio.methods.flf.portrait.measuring import Heads, face_mask
from studio.methods.flf.portrait.network import PortraitNetwork
from studio.methods.flf.portrait.quadratic_eraser import QuadraticEraser
from studio.models.network import Layers
from studio.progress import Progress

_MAX_IMAGES, _CHUNK = 40_000, 32
_GREY, _COLOURED = 0.01, 0.04  # the mean difference between channels, which run from -1 to 1


class LastingNetwork(PortraitNetwork):
    """Its l has one more number, which is 1 for a grey photo. That photo then takes no colour from d."""

    def __init__(self, config: FlfConfig) -> None:
        super().__init__(config)
        self.quadratic_eraser = QuadraticEraser(self.code_sizes["d"], self.s.width)
        self.code_sizes["l"] += 1

    def forward(self, heads: Heads) -> dict[str, Tensor]:  # type: ignore[override]
        codes = super().forward(heads)
        d = self.quadratic_eraser(codes["d"], codes["s"])
        l = self.linear.l_with(codes["l"], codes["d"] - self.quadratic_eraser.widened(d))
        tints, face = heads.texture.amax(dim=1) - heads.texture.amin(dim=1), face_mask(self.size, self.device)
        # A face in deep shadow may lack colour though the rest has it, and a plain wall though the face has.
        colour = torch.maximum((tints * face).sum(dim=(1, 2)) / face.sum(), tints.mean(dim=(1, 2)))
        grey = ((_COLOURED - colour) / (_COLOURED - _GREY)).clamp(0, 1)
        return codes | {"d": d, "l": torch.cat([l, grey[:, None]], dim=1)}

    def layers(self, codes: dict[str, Tensor]) -> list[Layers]:
        decoded = super().layers(
            codes | {"d": self.quadratic_eraser.widened(codes["d"]), "l": codes["l"][:, :-1]}
        )
        greys = codes["l"][:, -1].clamp(0, 1).tolist()
        return [
            each._replace(image=_greyed(each.image, grey)) for each, grey in zip(decoded, greys, strict=True)
        ]

    @torch.no_grad()
    def fit_eraser(
        self, data: AlignedSet, people: np.ndarray, notify: Callable[[str], None], progress: Progress
    ) -> None:
        """For the attributes that come and go in a person. Age or makeup would take the sex with it."""
        self.quadratic_eraser.clear()
        rows, d, s = np.argsort(people, kind="stable")[:_MAX_IMAGES], [], []
        for batch in data.select(rows).batches(_CHUNK):
            codes = self.encode(*batch)
            d.append(codes["d"])
            s.append(codes["s"])
            progress("Erasing s from the spread of d", min(_CHUNK * len(d), len(rows)), len(rows))
        numbered = torch.from_numpy(np.unique(people[rows], return_inverse=True)[1])
        columns = (self.linear.varies + self.linear.is_thing).nonzero()[:, 0].tolist()
        if few := self.quadratic_eraser.fit(torch.cat(d), torch.cat(s), numbered, columns):
            names = ", ".join(self.s.names[column] for column in few)
            notify(f"Too few images with and without {names} to erase that from the spread of d: it stays.")


def _greyed(image: np.ndarray, share: float) -> np.ndarray:
    return (image + share * ((image @ LUMINANCE)[..., None] - image)).round().astype(np.uint8)
