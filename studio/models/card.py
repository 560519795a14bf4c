"""A checkpoint's card, written from its config."""

import re
from typing import Any

from studio.data.labels import Labels
from studio.models.report import leak_table


def card(name: str, config: dict[str, Any]) -> str:
    training, preprocessing = config["training"], config["preprocessing"]
    steps = training["settings"]["steps"]
    how = "detected and aligned" if preprocessing["align"] == "face" else "resized"
    begun = f"Fine-tuned from {_text(training['init'])}" if training.get("init") else "Trained"
    held_out = training.get("validation_people")
    scores = [f"| {_text(measure)} | {value:.2%} |" for measure, value in config["scores"].items()]
    lines = [
        f"# {_text(name)}",
        "",
        f"{_kind(config)} Images are {how} to {preprocessing['size']} pixels.",
        "",
        "## Data",
        "",
        f"{_text(training['data'])}: {training['images']:,} training images"
        + (f" of {training['people']:,} people" if "people" in training else "")
        + (f", with landmarks from `{training['landmark_model']}`." if training["landmark_model"] else "."),
        "",
        "## Command",
        "",
        *(f"    {line}" for line in training["command"].splitlines()),
        "",
        f"{begun} for {training['steps_done']:,} of {steps:,} steps, on {training['device']}. "
        "`config.json` holds every setting.",
        "",
        "## Scores",
        "",
        *([f"The validation split holds {held_out:,} other people.", ""] if held_out else []),
        *(
            ["| Measure | Score |", "|---|---|", *scores]
            if scores
            else ["None: there was no validation split."]
        ),
        "",
        *_leaks(config.get("report")),
        "## Terms",
        "",
        *(f"- {_text(term)}" for term in config["terms"]),
    ]
    return "\n".join(lines) + "\n"


def _kind(config: dict[str, Any]) -> str:
    if config["method"] == "dag":
        return "A DAG model."
    network = config["network"]
    y, s = (_text(Labels(network[letter]).described()) for letter in "ys")
    kind = "An FLF model" if network["control"] == "none" else f"FLF's {network['control']} control"
    spared = config["training"]["settings"]["spared"] if network["control"] == "none" else []
    return f"{kind}: y is {y}; s is {s}." + f" By design, d may keep {_text(', '.join(spared))}." * bool(
        spared
    )


def _leaks(report: dict[str, Any] | None) -> list[str]:
    if not report or not (table := leak_table(report["rows"])):
        return []
    header, *lines = (f"| {' | '.join(line)} |" for line in table)
    about = f"Balanced accuracy of fresh probes, on {_text(report['on'])}."
    return ["## What leaks", "", about, "", header, "|---" * len(table[0]) + "|", *lines, ""]


def _text(text: str) -> str:
    return re.sub(r"([\\`*_<>\[\]|#])", r"\\\1", " ".join(text.split()))
