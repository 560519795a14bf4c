"""`studio.Model` and `studio.load_model`: the public face of an `Encoder`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from io import IOBase
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from studio.data.collection import Collection
from studio.data.preprocess import preprocess
from studio.errors import StudioError
from studio.faces.face import Face, FaceSource
from studio.markup import cell_output, html_table
from studio.models.catalogue import IN_PYTHON_FILE, is_foreign
from studio.models.checkpoint import Checkpoint, load_checkpoint
from studio.models.encoder import Codes, cached_codes
from studio.models.hugging_face import HuggingFaceModel
from studio.models.python_file import PythonFileModel
from studio.progress import silent

_ONE_INPUT = (str, bytes, np.ndarray, IOBase)  # these are iterable, but each is one photo


@dataclass(eq=False, repr=False)
class Model:
    """A trained model. `name` is what tables call it."""

    name: str
    encoder: Checkpoint  # not public

    @property
    def codes(self) -> tuple[str, ...]:
        """The names of the arrays that `encode` returns."""
        return tuple(self.encoder.code_sizes)

    @property
    def attributes(self) -> list[str]:
        """The names of the columns of `s`. A category has one `name=value` for each of its values."""
        return self.encoder.attributes

    def encode(self, inputs: Iterable[FaceSource] | FaceSource | Collection) -> Codes:
        """An array per code, with a row per input. An unusable input raises an error that names it."""
        if not isinstance(inputs, Collection):
            return self.encoder.encode_photos(as_many(inputs))
        data = preprocess(inputs, self.encoder.preprocessing_for(inputs))
        if len(data) < len(inputs):
            raise StudioError(data.skipped["reason"].iloc[0])
        return cached_codes(self.encoder, data, silent) if self.encoder.foreign else self.encoder.encode(data)

    def decode(self, d: ArrayLike, s: ArrayLike, l: ArrayLike) -> np.ndarray:  # noqa: E741 (the paper's name)
        """FLF's images for these codes: `(N, H, W, 3)` `uint8`. A code with one row serves for all rows."""
        return self.encoder.decode({"d": d, "s": s, "l": l})

    def edit(
        self,
        photo: FaceSource,
        attributes: Mapping[str, Any] | None = None,
        *,
        d_from: FaceSource | None = None,
        s_from: FaceSource | None = None,
    ) -> Face:
        """The whole photo at its full size, changed as its decoded image changes.

        `attributes` sets values of s by name, from -1 to 2: `{"smiling": 1, "hair_colour=blond": 1}`.
        `d_from` takes who it is from another photo, and `s_from` takes all the attributes from one.
        """
        from studio.editing.edit import Edit  # late: it is slow to import, and most uses never edit

        return Edit(self.encoder, attributes, d_from, s_from)(photo)

    def __repr__(self) -> str:
        return f"Model({self.name!r}, codes: {', '.join(self.codes)}, on {self.encoder.network.device})"

    def _repr_html_(self) -> str:
        encoder, training = self.encoder, self.encoder.training
        kind = "aligned faces" if encoder.preprocessing.finds_faces else "whole images"
        facts = {
            "Codes": ", ".join(f"{name} ({width})" for name, width in encoder.code_sizes.items()),
            "Attributes in s": ", ".join(self.attributes[:40]),
            "Takes": f"{kind}, at {encoder.network.config.crop[2]} pixels",
            "Trained on": f"{training['data']}, for {training['steps_done']:,} steps",
            **{name: f"{value:.2%}" for name, value in encoder.config["scores"].items()},
            "Runs on": str(encoder.network.device),
        }
        table = html_table([["", ""], *(fact for fact in facts.items() if fact[1])], 2)
        heading = f"{self.name} ({encoder.method.upper()})"
        return cell_output(heading, table, note=" ".join(encoder.config["terms"]))


class ForeignModel(Model):
    """Someone else's model."""

    encoder: Any

    @property
    def codes(self) -> tuple[str, ...]:
        return self.encoder.code_names()

    def decode(self, *codes: ArrayLike, **named: ArrayLike) -> np.ndarray:
        """The images for these codes, which come in the order of `codes`, or by name."""
        return self.encoder.decode(dict(zip(self.codes, codes, strict=False)) | named)

    def __repr__(self) -> str:
        return f"Model({self.name!r}, codes: {', '.join(self.codes)})"

    def _repr_html_(self) -> str:
        sizes = [[name, str(self.encoder.code_sizes[name])] for name in self.codes]
        return cell_output(self.name, html_table([["Code", "Size"], *sizes]), note=self.encoder.source)


def load_model(
    source: str | os.PathLike[str] = "dag-faces", device: str | torch.device | None = None
) -> Model:
    """A shipped model by name, or a checkpoint or run folder. It runs on the best device unless told.

    `hf:NAME` is a Hugging Face model, which is downloaded once. `FILE.py:NAME` is one that this file defines.
    """
    if is_foreign(text := os.fspath(source)):
        match = None if text.lower().startswith("hf:") else IN_PYTHON_FILE.fullmatch(text)
        other: Any = (
            PythonFileModel(Path(match[1]).expanduser(), match[2])
            if match
            else HuggingFaceModel(text, device)
        )
        return ForeignModel(other.name, other)
    checkpoint = load_checkpoint(source, device)
    return Model(checkpoint.name, checkpoint)


def as_many(inputs: Any) -> Iterable[FaceSource]:
    """One photo or many, as many."""
    stack = isinstance(inputs, np.ndarray) and inputs.ndim == 4
    return (
        inputs if stack or (isinstance(inputs, Iterable) and not isinstance(inputs, _ONE_INPUT)) else [inputs]
    )
