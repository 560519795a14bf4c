"""`studio train`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import Align, Attributes, Data, Device, Init, Method, Preset, Target
from studio.cli.terminal import progress_bar, say


def train(
    method: Method,
    data: Data,
    out: Annotated[Path, typer.Option("-o", "--out", help="The run folder.")],
    preset: Preset = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one key of the preset.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="How many steps in all.")] = None,
    seed: Annotated[int | None, typer.Option(help="For the weights and batches; the split stays.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Carry on the run in that folder.")] = False,
    init: Init = None,
    target: Target = None,
    attributes: Attributes = None,
    align: Align = None,
    device: Device = None,
    log: Annotated[
        str | None, typer.Option(metavar="tensorboard", help="Also record the run for TensorBoard.")
    ] = None,
) -> None:
    """Train a model. Ctrl-C saves, and --resume carries on."""
    from studio.training import run_folder
    from studio.training import train as engine
    from studio.training.presets import parse_change

    try:
        with progress_bar() as progress:
            engine.train(
                method,
                data,
                out,
                preset=preset,
                settings=dict(map(parse_change, changes or [])),
                steps=steps,
                seed=seed,
                resume=resume,
                init=init,
                target=target,
                attributes=attributes,
                align=align,
                device=device,
                progress=progress,
                notify=say,
                log=log,
            )
    except KeyboardInterrupt:
        started = (out / run_folder.RECORD).is_file()
        say(f"Stopped, and saved. To carry on, run the same command{' with --resume' * started}.")
        raise typer.Exit(130) from None
    if os.environ.get("RANK", "0") == "0":
        say(f"The model is in {out / 'model'}, and its curves are in {out / 'curves.png'}.")
