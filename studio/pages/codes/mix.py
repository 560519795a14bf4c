"""The codes and pictures that follow from a codes view."""

from dataclasses import replace

import numpy as np

from studio.errors import StudioError
from studio.models.encoder import Encoder
from studio.pages.codes.encoded_image import EncodedImage, encoded_image
from studio.pages.codes.view import CODES, CodesView, letter


class Mix:
    def __init__(self, model: Encoder, view: CodesView) -> None:
        self.model, self.view = model, view
        self.images = [encoded_image(model, photo) for photo in view.images]

    def donor(self, code: str) -> EncodedImage:
        return self.images[self.view.donors[CODES.index(code)]]

    def attributes(self) -> np.ndarray:
        """s as the sliders show it, before any interpolation."""
        return np.array(self.donor("s").codes["s"] if self.view.s is None else self.view.s, float)

    def with_attribute(self, column: int, value: float) -> "Mix":
        """One value of s is set. The other values of its category share what is left of 1."""
        s = self.attributes()
        s[column] = value
        if rest := self.model.s.rivals(column):
            shares = s[rest].clip(0) if (s[rest] > 0).any() else self.donor("s").codes["s"][rest] + 1e-6
            s[rest] = shares / shares.sum() * np.clip(1 - value, 0, 1)
        return Mix(self.model, replace(self.view, s=tuple(s.tolist())))

    def codes(self) -> dict[str, np.ndarray]:
        view = self.view
        codes = {name: self.donor(name).codes[name] for name in CODES}
        codes["s"] = self.attributes().astype(np.float32)
        far = self.images[view.towards].codes[view.blended]
        codes[view.blended] = (1 - view.amount) * codes[view.blended] + view.amount * far
        return {name: code * (name not in view.zeroed) for name, code in codes.items()}

    def decoded(self) -> np.ndarray:
        return self.model.decode(self.codes())[0]

    def on_photo(self, decoded: np.ndarray, full_size: bool = False) -> np.ndarray:
        """The change is shown on the photo that gives l, because l holds the pose and the background."""
        return self.donor("l").changed_to(decoded, full_size)

    def recipe(self) -> dict[str, str]:
        """Where each code comes from, in words."""
        view = self.view
        words = {name: letter(index) for name, index in zip(CODES, view.donors, strict=True)}
        if not np.allclose(self.attributes(), self.donor("s").codes["s"], atol=0.006):
            words["s"] += ", edited"
        if view.amount:
            words[view.blended] += f", {view.amount:.0%} to {letter(view.towards)}"
        return words | dict.fromkeys(view.zeroed, "zero")

    def grid(self) -> list[list[np.ndarray]]:
        """The paper's Figure 3, without its top row of inputs.

        Each row has an input from the side, and then that image's s and l decoded with each d from the top.
        """
        top, side = self.view.axes
        if not (top and side):
            raise StudioError("The grid is empty: tick at least one image for its top, and one for its side.")
        d = np.array([self.images[index].codes["d"] for index in top])
        return [[self.images[n].seen, *self.model.decode(self.images[n].codes | {"d": d})] for n in side]
