"""`studio models`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from studio.cli.terminal import print_table, progress_bar, say
from studio.errors import StudioError

app = typer.Typer(rich_markup_mode=None)
_LANDMARK_TERMS = "Non-commercial research only: it rests on the 300-W landmarks."


@app.callback(invoke_without_command=True)
def models(context: typer.Context) -> None:
    """List the installed models, with their scores and terms."""
    if context.invoked_subcommand:
        return
    from studio.faces import landmark_model
    from studio.models.catalogue import WEIGHTS, read_config, shipped_models

    rows = []
    for name, folder in shipped_models().items():
        config = read_config(folder)
        scores = [f"{measure}: {value:.2%}" for measure, value in config["scores"].items()]
        rows.append((name, _size(folder / WEIGHTS), "\n".join(scores), "\n".join(config["terms"])))

    in_use = landmark_model.choose()[0]
    compact = landmark_model.shipped_path("compact")
    measured = json.loads(compact.with_name("scores.json").read_bytes())
    errors = "\n".join(
        f"distance from dlib's points, {kind} photos: {measured[f'test, {kind}']['mean']:.1%} of the eye span"
        for kind in ("studio", "wild")
    )
    rows.append(
        ("landmarks-compact" + " (in use)" * (in_use == compact), _size(compact), errors, _LANDMARK_TERMS)
    )
    full = landmark_model.installed_full_path()
    about = "dlib's full 68-point model" + (
        ", installed" if full else "; `studio models get landmarks` fetches it"
    )
    rows.append(
        (
            "landmarks" + " (in use)" * (in_use == full),
            _size(full) if full else "absent",
            about,
            _LANDMARK_TERMS,
        )
    )
    print_table(["Model", "Size", "Scores", "Terms"], rows)


@app.command()
def get(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="landmarks: dlib's full model, a 64 MB download.")
    ],
) -> None:
    """Download a model that does not ship with the studio."""
    from studio.faces import download, landmark_model
    from studio.models.catalogue import shipped_models

    if name.lower() in (*shipped_models(), "landmarks-compact"):
        say(f"{name} ships with the studio, and is installed.")
    elif name.lower() != "landmarks":
        raise StudioError(f"There is no model {name!r} to download: choose landmarks.")
    elif (path := landmark_model.installed_full_path()) and landmark_model.identify(path).startswith(
        "dlib-68"
    ):
        say(f"dlib's landmark model is installed already: {path}")
    else:
        with progress_bar() as progress:
            say(f"Saved {download.download_landmarks(progress)}. {_LANDMARK_TERMS}")


def _size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.0f} MB"
