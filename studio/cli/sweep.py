"""`studio sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import Align, Attributes, Data, Device, Init, Method, Preset, Target
from studio.cli.terminal import progress_bar, say
from studio.errors import StudioError


def sweep(
    method: Method,
    data: Data,
    out: Annotated[Path, typer.Option("-o", "--out", help="The folder, which gets a run folder for each.")],
    preset: Preset = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=A,B,...", help="One or more values for a key.")
    ] = None,
    steps: Annotated[str | None, typer.Option(metavar="N,...", help="How many steps each run has.")] = None,
    seed: Annotated[str | None, typer.Option(metavar="N,...", help="Several give figures a spread.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Not needed: a sweep always carries on.")] = False,
    init: Init = None,
    target: Target = None,
    attributes: Attributes = None,
    align: Align = None,
    device: Device = None,
) -> None:
    """Train a run for each combination of values. The same command carries on where it stopped."""
    from studio.data.opening import open_collection
    from studio.training import run_folder
    from studio.training.sweep import combinations, values_of
    from studio.training.train import train

    flags = [f"{key}={value}" for key, value in (("steps", steps), ("seed", seed)) if value is not None]
    runs = list(combinations(values_of([*(changes or []), *flags], method.lower())))
    if (out / run_folder.RECORD).is_file():
        raise StudioError(f"{out} is a run: sweep into another folder.")
    open_collection(data)  # a wrong path is refused before the first run is announced
    try:
        with progress_bar() as progress:
            for number, (name, settings) in enumerate(runs, start=1):
                begun = (out / name / run_folder.RECORD).is_file()
                say(f"Run {number} of {len(runs)}: {name}{', from where it had got to' * begun}")
                train(
                    method,
                    data,
                    out / name,
                    preset=preset,
                    settings=settings,
                    resume=begun,
                    init=init,
                    target=target,
                    attributes=attributes,
                    align=align,
                    device=device,
                    progress=progress,
                    notify=say,
                )
    except KeyboardInterrupt:
        say("Stopped, and saved. To carry on, run the same command.")
        raise typer.Exit(130) from None
    say(f"The runs are in {out}. Give that as --model to `studio figure sweep` or `studio figure curves`.")
