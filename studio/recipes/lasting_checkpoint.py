"""A finished portrait model, with the last stage that `lasting_d` would have added to its run."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from studio.data.opening import open_collection
from studio.data.preprocess import preprocess
from studio.methods.flf.portrait.lasting import LastingNetwork
from studio.models.checkpoint import Checkpoint, load_checkpoint
from studio.progress import silent


def main(
    model: str, data: Path, out: Annotated[Path, typer.Option("-o", help="The folder to write.")]
) -> None:
    start, collection = load_checkpoint(model, "cpu"), open_collection(data)
    network = LastingNetwork(replace(start.network.config, lasting_d=True)).eval()
    network.load_state_dict(start.network.state_dict(), strict=False)
    heads = preprocess(collection.select(collection.table["split"] == "train"), start.preprocessing)
    network.fit_eraser(heads, heads.collection.table["person"].to_numpy(str), print, silent)
    command = f"python -m studio.recipes.lasting_checkpoint {model} {data.name} -o {out.name}"
    training = {
        **start.training,
        "command": f"{start.training['command']}\n{command}",
        "settings": start.training["settings"] | {"lasting_d": True},
    }
    config = start.config | {"training": training, "scores": {}, "report": {}}
    Checkpoint(out.name, network, start.preprocessing, config).save(out)


if __name__ == "__main__":
    typer.run(main)
