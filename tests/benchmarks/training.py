"""A training step of each `small` preset, on 40,000 faces of 3,847 people: the gallery, over and over."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from timing import median_seconds, row, slower, span

import studio
from studio.data.aligning import Preprocessing
from studio.data.collection import Origin
from studio.data.preprocess import preprocess
from studio.loop.hardware import start_accelerator
from studio.loop.loop import Loop
from studio.loop.step import as_tensors
from studio.methods.dag.settings import DagSettings
from studio.methods.dag.trainer import DagTrainer
from studio.methods.flf.settings import FlfSettings
from studio.methods.flf.trainer import FlfTrainer
from studio.training.presets import whole_preset

IMAGES, PEOPLE = 40_000, 3847


def many_faces():
    """Each is stored under a key of its own, so that reading the cache costs what it would."""
    few, rows = preprocess(studio.open_collection(), Preprocessing("face", 64)), np.arange(IMAGES)
    images = few.images()[rows % len(few)]
    images[:, 0, :4, 0] = rows.astype(np.uint32).view(np.uint8).reshape(-1, 4)
    table = pd.DataFrame(
        {"id": rows.astype(str), "path": "", "person": rows % PEOPLE, "smile": rows % 2, "split": "train"}
    )
    many = preprocess(studio.Collection("many", table, Origin(pixels=images)), Preprocessing("resize", 64))
    return replace(many, stored_landmarks=few.landmarks()[rows % len(few)])


def step_of(trainer, data):
    trainer.split(data, lambda message: None)
    accelerator = start_accelerator(None, trainer.settings.mixed_precision)
    return Loop(trainer.build(None, accelerator), accelerator, None, seed=0)


def measure():
    data, settings = many_faces(), DagSettings(**whole_preset("small", "dag"))
    loop = step_of(trainer := DagTrainer(data.collection, settings, None), data)
    network, batches, accelerator = trainer.network, trainer.batches, loop.accelerator
    count, side = 2 * settings.batch_size + batches.warped_count, settings.crop[2]
    images = torch.randn(count, 3, side, side, device=accelerator.device)

    def bare():
        network.zero_grad()
        with accelerator.autocast():
            loss = network(images)["identity"].float().square().mean()
        loss.backward()
        loss.item()

    times = median_seconds(
        {"step": lambda: [n.item() for n in loop.take_step().values()], "bare": bare}, rounds=30
    )
    yield slower(f"A step of DAG, on {count} images", times["step"], "the bare network", times["bare"], 1.15)

    values = whole_preset("small", "flf") | {"target": ["person"], "attributes": ["smile"]}
    loop = step_of(FlfTrainer(data.collection, FlfSettings(**values)), data)
    method, rng = loop.method, np.random.default_rng(0)
    times = median_seconds(
        {
            "step": lambda: [n.item() for n in loop.take_step().values()],
            "load": lambda: method.batches.augmented(
                as_tensors(method.load(int(rng.integers(500)), rng), accelerator.device)
            ),
        },
        rounds=20,
    )
    share = times["load"] / times["step"]
    yield row(
        "Loading and augmenting a batch for FLF",
        span(times["load"]),
        f"its step, {span(times['step'])}",
        f"{share:.1%}",
        "under 10%",
        share < 0.1,
    )
