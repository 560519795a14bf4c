"""Images in one array with their factors, as dSprites (`.npz`) and 3D Shapes (HDF5) are published."""

import logging
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from studio.atomic import replacing
from studio.data.aligned_set import AlignedSet
from studio.data.aligning import Preprocessing
from studio.data.collection import Collection, Origin, column_name
from studio.data.digests import digest_of, digests_of
from studio.data.disk_cache import DiskCache, key_of
from studio.errors import StudioError, check_size
from studio.faces.shape import LANDMARK_COUNT

ARRAY_SUFFIXES = (".npz", ".h5", ".hdf5")
MAX_BYTES = 64_000_000_000
_SLAB = 64_000_000  # bytes that are read at a time; a larger set is unpacked into the cache
_IMAGES, _LABELS, _NAMES = (
    ("imgs", "images"),
    ("latents_classes", "labels"),
    ("factor_names", "latents_names"),
)
# The published files do not name their factors in a form that can be read without unpickling.
_PUBLISHED = {
    "dsprites": {"colour": 1, "shape": 3, "scale": 6, "orientation": 40, "x": 32, "y": 32},
    "3dshapes": {
        "floor_hue": 10,
        "wall_hue": 10,
        "object_hue": 10,
        "scale": 8,
        "shape": 4,
        "orientation": 15,
    },
}


