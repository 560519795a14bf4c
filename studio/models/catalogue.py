"""Finding a checkpoint and reading its config. This needs no torch, so listing models is quick."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from studio.errors import StudioError
from studio.locations import shipped_models_dir
from studio.methods import METHODS
from studio.versioned import read_versioned

VERSION = 1
CONFIG, WEIGHTS, CARD, SPLIT = "config.json", "model.safetensors", "README.md", "split.json"
INHERITED = "inherited"  # in a split file: what the models that this one was tuned from trained on
CODE_SUFFIXES = (".npz", ".npy", ".pt", ".pth", ".safetensors", ".parquet", ".tsv", ".csv")
IN_PYTHON_FILE = re.compile(r"(.+\.py):([\w.]+)", re.IGNORECASE)


class Description(NamedTuple):
    """What a method says of one of its checkpoints, without loading it."""

    codes: tuple[str, ...]
    decodes: bool
    summary: str  # a sentence or two, for its card
    foreign: bool = False


def is_foreign(source: object) -> bool:
    """Whether this names someone else's model, which may be downloaded or run code when it is opened."""
    text = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    return text.lower().startswith("hf:") or bool(IN_PYTHON_FILE.fullmatch(text))


def is_code_file(source: str | os.PathLike[str]) -> bool:
    path = Path(source).expanduser()
    is_checkpoint = path.is_dir() or (path.name == WEIGHTS and path.with_name(CONFIG).is_file())
    return path.suffix.lower() in CODE_SUFFIXES and not is_checkpoint and not is_foreign(source)


def shipped_models() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(shipped_models_dir().glob(f"*/{CONFIG}"))}


def find_checkpoint(source: str | os.PathLike[str]) -> tuple[str, Path]:
    """The name and folder for a shipped name, a checkpoint folder or a run folder."""
    path = Path(source).expanduser()
    if path.name in (CONFIG, WEIGHTS):
        path = path.parent
    if (path / "preprocessor_config.json").is_file():
        raise StudioError(f"{path} holds a Hugging Face model: write hf:{path}.")
    for folder in (path, path / "model"):
        if (folder / CONFIG).is_file():
            whole = folder.resolve()
            return (whole.parent if whole.name == "model" else whole).name, folder
    shipped = shipped_models()
    if (name := str(source).lower()) in shipped:
        return name, shipped[name]
    if (path / "run.json").is_file():
        raise StudioError(f"The run {source} has not saved a model yet: let it train on, with --resume.")
    if is_foreign(source):
        raise StudioError(f"{source} was not trained by the studio: give a checkpoint or run folder here.")
    other = "Name a Hugging Face model as hf:NAME, and your own as FILE.py:NAME."
    if path.is_file() and path.suffix.lower() not in (".py", *CODE_SUFFIXES):
        other = f"If it holds codes, save them as {', '.join(CODE_SUFFIXES)}."
    elif path.suffix.lower() == ".py":
        other = f"Name a class in that file, as {source}:NAME."
    elif str(source).startswith("timm/"):
        other = "For a model of timm, write a class with `encode`, and name it as FILE.py:NAME."
    elif re.fullmatch(r"[\w-]+/[\w.-]+", str(source)) and not path.parent.exists():
        other = f"If it is a Hugging Face model, write hf:{source}."
    raise StudioError(
        f"{source} is not a model: give a checkpoint or run folder, or {', '.join(shipped)}. {other}"
    )


def runs_in(folder: Path) -> list[Path]:
    """The runs that have saved a model, if this is a folder of runs such as a sweep."""
    folder = folder.expanduser()
    is_model = (folder / CONFIG).is_file() or (folder / "model" / CONFIG).is_file()
    return [] if is_model else sorted(config.parent.parent for config in folder.glob(f"*/model/{CONFIG}"))


def with_runs_listed(models: Any) -> Any:
    """One model or a list of them, as a list in which a folder of runs stands for all its runs."""
    if not models or isinstance(models, Mapping):
        return models
    given = models if isinstance(models, list | tuple) else [models]
    runs = [(isinstance(each, str | os.PathLike) and runs_in(Path(each))) or [each] for each in given]
    return [run for some in runs for run in some]


def read_config(folder: Path) -> dict[str, Any]:
    tables = dict.fromkeys(("preprocessing", "network", "training", "scores"), dict)
    required = {"method": str, "terms": list, **tables}
    config = read_versioned(folder / CONFIG, "checkpoint", VERSION, required)
    if config["method"] not in METHODS:
        raise StudioError(f"{folder} holds a model of kind {config['method']!r}: upgrade disentangle-studio.")
    return config


def read_split(folder: Path | None) -> dict[str, dict[str, str]]:
    """For each split, each image's id and person. Empty if the folder keeps no record."""
    if folder is None or not (path := folder / SPLIT).is_file():
        return {}
    try:
        parts = json.loads(path.read_bytes()).items()
        return {name: {image: str(person) for image, person in part.items()} for name, part in parts}
    except (OSError, ValueError, AttributeError) as error:
        raise StudioError(f"{path} is damaged: restore it from a copy.") from error


def describe(source: str) -> Description | None:
    """What a checkpoint can do, or None for a file of codes."""
    return None if is_code_file(source) else description_of(read_config(find_checkpoint(source)[1]))


def description_of(config: Mapping[str, Any]) -> Description:
    return METHODS[config["method"]].load("settings").describe(config)
