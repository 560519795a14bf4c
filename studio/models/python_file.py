"""`FILE.py:NAME`: a model that a user's own file defines. Opening it runs that file."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

from studio.data.digests import array_digest, digest_of
from studio.data.disk_cache import key_of
from studio.errors import StudioError, StudioWarning
from studio.models.custom import CustomModel, described
from studio.tensor_file import checksum


class PythonFileModel(CustomModel):
    """`NAME` is an object with `encode`, or a class or function that makes one from no arguments."""

    def __init__(self, path: Path, name: str) -> None:
        if not path.is_file():
            raise StudioError(f"{path} does not exist: check the path before the colon.")
        path = path.resolve()
        module, model = _run(path, name)
        super().__init__(model, name)
        self.source = f"{path}:{name}"
        parts = list(_parts([model, vars(module)], set()))
        for part in parts:
            if isinstance(part, torch.nn.Module):
                part.eval()
        # This is taken before any encoding, which may leave features or counts in the model.
        self._checksum = _checksum(path, name, parts)

    @cached_property
    def recipe(self) -> Mapping[str, Any]:  # type: ignore[override]
        """Its codes of one image, so that the cache also follows weights that the checksum cannot reach."""
        with suppress(StudioError), warnings.catch_warnings(action="ignore", category=StudioWarning):
            return {code: array_digest(values) for code, values in self.encode_sample().items()}
        return {}

    def call(self, method: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        with torch.no_grad():
            return method(*arguments, **named)

    def checksum(self) -> str:
        return self._checksum


def _run(path: Path, name: str) -> tuple[ModuleType, Any]:
    module = ModuleType(f"studio_model_{key_of(str(path))[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.insert(0, str(path.parent))  # As a script may, the file imports the files beside it.
    try:
        # An import would trust stale bytecode if the file was edited twice within a second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        if name.partition(".")[0] not in vars(module):
            own = [n for n, each in vars(module).items() if _is_model(each)]
            raise StudioError(
                f"{path} defines no {name}: name {' or '.join(own) or 'a class with `encode`'}."
            )
        found = attrgetter(name)(module)
        makes_one = isinstance(found, type) or not (_is_model(found) or isinstance(found, torch.nn.Module))
        return module, found() if makes_one and callable(found) else found
    except StudioError:
        raise
    except (Exception, SystemExit) as error:
        raise StudioError(
            f"{path} raised {described(error)} as {name} was made: mend the file. "
            "A class or function must need no arguments."
        ) from error
    finally:
        sys.path.remove(str(path.parent))


def _is_model(value: Any) -> bool:
    return not isinstance(value, str | ModuleType) and callable(getattr(value, "encode", None))


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    """Everything that can be reached from `value` through attributes and containers, in a fixed order."""
    if isinstance(value, str | bytes | int | float | Path | np.generic | None):
        yield value
    elif id(value) not in seen and not isinstance(value, ModuleType):
        seen.add(id(value))
        yield value
        members: Any = ()
        if isinstance(value, Mapping):
            members = [each for key, each in value.items() if not str(key).startswith("__")]
        elif isinstance(value, list | tuple):
            members = value
        elif not isinstance(value, type) or value.__module__.startswith("studio_model_"):
            members = [each for key, each in getattr(value, "__dict__", {}).items() if key[:2] != "__"]
            members += [type(value)] * (not isinstance(value, type))
        for member in members:
            yield from _parts(member, seen)


def _checksum(path: Path, name: str, parts: list[Any]) -> str:
    """Of the file, the files beside it that it imported, and all weights and settings in the model.

    It is empty if the model holds no tensor or array, as its weights may then lie where we cannot see them.
    """
    tensors = {f"{at:08}": part.detach() for at, part in enumerate(parts) if isinstance(part, torch.Tensor)}
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    if not (tensors or arrays):
        return ""
    files = (str(vars(module).get("__file__")) for module in list(sys.modules.values()) if module)
    beside = sorted({file for file in files if Path(file).parent == path.parent})
    plain = [part for part in parts if isinstance(part, str | bytes | int | float | np.generic | None)]
    try:
        weights = checksum(tensors), [array_digest(np.atleast_1d(array)) for array in arrays]
    except (RuntimeError, TypeError, ValueError):  # sparse tensors and arrays of objects have no plain bytes
        return ""
    return key_of(name, digest_of(tuple(beside)), weights, plain)
