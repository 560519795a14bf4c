"""A training step of each `small` preset, on 40,000 faces of 3,847 people: the gallery, over and over."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd
import torch
from timing import median_seconds, row, slower, span

import studio
from studio.data.preparing import prepare
from studio.data.preprocessing import Preprocessing
from studio.locations import cache_dir
from studio.loop.hardware import start_accelerator
from studio.loop.loop import Loop
from studio.models.dag import DagNetwork, DagShape
from studio.training.dag import DagMethod
from studio.training.dag_batches import DagBatches
from studio.training.dag_settings import DagSettings
from studio.training.flf_plan import FlfPlan
from studio.training.flf_settings import FlfSettings
from studio.training.settings import whole_preset

IMAGES, PEOPLE = 40_000, 3847


def many_faces():
    few, rows = prepare(studio.open_collection(), Preprocessing("face", 64)), np.arange(IMAGES)
    np.save(path := cache_dir() / "images.npy", few.images(rows % len(few)))
    table = pd.DataFrame(
        {"id": rows.astype(str), "path": "", "person": rows % PEOPLE, "smile": rows % 2, "split": "train"}
    )
    images, landmarks = np.load(path, mmap_mode="r"), few.landmarks(rows % len(few))
    return replace(
        few, collection=studio.Collection("many", table), _rows=rows, _images=images, _landmarks=landmarks
    )


def measure():
    data, settings = many_faces(), DagSettings(**whole_preset("small", "dag"))
    accelerator = start_accelerator(None, settings.mixed_precision)
    network = DagNetwork(
        DagShape(**{field.name: getattr(settings, field.name) for field in fields(DagShape)})
    )
    batches = DagBatches(data, np.arange(IMAGES) % PEOPLE, settings, accelerator.device)
    loop = Loop(DagMethod(network, batches, accelerator, lambda steps: {}), accelerator, None, seed=0)
    count, side = 2 * settings.batch_size + batches.warped_count, settings.crop[2]
    images = torch.randn(count, 3, side, side, device=accelerator.device)

    def bare():
        network.zero_grad()
        with accelerator.autocast():
            loss = network(images)["identity"].float().square().mean()
        loss.backward()
        loss.item()

    times = median_seconds({"step": loop.take_step, "bare": bare}, rounds=30)
    yield slower(f"A step of DAG, on {count} images", times["step"], "the bare network", times["bare"], 1.15)

    values = whole_preset("small", "flf") | {"target": ["person"], "attributes": ["smile"]}
    plan = FlfPlan(data.collection, FlfSettings(**values | {"crop": values["crop"] or [0, 0, 64]}))
    plan.divide(data, lambda message: None)
    method = plan.method(
        None, accelerator := start_accelerator(None, settings.mixed_precision), lambda steps: {}
    )
    loop, rng = Loop(method, accelerator, None, seed=0), np.random.default_rng(0)
    times = median_seconds(
        {"step": loop.take_step, "load": lambda: method.batches(int(rng.integers(500)), rng)}, rounds=20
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
