"""The measurements that an FLF checkpoint carries, arranged for reading. This needs no torch.

A report is `{"on": which images, "rows": [{"model", "code", "measure", "value", "chance"}, ...]}`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

RAW, PIXELS = "raw input", "pixels"  # the model and the code of the rows that probe the images themselves
SUCCESS = "edit succeeds"
WEAK = 0.8  # an edit that the judge reads less often than this is marked as weak
_PROBES = [(kind, protocol) for protocol in ("paper", "strict") for kind in ("linear", "MLP")]
Row = Mapping[str, Any]


def leak_table(rows: Iterable[Row], name_models: bool = False) -> list[list[str]]:
    """The header, then a line for each label and code. Empty if no probe was run."""
    rows = list(rows)
    cells: dict[tuple[str, str], dict[tuple[str, str], Row]] = {}
    for letter in "ys":
        probes = {f"{letter}, {kind} probe, {protocol}": (kind, protocol) for kind, protocol in _PROBES}
        for row in rows:
            if row["measure"] in probes:
                named = name_models and row["model"] != RAW
                source = f"{row['model']}: {row['code']}" if named else row["code"]
                cells.setdefault((letter, source), {})[probes[row["measure"]]] = row
    used = [probe for probe in _PROBES if any(probe in line for line in cells.values())]
    lines = [
        [
            f"{letter} from {source}",
            " / ".join(dict.fromkeys(f"{row['chance']:.1%}" for row in line.values())),
            *(f"{line[probe]['value']:.1%}" if probe in line else "" for probe in used),
        ]
        for (letter, source), line in cells.items()
    ]
    header = ["Probe reads", "Chance", *(f"{protocol.capitalize()}, {kind}" for kind, protocol in used)]
    return [header, *lines] if lines else []


def edit_success(report: Mapping[str, Any]) -> dict[str, float]:
    """For each column of s, and each `name=value`: how often an independent judge read the edit.

    What it would have read without the edit does not count, or a decoder that draws one thing would score.
    """
    prefix = f"{SUCCESS}: "
    return {
        row["measure"].removeprefix(prefix): max(0, row["value"] - row["chance"])
        / max(1e-9, 1 - row["chance"])
        for row in report.get("rows", [])
        if row["measure"].startswith(prefix)
    }


def stored(rows: Iterable[Row], on: str) -> dict[str, Any]:
    kept = [
        {key: row[key] for key in ("model", "code", "measure")}
        | {key: round(float(row[key]), 4) for key in ("value", "chance") if row[key] == row[key]}
        for row in rows
        if "probe" not in row["measure"] or ":" not in row["measure"]
    ]
    return {"on": on, "rows": kept}
