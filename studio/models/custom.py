"""A user's own model: any object with `encode`."""

from typing import Any

import numpy as np

from studio.data.aligned_set import Squares
from studio.errors import StudioError
from studio.faces.face import Face
from studio.models.encoder import Codes, Encoder, code_tables


class CustomModel(Encoder):
    def __init__(self, model: Any) -> None:
        if isinstance(model, type) or not callable(getattr(model, "encode", None)):
            raise StudioError(f"A {type(model).__name__} is not a model: give an object with `encode`.")
        self.model, self.name = model, str(getattr(model, "name", None) or type(model).__name__)

    def encode_batch(self, squares: Squares) -> Codes:
        images = np.array(squares.images)  # a copy, which the model may change
        faces = np.isfinite(squares.landmarks).all()
        inputs = list(map(Face, images, squares.landmarks) if faces else images)
        return code_tables(self.model.encode(inputs), len(images), self.name)
