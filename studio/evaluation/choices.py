"""Which measures are taken, and on which columns."""

from collections.abc import Iterable, Sequence

from studio.data.collection import Collection, default_target
from studio.data.labels import column_list
from studio.errors import StudioError
from studio.evaluation.encoders import Encoder, LiveEncoder, flf_model
from studio.evaluation.flf_measures import FlfMeasures
from studio.evaluation.measures import Measures
from studio.models.model import Model

DAG_MEASURES = {
    "verification": Measures.verification,
    "identification": Measures.identification,
    "swap": Measures.swap,
    "neighbours": Measures.neighbours,
    "attributes": Measures.attributes_frozen,
    "attributes-tuned": Measures.attributes_tuned,
}
FLF_MEASURES = {
    "probes": FlfMeasures.probes,
    "classifier": FlfMeasures.classifier,
    "open-set": FlfMeasures.open_set,
    "reconstruction": FlfMeasures.reconstruction,
    "edits": FlfMeasures.edits,
}
Columns = str | Sequence[str] | None


def named_measures(measures: str | Iterable[str] | None) -> list[str]:
    text = measures if isinstance(measures, str) else " ".join(measures or [])
    names = text.lower().replace(",", " ").replace("neighbors", "neighbours").split()
    for name in names:
        if name not in (known := [*DAG_MEASURES, *FLF_MEASURES]):
            raise StudioError(f"There is no measure {name!r}: choose from {', '.join(known)}.")
    return list(dict.fromkeys(names))


def default_measures(encoders: list[Encoder], with_pairs: bool, with_attributes: bool) -> list[str]:
    others = [encoder for encoder in encoders if not flf_model(encoder)]
    live = any(isinstance(encoder, LiveEncoder) for encoder in others)
    theirs = list(DAG_MEASURES)[: 4 if live else 2 if others else 0]
    if len(others) == len(encoders):
        return theirs + ["probes"] * with_attributes
    if with_pairs:  # such a set is made for verification, and seldom has the labels that the rest need
        return list(dict.fromkeys(["verification", *theirs, "open-set", "reconstruction"]))
    return [*theirs, *FLF_MEASURES]


def label_columns(
    collection: Collection, models: list[Model], target: Columns, attributes: Columns
) -> dict[str, list[str]]:
    """The columns of y and of s: those that were asked for, or else the models' own."""
    trained, present = [model._config["training"] for model in models], set(collection.table)
    targets = [each["settings"].get("target") or [each["target"]] for each in trained]
    own_y = next(filter(present.issuperset, [*targets, [default_target(collection) or ""]]), [])
    own_s = [name for each in trained for name in each["settings"].get("attributes", []) if name in present]
    y = column_list(target or own_y, collection)
    s = column_list(own_s if attributes is None else attributes, collection)
    return {"y": y, "s": [name for name in s if name not in y]}
