"""The keys of an FLF preset."""

from dataclasses import dataclass
from typing import Literal

from studio.errors import StudioError
from studio.training.sizes import MAX_STAGES, check_crop, check_stages


@dataclass(frozen=True)
class FlfSettings:
    """The flf-small preset explains each key."""

    target: list[str]
    attributes: list[str]
    spared: list[str]
    align: Literal["auto", "face", "resize"]
    size: int
    crop: list[int]
    grey: bool
    hold_out: Literal["auto", "classes", "images"]
    split_seed: int
    balance: bool
    trunk: Literal["residual", "vgg"]
    widths: list[int]
    units: list[int]
    hidden: list[int]
    dropout: float
    local_contrast: bool
    shared_trunk: bool
    d_size: int
    l_size: int
    l_widths: list[int]
    decoder_widths: list[int]
    adversary_hidden: list[int]
    head: Literal["softmax", "cosface"]
    scale: float
    margin: float
    alpha: float
    ramp: float
    beta: float
    l_reconstruction_weight: float
    y_from_l_weight: float
    control: Literal["none", "plain", "multi-head"]
    confusion: bool
    adversary_steps: int
    s_from_l_weight: float
    edit_weight: float
    swap_weight: float
    erasure_share: float
    mirror: bool
    jitter: float
    colour_jitter: float
    erase: float
    blend: float
    batch_size: int
    steps: int
    learning_rate: float
    weight_decay: float
    schedule: Literal["linear", "constant"]
    mixed_precision: bool
    validate_every: int
    seed: int

    def __post_init__(self) -> None:
        check_stages(self.widths, self.units, fewest=0)
        check_crop(self.crop, self.size)
        if not (1 <= len(self.decoder_widths) <= MAX_STAGES and len(self.l_widths) <= MAX_STAGES):
            raise StudioError(f"decoder_widths and l_widths have a number per stage: give 1 to {MAX_STAGES}.")

    @property
    def learning_steps(self) -> int:
        """Those in which the encoders learn. The rest follow the erasure."""
        return max(1, round(self.steps * (1 - self.erasure_share))) if self.control == "none" else self.steps
