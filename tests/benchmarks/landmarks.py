"""Finding and aligning faces in small photos with the shipped models, beside plain dlib with its full one."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import dlib
import numpy as np
from PIL import Image
from timing import faster, median_seconds, row, span

import studio
from studio.data.gallery import gallery_photos
from studio.faces import landmark_model
from studio.faces.alignment import align
from studio.faces.shape import eye_span
from studio.recipes.landmarks import celeba_photos, split_of

PHOTOS = 500


def small_photos(folder):
    """Test people of LFW and CelebA from `STUDIO_TEST_DATA`, or without that the gallery at their size."""
    if data := os.environ.get("STUDIO_TEST_DATA"):
        lfw = sorted(Path(data, "lfw").rglob("*.jpg"))
        return {
            "LFW": [path for path in lfw if split_of("wild", path.parent.name) == "test"][:PHOTOS],
            "CelebA": [
                photo.path for photo in celeba_photos(Path(data, "celeba128/labels.csv"), "test", PHOTOS)
            ],
        }
    for path in gallery_photos():
        Image.open(path).resize((128, 128)).save(Path(folder, path.name))
    return {"the gallery": sorted(Path(folder).iterdir())}


def measure():
    cv2.setNumThreads(1)
    if not (full_path := landmark_model.installed_full_path()):
        yield row("Preparing small photos", "not measured: the peer needs dlib's full landmark model")
        return
    detector = dlib.get_frontal_face_detector()
    predictor = dlib.shape_predictor(str(full_path))

    def plain(path):
        """As quick as dlib gets: it enlarges only a photo in which it finds no face at its own size."""
        image = np.array(Image.open(path))
        if boxes := detector(image, 0) or detector(image, 1):
            dlib.get_face_chip(image, predictor(image, boxes[0]), 64)

    def ours(path):
        try:
            face = studio.load_face(path)
        except studio.StudioError:
            return np.full((68, 2), np.nan)
        align(face.image, face.landmarks, 64)
        return face.landmarks

    def with_model(name, paths):
        os.environ[landmark_model.SETTING] = name
        return np.stack([ours(path) for path in paths])

    with TemporaryDirectory() as folder:
        for name, paths in small_photos(folder).items():
            jobs = {"dlib": lambda paths=paths: [plain(path) for path in paths]}
            for model in landmark_model.SHIPPED:
                jobs[model] = lambda model=model, paths=paths: with_model(model, paths)
            seconds = {job: total / len(paths) for job, total in median_seconds(jobs, rounds=3).items()}
            measured = f"Loading and aligning a photo of {name}, with landmarks-fast"
            yield faster(measured, seconds["fast"], "plain dlib", seconds["dlib"], 1)
            yield row("The same, with landmarks-compact", span(seconds["compact"]))

            full, fast, compact = (with_model(model, paths) for model in (str(full_path), "fast", "compact"))
            spans = np.array([eye_span(shape) for shape in full])
            errors = np.linalg.norm(np.stack([fast, compact]) - full, axis=3).mean(axis=2) / spans
            fast_error, compact_error = errors[:, np.isfinite(errors).all(axis=0)].mean(axis=1)
            found = (np.isfinite(shapes[:, 0, 0]).mean() for shapes in (fast, compact))
            yield row(
                "The fast model's distance from dlib's points, in eye spans",
                f"{fast_error:.2%}",
                f"compact, {compact_error:.2%}",
                "faces found: {:.1%} and {:.1%}".format(*found),
                "no more",
                fast_error <= compact_error,
            )
