"""Disentangle Studio. The names in `__all__` here, in `figures` and in `widgets` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

__all__ = [
    "Collection",
    "Explorer",
    "Face",
    "Model",
    "StudioError",
    "average_faces",
    "evaluate",
    "load_face",
    "load_faces",
    "load_model",
    "morph",
    "open_collection",
    "shape_distance",
    "swap_geometry",
    "train",
    "transform_face",
]

# Imported on first use, so that `studio --help` does not wait for NumPy or torch.
_HOMES = {
    "Collection": "studio.data.collection",
    "Explorer": "studio.explore.explorer",
    "Face": "studio.faces.face",
    "Model": "studio.models.model",
    "StudioError": "studio.errors",
    "average_faces": "studio.faces.average",
    "evaluate": "studio.evaluation.evaluate",
    "load_face": "studio.faces.face",
    "load_faces": "studio.faces.face",
    "load_model": "studio.models.model",
    "morph": "studio.faces.morph",
    "open_collection": "studio.data.opening",
    "shape_distance": "studio.faces.swap",
    "swap_geometry": "studio.faces.swap",
    "train": "studio.training.train",
    "transform_face": "studio.faces.morph",
}

if TYPE_CHECKING:
    from studio.data.collection import Collection
    from studio.data.opening import open_collection
    from studio.errors import StudioError
    from studio.evaluation.evaluate import evaluate
    from studio.explore.explorer import Explorer
    from studio.faces.average import average_faces
    from studio.faces.face import Face, load_face, load_faces
    from studio.faces.morph import morph, transform_face
    from studio.faces.swap import shape_distance, swap_geometry
    from studio.models.model import Model, load_model
    from studio.training.train import train


def __getattr__(name: str) -> Any:
    if name in ("figures", "widgets"):
        return import_module(f"studio.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'studio' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
