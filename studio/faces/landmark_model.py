"""Choosing and running the 68-point landmark model."""

import hashlib
import os
from collections.abc import Callable
from contextlib import chdir, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from safetensors import SafetensorError

from studio.errors import StudioError
from studio.faces import compact
from studio.faces.detection import Box
from studio.faces.resample import cut, square_matrix
from studio.faces.shape import LANDMARK_COUNT, invert, transform
from studio.locations import cache_dir, shipped_models_dir

SETTING = "STUDIO_LANDMARKS"
FULL_NAME = "shape_predictor_68_face_landmarks.dat"
FULL_SHA256 = "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f"
DEBIAN_PATH = Path("/usr/share/dlib") / FULL_NAME
COMPACT, FAST = SHIPPED = ("compact", "fast")  # Each has a folder, landmarks-NAME.
_DLIB_PATCH = 400  # dlib rounds to whole pixels, so small faces are enlarged for it.


@dataclass(frozen=True)
class LandmarkModel:
    id: str  # its kind and the start of its checksum; results record this
    patch_size: int
    predict: Callable[[np.ndarray], np.ndarray]

    @property
    def needs_detector(self) -> bool:
        """The fast model can also start from a rough guess of where the face is."""
        return not self.id.startswith(FAST)

    def locate(self, grey: np.ndarray, box: Box, tilt: float = 0) -> np.ndarray:
        """The landmarks of the face in `box`, in photo pixels. It leans by about `tilt` degrees clockwise."""
        patch, matrix = cut_patch(grey, box, self.patch_size, tilt)
        return transform(self.predict(patch), invert(matrix))


def cut_patch(grey: np.ndarray, box: Box, size: int, tilt: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """The square whose middle half is `box`, and the matrix from the photo to it."""
    matrix = square_matrix(np.array([box.x, box.y]), 2 * box.side, size)
    if tilt:
        matrix = cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, tilt, 1) @ np.vstack([matrix, (0, 0, 1)])
    return cut(grey, matrix, size), matrix


def shipped_path(name: str) -> Path:
    return shipped_models_dir() / f"landmarks-{name}" / "model.safetensors"


def downloaded_path() -> Path:
    return cache_dir() / "landmarks" / FULL_NAME


def installed_full_path() -> Path | None:
    if DEBIAN_PATH.is_file():
        return DEBIAN_PATH
    return downloaded_path() if downloaded_path().is_file() else None


def choose(fast: bool = False) -> tuple[Path, str]:
    """The model file in force, and where that choice came from. `fast` picks between ours."""
    setting = os.environ.get(SETTING)
    ours = FAST if fast else COMPACT
    if setting in (*SHIPPED, "shipped"):
        return shipped_path(ours if setting == "shipped" else setting), f"shipped, chosen by {SETTING}"
    if setting:
        path = Path(setting).expanduser()
        if not path.is_file():
            raise StudioError(f"{SETTING} names {path}, which is not a file: correct it or unset it.")
        return path, f"chosen by {SETTING}"
    if full := installed_full_path():
        return full, "from Debian's libdlib-data" if full == DEBIAN_PATH else "downloaded"
    return shipped_path(ours), "shipped"


def current(fast: bool = False) -> LandmarkModel:
    return load(choose(fast)[0])


@cache
def identify(path: Path) -> str:
    """A model file's id, without the cost of loading it."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if path.suffix == ".safetensors":
        kind = FAST if path.parent.name == f"landmarks-{FAST}" else COMPACT
    else:
        kind = "dlib-68" if digest == FULL_SHA256 else "custom"
    return f"{kind}:{digest[:12]}"


@cache
def load(path: Path) -> LandmarkModel:
    refusal = StudioError(
        f"{path} is not a 68-point landmark model: point {SETTING} at an unpacked dlib predictor, "
        "or set it to 'shipped'."
    )
    try:
        if path.suffix == ".safetensors":
            model = LandmarkModel(identify(path), compact.PATCH, compact.load_predictor(path))
        else:
            model = LandmarkModel(identify(path), _DLIB_PATCH, _dlib_predictor(path))
        trial = model.predict(np.zeros((model.patch_size,) * 2, np.uint8))
    except (OSError, RuntimeError, ValueError, KeyError, TypeError, MemoryError, SafetensorError) as error:
        raise refusal from error
    if len(trial) != LANDMARK_COUNT:
        raise refusal
    return model


def _dlib_predictor(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    import dlib  # Imported late, as training hosts may lack it.

    # On Windows, dlib's narrow file calls may not reach a folder such as C:\Users\José.
    from_within = os.name == "nt" and not str(path).isascii()
    with chdir(path.parent) if from_within else nullcontext():
        predictor = dlib.shape_predictor(path.name if from_within else str(path))
    low, high = _DLIB_PATCH // 4, 3 * _DLIB_PATCH // 4 - 1
    middle = dlib.rectangle(low, low, high, high)
    return lambda patch: np.array([(p.x, p.y) for p in predictor(patch, middle).parts()], float)
