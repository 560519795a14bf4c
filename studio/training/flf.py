"""One step of FLF: the paper's Algorithm 1, and our options beside it."""

from collections.abc import Callable

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from studio.loop.method import Update
from studio.models.flf import FlfNetwork, probabilities
from studio.models.label_losses import cross_entropy
from studio.training.flf_batches import Batch, FlfBatches
from studio.training.flf_erasure import erase
from studio.training.flf_games import Game
from studio.training.flf_mixes import Classifier, mix_losses, unmoved
from studio.training.optimising import decay_groups, linear_share


class FlfMethod:
    def __init__(
        self,
        network: FlfNetwork,
        batches: FlfBatches,
        accelerator: Accelerator,
        review: Callable[[int], dict[str, float]],
    ) -> None:
        self.network, self.batches, self.settings, self.review = network, batches, batches.settings, review
        self.rank, self.processes = accelerator.process_index, accelerator.num_processes
        self.autocast = accelerator.autocast
        settings = self.settings
        # Each part is wrapped on its own, since the last steps leave the encoders out.
        parts: dict[str, nn.Module] = {
            name: nn.Sequential(part)
            for name in ("d_trunk", "d_head", "l_encoder", "s_trunk", "s_predictor", "s_head")
            if (part := getattr(network, name, None)) is not None
        }
        parts["classifier"] = Classifier(network)
        self.games: dict[str, Game] = {}
        if network.decodes:
            parts["decoder"] = _Decoding(network)
            games = [
                ("s", "d", network.s.without(settings.spared), settings.alpha),
                ("y", "l", network.y, settings.y_from_l_weight),
                ("s", "l", network.s, settings.s_from_l_weight),
            ]
            self.games = {
                f"{truth} from {code}": Game(truth, code, labels, weight, network, settings)
                for truth, code, labels, weight in games
                if weight and labels.values
            }
        adversaries = nn.ModuleDict({name: game.adversary for name, game in self.games.items()})
        self.networks = parts | {name: nn.Sequential(each) for name, each in adversaries.items()}
        for each in (network, adversaries):
            each.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers: dict[str, torch.optim.Optimizer] = {
            name: torch.optim.AdamW(decay_groups(group, settings.weight_decay), betas=(0.9, 0.99), fused=True)
            for name, group in (("flf", network), ("adversaries", adversaries))
            if list(group.parameters())
        }

    def step(self, step: int, rng: np.random.Generator, update: Update) -> dict[str, Tensor]:
        erased = self.network.decodes and erase(self.network, self.batches, step)
        batch = self.batches(step * self.processes + self.rank, rng)
        codes = self.encode(batch, frozen=erased)
        terms = self.losses(batch, codes, self.ramp(step), editing=erased or not self.settings.erasure_share)
        update("flf", torch.stack([weight * loss for weight, loss in terms.values()]).sum())
        logged = {name: loss for name, (_, loss) in terms.items() if not name.startswith("hiding")}
        for _ in range(0 if erased or not self.games else self.settings.adversary_steps):
            guesses = self.adversary_losses(batch, codes)
            update("adversaries", torch.stack(list(guesses.values())).sum())
            logged |= {f"adversary loss: {name}": loss for name, loss in guesses.items()}
        return logged

    def encode(self, batch: Batch, frozen: bool = False) -> dict[str, Tensor]:
        """d and l, and the logits of s."""
        network = self.network

        def run(name: str, inputs: Tensor) -> Tensor:
            with torch.set_grad_enabled(not frozen):
                return self.networks[name].train(not frozen)(inputs)

        features = run("d_trunk", batch.disturbed)
        codes = {"d": network.d_eraser(run("d_head", features))}
        if network.decodes:
            codes["l"] = network.l_eraser(run("l_encoder", batch.images))
            codes["s"] = self.networks["s_predictor"](
                run("s_trunk", batch.disturbed) if network.s_trunk else features
            )
        return codes

    def losses(
        self, batch: Batch, codes: dict[str, Tensor], ramp: float, editing: bool = True
    ) -> dict[str, tuple[float, Tensor]]:
        """Each loss with its weight. Their sum gives every part the gradient that Algorithm 1 names."""
        settings, network, d = self.settings, self.network, codes["d"]
        logits = self.networks["classifier"](d, batch.y)
        terms = {"classifier loss": (1.0, cross_entropy(logits, batch.y, network.y))}
        if settings.control == "multi-head":
            terms["attribute loss"] = 1.0, cross_entropy(self.networks["s_head"](d), batch.s, network.s)
        if not network.decodes:
            return terms

        guessed = codes["s"]
        terms["predictor loss"] = 1.0, cross_entropy(guessed, batch.s, network.s, batch.s_weights.sqrt())
        s = batch.s_outputs.where(batch.s_outputs.isfinite(), probabilities(guessed.detach(), network.s))
        given = _damped(d, settings.beta), s, _damped(codes["l"], settings.l_reconstruction_weight)
        rebuilt = self.networks["decoder"].train()(*given)
        errors = (rebuilt - batch.images) / 2  # of pixels from 0 to 1
        terms["reconstruction loss"] = 1.0, errors.square().sum() / len(d)  # equation 4
        # Before s is erased from l, the decoder could meet the edit loss only by fooling the predictor.
        editing, swapping = editing and settings.edit_weight > 0, settings.swap_weight > 0
        weights = {"edit loss": settings.edit_weight, "swap loss": settings.swap_weight}
        with self.autocast():
            mixed = (
                mix_losses(network, batch, given, rebuilt, editing, swapping) if editing or swapping else {}
            )
            terms |= {name: (weights[name] * ramp, loss) for name, loss in mixed.items()}
            for name, game in self.games.items() if d.requires_grad else ():
                loss = game.hiding(unmoved(game.adversary, codes[game.code]), batch)
                terms[f"hiding {name}"] = game.weight * (ramp if game.truth == "s" else 1), loss
        return terms

    def adversary_losses(self, batch: Batch, codes: dict[str, Tensor]) -> dict[str, Tensor]:
        return {
            name: game.guessing(self.networks[name](codes[game.code].detach()), batch)
            for name, game in self.games.items()
        }

    def ramp(self, step: int) -> float:
        return min(1.0, (step + 1) / max(1.0, self.settings.ramp * self.settings.steps))

    def learning_rate(self, optimiser: str, step: int) -> float:
        settings = self.settings
        if settings.schedule == "constant" or optimiser == "adversaries":
            return settings.learning_rate
        learning = settings.learning_steps  # the last steps have a rise and fall of their own
        span = (step, learning) if step < learning else (step - learning, settings.steps - learning)
        return settings.learning_rate * linear_share(*span)


class _Decoding(nn.Module):
    """The decoder, with the erasers beside it so that a run's state holds them too."""

    def __init__(self, network: FlfNetwork) -> None:
        super().__init__()
        self.decoder, self.d_eraser, self.l_eraser = network.decoder, network.d_eraser, network.l_eraser

    def forward(self, d: Tensor, s: Tensor, latent: Tensor) -> Tensor:
        return self.decoder(d, s, latent)


def _damped(code: Tensor, share: float) -> Tensor:
    """The same values, through which only `share` of a gradient passes."""
    return code.detach() + share * (code - code.detach())
