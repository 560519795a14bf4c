"""When s is erased linearly from the learnt numbers of a portrait model's d.

The linear directions are left whole. What goes with makeup or age in them is who the person is, such as
their sex, and a swap must bring that along.
"""

import numpy as np
import torch
import torch.nn.functional as F

from studio.methods.flf.erasure import erasable
from studio.methods.flf.portrait.batches import PortraitBatches
from studio.methods.flf.portrait.network import PortraitNetwork

_IMAGES = 12_000


class PortraitErasure:
    def __init__(self, network: PortraitNetwork, batches: PortraitBatches) -> None:
        self.network, self.batches, self.settings = network, batches, batches.settings
        self.hidden = erasable(network.s, self.settings.d_size).without(self.settings.spared)

    def update(self, step: int) -> bool:
        """Brings the eraser up to date for this step, and says whether the encoders are frozen in it."""
        first, eraser = self.settings.learning_steps, self.network.d_eraser
        # A resumed run whose length was changed may have crossed into the other phase.
        if step < first:
            eraser.clear()
        elif self.hidden.values and (step == first or not eraser.fitted):
            self._fit()
        return step >= first

    @torch.no_grad()
    def _fit(self) -> None:
        network, data = self.network, self.batches.data
        rows = np.sort(np.random.default_rng(0).permutation(len(data))[:_IMAGES])
        trunk, head = network.d_trunk.eval(), network.d_head.eval()
        batches = self.batches.each_of(rows, lambda *_: None)
        learnt = torch.cat([head(trunk(network.face_for_d(heads))) for heads, _ in batches])
        labels = self.hidden.outputs(self.hidden.numbers(data.collection.table.iloc[rows]))
        network.d_eraser.fit(F.pad(learnt, (network.linear.d_size, 0)), torch.from_numpy(labels))
