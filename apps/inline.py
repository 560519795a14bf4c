"""Pictures inside a page's HTML, which spares the browser a second request for each."""

import base64
import io

import numpy as np
from PIL import Image


def source_of(picture: np.ndarray, lossless: bool = False) -> str:
    data, kind = io.BytesIO(), "png" if lossless else "jpeg"
    Image.fromarray(picture).save(data, kind, quality=92, subsampling=0, compress_level=1)
    return f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"
