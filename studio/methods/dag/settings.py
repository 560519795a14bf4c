"""The keys of a DAG preset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from studio.models.catalogue import Description
from studio.training.settings import (
    CodeSize,
    Count,
    Jitter,
    Settings,
    Share,
    Units,
    Weight,
    Widths,
    check_stages,
)
from studio.validation import between

CODES = ("appearance", "geometry", "identity")


@dataclass(frozen=True, kw_only=True)
class DagSettings(Settings):
    align: Literal["face", "head"] = "face"
    max_people: Count

    pretrained: str = ""
    widths: Widths
    units: Units
    batch_norm: bool
    geometry_share: Share
    code_size: CodeSize
    identity_size: CodeSize
    dropout: Share

    head: Literal["softmax", "sphereface", "cosface"]
    scale: Weight
    margin: Share
    appearance_weight: Weight
    geometry_weight: Weight
    alpha: Weight
    shape_weight: Weight
    own_shape: bool = False
    teacher: str = ""
    teacher_weight: Weight = 50.0
    baseline: bool

    warped_share: Share
    candidates: Annotated[int, between(1, 100_000)]
    full_epochs: bool = False

    mirror: bool
    jitter: Jitter
    colour_jitter: Share
    erase: Share

    optimiser: Literal["adamw", "sgd"]
    weight_decay: Weight
    schedule: Literal["linear", "epochs"]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_stages(self.widths, self.units, fewest=1)

    @staticmethod
    def describe(config: Mapping[str, Any]) -> Description:
        return Description(CODES, decodes=False, summary="A DAG model.")
