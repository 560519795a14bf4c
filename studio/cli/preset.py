"""`studio preset`."""

from typing import Annotated

import typer

_NAMES = (
    "DAG's: small, paper, smoke, portraits, portraits-large. FLF's: flf-small, flf-smoke; flf-portraits, "
    "flf-portraits-2, flf-portraits-3, flf-portraits-large, flf-faces, flf-lighting, flf-digits; "
    "flf-paper, flf-paper-makeup, flf-paper-inverse, flf-paper-yaleb, flf-paper-digits."
)


def preset(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help=_NAMES)] = "small",
) -> None:
    """Print a training preset, to copy and edit."""
    from studio.training.presets import preset_text

    print(preset_text(name), end="")
