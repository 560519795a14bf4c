"""A whole training step beside the bare network. Usage: training_step.py PREPARED_FOLDER [PRESET]"""

import sys
from dataclasses import fields

import torch
from timing import median_seconds

import studio
from studio.data.collection import class_numbers
from studio.data.preparing import prepare
from studio.data.preprocessing import Preprocessing
from studio.loop.hardware import start_accelerator
from studio.loop.loop import Loop
from studio.models.dag import DagNetwork, DagShape
from studio.training.dag import DagMethod
from studio.training.dag_batches import DagBatches
from studio.training.dag_plan import split_for_training
from studio.training.dag_settings import DagSettings
from studio.training.settings import read_preset

values = read_preset("small") | read_preset(sys.argv[2] if sys.argv[2:] else "small")
settings = DagSettings(**values | {"crop": values["crop"] or [0, 0, values["size"]]})
prepared = prepare(studio.open_collection(sys.argv[1]), Preprocessing("face", settings.size))
data = split_for_training(prepared, "person", settings)["train"]
accelerator = start_accelerator(None, settings.mixed_precision)
network = DagNetwork(DagShape(**{field.name: getattr(settings, field.name) for field in fields(DagShape)}))
batches = DagBatches(data, class_numbers(data.collection.table["person"]), settings, accelerator.device)
loop = Loop(DagMethod(network, batches, accelerator, lambda steps: {}), accelerator, None, seed=0)
count, side = 2 * settings.batch_size + batches.warped_count, settings.crop[2]
images = torch.randn(count, 3, side, side, device=accelerator.device)


def bare():
    network.zero_grad()
    with accelerator.autocast():
        loss = network(images)["identity"].float().square().mean()
    loss.backward()
    loss.item()


seconds = median_seconds({"step": loop.take_step, "bare": bare}, rounds=5 if sys.argv[2:] else 40)
print(
    f"{count} images on {accelerator.device}, {torch.get_num_threads()} threads, "
    f"mixed precision {accelerator.mixed_precision}: step {seconds['step'] * 1000:.0f} ms, "
    f"bare network {seconds['bare'] * 1000:.0f} ms, ratio {seconds['step'] / seconds['bare']:.2f}"
)
