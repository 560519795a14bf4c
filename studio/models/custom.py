"""A user's own model: any object with `encode`, and perhaps `decode`."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import torch

from studio.data.aligned_set import Squares
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection
from studio.errors import StudioError, warn
from studio.faces.face import Face
from studio.faces.resample import resize
from studio.models.encoder import Codes, Encoder, ModelError, code_tables, codes_to_decode, rows_of

_PIXELS_PER_BATCH = 256 * 112 * 112
STATE_INPUT = 'preprocessing = {"align": "resize", "size": 64}'


class CustomModel(Encoder):
    """Its `code_sizes` fill in when it first encodes. Renamed copies share them."""

    foreign = True
    code_sizes: dict[str, int]

    def __init__(self, model: Any, name: str = "") -> None:
        if isinstance(model, type) or not callable(getattr(model, "encode", None)):
            raise StudioError(
                f"{name or f'A {type(model).__name__}'} is not a model: give an object with `encode`."
            )
        self.model, self.name = model, str(getattr(model, "name", None) or name or type(model).__name__)
        self.code_sizes, self.decodes = {}, callable(getattr(model, "decode", None))
        self._form: dict[str, Any] = {}  # how `encode` gives its codes, which is how `decode` gets them
        stated = getattr(model, "preprocessing", None)
        if isinstance(stated, Mapping) and {"align", "size"} & set(stated):
            if set(stated) != {"align", "size"} or not isinstance(stated["size"], int | np.integer):
                raise StudioError(f"{self.name} must state both its alignment and its size: {STATE_INPUT}.")
            self.preprocessing = Preprocessing(stated["align"], int(stated["size"]))
            self.batch_size = min(self.batch_size, _PIXELS_PER_BATCH // self.preprocessing.size**2)

    @property
    def for_other_images(self) -> str:
        return f"For images that are not faces, give the class of {self.name} the line {STATE_INPUT}."

    def matched_to(self, collection: Collection) -> Self:
        """A decoder draws one size of image, so the first collection fixes an input that it did not state."""
        if self.preprocessing or not self.decodes:
            return self
        matched = self.renamed(self.name)
        matched.preprocessing = self.preprocessing_for(collection)
        return matched

    def call(self, method: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        return method(*arguments, **named)

    def encode_batch(self, squares: Squares) -> Codes:
        try:
            result = self._encoded(squares)
        except Exception as error:
            remedy = "mend its `encode`"
            if isinstance(error, AttributeError) and isinstance(error.obj, np.ndarray):
                remedy += ", which is given plain arrays where the images are not aligned faces"
            raise ModelError(
                f"{self.name} raised {described(error)}", remedy, self._culprit(squares)
            ) from error
        codes = code_tables(result, len(squares.images), self.name)
        sizes = {name: code.shape[1] for name, code in codes.items()}
        if self.code_sizes and sizes != self.code_sizes:
            raise ModelError(
                f"{self.name} gave codes of the sizes {sizes}, after {self.code_sizes},",
                "give the same codes for every image",
            )
        first = next(iter(result.values())) if isinstance(result, Mapping) else result
        device = first.device if isinstance(first, torch.Tensor) else None
        self._form.update(bare=first is result, device=device, side=squares.images.shape[1])
        self.code_sizes.update(sizes)
        return codes

    def decode(self, codes: Mapping[str, Any]) -> np.ndarray:
        if not self.decodes:
            return super().decode(codes)
        if not self._form:
            self.encode_sample()
        tables = codes_to_decode(codes, self.code_sizes)
        starts = range(0, len(next(iter(tables.values()))), self.batch_size)
        batches = [self._decoded(rows_of(tables, slice(at, at + self.batch_size))) for at in starts]
        return np.concatenate([np.empty((0, self._form["side"], self._form["side"], 3), np.uint8), *batches])

    def _encoded(self, squares: Squares) -> Any:
        images = np.array(squares.images)  # a copy, which the model may change
        faces = np.isfinite(squares.landmarks).all()
        return self.call(self.model.encode, list(map(Face, images, squares.landmarks) if faces else images))

    def _culprit(self, squares: Squares) -> int:
        """The first image on which the model raises by itself, or else the first of the batch."""
        for row in range(len(squares.images)):
            try:
                self._encoded(Squares(*(part[row : row + 1] for part in squares)))
            except Exception:
                return row
        return 0

    def _decoded(self, codes: Codes) -> np.ndarray:
        device, decode = self._form["device"], self.model.decode
        given = {n: torch.tensor(c, device=device) if device else np.array(c) for n, c in codes.items()}
        try:
            if self._form["bare"]:
                result = self.call(decode, *given.values())
            elif _takes(decode, given):
                result = self.call(decode, **given)
            else:
                result = self.call(decode, given)
            images = np.asarray(result.detach().cpu() if hasattr(result, "detach") else result)
        except Exception as error:
            raise StudioError(f"{self.name} raised {described(error)} as it decoded: mend that.") from error
        return _as_pictures(images, len(next(iter(codes.values()))), self._form["side"], self.name)


def described(error: BaseException) -> str:
    return f"{type(error).__name__} ({' '.join(str(error).split())[:300]})".removesuffix(" ()")


def _takes(method: Callable[..., Any], named: Mapping[str, Any]) -> bool:
    try:
        inspect.signature(method).bind(**named)
    except TypeError:
        return False
    return True


def _as_pictures(images: np.ndarray, count: int, side: int, model: str) -> np.ndarray:
    """`(N, side, side, 3)` `uint8`, from grey or RGB images with the channels first or last."""
    shape, images = images.shape, images[..., None] if images.ndim == 3 else images
    if images.ndim == 4 and images.shape[3] not in (1, 3):
        images = np.moveaxis(images, 1, 3)
    shares = images.dtype.kind in "fb" and images.size and -0.1 <= images.mean() <= 1.1
    if images.shape[::3] not in ((count, 1), (count, 3)) or not (shares or images.dtype == np.uint8):
        raise StudioError(
            f"{model} decoded {count} codes to {images.dtype} of shape {shape}{_range_of(images)}: "
            "give an image for each, as uint8, or as floats from 0 to 1 with no NaN."
        )
    if shares and (images < -0.25).mean() > 0.02:  # An unbounded decoder overshoots a little.
        warn(
            f"{model} decodes values far below 0, which are shown as black: "
            "if they run from -1 to 1, return (images + 1) / 2."
        )
    images = (images.clip(0, 1) * 255.0).round().astype(np.uint8) if shares else images
    return np.stack([resize(each, side, side)[0] for each in images.repeat(3 // images.shape[3], axis=3)])


def _range_of(images: np.ndarray) -> str:
    numbers = images.size and images.dtype.kind in "fiu"
    return f", from {images.min():.3g} to {images.max():.3g}" if numbers else ""
