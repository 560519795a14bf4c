"""The prepared set that the FLF portrait models train on, from CelebA's whole heads."""

from pathlib import Path
from typing import Annotated

import typer

from studio.data import celeba
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection, Origin
from studio.data.opening import open_collection
from studio.data.preparing import prepare
from studio.data.preprocess import preprocess
from studio.recipes.portrait_labels import portrait_table
from studio.training.presets import whole_preset


def with_fewer_people(heads: Collection, share: float) -> Collection:
    """Glasses are rare, so every training person who is seen in them stays, with this share of the others."""
    table = heads.table
    people = table["person"].drop_duplicates().sample(frac=share, random_state=0)
    wearers = table.loc[table["eyeglasses"] == 1, "person"]
    return heads.select((table["split"] != "train") | table["person"].isin([*people, *wearers]))


def main(
    data: Annotated[Path, typer.Argument(help="CelebA, or a table of its whole heads with its labels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
    share: Annotated[float, typer.Option(min=0, max=1, help="Of the training people without glasses.")] = 1.0,
) -> None:
    heads, wanted = open_collection(data), Preprocessing("head", whole_preset("portraits", "flf")["size"])
    table = portrait_table(preprocess(with_fewer_people(heads, share), wanted))
    origin = Origin(framing=heads.origin.framing, terms=celeba.TERMS)
    prepare(Collection("CelebA", table, origin), wanted, out)


if __name__ == "__main__":
    typer.run(main)
