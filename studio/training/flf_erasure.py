"""When s is erased linearly from d and l.

While the encoders learn, only the decoder's view of d is erased, afresh every so often. In the last steps the
encoders stand still, the codes themselves are erased once, and the classifier and the decoder adapt to them.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from studio.data.labels import Labels
from studio.models.erasure import Eraser
from studio.models.flf import FlfNetwork
from studio.models.model import to_tensor
from studio.training.flf_batches import FlfBatches

_REFIT_EVERY, _REFIT_IMAGES, _FINAL_IMAGES, _BATCH = 250, 4000, 20_000, 128


def erase(network: FlfNetwork, batches: FlfBatches, step: int) -> bool:
    """Brings the erasers up to date for this step, and says whether it is one of the last."""
    settings = batches.settings
    if not settings.erasure_share:
        return False
    last = step >= settings.learning_steps
    d_encoder = nn.Sequential(network.d_trunk, network.d_head)
    if last and not network.l_eraser.fitted:
        codes, fit = _on_sample(network, batches, _FINAL_IMAGES)
        d, hidden = codes(d_encoder), network.s.without(settings.spared)
        fit(network.d_eraser, d, hidden)
        fit(network.decoder.d_eraser, network.d_eraser(d), network.s.without(hidden.columns))
        fit(network.l_eraser, codes(network.l_encoder), network.s)
    elif not last and step and (step % _REFIT_EVERY == 0 or network.l_eraser.fitted):
        network.d_eraser.clear()  # a finished run that was made longer goes back to learning
        network.l_eraser.clear()
        codes, fit = _on_sample(network, batches, _REFIT_IMAGES)
        fit(network.decoder.d_eraser, codes(d_encoder), network.s)
    return last


def _on_sample(
    network: FlfNetwork, batches: FlfBatches, count: int
) -> tuple[Callable[[nn.Module], Tensor], Callable[[Eraser, Tensor, Labels], None]]:
    """Encoding and fitting, on the same undisturbed training images in every process."""
    data = batches.data.select(np.sort(np.random.default_rng(0).permutation(len(batches.data))[:count]))

    @torch.no_grad()
    def codes(encoder: nn.Module) -> Tensor:
        parts = (data.images(slice(start, start + _BATCH)) for start in range(0, len(data), _BATCH))
        result = torch.cat(
            [encoder.eval()(network.cropped(to_tensor(each, batches.device))) for each in parts]
        )
        encoder.train()
        return result

    def fit(eraser: Eraser, codes: Tensor, labels: Labels) -> None:
        eraser.clear()
        if labels.values:
            eraser.fit(codes, torch.from_numpy(labels.outputs(labels.numbers(data.collection.table))))

    return codes, fit
