"""Encoding with Hugging Face models beside their bare forward pass. It downloads them once."""

import torch
from timing import faster, median_seconds

import studio
from studio.data.preprocess import preprocess


def measure():
    for name in ("facebook/dinov2-small", "microsoft/resnet-50"):
        model = studio.load_model(f"hf:{name}", "cpu").encoder
        images = preprocess(studio.open_collection().select(range(model.batch_size)), model.preprocessing)
        batch = torch.randn(len(images), 3, model.preprocessing.size, model.preprocessing.size)
        jobs = {
            "ours": lambda model=model, images=images: model.encode(images),
            "bare": lambda model=model, batch=batch: model.network(pixel_values=batch),
        }
        with torch.no_grad():
            times = median_seconds(jobs, rounds=3)
        yield faster(f"Encoding {len(images)} images with {name}", times["ours"], "bare", times["bare"], 0.9)
