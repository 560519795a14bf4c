"""One step of FLF: the paper's Algorithm 1, and our options beside it."""

from collections.abc import Callable

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.func import functional_call

from studio.data.labels import Labels
from studio.loop.method import Update
from studio.models.flf import FlfNetwork, probabilities
from studio.models.label_losses import confusion, cross_entropy
from studio.models.model import to_tensor
from studio.training import augment
from studio.training.batch_warp import sample
from studio.training.flf_batches import Batch, FlfBatches
from studio.training.optimising import decay_groups, linear_share

_EDITED_SHARE = 0.375  # of a batch is decoded a second time, with other codes
_ERASER_IMAGES, _ERASER_BATCH = 20_000, 128


class _Classifier(nn.Module):
    def __init__(self, network: FlfNetwork) -> None:
        super().__init__()
        self.head, self.classify = network.classifier, network.classify

    def forward(self, d: Tensor, y: Tensor) -> Tensor:
        return self.classify(d, y)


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
            for name in ("d_encoder", "l_encoder", "s_predictor", "s_head")
            if (part := getattr(network, name, None)) is not None
        }
        parts["classifier"] = _Classifier(network)
        games: dict[str, tuple[int, Labels]] = {}
        if network.decodes:
            parts["decoder"] = _Decoding(network)
            games = {"s from d": (settings.d_size, network.s), "y from l": (settings.l_size, network.y)}
            if settings.s_from_l_weight:
                games["s from l"] = settings.l_size, network.s
        self.adversaries = {
            name: _adversary(size, settings.adversary_hidden, labels.width)
            for name, (size, labels) in games.items()
        }
        self.networks = parts | {name: nn.Sequential(each) for name, each in self.adversaries.items()}
        for each in (network, *self.networks.values()):
            each.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimisers: dict[str, torch.optim.Optimizer] = {
            name: torch.optim.AdamW(decay_groups(group, settings.weight_decay), betas=(0.9, 0.99), fused=True)
            for name, group in (("flf", network), ("adversaries", nn.ModuleDict(self.adversaries)))
            if name == "flf" or games
        }

    def step(self, step: int, rng: np.random.Generator, update: Update) -> dict[str, Tensor]:
        settling = self._settles(step)
        batch = self.batches(step * self.processes + self.rank, rng)
        codes = self.encode(batch, frozen=settling)
        terms = self.losses(batch, codes, 0.0 if settling else self.ramp(step))
        update("flf", torch.stack([weight * loss for weight, loss in terms.values()]).sum())
        logged = {name: loss for name, (_, loss) in terms.items()}
        for _ in range(self.settings.adversary_steps if self.adversaries else 0):
            guesses = self.adversary_losses(batch, codes)
            update("adversaries", torch.stack(list(guesses.values())).sum())
            logged |= {f"adversary: {name}": loss for name, loss in guesses.items()}
        return logged

    def encode(self, batch: Batch, frozen: bool = False) -> dict[str, Tensor]:
        codes = {}
        for name, images in (("d", batch.disturbed), ("l", batch.images))[: 1 + self.network.decodes]:
            with torch.set_grad_enabled(not frozen):
                code = self.networks[f"{name}_encoder"].train(not frozen)(images)
            codes[name] = getattr(self.network, f"{name}_eraser")(code)
        return codes

    def losses(self, batch: Batch, codes: dict[str, Tensor], ramp: float) -> dict[str, tuple[float, Tensor]]:
        """Each loss with its weight. Their sum gives every part the gradient that Algorithm 1 names."""
        settings, network, d = self.settings, self.network, codes["d"]
        logits = self.networks["classifier"](d, batch.y)
        terms = {"classifier loss": (1.0, cross_entropy(logits, batch.y, network.y))}
        if settings.control == "multi-head":
            terms["attribute loss"] = 1.0, cross_entropy(self.networks["s_head"](d), batch.s, network.s)
        if not network.decodes:
            return terms

        guessed = self.networks["s_predictor"](batch.disturbed)
        terms["predictor loss"] = 1.0, cross_entropy(guessed, batch.s, network.s, batch.s_weights.sqrt())
        s = batch.s_outputs.where(batch.s_outputs.isfinite(), probabilities(guessed.detach(), network.s))
        given = [_damped(d, settings.beta), s, _damped(codes["l"], settings.l_reconstruction_weight)]
        count = len(d)
        edits = round(_EDITED_SHARE * count) if settings.edit_weight or settings.swap_weight else 0
        if edits:
            wanted, mixed = self._mixed(batch, d, s, codes["l"], edits)
            given = [torch.cat(pair) for pair in zip(given, mixed, strict=True)]
        decoded = self.networks["decoder"](*given).expand(-1, 3, -1, -1)
        # Equation 4, on pixels from 0 to 1.
        terms["reconstruction loss"] = 1.0, (decoded[:count] - batch.images).square().sum() / (4 * count)
        if edits:
            terms |= self._mix_losses(decoded[count:], wanted, batch.y[-edits:], self.ramp_or_one(ramp))

        weights = {
            "s from d": settings.alpha * ramp,
            "y from l": settings.y_from_l_weight,
            "s from l": settings.s_from_l_weight * ramp,
        }
        for name, adversary in self.adversaries.items():
            logits = self._unmoved(adversary, codes[name[-1]])
            numbers, labels, balance = self._truth(name, batch)
            hiding = (
                confusion(logits, labels) if settings.confusion else -cross_entropy(logits, numbers, labels)
            )
            terms[f"hiding {name}"] = weights[name], hiding
        return terms

    def ramp_or_one(self, ramp: float) -> float:
        return ramp or 1.0

    def adversary_losses(self, batch: Batch, codes: dict[str, Tensor]) -> dict[str, Tensor]:
        return {
            name: cross_entropy(self.networks[name](codes[name[-1]].detach()), *self._truth(name, batch))
            for name in self.adversaries
        }

    def ramp(self, step: int) -> float:
        return min(1.0, (step + 1) / max(1.0, self.settings.ramp * self.settings.steps))

    def learning_rate(self, optimiser: str, step: int) -> float:
        settings = self.settings
        if settings.schedule == "constant" or optimiser == "adversaries":
            return settings.learning_rate
        return settings.learning_rate * linear_share(step, settings.steps)

    def _truth(self, game: str, batch: Batch) -> tuple[Tensor, Labels, Tensor | None]:
        """Against confusion, an adversary weighs values alike, so that uniform is its best blind guess."""
        numbers, weights = (batch.s, batch.s_weights) if game[0] == "s" else (batch.y, batch.y_weights)
        return numbers, getattr(self.network, game[0]), weights if self.settings.confusion else None

    def _mixed(
        self, batch: Batch, d: Tensor, s: Tensor, latent: Tensor, count: int
    ) -> tuple[Tensor, list[Tensor]]:
        """The first images' codes with one label redrawn and, for the swap loss, the last images' d."""
        labels, s = self.network.s, s[:count].clone()
        wanted = batch.s[:count].clone()
        chosen = torch.randint(len(labels.columns), (count,), device=s.device)
        for place, (span, classes) in enumerate(zip(labels.spans(), labels.class_counts(), strict=True)):
            rows = (chosen == place) & (self.settings.edit_weight > 0)
            new = (wanted[:, place] + torch.randint(1, classes, (count,), device=s.device)) % classes
            wanted[rows, place] = new[rows]
            s[rows, span] = nn.functional.one_hot(new[rows], classes)[:, -s[:, span].shape[1] :].float()
        return wanted, [
            (d[-count:] if self.settings.swap_weight else d[:count]).detach(),
            s,
            latent[:count].detach(),
        ]

    def _mix_losses(
        self, decoded: Tensor, s: Tensor, y: Tensor, ramp: float
    ) -> dict[str, tuple[float, Tensor]]:
        settings, network, terms = self.settings, self.network, {}
        # Moved a little, so that a fine pattern made only to please a classifier does not pay.
        whole = [0, 0, decoded.shape[-1]]
        moved = sample(decoded, augment.jittered_places(len(decoded), whole, 0.02, decoded.device))
        moved = moved.contiguous(memory_format=torch.channels_last)
        if settings.edit_weight:
            read = self._unmoved(network.s_predictor, moved)
            terms["edit loss"] = settings.edit_weight * ramp, cross_entropy(read, s, network.s)
        if settings.swap_weight:
            read = self._unmoved(
                _Classifier(network), network.d_eraser(self._unmoved(network.d_encoder, moved)), y
            )
            terms["swap loss"] = settings.swap_weight * ramp, cross_entropy(read, y, network.y)
        return terms

    def _unmoved(self, part: nn.Module, *inputs: Tensor) -> Tensor:
        """The part's output, with gradients for its inputs and none for itself."""
        fixed = {name: weights.detach() for name, weights in part.named_parameters()}
        with self.autocast():
            return functional_call(part.eval(), fixed, inputs).float()

    def _settles(self, step: int) -> bool:
        """In the last steps the encoders stand still, s is erased from their codes, and the rest adapts."""
        settings, network = self.settings, self.network
        if not network.decodes:
            return False
        settling = step >= settings.steps * (1 - settings.erasure_share)
        erasers = {name: getattr(network, f"{name}_eraser") for name in settings.erase_from.split("+")}
        if not settling:  # a run that was made longer goes back to learning
            for eraser in erasers.values():
                eraser.clear()
        elif not all(eraser.fitted for eraser in erasers.values()):
            rows = np.sort(np.random.default_rng(0).permutation(len(self.batches.data))[:_ERASER_IMAGES])
            labels = torch.from_numpy(network.s.outputs(self.batches.s[rows]))
            for name, eraser in erasers.items():
                eraser.fit(self._plain_codes(getattr(network, f"{name}_encoder"), rows), labels)
        return settling

    @torch.no_grad()
    def _plain_codes(self, encoder: nn.Module, rows: np.ndarray) -> Tensor:
        parts = (rows[start : start + _ERASER_BATCH] for start in range(0, len(rows), _ERASER_BATCH))
        images = (to_tensor(self.batches.data.images(part), self.batches.device) for part in parts)
        return torch.cat([encoder.eval()(self.network.cropped(each)) for each in images])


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


def _adversary(size: int, hidden: list[int], outputs: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for width in hidden:
        layers += [nn.Linear(size, width), nn.LeakyReLU(0.2)]
        size = width
    return nn.Sequential(*layers, nn.Linear(size, outputs))
