"""`studio models`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from studio.cli.terminal import print_table, progress_bar, say
from studio.errors import StudioError
from studio.locations import shipped_models_dir

Row = tuple[str, str, str, str]

app = typer.Typer(rich_markup_mode=None)
_LANDMARK_TERMS = "Non-commercial research only: it rests on the 300-W landmarks."
_CELEBA_TERMS = "Non-commercial research only: it rests on CelebA."


@app.callback(invoke_without_command=True)
def models(context: typer.Context) -> None:
    """List the installed models, with their scores and terms."""
    if context.invoked_subcommand:
        return
    from studio.models.catalogue import WEIGHTS, read_config, shipped_models

    rows = []
    for name, folder in shipped_models().items():
        config = read_config(folder)
        scores = [f"{measure}: {value:.2%}" for measure, value in config["scores"].items()]
        rows.append((name, _size(folder / WEIGHTS), "\n".join(scores), "\n".join(config["terms"])))

    print_table(["Model", "Size", "Scores", "Terms"], [*rows, *_landmark_rows(), *_helper_rows()])
    typer.echo("flf-portraits-3 shares the weights of flf-portraits-2, and its size is what it adds.")
    typer.echo(
        '"Edit succeeds" is what a classifier reads in decoded pictures, and not how good an edit looks.'
    )


def _landmark_rows() -> Iterator[Row]:
    from studio.faces import landmark_model

    in_use = landmark_model.choose()[0]
    for name in landmark_model.SHIPPED:
        path = landmark_model.shipped_path(name)
        errors = (
            f"distance from dlib's points, {kind} photos: {_scores(path)[f'test, {kind}']['mean']:.1%} "
            "of the eye span"
            for kind in ("studio", "wild")
        )
        yield (
            path.parent.name + " (in use)" * (in_use == path),
            _size(path),
            "\n".join(errors),
            _LANDMARK_TERMS,
        )
    full = landmark_model.installed_full_path()
    state = ", installed" if full else "; `studio models get landmarks` fetches it"
    name = "landmarks" + " (in use)" * (in_use == full)
    yield name, _size(full) if full else "absent", f"dlib's full 68-point model{state}", _LANDMARK_TERMS


def _helper_rows() -> Iterator[Row]:
    """The small models that serve the others."""
    from studio.faces.fit_check import fit_check_path
    from studio.faces.shape_model import shape_model_path

    for name, job, terms in (
        ("head-parts", "marks hair and skin; no score", _CELEBA_TERMS),
        ("hair-matte", "tells hair from hats and dark grounds, for edits", _CELEBA_TERMS),
        ("hair-light", "lights hair of a new colour, for edits", _CELEBA_TERMS),
        ("hair-edges", "finds the hair's edge and its loose locks, for edits", _CELEBA_TERMS),
        ("hair-finish", "makes lightened hair look like real fair hair, for edits", _CELEBA_TERMS),
        ("head-probes", "finds the nape's hair, hands and microphones, for edits", _CELEBA_TERMS),
        ("teeth-light", "lights the teeth that an edit draws", _LANDMARK_TERMS),
        ("bare-eyes", "takes makeup off the eyes, for edits", _CELEBA_TERMS),
        ("mouth-points", "checks the lips' landmarks for edits", _LANDMARK_TERMS),
    ):
        yield name, _size(shipped_models_dir() / name / "model.safetensors"), job, terms
    check, shape = fit_check_path(), shape_model_path()
    rates = (f"doubtful, {kind}: {rate['doubtful']:.1%}" for kind, rate in _scores(check)["test"].items())
    yield check.parent.name, _size(check), "\n".join(rates), _LANDMARK_TERMS
    area = _scores(shape)["test"]["same person, by own shape"]
    about = f"same person, by own shape: {area:.3f} under the ROC curve"
    yield shape.parent.name, _size(shape), about, _CELEBA_TERMS


@app.command()
def get(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="landmarks: dlib's full model, a 64 MB download.")
    ],
) -> None:
    """Download a model that does not ship with the studio."""
    from studio.faces import download, landmark_model

    if name.lower() in (path.parent.name for path in shipped_models_dir().glob("*/*.safetensors")):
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
    size = path.stat().st_size
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def _scores(weights: Path) -> dict[str, Any]:
    return json.loads(weights.with_name("scores.json").read_bytes())
