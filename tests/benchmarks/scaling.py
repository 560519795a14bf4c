"""Ten times the images, through prepare, encode and neighbours."""

from functools import partial

import numpy as np
from neighbours import random_explorer
from PIL import Image
from timing import median_seconds, seconds, slower

import studio
from studio.data.gallery import gallery_photos
from studio.data.preparing import prepare
from studio.locations import cache_dir


def measure():
    model, small = (
        studio.load_model("dag-faces", "cpu"),
        [Image.open(path).resize((160, 160)) for path in gallery_photos()],
    )
    (folder := cache_dir() / "photos").mkdir()
    for number in range(2020):
        small[number % len(small)].save(folder / f"{number}.jpg")
    photos, preparing, encoding = studio.open_collection(folder), [], []
    for count in (20, 200, 2000):  # the first only warms up
        some, out = photos.select(np.arange(count)), cache_dir() / str(count)
        preparing.append(seconds(partial(prepare, some, model.encoder.preprocessing, out, workers=1)))
        encoding.append(median_seconds({0: partial(model.encode, studio.open_collection(out))}, rounds=3)[0])
    yield slower("Preparing 2,000 photos", preparing[2], "200", preparing[1], 12)
    yield slower("Encoding 2,000 faces", encoding[2], "200", encoding[1], 12)
    times = median_seconds(
        {count: partial(random_explorer(count).neighbours, 5) for count in (10_000, 100_000)}, rounds=30
    )
    yield slower("A query among 100,000 codes", times[100_000], "10,000", times[10_000], 12)
