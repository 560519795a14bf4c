"""Faces whose contrast is far beyond what a portrait model learnt from."""

from dataclasses import replace

import cv2
import numpy as np

import studio
from studio.data.gallery import GALLERY_DIR


def in_black_glasses(name):
    face = studio.load_face(GALLERY_DIR / name, fast=True)
    image = ((face.image - 110.0) * 2.2 + 150).clip(0, 255).astype(np.uint8)
    for eye in (face.landmarks[36:42], face.landmarks[42:48]):
        cv2.circle(image, eye.mean(axis=0).astype(int).tolist(), int(np.ptp(eye[:, 0])), (0, 0, 0), -1)
    return replace(face, image=image)


def test_harsh_photos_of_two_people_do_not_get_one_huge_d():
    model, names = studio.load_model("flf-portraits"), ["07-smiling.jpg", "20-neutral.jpg"]
    usual = np.linalg.norm(model.encode([GALLERY_DIR / name for name in names])["d"], axis=1)
    d = model.encode(list(map(in_black_glasses, names)))["d"]
    sizes = np.linalg.norm(d, axis=1)
    assert (sizes < 5 * usual).all()
    assert d[0] @ d[1] / sizes.prod() < 0.9
