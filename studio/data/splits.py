"""Which images are for training, validation and testing."""

import re

import numpy as np
import pandas as pd

from studio.errors import StudioError

SPLITS = ("train", "validation", "test")
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
FLF_SPLIT = "flf_split"  # a column that FLF and the probes prefer to `split`
_HELD_OUT_SHARE = 0.1  # each, for validation and for testing


def standard_splits(values: pd.Series, name: str) -> pd.Series:
    """A `split` column in our spelling. CelebA's 0, 1 and 2 are understood too."""
    spelling = SPLIT_NAMES | {str(number): split for number, split in enumerate(SPLITS)}
    typed = values.astype("string").str.lower()
    if unknown := sorted(set(typed.dropna()) - set(spelling)):
        raise StudioError(f"The split column of {name} holds {unknown[0]!r}: use train, validation or test.")
    return typed.map(spelling)


def split_named_in(name: str) -> str | None:
    """By the last such word in a name like `seg_train` or `data/test-00000.parquet`."""
    words = re.findall("[a-z]+", name.lower())
    return next((SPLIT_NAMES[word] for word in reversed(words) if word in SPLIT_NAMES), None)


def of_the_same_split(photos: list[str], table: str) -> list[str]:
    """Of namesakes, those in the folder that the table is named for: `train.csv` is about `train/`."""
    split = split_named_in(table)
    return [name for name in photos if split and split_named_in(name.rpartition("/")[0]) == split] or photos


def split_by_person(people: np.ndarray, seed: int) -> np.ndarray:
    """A split for each image, with no person in two. People with one image stay in training."""
    names, counts = np.unique(people[people >= 0], return_counts=True)
    able = np.random.default_rng(seed).permutation(names[counts >= 2])
    held = max(2, round(_HELD_OUT_SHARE * len(able)))  # pairs need two people
    splits = np.full(len(people), "train", dtype=object)
    for turn, split in enumerate(("test", "validation")):
        if len(able) >= (2 * turn + 3) * held:
            splits[np.isin(people, able[turn * held : (turn + 1) * held])] = split
    return splits


def split_by_image(classes: np.ndarray, seed: int, held_out: tuple[str, ...], limit: int) -> np.ndarray:
    """Holds out up to `limit` images for each named split, evenly over the classes, none of them whole."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(classes))
    grouped = pd.Series(classes[order]).groupby(classes[order])
    depth, sizes = grouped.cumcount().to_numpy(), grouped.transform("size").to_numpy()
    spare = depth < sizes - 1
    queue = order[spare][np.argsort(((depth + 0.5) / sizes)[spare], kind="stable")]
    held = min(limit, round(_HELD_OUT_SHARE * len(classes)), len(queue) // len(held_out))
    splits = np.full(len(classes), "train", dtype=object)
    for turn, name in enumerate(held_out):
        splits[queue[turn * held : (turn + 1) * held]] = name
    return splits
