"""A checkpoint's card, written from its config."""

import re
from typing import Any

from studio.models.catalogue import description_of
from studio.models.scores import leak_table, stored_scores


def card(name: str, config: dict[str, Any]) -> str:
    training, preprocessing = config["training"], config["preprocessing"]
    steps = training["settings"]["steps"]
    how = "resized" if preprocessing["align"] == "resize" else "detected and aligned"
    begun = f"Fine-tuned from {_text(training['init'])}" if training.get("init") else "Trained"
    held_out = training.get("validation_people")
    scores = [f"| {_text(measure)} | {value:.2%} |" for measure, value in config["scores"].items()]
    lines = [
        f"# {_text(name)}",
        "",
        f"{_text(description_of(config).summary)} Images are {how} to {preprocessing['size']} pixels.",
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


def _leaks(report: dict[str, Any] | None) -> list[str]:
    if not report or not (table := leak_table(stored_scores(report))):
        return []
    header, *lines = (f"| {' | '.join(line)} |" for line in table)
    about = f"Balanced accuracy of fresh probes, on {_text(report['on'])}."
    return ["## What leaks", "", about, "", header, "|---" * len(table[0]) + "|", *lines, ""]


def _text(text: str) -> str:
    return re.sub(r"([\\`*_<>\[\]|#])", r"\\\1", " ".join(text.split()))
