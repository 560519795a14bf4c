"""Checking a figure's options, which are typed on the command line or given in Python."""

import os
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal

from studio.errors import StudioError
from studio.explore.projection import MapSettings
from studio.validation import between, field_types, standard_key, validated

# An option that is not named here has the type of its default.
_TYPES = {
    **field_types(MapSettings),
    **dict.fromkeys(["count", "k"], Annotated[int, between(1, 20)]),
    **dict.fromkeys(["amount", "low", "high"], Annotated[float, between(-1, 2)]),
    "steps": Annotated[int, between(2, 20)],
    "sample": Annotated[int, between(5, 1_000_000)],
    "epochs": Annotated[int, between(1, 1000)],
    "thumbnails": Literal["always", "never"],
}
_MAX_IMAGES = 40


def checked_options(name: str, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults, with the given values in their place. A value of None leaves the default."""
    types = {key: _TYPES.get(key, type(default)) for key, default in defaults.items()}
    values = {
        key: _unpacked(standard_key(key), types, value) for key, value in given.items() if value is not None
    }
    options = deepcopy(dict(defaults)) | validated(types, values, f"the figure {name}")
    if options.get("pairs"):
        options["pairs"] = str(Path(options["pairs"]).expanduser().resolve())
    if len(options.get("images", [])) > _MAX_IMAGES:
        raise StudioError(f"A figure has room for {_MAX_IMAGES} images: name fewer.")
    return options


def _unpacked(key: str, types: Mapping[str, Any], value: Any) -> Any:
    """A list may be one item, or text with commas between the items. A path counts as text."""
    if types.get(key) is not list:
        return os.fspath(value).strip() if isinstance(value, str | os.PathLike) else value
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    items = list(value) if isinstance(value, list | tuple) or hasattr(value, "to_list") else [value]
    return items if key == "images" else list(map(str, items))
