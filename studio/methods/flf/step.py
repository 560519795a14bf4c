"""One step of FLF: the paper's Algorithm 1, and our options beside it."""

from functools import partial

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from studio.devices import placed
from studio.loop.step import Arrays, Step, Tensors, Update
from studio.methods.flf.adversary import Adversary
from studio.methods.flf.batches import Batch, FlfBatches
from studio.methods.flf.edit_losses import Classifier, edit_and_swap_losses
from studio.methods.flf.erasure import ErasureSchedule
from studio.methods.flf.network import FlfNetwork, probabilities
from studio.models.label_losses import cross_entropy
from studio.training.optimising import decay_groups, linear_share

Losses = dict[str, tuple[float, Tensor]]  # by name: the weight, and the loss


class FlfStep(Step):
    def __init__(self, network: FlfNetwork, batches: FlfBatches, accelerator: Accelerator) -> None:
        self.network, self.batches, self.settings = network, batches, (settings := batches.settings)
        self.autocast, self.update_erasers = accelerator.autocast, ErasureSchedule(network, batches).update
        # The loop wraps each part on its own, because the steps after the erasure leave the encoders out.
        parts: dict[str, nn.Module] = {
            name: Part(part)
            for name in ("d_trunk", "d_head", "l_encoder", "s_trunk", "s_predictor", "s_head")
            if (part := getattr(network, name, None)) is not None
        }
        parts["classifier"] = Classifier(network)
        if network.decodes:
            parts["decoder"] = self.decoding_part()
        self.adversaries = {
            f"{reads} from {code}": Adversary(reads, code, labels, network, settings)
            for reads, code, labels, weight in (
                ("s", "d", network.s.without(settings.spared), settings.alpha),  # the paper's Dis
                ("y", "l", network.y, settings.y_from_l_weight),  # the paper's C_l
                ("s", "l", network.s, settings.s_from_l_weight),  # ours
            )
            if network.decodes and weight and labels.values
        }
        adversaries = nn.ModuleDict({name: each.network for name, each in self.adversaries.items()})
        self.networks = parts | {name: nn.Sequential(each) for name, each in adversaries.items()}
        for each in (network, adversaries):
            placed(each, accelerator.device)
        self.optimisers: dict[str, torch.optim.Optimizer] = {
            name: torch.optim.AdamW(decay_groups(group, settings.weight_decay), betas=(0.9, 0.99), fused=True)
            for name, group in (("flf", network), ("adversaries", adversaries))
            if list(group.parameters())
        }

    def decoding_part(self) -> nn.Module:
        return _DecoderWithErasers(self.network)

    def load(self, turn: int, rng: np.random.Generator) -> Arrays:
        return self.batches.load(turn, rng)

    def step(self, step: int, loaded: Tensors, update: Update) -> dict[str, Tensor]:
        frozen = self.network.decodes and self.update_erasers(step)
        batch = self.batches.augmented(loaded)
        codes = self.encode(batch, frozen)
        terms = self.losses(batch, codes, self.ramp(step), editing=frozen or not self.settings.erasure_share)
        update("flf", torch.stack([weight * loss for weight, loss in terms.values()]).sum())
        logged = {name: loss for name, (_, loss) in terms.items() if not name.startswith("hiding")}
        for _ in range(0 if frozen or not self.adversaries else self.settings.adversary_steps):
            guesses = self.adversary_losses(batch, codes)
            update("adversaries", torch.stack(list(guesses.values())).sum())
            logged |= {f"adversary loss: {name}": loss for name, loss in guesses.items()}
        return logged

    def encode(self, batch: Batch, frozen: bool = False) -> dict[str, Tensor]:
        """d, s and l, and the logits that predict s."""
        network, run = self.network, partial(self.run_encoder, frozen=frozen)
        features = run("d_trunk", batch.disturbed)
        codes = {"d": network.d_eraser(run("d_head", features))}
        if network.decodes:
            codes["l"] = network.l_eraser(run("l_encoder", batch.images))
            features = run("s_trunk", batch.disturbed) if network.s_trunk else features
            codes["s logits"] = self.networks["s_predictor"](features)
            # Where a label is missing, the decoder gets the predicted one.
            predicted = probabilities(codes["s logits"].detach(), network.s)
            codes["s"] = batch.s_outputs.where(batch.s_outputs.isfinite(), predicted)
        return codes

    def run_encoder(self, name: str, inputs: Tensor, frozen: bool) -> Tensor:
        with torch.set_grad_enabled(not frozen):
            return self.networks[name].train(not frozen)(inputs)

    def losses(self, batch: Batch, codes: dict[str, Tensor], ramp: float, editing: bool = True) -> Losses:
        if not self.network.decodes:
            return self.control_losses(batch, codes["d"])
        paper, rebuilt = self.algorithm_1(batch, codes["d"], codes["s"], codes["l"], ramp)
        return paper | self.our_losses(batch, codes, rebuilt, ramp, editing)

    def algorithm_1(
        self, batch: Batch, d: Tensor, s: Tensor, l: Tensor, ramp: float
    ) -> tuple[Losses, Tensor]:
        """The paper's losses, and the rebuilt images. One backward pass through their sum minimises

            for E_d:  L_Cd - alpha L_Dis + beta L_rec        for C_d:  L_Cd
            for E_l:  lambda L_rec - L_Cl                    for Dec:  L_rec

        Dis and C_l then take their own step, on `adversary_losses`.
        """
        settings = self.settings
        alpha, beta, lambda_ = ramp * settings.alpha, settings.beta, settings.l_reconstruction_weight
        rebuilt = self.rebuild(batch, scale_gradient(d, beta), s, scale_gradient(l, lambda_))
        return {
            "classifier loss": (1.0, self.classifier_loss(batch, d)),  # L_Cd
            "reconstruction loss": (1.0, self.reconstruction_loss(batch, rebuilt)),  # L_rec
            **self.encoder_loss("s from d", alpha, {"d": d}, batch),  # -L_Dis
            **self.encoder_loss("y from l", settings.y_from_l_weight, {"l": l}, batch),  # -L_Cl
        }, rebuilt

    def our_losses(
        self, batch: Batch, codes: dict[str, Tensor], rebuilt: Tensor, ramp: float, editing: bool
    ) -> Losses:
        """A predictor of s, since a user's photo has no labels; and the options that the paper lacks."""
        settings, network = self.settings, self.network
        terms = {
            "predictor loss": (
                1.0,
                cross_entropy(codes["s logits"], batch.s, network.s, batch.s_weights.sqrt()),
            )
        }
        # Until s is erased from l, the decoder could meet the edit loss only by fooling the predictor.
        editing, swapping = editing and settings.edit_weight > 0, settings.swap_weight > 0
        if editing or swapping:
            weights = {"edit loss": settings.edit_weight, "swap loss": settings.swap_weight}
            with self.autocast():
                found = edit_and_swap_losses(
                    network, batch, tuple(codes[n] for n in "dsl"), rebuilt, editing, swapping
                )
            terms |= {name: (weights[name] * ramp, loss) for name, loss in found.items()}
        return terms | self.encoder_loss("s from l", ramp * settings.s_from_l_weight, codes, batch)

    def control_losses(self, batch: Batch, d: Tensor) -> Losses:
        terms = {"classifier loss": (1.0, self.classifier_loss(batch, d))}
        if self.settings.control == "multi-head":
            terms["attribute loss"] = 1.0, cross_entropy(self.networks["s_head"](d), batch.s, self.network.s)
        return terms

    def classifier_loss(self, batch: Batch, d: Tensor) -> Tensor:
        return cross_entropy(self.networks["classifier"](d, batch.y), batch.y, self.network.y)

    def rebuild(self, batch: Batch, d: Tensor, s: Tensor, l: Tensor) -> Tensor:
        return self.networks["decoder"].train()(d, s, l)

    def reconstruction_loss(self, batch: Batch, rebuilt: Tensor) -> Tensor:
        """Equation 4, on pixels from 0 to 1. A grey model decodes one channel, and its input has three."""
        images = batch.images[:, : rebuilt.shape[1]] if self.settings.grey_loss_once else batch.images
        return ((rebuilt - images) / 2).square().sum() / len(rebuilt)

    def encoder_loss(self, adversary: str, weight: float, codes: dict[str, Tensor], batch: Batch) -> Losses:
        """None if that adversary is switched off, or if the encoders are frozen."""
        if adversary not in self.adversaries or not codes[self.adversaries[adversary].code].requires_grad:
            return {}
        with self.autocast():
            return {
                f"hiding {adversary}": (
                    weight,
                    self.adversaries[adversary].encoder_loss(self.probed(codes), batch),
                )
            }

    def adversary_losses(self, batch: Batch, codes: dict[str, Tensor]) -> dict[str, Tensor]:
        codes = self.probed(codes)
        return {
            name: each.discriminator_loss(self.networks[name](codes[each.code].detach()), batch)
            for name, each in self.adversaries.items()
        }

    def probed(self, codes: dict[str, Tensor]) -> dict[str, Tensor]:
        """The codes as the adversaries see them."""
        return codes

    def ramp(self, step: int) -> float:
        return min(1.0, (step + 1) / max(1.0, self.settings.ramp * self.settings.steps))

    def learning_rate(self, optimiser: str, step: int) -> float:
        settings = self.settings
        if settings.schedule == "constant" or optimiser == "adversaries":
            return settings.learning_rate
        learning = settings.learning_steps  # the last steps have a rise and fall of their own
        span = (step, learning) if step < learning else (step - learning, settings.steps - learning)
        return settings.learning_rate * linear_share(*span)


class Part(nn.Sequential):
    """A module for the loop to wrap, so that the network's own stays as it is."""

    def forward(self, *inputs: Tensor) -> Tensor:
        return self[0](*inputs)


class _DecoderWithErasers(nn.Module):
    """The erasers ride along with the decoder, so that a run's saved state holds them too."""

    def __init__(self, network: FlfNetwork) -> None:
        super().__init__()
        self.decoder, self.d_eraser, self.l_eraser = network.decoder, network.d_eraser, network.l_eraser

    def forward(self, d: Tensor, s: Tensor, latent: Tensor) -> Tensor:
        return self.decoder(d, s, latent)


def scale_gradient(code: Tensor, share: float) -> Tensor:
    """The same values, through which only `share` of a gradient passes."""
    return code.detach() + share * (code - code.detach())
