"""Train the judge of landmarks on real photos: as they are, covered, turned, and fitted from a poor start."""

import json
import zlib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from safetensors.numpy import save
from sklearn.neural_network import MLPClassifier

from studio.atomic import replacing, write_text
from studio.faces import landmark_model
from studio.faces.detection import Box
from studio.faces.fit_check import FitCheck, fit_features
from studio.faces.shape import eye_span, spread
from studio.recipes.landmarks import Photo, celeba_photos, detect, public_photos
from studio.recipes.teacher import full_model

KINDS = GOOD, MASKED, MISSED, TURNED, NO_FACE = ("as taken", "masked", "missed", "turned", "no face")
FALSE_ALARMS = 0.007  # the share of the validation photos, as taken, that is called doubtful
MISSED_BY = 0.1  # of the eye span, on average
CELEBA_PHOTOS = 6000
COPIES = {"wild": 1, "studio": 8}


def with_mask(image: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A grey photo with a mask over the nose and mouth: of any shade, and plain, pleated or patterned."""
    size, first = spread(landmarks), rng.integers(1, 4)
    outline = np.vstack([landmarks[first : 17 - first], landmarks[rng.integers(28, 30)]])
    outline = outline + rng.normal(0, 0.04 * size, outline.shape)
    cover = cv2.fillPoly(np.zeros(image.shape, np.float32), [outline.round().astype(np.int32)], (1,))
    ys, xs = np.indices(image.shape) / size
    pleats = np.sin(rng.uniform(8, 25) * (ys + rng.normal(0, 0.1) * xs)) * rng.choice([0, 6, 15])
    shading, pattern = (
        cv2.resize(rng.normal(size=(1 + np.divide(image.shape, size * grain)).astype(int)), image.shape[::-1])
        for grain in (0.8, rng.uniform(0.05, 0.3))
    )
    cloth = rng.uniform(15, 240) + pleats + 15 * shading + rng.choice([1, 4, 30]) * pattern
    cover = cv2.GaussianBlur(cover, (0, 0), size / 60)
    return (image + cover * (cloth - image)).clip(0, 255).astype(np.uint8)


def not_a_face(grey: np.ndarray, box: Box, rng: np.random.Generator) -> np.ndarray:
    """An enlarged corner of the photo, or noise of any grain and contrast."""
    height, width = grey.shape
    if rng.random() < 0.7:
        side = round(box.side * rng.uniform(0.2, 0.6))
        part = grey[:: rng.choice([1, -1]), :: rng.choice([1, -1])][:side, :side]
    else:
        part = (
            rng.normal(128, rng.choice([0, 3, 15, 50]), rng.integers(2, 100, 2)).clip(0, 255).astype(np.uint8)
        )
    return cv2.resize(np.ascontiguousarray(part), (width, height))


def examples(photo: Photo) -> list[tuple[str, np.ndarray]]:
    """The kind and the features of some fits to one photo, by dlib's model or by our fast one."""
    cv2.setNumThreads(1)
    grey, box = detect(photo)
    if box is None:
        return []
    rng, truth = np.random.default_rng(zlib.crc32(photo.path.name.encode())), full_model().locate(grey, box)
    models = [full_model(), landmark_model.load(landmark_model.shipped_path(landmark_model.FAST))]
    fits = []
    for _ in range(COPIES[photo.kind]):
        fits += [(GOOD, grey, model.locate(grey, box)) for model in models]
        model, masked = models[rng.integers(2)], with_mask(grey, truth, rng)
        fits.append((MASKED, masked, model.locate(masked, box)))
        turn = cv2.getRotationMatrix2D((box.x, box.y), rng.choice([90, 180, 180, 270]), 1)
        turned = cv2.warpAffine(grey, turn, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        fits.append((TURNED, turned, model.locate(turned, box)))
        other = not_a_face(grey, box, rng)
        fits.append((NO_FACE, other, models[1].locate(other, box)))
        shift, scale = rng.normal(0, 0.25 * box.side, 2), rng.lognormal(0.1, 0.35)
        astray = models[1].locate(grey, Box(box.x + shift[0], box.y + shift[1], box.side * scale))
        if np.linalg.norm(astray - truth, axis=1).mean() > MISSED_BY * eye_span(truth):
            fits.append((MISSED, grey, astray))
    return [(kind, fit_features(image, landmarks).astype(np.float16)) for kind, image, landmarks in fits]


def collect(photos: list[Photo]) -> tuple[np.ndarray, np.ndarray]:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        rows = [row for found in pool.map(examples, photos, chunksize=64) for row in found]
    return np.array([kind for kind, _ in rows]), np.stack(
        [features for _, features in rows], dtype=np.float32
    )


def fit(
    kinds: np.ndarray, features: np.ndarray, good_validation_features: np.ndarray
) -> dict[str, np.ndarray]:
    average = features.mean(axis=0)
    network = MLPClassifier((16,), alpha=0.3, tol=1e-3, n_iter_no_change=3, random_state=0)
    network.fit(features - average, kinds != GOOD)
    hidden, output = network.coefs_[0], network.coefs_[1][:, 0]
    hidden[-1] += (network.intercepts_[0] - average @ hidden) / average[-1]
    doubts = FitCheck(hidden, output, np.zeros(1)).doubt(good_validation_features)
    return {"hidden": hidden, "output": output, "threshold": np.quantile(doubts, [1 - FALSE_ALARMS])}


def score(check: FitCheck, kinds: np.ndarray, features: np.ndarray) -> dict[str, dict[str, float]]:
    doubtful = check.doubt(features) > 0
    return {
        kind: {
            "fits": int(np.sum(kinds == kind)),
            "doubtful": round(float(doubtful[kinds == kind].mean()), 4),
        }
        for kind in KINDS
    }


def main(
    lfw: Annotated[Path, typer.Argument(help="The LFW folder.")],
    london: Annotated[Path, typer.Argument(help="The Face Research Lab London Set.")],
    celeba: Annotated[Path, typer.Argument(help="A table of CelebA photos, with person and split.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the judge, and set its threshold on validation people."""
    full_model()
    photos = public_photos(lfw, london)
    training, (kinds, features), test = (
        collect(
            [photo for photo in photos if photo.split == split] + celeba_photos(celeba, split, CELEBA_PHOTOS)
        )
        for split in ("train", "validation", "test")
    )
    arrays = fit(*training, features[kinds == GOOD])
    with replacing(out / "model.safetensors") as draft:
        plain = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
        draft.write_bytes(save(plain, {"version": "1"}))
    scores = score(FitCheck.load(out / "model.safetensors"), *test)
    write_text(out / "scores.json", json.dumps({"test": scores}, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
