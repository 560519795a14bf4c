"""MNIST (LeCun et al., 1998) and SVHN (Netzer et al., 2011), alone or together."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from studio.data.collection import Collection, Origin
from studio.errors import StudioError

_TERMS = {
    "MNIST": "MNIST (LeCun et al., 1998): CC BY-SA 3.0.",
    "SVHN": "SVHN (Netzer et al., 2011): non-commercial use only.",
}
Part = tuple[str, str, np.ndarray, np.ndarray]  # source, split, images, digits


def read_digits(root: Path) -> Collection | None:
    from scipy.io.matlab import MatReadError  # late: SciPy would slow the start of the swap page

    folders = [root, *(path for path in sorted(root.iterdir()) if path.name.upper() in _TERMS)]
    try:
        parts = [part for folder in folders for part in (*_mnist(folder), *_svhn(folder))]
        if any(images.ndim < 3 or digits.shape != images.shape[:1] for _, _, images, digits in parts):
            raise ValueError("the images and their labels do not match")
    except (OSError, EOFError, ValueError, KeyError, MatReadError, zlib.error) as error:
        raise StudioError(
            f"A digits file in {root} is damaged or missing ({error}): fetch it again."
        ) from error
    if not parts:
        return None
    tables = [
        pd.DataFrame(
            {
                "id": [f"{source.lower()}/{split}/{number}" for number in range(len(digits))],
                "path": "",
                "digit": digits.astype(int),
                "source": source.lower(),
                "split": split,
            }
        )
        for source, split, _, digits in parts
    ]
    names = list(dict.fromkeys(source for source, *_ in parts))
    return Collection(
        " and ".join(names),
        pd.concat(tables, ignore_index=True),
        Origin(
            "resize",
            benchmark=True,
            terms=" ".join(_TERMS[name] for name in names),
            pixels=[image for _, _, images, _ in parts for image in images],
        ),
    )


def _mnist(folder: Path) -> Iterator[Part]:
    for split, prefix in (("train", "train"), ("test", "t10k")):
        if path := min(folder.glob(f"{prefix}-images[-.]idx3-ubyte*"), default=None):
            labels = path.with_name(path.name.replace("images", "labels").replace("idx3", "idx1"))
            yield "MNIST", split, _idx(path), _idx(labels)


def _idx(path: Path) -> np.ndarray:
    """The fourth byte counts the dimensions, whose big-endian sizes follow."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rank = int.from_bytes(data[3:4])
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(np.frombuffer(data, ">u4", rank, 4))


def _svhn(folder: Path) -> Iterator[Part]:
    from scipy.io import loadmat

    for split in ("train", "test"):
        if (path := folder / f"{split}_32x32.mat").is_file():
            arrays = loadmat(path)
            yield "SVHN", split, np.moveaxis(arrays["X"], -1, 0), arrays["y"].ravel() % 10  # 10 means zero
