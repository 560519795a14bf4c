"""What the codes page shows: some images, which of them gives each code, and the pictures that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np

from studio.errors import StudioError
from studio.explore.coded_image import CodedImage
from studio.explore.samples import Samples
from studio.explore.saved_view import SavedView
from studio.explore.sources import model_source
from studio.faces.photo import save_photo
from studio.faces.sheet import enlarged, sheet

if TYPE_CHECKING:
    from studio.models.checkpoint import Checkpoint

CODES = ("d", "s", "l")
MAX_IMAGES = 10
LOWEST, HIGHEST = -1.0, 2.0  # of an attribute; labels are 0 and 1, and beyond them the decoder exaggerates
_MAX_SLIDERS = 64  # more come only from a category such as a person, which is taken whole from an image
_SAVED_SIDE, _CELL = 512, 128
SETTINGS = ("donors", "s", "blended", "towards", "amount", "zeroed", "with_photo", "top", "side", "showing")


def letter(place: int) -> str:
    return ascii_uppercase[place]


@dataclass(frozen=True)
class CodesView:
    model: "Checkpoint"
    images: tuple[CodedImage, ...]
    donors: tuple[int, ...] = (0, 0, 0)  # the place in `images` of the one that gives d, s and l
    s: tuple[float, ...] | None = None  # if it was edited
    blended: str = "d"  # this code moves `amount` of the way to that of the image `towards`
    towards: int = 0
    amount: float = 0.0
    zeroed: tuple[str, ...] = ()
    with_photo: bool = False  # whether the change is also shown on the photo
    top: tuple[int, ...] | None = None  # the places along the swap grid; by default, all
    side: tuple[int, ...] | None = None
    showing: str = "mix"  # or grid, or leaks

    @classmethod
    def first(cls, model: "Checkpoint", samples: Samples) -> "CodesView":
        images = tuple(CodedImage.of(model, photo) for photo in samples.first_photos())
        photos = model.preprocessing.align == "face"  # other images are seldom sharper than the mix
        return cls(model, images, samples.donors, towards=min(1, len(images) - 1), with_photo=photos)

    @classmethod
    def of(
        cls, model: "Checkpoint", images: Sequence[CodedImage], settings: Mapping[str, Any]
    ) -> "CodesView":
        values: dict[str, Any] = {n: tuple(v) if isinstance(v := settings[n], list) else v for n in SETTINGS}
        return cls(model, tuple(images), **values)

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTINGS} | {"s": self.s and list(map(float, self.s))}

    def saved(self) -> SavedView:
        photos = tuple(image.source for image in self.images)
        return SavedView("codes", self.settings(), (model_source(self.model),), photos=photos)

    @classmethod
    def restored(cls, saved: SavedView, model: "Checkpoint") -> "CodesView":
        images = tuple(CodedImage.of(model, photo) for photo in saved.photos[:MAX_IMAGES])
        with saved.trusted() as settings:
            view = cls.of(model, images, settings)
            if view.s is not None and len(view.s) != len(model.attributes):
                raise StudioError(
                    f"{saved.name} sets other attributes than {model.name} has: give its own model."
                )
            view.mix(), view.axes  # they fail on damaged settings
        return view

    @property
    def axes(self) -> tuple[list[int], list[int]]:
        """The places along the top of the swap grid, and down its side."""
        everyone = range(len(self.images))
        top, side = ([n for n in everyone if axis is None or n in axis] for axis in (self.top, self.side))
        return top, side

    @property
    def slider_places(self) -> list[int]:
        spans = [range(span.start, span.stop) for span in self.model.s.spans()]
        return [place for span in spans if len(span) <= _MAX_SLIDERS for place in span]

    @property
    def attributes(self) -> np.ndarray:
        """s as the sliders have it, before any interpolation."""
        return np.array(self.donor("s").codes["s"] if self.s is None else self.s, float)

    def donor(self, code: str) -> CodedImage:
        return self.images[self.donors[CODES.index(code)]]

    def taking(self, code: str, place: int) -> "CodesView":
        return replace(
            self,
            donors=tuple(
                place if name == code else old for name, old in zip(CODES, self.donors, strict=True)
            ),
        )

    def adding(self, images: Sequence[CodedImage]) -> "CodesView":
        return replace(self, images=(*self.images, *images)[:MAX_IMAGES], top=None, side=None)

    def without(self, place: int) -> "CodesView":
        """The first image that is left gives the codes that this one gave. The last image stays."""
        if len(self.images) == 1:
            return self
        *donors, towards = (
            0 if old == place else old - (old > place) for old in (*self.donors, self.towards)
        )
        images = self.images[:place] + self.images[place + 1 :]
        return replace(self, images=images, donors=tuple(donors), towards=towards, top=None, side=None)

    def codes(self) -> dict[str, np.ndarray]:
        codes = {name: self.donor(name).codes[name] for name in CODES}
        if self.s is not None:
            codes["s"] = np.array(self.s, np.float32)
        far = self.images[self.towards].codes[self.blended]
        codes[self.blended] = (1 - self.amount) * codes[self.blended] + self.amount * far
        return {name: code * (name not in self.zeroed) for name, code in codes.items()}

    def mix(self) -> np.ndarray:
        return self.model.decode(self.codes())[0]

    def on_photo(self, mix: np.ndarray, full_size: bool = False) -> np.ndarray:
        """The photo that gives l, which holds the pose and the background, changed as the mix is."""
        return self.donor("l").changed_to(mix, full_size)

    def recipe(self) -> dict[str, str]:
        """Where each code comes from, in words."""
        words = {name: letter(place) for name, place in zip(CODES, self.donors, strict=True)}
        if self.s is not None and not np.allclose(self.s, self.donor("s").codes["s"], atol=0.006):
            words["s"] += ", edited"
        if self.amount:
            words[self.blended] += f", {self.amount:.0%} to {letter(self.towards)}"
        return words | dict.fromkeys(self.zeroed, "zero")

    def with_attribute_moved(self, place: int) -> np.ndarray:
        """s, after the user moved one of its values: the others of the same category share what is left."""
        predicted, s = self.donor("s").codes["s"], self.attributes
        if rest := self.model.s.rivals(place):
            shares = s[rest].clip(0) if (s[rest] > 0).any() else predicted[rest] + 1e-6
            s[rest] = shares / shares.sum() * np.clip(1 - s[place], 0, 1)
        return s

    def setting(self, place: int, value: float) -> "CodesView":
        """With one value of s changed, as a slider changes it."""
        s = self.attributes
        s[place] = value
        return replace(self, s=tuple(replace(self, s=tuple(s)).with_attribute_moved(place)))

    def grid(self, top: Sequence[int], side: Sequence[int]) -> list[np.ndarray]:
        """The paper's Figure 3: a row for each image of `side`, with its s and l and each d of `top`."""
        d = np.array([self.images[place].codes["d"] for place in top])
        return [self.model.decode(self.images[place].codes | {"d": d}) for place in side]

    def export(self, folder: Path, name: str) -> Path:
        savers = {
            "mix": self.save_mix,
            "photo": self.save_photo,
            "rebuilt": self.save_reconstructions,
            "grid": self.save_grid,
        }
        savers[name](path := folder / f"flf-{name}.png")
        return path

    def save_mix(self, path: Path) -> None:
        self._save(enlarged(self.mix(), _SAVED_SIDE), path, "Decoded and enlarged", self._full_recipe())

    def save_photo(self, path: Path) -> None:
        changed = self.on_photo(self.mix(), full_size=True)
        self._save(changed, path, "A photo with only the decoded change applied", self._full_recipe())

    def save_reconstructions(self, path: Path) -> None:
        rows = [[image.seen for image in self.images], [image.reconstruction for image in self.images]]
        self._save(sheet(rows, _CELL), path, "Inputs above their reconstructions", {})

    def save_grid(self, path: Path) -> None:
        top, side = self.axes
        if not (top and side):
            raise StudioError("The grid is empty: choose images for its top and its side.")
        rows = [
            [self.images[place].seen, *row] for place, row in zip(side, self.grid(top, side), strict=True)
        ]
        heading = [None, *(self.images[place].seen for place in top)]
        self._save(sheet([heading, *rows], _CELL), path, "Decoded", {"d": "the top", "s and l": "the side"})

    def _full_recipe(self) -> dict[str, str]:
        """With the values of s, which the letters do not tell."""
        values = zip(self.model.attributes, self.codes()["s"], strict=True)
        recipe = self.recipe()
        return recipe | {
            "s": f"{recipe['s']} ({', '.join(f'{name} {value:.2f}' for name, value in values if value)})"
        }

    def _save(self, picture: np.ndarray, path: Path, what: str, recipe: dict[str, str]) -> None:
        sources = "".join(f"; {code} from {words}" for code, words in recipe.items())
        save_photo(picture, path, {"Model": self.model.name, "Description": what + sources})
