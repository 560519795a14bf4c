"""Codes are kept in the cache, by the model's checksum and the image's content."""

import json

import numpy as np

from studio.data.aligned_set import AlignedSet
from studio.data.disk_cache import DiskCache, key_of
from studio.models.encoder import Codes, Encoder
from studio.progress import Progress

_CHUNK = 512


def cached_codes(encoder: Encoder, data: AlignedSet, progress: Progress) -> Codes:
    if not encoder.takes_images:
        return encoder.codes_of(data.collection.table)
    if not (checksum := encoder.checksum()):
        return encoder.encode(data, progress=progress)
    sizes, keys, cache = encoder.code_sizes, data.keys(), DiskCache()
    kind = f"codes-{key_of(checksum, json.dumps(encoder.recipe))[:16]}"
    joined, missing = np.empty((len(data), sum(sizes.values())), np.float32), []
    for row, stored in enumerate(cache.get(kind, keys)):
        if stored is None:
            missing.append(row)
        else:
            joined[row] = np.frombuffer(stored, np.float32)
    for start in range(0, len(missing), _CHUNK):
        rows = np.array(missing[start : start + _CHUNK])
        joined[rows] = np.hstack(list(encoder.encode_squares(data.squares(rows)).values()))
        cache.put(kind, {keys[row]: joined[row].tobytes() for row in rows})
        progress(f"Encoding with {encoder.name}", start + len(rows), len(missing))
    return dict(zip(sizes, np.split(joined, np.cumsum(list(sizes.values()))[:-1], axis=1), strict=True))
