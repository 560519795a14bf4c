"""From the official CelebA download to full-size portrait models of both methods. It needs a GPU."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.terminal import progress_bar, say
from studio.data.prepared import MANIFEST
from studio.recipes import portrait_sets
from studio.training.train import train


def main(
    celeba: Annotated[Path, typer.Argument(help="The folder with img_align_celeba and the lists of labels.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
    steps: Annotated[int | None, typer.Option(help="For a trial: this many steps of each.")] = None,
) -> None:
    """Train flf-portraits-large and dag-portraits-large. Run it again to carry on after a stop."""
    if not (out / "heads" / MANIFEST).is_file():
        say("Aligning the heads, and sorting their glasses.")
        portrait_sets.main(celeba, out / "heads")
    for method, data in (("flf", out / "heads"), ("dag", celeba)):
        run = out / f"{method}-portraits-large"
        with progress_bar() as progress:
            train(
                method,
                data,
                run,
                preset="portraits-large",
                steps=steps,
                resume=run.is_dir(),
                progress=progress,
                notify=say,
            )
        say(f"The model is in {run / 'model'}.")


if __name__ == "__main__":
    typer.run(main)
