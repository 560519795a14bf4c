"""Finding and aligning faces in small photos with the shipped models, beside plain dlib with its full one."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import dlib
import numpy as np
from PIL import Image
from timing import faster, median_seconds, row

import studio
from studio.data.gallery import gallery_photos
from studio.faces import landmark_model
from studio.faces.alignment import align

PHOTOS = 200


def small_photos(folder):
    """Those of LFW and CelebA where `STUDIO_TEST_DATA` has them, and otherwise the gallery at their size."""
    if data := os.environ.get("STUDIO_TEST_DATA"):
        sets = {"LFW": "lfw", "CelebA": "celeba128"}
        return {name: sorted(Path(data, part).rglob("*.jpg"))[:PHOTOS] for name, part in sets.items()}
    for path in gallery_photos():
        Image.open(path).resize((128, 128)).save(Path(folder, path.name))
    return {"the gallery": sorted(Path(folder).iterdir())}


def measure():
    cv2.setNumThreads(1)
    if not landmark_model.installed_full_path():
        yield row("Preparing small photos", "not measured: the peer needs dlib's full landmark model")
        return
    detector = dlib.get_frontal_face_detector()
    predictor = dlib.shape_predictor(str(landmark_model.installed_full_path()))

    def plain(path):
        """As quick as dlib gets: it enlarges only a photo in which it finds no face at its own size."""
        image = np.array(Image.open(path))
        if boxes := detector(image, 0) or detector(image, 1):
            dlib.get_face_chip(image, predictor(image, boxes[0]), 64)

    def ours(path):
        try:
            face = studio.load_face(path)
        except studio.StudioError:
            return
        align(face.image, face.landmarks, 64)

    def with_model(name, paths):
        os.environ[landmark_model.SETTING] = name
        return [ours(path) for path in paths]

    with TemporaryDirectory() as folder:
        for name, paths in small_photos(folder).items():
            jobs = {"dlib": lambda paths=paths: [plain(path) for path in paths]}
            for model in landmark_model.SHIPPED:
                jobs[model] = lambda model=model, paths=paths: with_model(model, paths)
            seconds = {job: total / len(paths) for job, total in median_seconds(jobs, rounds=5).items()}
            for model, at_least in (("fast", 1), ("compact", 0)):
                measured = f"Loading and aligning a photo of {name}, with landmarks-{model}"
                yield faster(measured, seconds[model], "plain dlib", seconds["dlib"], at_least)
