"""A finished DAG run as a checkpoint to ship, with its identity code evened out."""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import nn

from studio.data.opening import open_collection
from studio.data.preprocess import preprocess
from studio.models.catalogue import read_split
from studio.models.checkpoint import load_checkpoint

_RIDGE, _POWER = 0.5, 0.25  # chosen on the validation split


def half_whitening(codes: np.ndarray) -> np.ndarray:
    """A teacher's few largest directions, such as sex, would otherwise decide most cosines."""
    variances, axes = np.linalg.eigh(np.cov(codes.T))
    return (axes * (variances + _RIDGE * variances.mean()) ** -_POWER) @ axes.T


@torch.no_grad()
def fold_in(matrix: torch.Tensor, linear: nn.Linear, norm: nn.BatchNorm1d) -> None:
    """Afterwards the two layers give `matrix` times what they gave."""
    assert norm.running_mean is not None and norm.running_var is not None
    scaled = matrix / (norm.running_var + norm.eps).sqrt()
    linear.weight.copy_(scaled @ linear.weight)
    norm.running_mean.copy_(scaled @ norm.running_mean)
    norm.running_var.fill_(1 - norm.eps)


def main(
    run: Path, data: Path, out: Annotated[Path, typer.Option("-o", help="The folder to write.")]
) -> None:
    model, collection = load_checkpoint(run, "cpu").renamed(out.name), open_collection(data)
    training = collection.select(collection.table["id"].isin(list(read_split(model.folder or run)["train"])))
    codes = model.encode(preprocess(training, model.preprocessing))["identity"]
    layers = model.network.get_submodule("identity").children()
    fold_in(torch.from_numpy(half_whitening(codes)).float(), *layers)  # type: ignore[arg-type]
    model.config["scores"] = {}  # those of the run no longer hold
    model.save(out)


if __name__ == "__main__":
    typer.run(main)
