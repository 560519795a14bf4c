"""The codes and pictures that follow from a codes view."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from studio.editing.attributes import readable, with_values
from studio.errors import StudioError
from studio.faces.face import Face
from studio.models.encoder import Encoder
from studio.pages.codes.encoded_image import EncodedImage, encoded_image
from studio.pages.codes.framing import blank_between, explained, framed
from studio.pages.codes.view import CodesView, code_order, has_dsl, letter

_NOTABLE = 0.05


class Mix:
    def __init__(self, model: Encoder, view: CodesView) -> None:
        self.model, self.view = model, view
        self.images = [encoded_image(model, photo) for photo in view.images]
        self.names, self.has_dsl = code_order(model), has_dsl(model)

    def donor(self, code: str) -> EncodedImage:
        return self.images[self.view.donors[self.names.index(code)]]

    def attributes(self) -> np.ndarray:
        """s as the sliders show it, before any interpolation."""
        return np.array(self.donor("s").codes["s"] if self.view.s is None else self.view.s, float)

    def with_attributes(self, values: Mapping[int, float]) -> "Mix":
        s = with_values(self.model.s, self.attributes(), values, self.donor("s").codes["s"])
        return Mix(self.model, replace(self.view, s=tuple(s.tolist())))

    def changes(self) -> list[str]:
        """The attributes that differ from those of the photo being edited, each with its value."""
        if not self.has_dsl:
            return [f"{code} {number} {amount:+.2g}" for code, number, amount in self.view.moves]
        s, own, changes = self.codes()["s"], self.donor("l").codes["s"], []
        for column in np.flatnonzero(np.abs(s - own) >= _NOTABLE).tolist():
            # A value of a category that only made room for another is not worth naming.
            if not (self.model.s.rivals(column) and 0 <= s[column] < own[column]):
                changes.append(f"{readable(self.model.attributes[column])} = {round(float(s[column]), 2):g}")
        return changes

    def warnings(self) -> list[str]:
        """About how the faces that give the codes were read."""
        photos = (self.view.images[donor] for donor in dict.fromkeys(self.view.donors))
        return [
            said for photo in photos if isinstance(photo.content, Face) for said in photo.content.warnings
        ]

    def taken_from_others(self) -> list[str]:
        """Where d and l come from, unless that is the photo being edited."""
        words, own = self.recipe(), letter(self.view.donors[-1])
        return [f"{code} from {words[code]}" for code in "dl" if self.has_dsl and words[code] != own]

    def codes(self) -> dict[str, np.ndarray]:
        view = self.view
        codes = {name: self.donor(name).codes[name] for name in self.names}
        if self.has_dsl:
            codes["s"] = self.attributes().astype(np.float32)
        far = self.images[view.towards].codes[view.blended]
        codes[view.blended] = (1 - view.amount) * codes[view.blended] + view.amount * far
        for code, number, amount in view.moves:
            codes[code] = codes[code].copy()
            codes[code][number] += amount
        return {name: code * (name not in view.zeroed) for name, code in codes.items()}

    def decoded(self) -> np.ndarray:
        return self.framed(self.model.decode(self.codes())[0])

    def framed(self, decoded: np.ndarray) -> np.ndarray:
        """Pictures that were decoded with this mix's last code, such as l, end where its photo does."""
        view, last = self.view, self.names[-1]
        amount = view.amount * (view.blended == last)
        blank = blank_between(self.donor(last).blank, self.images[view.towards].blank, amount)
        return decoded if last in view.zeroed else framed(decoded, blank)

    def on_photo(self) -> np.ndarray:
        """At full size, on the photo that gives l, because l holds the pose and the background."""
        self._require_dsl()
        return self.donor("l").edited(self.codes())

    def decoded_and_on_photo(self) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Both from one decoding. Last comes what the edit of the photo could not do."""
        self._require_dsl()
        decoded, edited, remarks = self.donor("l").decoded_and_preview(self.codes())
        return self.framed(decoded), edited, remarks

    def recipe(self) -> dict[str, str]:
        """Where each code comes from, in words."""
        view = self.view
        words = {name: letter(index) for name, index in zip(self.names, view.donors, strict=True)}
        if self.has_dsl and not np.allclose(self.attributes(), self.donor("s").codes["s"], atol=0.006):
            words["s"] += ", edited"
        for code in {code for code, *_ in view.moves}:
            words[code] += ", edited"
        if view.amount:
            words[view.blended] += f", {view.amount:.0%} to {letter(view.towards)}"
        return words | dict.fromkeys(view.zeroed, "zero")

    def grid(self, on_photo: bool = False) -> list[list[np.ndarray]]:
        """The paper's Figure 3, without its top row of inputs.

        Each row has an input from the side, and then that image's s and l decoded with each d from the top.
        For another model, the top gives the first code, and the side the rest.
        """
        top, side = self.view.axes
        if not (top and side):
            raise StudioError("The grid is empty: tick at least one image for its top, and one for its side.")
        rows, donors = ([self.images[n] for n in axis] for axis in (side, top))
        if on_photo:
            self._require_dsl()
            return [[a.preview(), *(a.preview(a.codes | {"d": b.codes["d"]}) for b in donors)] for a in rows]
        first = {self.names[0]: np.array([each.codes[self.names[0]] for each in donors])}
        return [[each.seen, *framed(self.model.decode(each.codes | first), each.blank)] for each in rows]

    @property
    def about_blanks(self) -> str:
        return explained(image.blank for image in self.images)

    @property
    def grid_words(self) -> tuple[str, str]:
        """The code that the top of the grid gives, and those that its side gives."""
        return self.names[0], " and ".join(self.names[1:])

    def _require_dsl(self) -> None:
        if not self.has_dsl:
            raise StudioError(f"{self.model.name} cannot edit a whole photo: use an FLF model for that.")
