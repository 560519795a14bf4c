"""Train the fast landmark model to imitate dlib's full one, from a detection or from a rough guess."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
import typer
from torch import Tensor, nn

from studio.atomic import replacing
from studio.faces import compact
from studio.faces.shape import eye_span, transform
from studio.recipes.landmarks import celeba_photos, label_all, public_photos, start_and_mean, write_scores

CELLS = (12.0, 8.0, 5.0, 3.0)
RANK, UNITS, EPOCHS, BATCH = 64, 256, 12, 256
CELEBA_PHOTOS = 8000
STARTS = 2  # for each sample: one as a detection would place it, and one as a guess would


class Stage(nn.Module):
    """One stage of `FastPredictor`, on features whose mean is 0."""

    def __init__(self) -> None:
        super().__init__()
        self.summary, self.hidden = nn.Linear(compact.FEATURE_COUNT, RANK), nn.Linear(RANK, UNITS)
        self.output = nn.Linear(RANK + UNITS, 136, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        summary = self.summary(features)
        return self.output(torch.cat([summary, self.hidden(summary).relu()], dim=1))


def disturbed(shape: np.ndarray, guessed: bool, rng: np.random.Generator) -> np.ndarray:
    """`shape`, turned, scaled and shifted at random."""
    degrees, scale, shift = (7, 0.2, 13) if guessed else (6, 0.06, 4)
    turn = cv2.getRotationMatrix2D(tuple(shape.mean(axis=0)), rng.normal(0, degrees), rng.lognormal(0, scale))
    return transform(shape, turn) + rng.normal(0, shift, 2)


def fit_stage(features: Tensor, wanted: Tensor) -> tuple[list[np.ndarray], np.ndarray]:
    """A stage's arrays, in `FastPredictor`'s order, and its steps. `features` is centred in place."""
    average, unit = features.mean(dim=0), wanted.abs().mean()
    features -= average
    stage = Stage()
    optimiser = torch.optim.AdamW(stage.parameters(), weight_decay=0.05, fused=True)
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(features)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, len(batches), pct_start=0.1)
    for rows in batches:
        # The mean distance, unlike its square, lets no hopeless face outweigh the rest.
        loss = (stage(features[rows]) - wanted[rows] / unit).reshape(-1, 2).norm(dim=1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        weights = stage.summary.weight.T.clone()
        weights[-1] += (stage.summary.bias - average @ weights) / average[-1]  # The last feature is constant.
        arrays = weights, stage.hidden.weight.T, stage.hidden.bias, stage.output.weight.T * unit
        return [array.detach().numpy() for array in arrays], (stage(features) * unit).numpy()


def fit(samples: list[tuple[np.ndarray, np.ndarray]], seed: int = 0) -> compact.FastPredictor:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    start, mean = start_and_mean(np.stack([truth for _, truth in samples]))
    patches, truths = (
        [patch for patch, _ in samples] * STARTS,
        np.stack([truth for _, truth in samples] * STARTS),
    )
    spans = np.array([eye_span(truth) for truth in truths])[:, None, None]
    shapes = np.stack([disturbed(start, index >= len(samples), rng) for index in range(len(truths))])
    features, frames = (
        np.empty((len(truths), compact.FEATURE_COUNT), np.float32),
        np.empty((len(truths), 2, 3)),
    )
    stages = []
    for cell in CELLS:
        for i, patch in enumerate(patches):
            features[i], frames[i] = compact.describe(
                patch, shapes[i], mean, cell, compact.COARSE_CELL_PIXELS
            )
        wanted = ((truths - shapes) @ frames[:, :, :2].mT).reshape(len(truths), -1).astype(np.float32)
        arrays, steps = fit_stage(torch.from_numpy(features), torch.from_numpy(wanted))
        stages.append(arrays)
        shapes = np.stack(list(map(compact.corrected, shapes, frames, steps)))
        errors = (shapes - truths) / spans
        print(f"cell {cell}: training error {np.linalg.norm(errors, axis=2).mean():.2%}", flush=True)
        # Half of the faces borrow another's error, or later stages would learn only this fit's leftovers.
        borrowing = rng.random(len(truths)) < 0.5
        shapes[borrowing] = (truths + 1.2 * rng.permutation(errors) * spans)[borrowing]
    return compact.FastPredictor(start, mean, np.array(CELLS), *map(np.stack, zip(*stages, strict=True)))


def main(
    lfw: Annotated[Path, typer.Argument(help="The LFW folder.")],
    london: Annotated[Path, typer.Argument(help="The Face Research Lab London Set.")],
    celeba: Annotated[Path, typer.Argument(help="A table of CelebA photos, with person and split.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Train the fast landmark model."""
    photos = public_photos(lfw, london)
    training = [photo for photo in photos if photo.split == "train"] + celeba_photos(
        celeba, "train", CELEBA_PHOTOS
    )
    with replacing(out / "model.safetensors") as draft:
        compact.save_predictor(fit(label_all(training)), draft)
    write_scores(out, photos, len(training))


if __name__ == "__main__":
    typer.run(main)
