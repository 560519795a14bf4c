"""The codes of examined images. Those of our own models come from the cache where they can."""

from dataclasses import asdict

import numpy as np

from studio.evaluation.encoders import LiveEncoder, own_model
from studio.explore.examining import Examined
from studio.explore.shelf import Shelf, key_of
from studio.models.model import Codes
from studio.progress import Progress

_BATCH = 512


def encode(encoder: LiveEncoder, examined: Examined, shelf: Shelf, progress: Progress) -> Codes:
    count, job = len(examined.keys), f"Encoding with {encoder.name}"

    def fresh(rows: np.ndarray) -> Codes:
        return encoder.of_squares(examined.squares(rows), examined.landmarks[rows])

    if (model := own_model(encoder)) is None:
        parts = []
        for rows in _batches(np.arange(count)):
            parts.append(fresh(rows))
            progress(job, int(rows[-1]) + 1, count)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    kind = f"codes-{key_of(model._checksum(), asdict(model._network.shape))[:16]}"
    sizes = model._network.code_sizes
    joined, missing = np.empty((count, sum(sizes.values())), np.float32), []
    for row, stored in enumerate(shelf.get(kind, examined.keys.tolist())):
        if stored is None:
            missing.append(row)
        else:
            joined[row] = np.frombuffer(stored, np.float32)
    done = 0
    for rows in _batches(np.array(missing, int)):
        codes = fresh(rows)
        joined[rows] = np.hstack([codes[name] for name in sizes])
        shelf.put(kind, {examined.keys[row]: joined[row].tobytes() for row in rows})
        done += len(rows)
        progress(job, done, len(missing))
    return dict(zip(sizes, np.split(joined, np.cumsum(list(sizes.values()))[:-1], axis=1), strict=True))


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
