"""A DAG batch: faces x, second faces x', and the first of those warped to the shapes of x."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from studio.data.aligned_set import AlignedSet
from studio.faces.shape import mirrored
from studio.faces.shape_model import shape_model
from studio.loop.batches import batch_rows
from studio.loop.step import Arrays, Tensors
from studio.methods.dag.donors import nearest_donors
from studio.methods.dag.settings import DagSettings
from studio.models.network import to_tensor
from studio.training import augment
from studio.training.batch_warp import sample, spline_offsets


class Batch(NamedTuple):
    images: Tensor  # batch_size of x, as many of x', then the warped
    shapes: Tensor  # the landmarks of each image
    labels: Tensor  # of x and x' only


class DagBatches:
    def __init__(
        self,
        data: AlignedSet,
        people: np.ndarray,
        settings: DagSettings,
        device: torch.device,
        teacher: np.ndarray | None = None,
    ) -> None:
        order = np.argsort(people, kind="stable")
        self.data, self.people = data.select(order), people[order]
        self.settings, self.device = settings, device
        self.shapes = torch.from_numpy(self.data.landmarks())
        self.warped_count = 0 if settings.baseline else round(settings.batch_size * settings.warped_share)
        self.teacher = None if teacher is None else teacher[order]

    def load(self, turn: int, rng: np.random.Generator) -> Arrays:
        settings, count, warped = self.settings, self.settings.batch_size, self.warped_count
        if settings.full_epochs:  # x has an order of its own, of which donors cannot overwrite a part
            rows = np.concatenate(
                [batch_rows(len(self.people), count, turn, settings.seed + n) for n in (0, 2**32)]
            )
        else:
            rows = batch_rows(len(self.people), 2 * count, turn, settings.seed)
        faces, donors = slice(warped), slice(count, count + warped)
        if warped:
            rows[donors] = nearest_donors(rows[faces], self.shapes, self.people, settings.candidates, rng)
        images, shapes = self.data.squares(np.concatenate([rows, rows[donors]]))
        if settings.mirror:
            # A face and its donor are mirrored together, so that their poses still match.
            flip = np.resize(rng.random(count) < 0.5, len(images))
            shapes[flip] = mirrored(shapes[flip], settings.size)
            for row in np.flatnonzero(flip):
                cv2.flip(images[row], 1, images[row])
        loaded = {"images": images, "shapes": shapes, "labels": self.people[rows]}
        if self.teacher is not None:
            loaded["teacher"] = self.teacher[rows]
        if warped:
            keep = settings.own_shape
            shapes[-warped:] = (
                shape_model().with_own_shape(shapes[donors], shapes[faces]) if keep else shapes[faces]
            )
            if keep:
                loaded["own_shapes"] = shape_model().split(shapes[-warped:]).own.astype(np.float32)
        return loaded

    def augmented(self, loaded: Tensors) -> Batch:
        settings, count, warped = self.settings, self.settings.batch_size, self.warped_count
        pixels, shapes, donors = (
            to_tensor(loaded["images"], self.device),
            loaded["shapes"],
            slice(count, count + warped),
        )
        places = augment.jittered_places(len(pixels), settings.crop, settings.jitter, self.device)
        if warped:  # x is aligned, so a face warped onto its landmarks needs no second alignment
            places[-warped:] += spline_offsets(shapes[donors], shapes[-warped:], places[-warped:])
        pixels = sample(pixels, places)
        if settings.colour_jitter:
            draws = (2 * torch.rand(2 * count, 3, device=self.device) - 1) * settings.colour_jitter
            # A donor and its warp change alike, so that the appearance code may keep colour.
            pixels = augment.recoloured(pixels, torch.cat([draws, draws[donors]]))
        if settings.erase:
            pixels = augment.with_blank_patches(pixels, settings.erase)
        return Batch(pixels, shapes, loaded["labels"])
