"""A step of FLF with the `portrait` option. Algorithm 1 and the adversaries are those of `FlfStep`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from accelerate import Accelerator
from torch import Tensor, nn

from studio.devices import placed
from studio.loop.step import Tensors, Update
from studio.methods.flf.adversary import frozen_forward
from studio.methods.flf.batches import Batch
from studio.methods.flf.network import probabilities
from studio.methods.flf.portrait.batches import PortraitBatches
from studio.methods.flf.portrait.colouring import coloured
from studio.methods.flf.portrait.erasure import PortraitErasure
from studio.methods.flf.portrait.measuring import face_mask, face_window
from studio.methods.flf.portrait.network import PortraitNetwork
from studio.methods.flf.portrait.sharpening import Critic, PerceptualLoss
from studio.methods.flf.step import FlfStep, Losses, Part
from studio.models.label_losses import cross_entropy
from studio.training import augment

_SCALE = 100  # brings the losses on pixels to the size of the classifier's


class PortraitStep(FlfStep):
    network: PortraitNetwork

    def __init__(
        self,
        network: PortraitNetwork,
        batches: PortraitBatches,
        accelerator: Accelerator,
        notify: Callable[[str], None],
    ) -> None:
        super().__init__(network, batches, accelerator)
        settings, device = self.settings, accelerator.device
        self.networks["d_head"].add_module("linear", network.linear)  # so that the run's state holds it
        if settings.erasure_share:
            self.networks["d_head"].add_module("eraser", network.d_eraser)
            self.update_erasers = PortraitErasure(network, batches).update
        # Where the linear model draws the rest sharply, only the face needs sharpening.
        self.sharpened = (
            face_window(settings.size) if settings.patch_directions else (slice(0, settings.size),) * 2
        )
        if network.decodes and settings.perceptual_weight:
            self.perceptual = placed(PerceptualLoss(notify), device)
        if network.decodes and settings.critic_weight:
            self.critic = placed(Critic(*(each.stop - each.start for each in self.sharpened)), device)
            self.networks["critic"] = nn.Sequential(self.critic)
            self.optimisers["critic"] = torch.optim.Adam(
                self.critic.parameters(), betas=(0.5, 0.99), fused=True
            )

    def decoding_part(self) -> nn.Module:
        return Part(self.network.decoder)

    def step(self, step: int, loaded: Tensors, update: Update) -> dict[str, Tensor]:
        # The losses that sharpen come in over the first fifth of their steps.
        share, steps = self.settings.sharpening_share, self.settings.learning_steps
        self.sharpening = np.clip(5 * (step / steps - 1 + share) / max(share, 1e-9), 0, 1)
        self.shift = step % 8, step // 8 % 8
        logged = super().step(step, loaded, update)
        if "critic" in self.networks and self.sharpening:
            real, decoded = self.networks["critic"](torch.cat(self.shown).detach()).chunk(2)
            update("critic", loss := (real - 1).square().mean() + decoded.square().mean())
            logged["critic loss"] = loss
        return logged

    def encode(self, batch: Batch, frozen: bool = False) -> dict[str, Tensor]:
        network, heads, settings = self.network, batch.heads, self.settings
        draws = (2 * torch.rand(len(batch.y), 3, device=network.device) - 1) * settings.colour_jitter
        run = partial(self.run_encoder, frozen=frozen)
        features = run("d_trunk", augment.recoloured(network.face_for_d(heads).contiguous() / 2, draws) * 2)
        d = run("d_head", features)
        if not network.decodes:
            return {
                "d": torch.cat(
                    [network.linear.encode(heads, network.linear.s_mean.expand(len(d), -1)).d, d], dim=1
                )
            }
        logits = self.networks["s_predictor"](features, heads.shape, heads.colours)
        # A user's photo has a predicted s, which is seldom just 0 or 1. So the labels are blended with it.
        predicted = probabilities(logits.detach(), network.s)
        s = predicted.lerp(
            batch.s_outputs.where(batch.s_outputs.isfinite(), predicted), torch.rand_like(d[:, :1]).sqrt()
        )
        fixed = network.linear.encode(heads, s)
        l = network.joined_l(fixed, rest := network.rest_for_l(fixed, heads), run("l_encoder", rest))
        return {"d": network.d_eraser(torch.cat([fixed.d, d], dim=1)), "s": s, "s logits": logits, "l": l}

    def rebuild(self, batch: Batch, d: Tensor, s: Tensor, l: Tensor) -> Tensor:
        """Some faces are drawn from the d of another photo of the person, which may have another s.

        That is how the decoder learns to take a smile from s alone.
        """
        other = torch.rand(len(d), 1, device=d.device) < self.settings.other_photo_share
        _, (d, s, l_map, _, *face) = self.network.decoder_inputs(d.roll(len(d) // 2, 0).where(other, d), s, l)
        plain, self.decoded_parts = self.networks["decoder"](d, s, l_map, batch.heads.shape, *face)
        return coloured(plain, batch.heads.parts, batch.heads.colours, self.settings.soft_dye)

    def reconstruction_loss(self, batch: Batch, rebuilt: Tensor) -> Tensor:
        """The absolute error, which blurs less than the squared."""
        weights = 1 + (self.settings.face_weight - 1) * face_mask(self.settings.size, rebuilt.device)
        parts = F.binary_cross_entropy_with_logits(self.decoded_parts, batch.heads.parts)
        return _SCALE * (((rebuilt - batch.images).abs() * weights).mean() / weights.mean() + 0.1 * parts)

    def our_losses(
        self, batch: Batch, codes: dict[str, Tensor], rebuilt: Tensor, ramp: float, editing: bool
    ) -> Losses:
        real = batch.images
        if self.settings.patch_directions:  # Or the critic tells them apart by the grain that patches lack.
            real = rebuilt.detach().lerp(real, face_mask(self.settings.size, real.device))
        real, rebuilt = (each[..., *self.sharpened] for each in (real, rebuilt))
        settings, self.shown = self.settings, (real, rebuilt)
        terms = {
            "predictor loss": (
                1.0,
                cross_entropy(codes["s logits"], batch.s, self.network.s, batch.s_weights.sqrt()),
            )
        }
        with self.autocast():
            if self.sharpening and settings.perceptual_weight:
                terms["perceptual loss"] = (
                    _SCALE * self.sharpening * settings.perceptual_weight,
                    self.perceptual(rebuilt, real, self.shift),
                )
            if self.sharpening and settings.critic_weight:
                loss = (frozen_forward(self.critic, rebuilt) - 1).square().mean()
                terms["realism loss"] = _SCALE * self.sharpening * settings.critic_weight, loss
        return terms | self.encoder_loss("s from l", ramp * settings.s_from_l_weight, codes, batch)

    def probed(self, codes: dict[str, Tensor]) -> dict[str, Tensor]:
        """Shown the edges too, the adversary would teach the learnt numbers to cancel their s."""
        if not self.settings.d_from_edges:
            return codes
        fixed = self.network.linear.d_size
        return codes | {"d": F.pad(codes["d"][:, fixed:], (fixed, 0)) / self.settings.learnt_spread}

    def learning_rate(self, optimiser: str, step: int) -> float:
        return (
            self.settings.learning_rate / 4
            if optimiser == "critic"
            else super().learning_rate(optimiser, step)
        )
