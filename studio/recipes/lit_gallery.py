"""Make the samples of the lighting page: gallery composites, relit by flf-lighting."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from studio.data.gallery import GALLERY_DIR
from studio.models.model import load_model

_LIGHTS = {
    "11-neutral": "upper left",
    "04-neutral": "lower right",
    "30-neutral": "upper right",
    "21-neutral": "lower left",
}


def main(out: Annotated[Path, typer.Option("-o", help="The folder to write.")]) -> None:
    model = load_model("flf-lighting", "cpu")
    for name, light in _LIGHTS.items():
        path = out / f"{name[:2]}-{light.replace(' ', '_')}.jpg"
        model.edit(GALLERY_DIR / f"{name}.jpg", {"lighting": light}).save(path)
        shutil.copyfile(GALLERY_DIR / f"{name}.pts", path.with_suffix(".pts"))


if __name__ == "__main__":
    typer.run(main)
