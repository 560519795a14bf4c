"""A photo's colours in another light. CelebA is mostly flash photos, and users bring all kinds."""

import torch
from torch import Tensor


def in_another_light(images: Tensor, xs: Tensor) -> Tensor:
    """For `(N, 3, pixels)` from 0 to 1, that lie at `xs` from -1 to 1 across the head."""

    def some(spread: float, share: float, count: int = 1) -> Tensor:
        return spread * torch.randn(len(images), count, 1) * (torch.rand(len(images), 1, 1) < share)

    across = torch.tanh(3 * xs[:, None] + some(0.5, 1))
    side = some(0.45, 0.3) * across
    warmth = (some(0.13, 0.45) + some(0.2, 0.1).abs()) * torch.tensor([1, 0, -1.3]).view(3, 1)
    gain = side - 0.6 * side.amax(dim=2, keepdim=True) + some(0.2, 0.6) - some(0.5, 0.15).abs()
    images = (images * (gain + warmth + some(0.04, 0.4, 3)).exp()).clamp(1e-3, 1)
    images = (some(0.3, 0.5).exp() * images.logit(1e-3) + some(0.3, 0.4)).sigmoid()
    grey, faded = images.mean(dim=1, keepdim=True), some(0.1, 0.15).abs()
    colourful = some(0.25, 0.5).exp() * (some(1, 0.05) == 0)
    return (faded + (1 - faded) * (grey + colourful * (images - grey))).clamp(0, 1)
