"""MNIST (LeCun et al., 1998) and SVHN (Netzer et al., 2011), alone or together."""

import gzip
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from studio.data.collection import Collection, Origin
from studio.data.tree import Tree
from studio.errors import StudioError

_TERMS = {
    "MNIST": "MNIST (LeCun et al., 1998): CC BY-SA 3.0.",
    "SVHN": "SVHN (Netzer et al., 2011): non-commercial use only.",
}
_FILES = {
    ("MNIST", "train"): r"train-images[-.]idx3-ubyte(\.gz)?",
    ("MNIST", "test"): r"t10k-images[-.]idx3-ubyte(\.gz)?",
    ("SVHN", "train"): r"train_32x32\.mat",
    ("SVHN", "test"): r"test_32x32\.mat",
}
_LOOKALIKES = re.compile("fashion|[keq]-?mnist", re.IGNORECASE)  # sets whose files have MNIST's names


def read_digits(tree: Tree) -> Collection | None:
    if not (files := _files_in(tree)):
        return None
    from scipy.io.matlab import MatReadError  # late: SciPy would slow the start of the swap page

    root = tree.root
    try:
        parts = [(*part, *(_mnist if part[0] == "MNIST" else _svhn)(root, name)) for part, name in files]
        if any(images.ndim < 3 or digits.shape != images.shape[:1] for _, _, images, digits in parts):
            raise ValueError("the images and their labels do not match")
    except (OSError, EOFError, ValueError, KeyError, MatReadError, zlib.error) as error:
        raise StudioError(
            f"A digits file in {root} is damaged or missing ({error}): fetch it again."
        ) from error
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
            layout=" and ".join(names),
            label_files=tuple({root / each: 0 for _, name in files for each in (name, _labels_of(name))}),
        ),
    )


def _files_in(tree: Tree) -> list[tuple[tuple[str, str], str]]:
    """The source, split and file of each part, folder by folder. Of copies, the uppermost counts."""
    found = [
        (part, name)
        for part, pattern in _FILES.items()
        for name in tree.others
        if re.fullmatch(pattern, name.rpartition("/")[2]) and not _LOOKALIKES.search(name)
    ]
    near = [(part, name) for part, name in found if name.rpartition("/")[0].upper() in ("", *_TERMS)]
    if tree.as_released or (tree.photos and not near):
        found = near
    chosen = dict(sorted(found, key=lambda each: (each in near, -each[1].count("/"), -len(each[1]))))
    order = list(_FILES)
    return sorted(chosen.items(), key=lambda each: (each[1].split("/")[:-1][:1], order.index(each[0])))


def _labels_of(images: str) -> str:
    """Kaggle also puts each file in a folder of its own name."""
    return re.sub(r"-images([-.])idx3", r"-labels\1idx1", images)


def _mnist(root: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    return _idx(root / name), _idx(root / _labels_of(name))


def _idx(path: Path) -> np.ndarray:
    """The fourth byte counts the dimensions, whose big-endian sizes follow."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rank = int.from_bytes(data[3:4])
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(np.frombuffer(data, ">u4", rank, 4))


def _svhn(root: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    from scipy.io import loadmat

    arrays = loadmat(root / name)
    return np.moveaxis(arrays["X"], -1, 0), arrays["y"].ravel() % 10  # 10 means zero
