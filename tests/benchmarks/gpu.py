"""Checks both trainers on a GPU, and prints the `paper` presets' throughput: python tests/benchmarks/gpu.py

It trains on the gallery, so it needs no data. `gpu.py cpu smoke` checks this script without a GPU.
"""

import sys
import time
from tempfile import TemporaryDirectory

import numpy as np

import studio

device, preset = sys.argv[1:] or ("cuda", "paper")
STEPS, WARM_UP = 30, 10
for method, labels in (("dag", {}), ("flf", {"target": "person", "attributes": ["expression"]})):
    ticks = []

    def tick(job, done, total, ticks=ticks):
        if job == "Training":
            ticks.append(time.perf_counter())

    with TemporaryDirectory() as run:
        options = {"preset": preset, "device": device, "progress": tick, **labels}
        studio.train(method, None, run, steps=STEPS - 1, **options)
        model = studio.train(method, None, run, steps=STEPS, resume=True, **options)
        here, on_cpu = (
            each.encode(studio.open_collection()) for each in (model, studio.load_model(run, "cpu"))
        )
    for name, code in here.items():
        np.testing.assert_allclose(code, on_cpu[name], atol=0.05 * np.abs(code).max(), equal_nan=False)
    trained, step = model.encoder.config["training"], np.median(np.diff(ticks[WARM_UP : STEPS - 1]))
    print(
        f"{method}, {preset}, on {trained['device']} in {trained['precision']}: {1 / step:.1f} "
        "steps a second, "
        f"with batches of {trained['settings']['batch_size']}. It resumed, and its codes match the CPU's."
    )
