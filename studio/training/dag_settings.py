"""The keys of a DAG preset."""

from dataclasses import dataclass
from typing import Literal

from studio.training.sizes import check_crop, check_stages


@dataclass(frozen=True)
class DagSettings:
    """The small preset explains each key."""

    size: int
    crop: list[int]
    max_people: int
    split_seed: int
    widths: list[int]
    units: list[int]
    batch_norm: bool
    geometry_share: float
    code_size: int
    identity_size: int
    dropout: float
    head: Literal["softmax", "sphereface", "cosface"]
    scale: float
    margin: float
    appearance_weight: float
    geometry_weight: float
    alpha: float
    shape_weight: float
    baseline: bool
    batch_size: int
    warped_share: float
    candidates: int
    mirror: bool
    jitter: float
    colour_jitter: float
    erase: float
    steps: int
    optimiser: Literal["adamw", "sgd"]
    learning_rate: float
    weight_decay: float
    schedule: Literal["linear", "epochs"]
    mixed_precision: bool
    validate_every: int
    seed: int

    def __post_init__(self) -> None:
        check_stages(self.widths, self.units, fewest=1)
        check_crop(self.crop, self.size)
