"""Loading and saving photos. Images are RGB `uint8`, `(H, W, 3)`."""

import io
import os
import struct
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngInfo

from studio.atomic import replacing
from studio.errors import StudioError
from studio.faces.shape import LANDMARK_COUNT

PhotoSource = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | np.ndarray

MAX_PIXELS = 150_000_000
MAX_SIDE = 32_000  # OpenCV's remap addresses pixels with 16 bits.
_NEARLY_WHITE = 230
FORMAT_NAMES = "JPEG, PNG, WebP, AVIF, GIF, TIFF, BMP, PGM or HEIC"
# Pillow's formats, without those that it only identifies, or hands to an outside program as it does EPS.
_SUFFIXES_OF = {
    "JPEG": "jpg jpeg jfif jpe mpo",
    "PNG": "png apng",
    "WEBP": "webp",
    "TIFF": "tif tiff",
    "BMP": "bmp",
    "PPM": "pgm ppm pbm pnm pfm",
    "GIF": "gif",
    "AVIF": "avif avifs",
    "HEIF": "heic heif hif",
    "JPEG2000": "jp2 j2k j2c jpc jpf jpx",
    "FITS": "fit fits",
    "SGI": "sgi rgb rgba bw",
    "SUN": "ras",
    **{
        name.upper(): name
        for name in ("psd", "qoi", "dds", "pcx", "dcx", "ico", "icns", "xbm", "xpm", "dib", "tga")
    },
}
SUFFIXES = frozenset(f".{suffix}" for suffixes in _SUFFIXES_OF.values() for suffix in suffixes.split())
FIRST_SUFFIXES = frozenset(  # those that the first release read
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".heic", ".heif"}
)
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 3},
    ".jpg": {"quality": 95, "subsampling": 0},
    ".jpeg": {"quality": 95, "subsampling": 0},
    ".webp": {"quality": 95},
    ".tif": {},
    ".tiff": {},
    ".bmp": {},
}


def name_of(source: PhotoSource) -> str:
    """What messages call this photo."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source).encode(errors="backslashreplace").decode()  # It may not be UTF-8.
    return str(getattr(source, "filename", "") or getattr(source, "name", "") or "the given image")


def load_photo(source: PhotoSource, name: str | None = None) -> np.ndarray:
    """The upright sRGB pixels of a path, bytes, an open file, a PIL image or an array."""
    name = name or name_of(source)
    if isinstance(source, np.ndarray):
        return _from_array(source, name)
    if isinstance(source, str | os.PathLike):
        source = Path(source).expanduser()
        if source.is_dir():
            raise StudioError(f"{name} is a folder: give one photo.")
    elif isinstance(source, bytes | bytearray | memoryview):
        source = io.BytesIO(source)
    elif isinstance(source, io.TextIOBase):
        raise StudioError(f"{name} was opened as text: open it with 'rb', or give its path.")
    elif not isinstance(source, Image.Image) and not hasattr(source, "read"):
        raise StudioError(f"A {type(source).__name__} is not a photo: give a path, a PIL image or an array.")
    try:
        if isinstance(source, Image.Image):
            return _from_pil(source, name)
        # Our own pixel limit stands in for Pillow's warning.
        quiet = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
        with quiet, Image.open(source, formats=_formats()) as opened:
            return _from_pil(opened, name)
    except FileNotFoundError as error:
        raise StudioError(f"{name} does not exist: check the path.") from error
    except PermissionError as error:
        raise StudioError(f"{name} may not be read: check its permissions.") from error
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except UnidentifiedImageError as error:
        raise StudioError(f"{name} is not a readable photo: save it as {FORMAT_NAMES}.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, struct.error) as error:
        raise StudioError(f"{name} is damaged or cut short: copy or export the photo again.") from error


def save_photo(image: np.ndarray, path: Path, notes: Mapping[str, str] | None = None) -> None:
    """Write the format that the suffix names. A PNG also keeps `notes`, as text chunks."""
    check_savable(path)
    chunks = PngInfo()
    for key, text in (notes or {}).items():
        chunks.add_text(key, text)
    with replacing(path) as draft:
        Image.fromarray(image).save(draft, pnginfo=chunks, **_SAVE_OPTIONS[path.suffix.lower()])


def check_savable(path: Path) -> None:
    if path.suffix.lower() not in _SAVE_OPTIONS:
        raise StudioError(f"Cannot save {path}: end its name in one of {', '.join(_SAVE_OPTIONS)}.")


@cache
def _formats() -> list[str]:
    with suppress(ImportError):  # Training hosts may lack it.
        import pillow_heif

        pillow_heif.register_heif_opener()
    Image.init()
    return [name for name in _SUFFIXES_OF if name in Image.OPEN]


def _too_large(name: str) -> StudioError:
    return StudioError(
        f"{name} is past the limit of {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} pixels a side: "
        "shrink or crop it."
    )


def _check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise _too_large(name)


def _from_pil(image: Image.Image, name: str) -> np.ndarray:
    _check_size(*image.size, name)
    profile = image.info.get("icc_profile")
    image = ImageOps.exif_transpose(image)
    if image.mode == "F":
        return _from_array(np.asarray(image), name)
    if image.mode.startswith("I"):  # This is 16-bit grey, which `convert` would clip to white.
        return _from_array(np.asarray(image).clip(0, 65535).astype(np.uint16), name)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    image = _in_srgb(image, profile)
    return np.array(image) if alpha is None else _on_a_ground(image, alpha)


def _on_a_ground(image: Image.Image, alpha: Image.Image) -> np.ndarray:
    """White, or black for a picture that white would hide, such as a digit drawn in white."""

    def on(colour: str) -> np.ndarray:
        return np.array(Image.composite(image, Image.new("RGB", image.size, colour), alpha))

    on_white = on("white")
    return on("black") if on_white.min() >= _NEARLY_WHITE and alpha.getbbox() else on_white


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Phones save Display P3; without this conversion their colours would fade."""
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if profile:
        # As in any viewer, a profile that is broken or does not fit the pixels is ignored.
        with suppress(ImageCms.PyCMSError, OSError):
            embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in ImageCms.getProfileDescription(embedded):
                srgb = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(image, embedded, srgb, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(array: np.ndarray, name: str) -> np.ndarray:
    if array.shape == (LANDMARK_COUNT, 2):
        raise StudioError(f"{name} looks like landmarks, not a photo: give studio.Face(image, landmarks).")
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise StudioError(f"{name} has shape {array.shape}: give (H, W), (H, W, 3) or (H, W, 4).")
    _check_size(array.shape[1], array.shape[0], name)
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype != np.uint8:
        if array.dtype.kind not in "fiu" or not (array.min() >= 0 and array.max() <= 255):
            raise StudioError(f"{name} has values outside 0 to 255: give uint8, or floats from 0 to 1.")
        unit_range = array.dtype.kind == "f" and array.max() < 1.5  # Resampling overshoots 1 a little.
        array = np.rint(array.clip(0, 1) * 255 if unit_range else array).astype(np.uint8)
    if array.ndim == 3 and array.shape[2] == 3:
        return np.ascontiguousarray(array)
    return _from_pil(Image.fromarray(array), name)
