"""A model with a decoder whose every answer is known, to be named as FILE.py:NAME."""

import numpy as np

STYLE = "<b>style"


class Painter:
    """It paints the top half in the colour `ink`. The bottom half shows where the ink lies, as a colour."""

    def encode(self, images):
        images = np.array(images) / 255
        weight, steps = images.max(axis=3), np.linspace(0, 1, images.shape[1])
        x, y = (weight.sum(axis) @ steps / weight.sum(axis=(1, 2)) for axis in (1, 2))
        return {"ink": images.max(axis=(1, 2)), STYLE: np.column_stack([x / 2, y / 4, 0 * x])}

    def decode(self, codes):
        halves = np.stack([codes["ink"], codes[STYLE]], axis=1)
        return halves[:, :, None].repeat(16, axis=1).repeat(32, axis=2)