def read_arrays(path: Path) -> Collection:
    try:
        if path.suffix.lower() == ".npz":
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                return _collection(path, arrays, _npz_slabs)
        with _h5py(path).File(path) as arrays:
            return _collection(path, arrays, _hdf5_slabs)
    except (OSError, ValueError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise StudioError(
            f"{path} is damaged, or does not hold plain arrays: fetch or save it again."
        ) from error


def array_collection(name: str, pixels: np.ndarray, factors: Mapping[str, Any], **origin: Any) -> Collection:
    table = pd.DataFrame({"id": np.arange(len(pixels)).astype(str), "path": "", **factors})
    varied = tuple(name for name in factors if table[name].nunique() > 1)
    return Collection(name, table, Origin("resize", benchmark=True, pixels=pixels, factors=varied, **origin))


def aligned_arrays(collection: Collection, preprocessing: Preprocessing) -> AlignedSet:
    """The images are resized when they are read, so that they are neither held in memory nor cached."""
    pixels, size, folder = collection.origin.pixels, preprocessing.size, DiskCache().folder
    assert isinstance(pixels, np.ndarray)
    indices, recipe = collection.table.index.to_numpy(), key_of(preprocessing)[:12]

    def read(rows: np.ndarray) -> np.ndarray:
        images = np.asarray(pixels[indices[rows]])
        if type(preprocessing) is Preprocessing and images.shape[1:3] == (size, size):
            return images if images.ndim == 4 else images[..., None].repeat(3, axis=3)
        return np.array([preprocessing(image).square for image in images], np.uint8).reshape(
            -1, size, size, 3
        )

    keys = np.array([recipe + digest for digest in digests_of(collection)], object)
    landmarks = np.broadcast_to(np.float32("nan"), (len(indices), LANDMARK_COUNT, 2))
    none = pd.DataFrame({"id": [], "reason": []})
    return AlignedSet(
        collection, preprocessing, "", folder, none, folder, 0, np.arange(len(indices)), read, keys, landmarks
    )


def _collection(path: Path, arrays: Any, slabs_of: Any) -> Collection:
    images, labels, names = (
        next((k for k in keys if k in arrays), "") for keys in (_IMAGES, _LABELS, _NAMES)
    )
    if not images:
        raise StudioError(
            f"{path} holds no images: name them imgs or images, and their factors latents_classes or labels. "
            "A file of codes is given as a model."
        )
    shape, slabs = slabs_of(arrays, images)
    if not (len(shape) == 3 or (len(shape) == 4 and {shape[1], shape[3]} & {1, 3})) or 0 in shape:
        raise StudioError(f"The {images} of {path} have the shape {shape}: give (N, H, W) or (N, H, W, 3).")
    check_size(path, math.prod(shape), MAX_BYTES, "unpacked images")
    values = np.asarray(arrays[labels]) if labels else np.empty((shape[0], 0))
    if values.ndim not in (1, 2) or len(values) != shape[0]:
        raise StudioError(
            f"{path} has {shape[0]:,} images, and {labels} of shape {values.shape}: give a row each."
        )
    columns = list(values.T) if values.ndim == 2 else [values]
    factors = _factor_names(path, columns, np.asarray(arrays[names]).astype(str).tolist() if names else [])
    fingerprint = digest_of((str(path),))
    pixels = _unpacked(path, shape, slabs, fingerprint)
    return array_collection(
        path.stem, pixels, dict(zip(factors, columns, strict=True)), fingerprint=fingerprint
    )


def _factor_names(path: Path, columns: Sequence[np.ndarray], given: list[str]) -> list[str]:
    if given:
        names = list(map(column_name, given))
        if len({*names, "id", "path"}) != len(columns) + 2 or len(names) != len(columns):
            raise StudioError(
                f"{path} has {len(columns)} factors: give each a name of its own, not id or path."
            )
        return names
    counts = [len(pd.unique(column)) for column in columns]
    for name, factors in _PUBLISHED.items():
        if counts == list(factors.values()) or (name in path.name.lower() and len(counts) == len(factors)):
            return list(factors)
    return [f"factor_{number}" for number in range(len(columns))]


def _npz_slabs(arrays: Any, name: str) -> tuple[tuple[int, ...], Iterator[np.ndarray]]:
    member, formats = arrays.zip.open(f"{name}.npy"), np.lib.format
    first = formats.read_magic(member) == (1, 0)
    shape, fortran, kind = (formats.read_array_header_1_0 if first else formats.read_array_header_2_0)(member)

    def slabs() -> Iterator[np.ndarray]:
        if fortran:  # Its images do not lie one after the other.
            yield arrays[name]
            return
        size = math.prod(shape[1:]) * kind.itemsize
        while data := member.read(size * max(1, _SLAB // size)):
            yield np.frombuffer(data, kind).reshape(-1, *shape[1:])

    return shape, slabs()


def _hdf5_slabs(arrays: Any, name: str) -> tuple[tuple[int, ...], Iterator[np.ndarray]]:
    """Each slab is of whole chunks, because reading one image would unpack all the chunks that it is in."""
    images = arrays[name]
    chunk = (images.chunks or (1,))[0]
    step = chunk * max(1, _SLAB * len(images) // max(1, chunk * images.nbytes))
    return images.shape, (images[start : start + step] for start in range(0, len(images), step))


def _unpacked(
    path: Path, shape: tuple[int, ...], slabs: Iterator[np.ndarray], fingerprint: str
) -> np.ndarray:
    """`uint8` images with the channels last. A large set is mapped from a file in the cache."""
    if math.prod(shape) <= _SLAB:
        pixels = np.concatenate(list(_as_pixels(path, slabs)))
        if len(pixels) != shape[0]:
            raise EOFError
        return _channels_last(pixels)
    file = DiskCache().folder / "arrays" / f"{fingerprint}.bytes"
    whole = file.is_file() and file.stat().st_size == math.prod(shape)
    if not whole or next(DiskCache().get("unpacked", [fingerprint])) != _spot_check(file):
        size = math.prod(shape) / 1e9
        logging.getLogger("studio").warning(f"Unpacking {path.name} into {file.parent}, once: {size:.1f} GB.")
        with replacing(file) as draft, draft.open("wb") as out:
            out.writelines(slab.tobytes() for slab in _as_pixels(path, slabs))
        DiskCache().put("unpacked", {fingerprint: _spot_check(file)})
    return _channels_last(np.memmap(file, np.uint8, "r", shape=shape))


def _spot_check(file: Path) -> bytes:
    """A checksum of a thousand places in the file. Reading all its gigabytes would slow each start."""
    data = np.memmap(file, np.uint8, "r")
    return key_of(
        [zlib.crc32(data[at : at + 4096].data) for at in range(0, len(data), 1 + len(data) // 999)]
    ).encode()


def _as_pixels(path: Path, slabs: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """The first slab shows whether white is 1, as in dSprites, or 255."""
    white = 0
    for slab in slabs:
        white = white or (1 if slab.max() <= 1 else 255)
        if not 0 <= slab.min() <= slab.max() <= white:
            raise StudioError(
                f"The pixels of {path} run from {slab.min():g} to {slab.max():g}: give 0 to 1, or 0 to 255."
            )
        scaled = slab * np.uint8(255 // white)
        yield (scaled.round() if scaled.dtype.kind == "f" else scaled).astype(np.uint8, copy=False)


def _channels_last(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 4 and pixels.shape[3] not in (1, 3):
        pixels = np.moveaxis(pixels, 1, 3)
    return pixels[..., 0] if pixels.shape[3:] == (1,) else pixels


def _h5py(path: Path) -> Any:
    try:
        import h5py  # late: it is an extra
    except ImportError as error:
        raise StudioError(f"{path} needs a reader of HDF5: pip install h5py.") from error
    return h5py
