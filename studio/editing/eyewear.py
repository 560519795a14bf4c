"""Whether a photo shows glasses of any kind, so that an edit does not put a second pair over them."""

from functools import cache

import torch

from studio.faces.face import Face
from studio.locations import shipped_models_dir
from studio.models.checkpoint import Checkpoint, load_checkpoint

_SURE = 0.9  # Below this, deep-set eyes may pass for glasses.


def wears_glasses(face: Face, device: torch.device) -> bool:
    """`flf-portraits` reads only dark frames. `flf-faces` reads sunglasses and thin ones too."""
    reader = _reader(device)
    return bool(reader.encode_photos([face])["s"][0, reader.attributes.index("eyeglasses")] > _SURE)


@cache
def _reader(device: torch.device) -> Checkpoint:
    with torch.random.fork_rng(devices=[]):  # building it must not move the user's random numbers
        return load_checkpoint(shipped_models_dir() / "flf-faces", device)
