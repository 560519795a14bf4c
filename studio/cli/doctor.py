"""`studio doctor`."""

import platform
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

import typer

from studio import __version__
from studio.cli.terminal import print_table
from studio.errors import StudioError

_PACKAGES = {
    "dlib": "dlib-bin",
    "pillow_heif": "pillow-heif",
    "umap": "umap-learn",
    "sklearn": "scikit-learn",
    **{name: name for name in ("accelerate", "anywidget", "gradio", "joblib", "matplotlib", "openTSNE")},
    **{name: name for name in ("platformdirs", "plotly", "pooch")},
}


def doctor() -> None:
    """Show the device, landmark model and cache in use, and what is missing."""
    rows = [("Version", f"{__version__}, on Python {platform.python_version()}")]
    checks: dict[str, Callable[[], str]] = {
        "Device": _device,
        "Landmarks": _landmarks,
        "Models": _models,
        "Cache": _cache,
        "Packages": _packages,
    }
    healthy = True
    for name, check in checks.items():
        try:
            rows.append((name, check()))
        except (StudioError, ImportError) as error:
            rows.append((name, f"PROBLEM: {error}"))
            healthy = False
    print_table(["", ""], rows)
    if not healthy:
        raise typer.Exit(1)


def _device() -> str:
    import torch

    from studio.data.gallery import gallery_photos
    from studio.devices import automatic_device, present_gpu
    from studio.models.checkpoint import load_checkpoint

    device, trouble = automatic_device()
    if trouble:
        raise StudioError(trouble)
    try:
        load_checkpoint("dag-faces", device).encode_photos(gallery_photos()[:1])
    except RuntimeError as error:
        raise StudioError(f"A model fails on {device} ({error}): use --device cpu.") from error
    detail = torch.cuda.get_device_name() if device.type == "cuda" else f"{torch.get_num_threads()} threads"
    unused = device.type == "cpu" and present_gpu()
    return (
        f"{device} ({detail}; torch {torch.__version__}), where a model ran"
        + "; Apple's GPU needs --device mps" * bool(unused)
    )


def _landmarks() -> str:
    from studio.faces import landmark_model

    import_module("dlib")  # the detector, whichever model marks the points
    path, origin = landmark_model.choose()
    return f"{landmark_model.load(path).id} ({origin}): {path}"


def _models() -> str:
    from studio.models.catalogue import shipped_models
    from studio.models.checkpoint import load_checkpoint

    return ", ".join(load_checkpoint(folder, "cpu").name for folder in shipped_models().values())


def _cache() -> str:
    from studio.locations import cache_dir

    size = sum(path.stat().st_size for path in cache_dir().rglob("*") if path.is_file())
    return f"{cache_dir()} ({size / 1e6:,.0f} MB; safe to delete; STUDIO_CACHE moves it)"


def _packages() -> str:
    if missing := [package for module, package in _PACKAGES.items() if find_spec(module) is None]:
        raise StudioError(f"Some are missing: pip install {' '.join(missing)}")
    return "nothing is missing"
