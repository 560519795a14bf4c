"""Pictures and arrays as text inside a page or a reply, which spares the browser a second request for each."""

import base64
import io

import numpy as np
from PIL import Image


def source_of(picture: np.ndarray, lossless: bool = False) -> str:
    data, kind = io.BytesIO(), "png" if lossless else "jpeg"
    Image.fromarray(picture).save(data, kind, quality=92, subsampling=0, compress_level=1)
    return file_source(data.getvalue(), kind)


def file_source(file: bytes, kind: str = "jpeg") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(file).decode()}"


def packed(numbers: np.ndarray) -> dict[str, str]:
    """What `unpack` in the browser turns into a typed array."""
    kind = np.dtype(np.float32) if numbers.dtype.kind == "f" else np.min_scalar_type(numbers.max(initial=0))
    data = base64.b64encode(numbers.astype(kind.newbyteorder("<")).tobytes()).decode()
    return {"type": kind.name, "data": data}
