"""Train the compact landmark model to imitate dlib's full one, and measure it on people it never saw."""

import json
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import scipy.linalg
import typer

from studio.atomic import replacing, write_text
from studio.data.opening import open_collection
from studio.faces import compact, landmark_model
from studio.faces.detection import Box, search, to_grey
from studio.faces.photo import load_photo
from studio.faces.shape import eye_span, mean_shape, spread, transform
from studio.recipes.london import london_photos
from studio.recipes.teacher import full_model, steady_landmarks

CELLS = (10.0, 7.0, 5.0, 4.0, 3.0, 3.0)
RIDGE = 1.5e-4  # per sample
COPIES = {"wild": 2, "studio": 10}  # the few studio photos count for more
TEST_SHARE = {"wild": 0.15, "studio": 0.5}
VALIDATION_SHARE = 0.08


@dataclass
class Photo:
    path: Path
    kind: str
    person: str

    @property
    def split(self) -> str:
        return split_of(self.kind, self.person)


def split_of(kind: str, person: str) -> str:
    draw = zlib.crc32(person.encode()) % 1000 / 1000
    if draw < TEST_SHARE[kind]:
        return "test"
    return "validation" if draw > 1 - VALIDATION_SHARE else "train"


def detect(photo: Photo) -> tuple[np.ndarray, Box | None]:
    grey = to_grey(load_photo(photo.path))
    return grey, max(next(search(grey), []), key=lambda box: box.side, default=None)


def label(photo: Photo) -> list[tuple[np.ndarray, np.ndarray]]:
    """Patches of the photo and of its mirror image, each with the full model's landmarks."""
    cv2.setNumThreads(1)
    grey, box = detect(photo)
    if box is None:
        return []
    labelled = []
    for image, where in ((grey, box), (grey[:, ::-1].copy(), box._replace(x=grey.shape[1] - 1 - box.x))):
        patch, matrix = landmark_model.cut_patch(image, where, compact.PATCH)
        labelled.append((patch, transform(steady_landmarks(image, where), matrix)))
    return labelled * COPIES[photo.kind]


def disturbed(shape: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """`shape` shifted, turned and scaled at random, as another detection would place it."""
    centre = shape.mean(axis=0)
    turn = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 7 * strength), rng.normal(1, 0.06 * strength))
    return transform(shape, turn) + rng.normal(0, 4 * strength, 2)


def start_and_mean(truths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean shape in the patch, and in a stage's frame."""
    start = mean_shape(truths)
    return start, (start - start.mean(axis=0)) * compact.MEAN_SPREAD / spread(start) + compact.FRAME / 2


def fit(samples: list[tuple[np.ndarray, np.ndarray]], seed: int = 0) -> compact.CompactPredictor:
    rng = np.random.default_rng(seed)
    truths = np.stack([truth for _, truth in samples])
    start, mean = start_and_mean(truths)
    shapes = [disturbed(start, 1, rng) for _ in samples]
    features = np.empty((len(samples), compact.FEATURE_COUNT), np.float32)
    frames = np.empty((len(samples), 2, 3))
    stages = []
    for cell in CELLS:
        for i, (patch, _) in enumerate(samples):
            features[i], frames[i] = compact.describe(patch, shapes[i], mean, cell)
        wanted = ((truths - shapes) @ frames[:, :, :2].transpose(0, 2, 1)).reshape(len(samples), -1)
        weights = ridge(features, wanted.astype(np.float32))
        stages.append(weights)
        shapes = list(map(compact.corrected, shapes, frames, features @ weights))
        errors = (shapes - truths) / np.array([eye_span(truth) for truth in truths])[:, None, None]
        print(f"cell {cell}: training error {np.linalg.norm(errors, axis=2).mean():.2%}", flush=True)
        # Half of the faces borrow another's error, or later stages would learn only this fit's leftovers.
        for i in np.flatnonzero(rng.random(len(samples)) < 0.5).tolist():
            shapes[i] = truths[i] + 1.2 * errors[rng.integers(len(samples))] * eye_span(truths[i])
    return compact.CompactPredictor(start, mean, np.array(CELLS), np.stack(stages))


def ridge(features: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Ridge weights; the last feature is a constant, whose weight is the unpenalised intercept."""
    average = features[:, :-1].mean(axis=0)
    centred = features[:, :-1] - average
    gram = (centred.T @ centred).astype(np.float64)
    gram[np.diag_indices_from(gram)] += RIDGE * len(features)
    weights = scipy.linalg.solve(gram, centred.T @ wanted, assume_a="pos")
    intercept = (wanted.mean(axis=0) - average @ weights) / features[0, -1]
    return np.vstack([weights, intercept]).astype(np.float32)


def score(model: landmark_model.LandmarkModel, photos: list[Photo]) -> dict[str, float]:
    """The distance from the full model's landmarks, as a share of the span of the outer eye corners."""
    errors = []
    for grey, box in map(detect, photos):
        if box is not None:
            full = full_model().locate(grey, box)
            errors.append(np.linalg.norm(model.locate(grey, box) - full, axis=1).mean() / eye_span(full))
    return {
        "people": len({photo.person for photo in photos}),
        "photos": len(errors),
        "mean": round(float(np.mean(errors)), 4),
        "95th percentile": round(float(np.percentile(errors, 95)), 4),
    }


def public_photos(lfw: Path, london: Path) -> list[Photo]:
    photos = [Photo(path, "wild", path.parent.name) for path in sorted(lfw.rglob("*.jpg"))]
    return photos + [Photo(photo.path, "studio", photo.person) for photo in london_photos(london)]


def celeba_photos(labels: Path, split: str, count: int) -> list[Photo]:
    """Two photos of each person in that split of the table, until there are enough."""
    table = open_collection(labels).table
    chosen = table[table["split"] == split].groupby("person").head(2).head(count)
    return [Photo(Path(path), "wild", str(person)) for path, person in chosen[["path", "person"]].to_numpy()]


def label_all(photos: list[Photo]) -> list[tuple[np.ndarray, np.ndarray]]:
    full_model()
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return [sample for labelled in pool.map(label, photos, chunksize=64) for sample in labelled]


def write_scores(out: Path, photos: list[Photo], training_count: int) -> None:
    model = landmark_model.load(out / "model.safetensors")
    scores = {
        f"{split}, {kind}": score(model, [p for p in photos if (p.split, p.kind) == (split, kind)])
        for split in ("validation", "test")
        for kind in COPIES
    }
    write_text(
        out / "scores.json", json.dumps({"training photos": training_count, **scores}, indent=2) + "\n"
    )


def main(
    lfw: Annotated[Path, typer.Argument(help="The LFW folder.")],
    london: Annotated[Path, typer.Argument(help="The Face Research Lab London Set.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the compact landmark model."""
    photos = public_photos(lfw, london)
    training = [photo for photo in photos if photo.split == "train"]
    with replacing(out / "model.safetensors") as draft:
        compact.save_predictor(fit(label_all(training)), draft)
    write_scores(out, photos, len(training))


if __name__ == "__main__":
    typer.run(main)
