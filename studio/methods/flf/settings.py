"""The keys of an FLF preset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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

PORTRAIT_MAP_SIDE = 16  # the learnt part of a portrait model's l is a map of this many cells a side


@dataclass(frozen=True, kw_only=True)
class FlfSettings(Settings):
    target: list[str]
    attributes: list[str]
    spared: list[str]
    align: Literal["auto", "face", "head", "resize"]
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

    portrait: bool = False
    linear_size: CodeSize = 128
    patch_directions: Annotated[int, between(0, 64)] = 0
    soft_dye: bool = False
    d_from_edges: bool = False
    joint_effect: bool = False
    lasting_d: bool = False
    learnt_spread: Annotated[float, between(0.01, 10)] = 1.0
    confounders: list[str] = field(default_factory=list)
    other_photo_share: Share = 0.0
    face_weight: Weight = 1.0
    perceptual_weight: Weight = 0.0
    critic_weight: Weight = 0.0
    sharpening_share: Share = 0.0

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
        if self.portrait:
            self._check_portrait()

    def _check_portrait(self) -> None:
        stages = len(self.l_widths)
        needs = {
            f"size = {PORTRAIT_MAP_SIDE * 2**stages}, for {stages} l_widths": (
                self.size == PORTRAIT_MAP_SIDE * 2**stages
            ),
            "as many decoder_widths as l_widths, and 2 or more": len(self.decoder_widths) == stages > 1,
            f"an l_size that {PORTRAIT_MAP_SIDE**2} divides": self.l_size % PORTRAIT_MAP_SIDE**2 == 0,
            "an even batch_size": self.batch_size % 2 == 0,
            "one target, which names the person": len(self.target) <= 1,
            "crop = [] and grey = false": self.crop[2] == self.size and not self.grey,
            "0 for edit_weight, swap_weight and blend": not (
                self.edit_weight or self.swap_weight or self.blend
            ),
        }
        if unmet := [need for need, met in needs.items() if not met]:
            raise StudioError(f"A portrait model needs {'; '.join(unmet)}: start from --preset portraits.")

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
