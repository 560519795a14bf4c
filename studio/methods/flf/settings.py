"""The keys of an FLF preset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from studio.data.labels import Labels
from studio.errors import StudioError
from studio.models.catalogue import Description
from studio.training.settings import (
    MAX_STAGES,
    CodeSize,
    Jitter,
    Settings,
    Share,
    Units,
    Weight,
    Widths,
    check_stages,
)
from studio.validation import between


@dataclass(frozen=True, kw_only=True)
class FlfSettings(Settings):
    target: list[str]
    attributes: list[str]
    spared: list[str]
    align: Literal["auto", "face", "resize"]
    grey: bool
    grey_loss_once: bool = False
    hold_out: Literal["auto", "classes", "images"]
    balance: bool

    trunk: Literal["residual", "vgg"]
    widths: Widths
    units: Units
    hidden: list[CodeSize]
    dropout: Share
    local_contrast: bool
    shared_trunk: bool
    d_size: CodeSize
    l_size: CodeSize
    l_widths: Widths
    decoder_widths: Widths
    adversary_hidden: list[CodeSize]

    head: Literal["softmax", "cosface"]
    scale: Weight
    margin: Share
    alpha: Weight
    ramp: Share
    beta: Weight
    l_reconstruction_weight: Weight
    y_from_l_weight: Weight
    control: Literal["none", "plain", "multi-head"]

    confusion: bool
    adversary_steps: Annotated[int, between(1, 100)]
    s_from_l_weight: Weight
    edit_weight: Weight
    swap_weight: Weight
    erasure_share: Share

    mirror: bool
    jitter: Jitter
    colour_jitter: Share
    erase: Share
    blend: Share

    weight_decay: Weight
    schedule: Literal["linear", "constant"]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_stages(self.widths, self.units, fewest=0)
        if not (1 <= len(self.decoder_widths) <= MAX_STAGES and len(self.l_widths) <= MAX_STAGES):
            raise StudioError(f"decoder_widths and l_widths have a number per stage: give 1 to {MAX_STAGES}.")

    @property
    def learning_steps(self) -> int:
        """The number of steps in which the encoders learn. The erasure comes after them."""
        return max(1, round(self.steps * (1 - self.erasure_share))) if self.control == "none" else self.steps

    @staticmethod
    def describe(config: Mapping[str, Any]) -> Description:
        network = config["network"]
        labels = f"y is {Labels(network['y']).described()}; s is {Labels(network['s']).described()}."
        if network["control"] != "none":
            return Description(("d",), decodes=False, summary=f"FLF's {network['control']} control: {labels}")
        spared = ", ".join(config["training"]["settings"]["spared"])
        summary = f"An FLF model: {labels}" + f" By design, d may keep {spared}." * bool(spared)
        return Description(("d", "s", "l"), decodes=True, summary=summary)
