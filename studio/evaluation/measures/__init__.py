"""The table of measures. Each is a function from a `Context` to scores."""

import re
from collections.abc import Callable, Iterable

from studio.errors import StudioError
from studio.evaluation.context import Context
from studio.evaluation.measures import (
    attributes,
    edits,
    factors,
    identification,
    leaks,
    neighbours,
    sensitivity,
    swap,
    verification,
)
from studio.models.encoder import Encoder
from studio.models.scores import Score

FACTOR_MEASURES = {
    "mig": factors.mig,
    "dci": factors.dci,
    "sap": factors.sap,
    "factor-vae": factors.factor_vae,
}
MEASURES: dict[str, Callable[[Context], Iterable[Score]]] = {
    "verification": verification.verification,
    "identification": identification.identification,
    "swap": swap.swap_test,
    "own-shape-swap": swap.own_shape_swap_test,
    "neighbours": neighbours.neighbour_test,
    "attributes": attributes.frozen_transfer,
    "attributes-tuned": attributes.tuned_transfer,
    "probes": leaks.probe_test,
    "classifier": leaks.own_classifiers,
    "open-set": identification.open_set,
    "reconstruction": edits.reconstruction,
    "edits": edits.edit_test,
    "sensitivity": sensitivity.sensitivity,
    **FACTOR_MEASURES,
}


def named_measures(measures: str | Iterable[str] | None) -> list[str]:
    text = measures if isinstance(measures, str) else " ".join(measures or [])
    text = text.lower().replace(",", " ").replace("neighbors", "neighbours")
    names = re.sub("factor_?vae", "factor-vae", text).split()
    if unknown := [name for name in names if name not in MEASURES]:
        raise StudioError(f"There is no measure {unknown[0]!r}: choose from {', '.join(MEASURES)}.")
    return list(dict.fromkeys(names))


def default_measures(encoders: list[Encoder], with_pairs: bool, with_attributes: bool) -> list[str]:
    """Recognition for models without attributes, and leaks and edits for models that learnt some."""
    plain = [encoder for encoder in encoders if not encoder.s.values]
    names = ["verification", "identification"] * bool(plain)
    names += ["swap", "neighbours"] * any(encoder.takes_images for encoder in plain)
    names += ["own-shape-swap"] * any(each.training.get("settings", {}).get("own_shape") for each in plain)
    names += ["sensitivity"] * any(encoder.foreign and bool(encoder.source) for encoder in plain)
    if len(plain) == len(encoders):
        return names + ["probes"] * with_attributes
    if with_pairs:  # such a set is made for verification, and seldom has the labels that the rest need
        return list(dict.fromkeys(["verification", *names, "open-set", "reconstruction"]))
    return [*names, "probes", "classifier", "open-set", "reconstruction", "edits"]
