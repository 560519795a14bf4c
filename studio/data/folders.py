"""A folder of photos: flat, or with a folder per person."""

from itertools import groupby, pairwise

import pandas as pd

from studio.data.collection import Collection, Origin
from studio.data.splits import SPLIT_NAMES, split_named_in
from studio.data.tree import Tree, id_of


def read_folder(tree: Tree) -> Collection | None:
    if not tree.photos:
        return None
    table = photo_table(tree, tree.photos)
    folders = [name.split("/")[:-1] for name in table["id"].tolist()]
    if not tree.as_released:  # An archive called train, which holds train/, unpacks as train/train/.
        folders = [[name for name, _ in groupby(parts)] for parts in folders]

    def tops() -> set[str]:
        """A stray picture beside the folders, such as a preview, does not change what they mean."""
        return {"".join(parts[:1]) for parts in folders if parts or tree.as_released}

    # An unpacked archive often adds one folder around everything.
    while len(tops()) == 1 and any(parts[1:] for parts in folders) and min(tops()).lower() not in SPLIT_NAMES:
        folders = [parts[1:] for parts in folders]
    if tops() and (
        all(top.lower() in SPLIT_NAMES for top in tops()) or (not tree.as_released and _are_splits(folders))
    ):
        table["split"] = [split_named_in(parts[0]) if parts else None for parts in folders]
        folders = [parts[1:] for parts in folders]
    if any(folders):
        table.insert(2, "person", [parts[0] if parts else None for parts in folders])
    layout = "a folder per person" if any(folders) else "a folder of photos"
    return Collection(tree.root.name, table, Origin(layout=layout + _merged(folders)))


def _are_splits(folders: list[list[str]]) -> bool:
    """Whether the top folders that hold others are like `seg_train` and `seg_test`."""
    splits = set(map(split_named_in, {parts[0] for parts in folders if parts[1:]}))
    return None not in splits and splits > {"train"}


def _merged(folders: list[list[str]]) -> str:
    """Says so if a person's folder holds several, which may be the real people."""
    inner = sorted({(parts[0], parts[1]) for parts in folders if parts[1:]})
    pairs = (pair for pair in pairwise(inner) if pair[0][0] == pair[1][0])
    return next((f", where {'/'.join(one)} and {'/'.join(other)} are one person" for one, other in pairs), "")


def photo_table(tree: Tree, names: list[str], below: str = "") -> pd.DataFrame:
    """`id` and `path`. The ids count from the root, or from its folder `below`."""
    ids = [id_of(name.removeprefix(f"{below}/")) for name in names]
    # Arrow's strings could not hold a path that is not UTF-8.
    return pd.DataFrame({"id": ids, "path": pd.Series(tree.paths(names), dtype=object)})
