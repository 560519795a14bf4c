"""When s is erased linearly from d and l.

While the encoders learn, only the decoder's view of d is erased, afresh every so often. In the last steps the
encoders stand still, the codes themselves are erased once, and the classifier and the decoder adapt to them.
"""

import numpy as np
import torch
from torch import Tensor, nn

from studio.data.labels import Labels
from studio.methods.flf.batches import FlfBatches
from studio.methods.flf.eraser import Eraser
from studio.methods.flf.network import FlfNetwork
from studio.models.network import to_tensor

_REFIT_EVERY, _REFIT_IMAGES, _FINAL_IMAGES, _BATCH = 250, 4000, 20_000, 128
_FEW_CLASSES = 4  # y has few if it spans under this many directions for each that is erased


class ErasureSchedule:
    def __init__(self, network: FlfNetwork, batches: FlfBatches) -> None:
        self.network, self.batches, self.just_started = network, batches, True

    def update(self, step: int) -> bool:
        """Brings the erasers up to date for this step, and says whether the encoders are frozen in it."""
        network, settings = self.network, self.batches.settings
        if not settings.erasure_share:
            return False
        frozen, d_encoder = step >= settings.learning_steps, nn.Sequential(network.d_trunk, network.d_head)
        from_d, from_l = erasable(network.s, settings.d_size), erasable(network.s, settings.l_size)
        # A resumed run whose length was changed may have crossed into the other phase.
        erased = (network.d_eraser.fitted or network.l_eraser.fitted) if self.just_started else frozen
        self.just_started = False
        if step == settings.learning_steps or (frozen and from_l.values and not erased):
            sample, hidden = _Sample(self.batches, _FINAL_IMAGES), from_d.without(settings.spared)
            d = sample.codes(d_encoder)
            sample.fit(network.d_eraser, d, hidden, keeping=network.y)
            spared = from_d.without(hidden.columns)
            sample.fit(network.decoder.d_eraser, network.d_eraser(d), spared, keeping=network.y)
            sample.fit(network.l_eraser, sample.codes(network.l_encoder), from_l)
        elif not frozen and step and (step % _REFIT_EVERY == 0 or erased):
            network.d_eraser.clear()
            network.l_eraser.clear()
            sample = _Sample(self.batches, _REFIT_IMAGES)
            sample.fit(network.decoder.d_eraser, sample.codes(d_encoder), from_d, keeping=network.y)
        return frozen


def erasable(labels: Labels, size: int) -> Labels:
    """The columns that can be erased while half of a code of this size is left."""
    kept = Labels({})
    for name, values in labels.values.items():
        if _directions(more := Labels(kept.values | {name: values})) <= size // 2:
            kept = more
    return kept


def _directions(labels: Labels) -> int:
    return sum(count - 1 for count in labels.class_counts())


class _Sample:
    """Training images without augmentation, the same in every process."""

    def __init__(self, batches: FlfBatches, count: int) -> None:
        self.batches = batches
        self.data = batches.data.select(
            np.sort(np.random.default_rng(0).permutation(len(batches.data))[:count])
        )

    @torch.no_grad()
    def codes(self, encoder: nn.Module) -> Tensor:
        images = (
            self.batches.cropped(to_tensor(part.images, self.batches.device))
            for part in self.data.batches(_BATCH)
        )
        codes = torch.cat(list(map(encoder.eval(), images)))
        encoder.train()
        return codes

    def fit(self, eraser: Eraser, codes: Tensor, labels: Labels, keeping: Labels | None = None) -> None:
        eraser.clear()
        if not labels.values:
            return
        erased = self._outputs(labels)
        # If y has few classes, erasing an s that goes with y would erase y too. So only the rest goes.
        if keeping and _directions(keeping) < _FEW_CLASSES * _directions(labels):
            erased, known = (
                np.nan_to_num(each - np.nanmean(each, axis=0)) for each in (erased, self._outputs(keeping))
            )
            erased -= known @ np.linalg.lstsq(known, erased, rcond=1e-9)[0]
        eraser.fit(codes, torch.from_numpy(erased))

    def _outputs(self, labels: Labels) -> np.ndarray:
        return labels.outputs(labels.numbers(self.data.collection.table)).astype(float)
