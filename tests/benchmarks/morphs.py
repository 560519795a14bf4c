"""A morph's time, on a page's working copy and at 12 megapixels; and an average's memory."""

import tracemalloc
from itertools import cycle
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from timing import median_seconds, row, span, within

import studio
from studio.data.gallery import gallery_photos

KEEP = ("pose", "expression")


def enlarged(path, scale, height, width):
    face = studio.load_face(path)
    image = cv2.resize(face.image, None, fx=scale, fy=scale)
    top, left = (height - len(image)) // 2, (width - len(image)) // 2
    padded = np.pad(image, ((top, top), (left, left), (0, 0)), mode="edge")
    return studio.Face(padded, (face.landmarks + 0.5) * scale - 0.5 + (left, top))


def peak_megabytes(paths):
    tracemalloc.start()
    studio.average_faces(paths)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure():
    cv2.setNumThreads(1)
    photos = gallery_photos()
    small = cycle([[enlarged(path, 1, 640, 640) for path in photos[i : i + 10 : 9]] for i in range(20)])
    large = [enlarged(path, 6, 3000, 4000) for path in photos[:10:9]]
    seconds = median_seconds({"small": lambda: studio.morph(*next(small), keep=KEEP)}, rounds=40)
    yield within("A morph of a page's working copy, on one thread", seconds["small"], 0.1)
    seconds = median_seconds({"large": lambda: studio.morph(*large, keep=KEEP)}, rounds=3)
    yield row("A morph of 12-megapixel portraits, on one thread", span(seconds["large"]))

    with TemporaryDirectory() as folder:
        paths = [f"{folder}/{number}.jpg" for number in range(100)]
        for path, photo in zip(paths, photos, strict=False):
            face = enlarged(photo, 2, 1000, 1500)
            face.save(path)
            face.save(path.replace(".jpg", ".pts"))
        few, many = peak_megabytes(paths[:10]), peak_megabytes(paths)
    yield row(
        "The arrays held by an average of 100 photos of 1.5 megapixels",
        f"{many:.0f} MB",
        f"of 10 photos, {few:.0f} MB",
        f"{many / few - 1:+.1%}",
        "flat",
        many < 1.1 * few,
    )
