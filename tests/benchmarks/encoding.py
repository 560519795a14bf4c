"""Encoding prepared faces beside the bare network, and preparing large photos beside plain dlib."""

from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import dlib
import numpy as np
import torch
from pages import twelve_megapixels
from timing import faster, median_seconds

import studio
from studio.data.preparing import prepare
from studio.data.preprocess import preprocess
from studio.faces import landmark_model


def measure():
    model = studio.load_model("dag-faces", "cpu")
    faces = preprocess(studio.open_collection(), model.encoder.preprocessing).select(np.arange(1280) % 128)
    side = model.encoder.network.config.crop[2]
    batch = torch.randn(model.encoder.batch_size, 3, side, side).contiguous(memory_format=torch.channels_last)

    @torch.no_grad()
    def bare():
        for _ in range(len(faces) // len(batch)):
            model.encoder.network(batch)

    times = median_seconds({"ours": lambda: model.encoder.encode(faces), "bare": bare}, rounds=7)
    yield faster("Encoding 1,280 prepared faces", times["ours"], "the bare network", times["bare"], 0.9)

    if not (full := landmark_model.installed_full_path()):
        raise SystemExit("This needs dlib's full landmark model: run `studio models get landmarks`.")
    detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(str(full))
    with TemporaryDirectory() as photos, TemporaryDirectory() as out:
        paths = [twelve_megapixels(f"{number}-neutral.jpg", photos) for number in range(10, 14)]

        def plain():
            for image in map(dlib.load_rgb_image, paths):
                predictor(image, detector(image, 0)[0])

        def ours():
            prepare(
                studio.open_collection(photos), model.encoder.preprocessing, Path(mkdtemp(dir=out)), workers=1
            )

        times = median_seconds({"ours": ours, "plain": plain}, rounds=3)
    yield faster(
        "Preparing a 12-megapixel photo, on one core", times["ours"] / 4, "plain dlib", times["plain"] / 4, 5
    )
