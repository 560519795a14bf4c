"""Another recogniser's codes for the training images, from which the identity code learns."""

from pathlib import Path

import numpy as np

from studio.data.collection import Collection
from studio.errors import StudioError
from studio.models.code_file import CodeFile


def teacher_codes(path: str, everything: Collection, training: Collection) -> np.ndarray:
    """A row for each training image. A file that names no images has a row for each of `everything`."""
    file = CodeFile(Path(path))
    if "identity" not in file.code_sizes and len(file.code_sizes) > 1:
        raise StudioError(
            f"The teacher {path} holds the codes {', '.join(file.code_sizes)}: "
            "keep only one, or name one identity."
        )
    codes = file.matched_to(everything).codes_of(training.table)
    taught = codes.get("identity", next(iter(codes.values())))
    return taught - taught.mean(axis=0)  # as our codes are centred
