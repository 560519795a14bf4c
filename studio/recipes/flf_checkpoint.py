"""A finished FLF run as a checkpoint to ship: scored on the test split, and without its list of images."""

import argparse
from pathlib import Path

from studio.evaluation.evaluate import score_models
from studio.models.checkpoint import load_checkpoint
from studio.models.scores import EDIT_SUCCEEDS, report_of

_HEADLINES = ("y, own classifier", "open-set rank-1", "edit succeeds", "swap of d brings y")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--data-name", help="for the card, if the data is a reduced copy")
    arguments = parser.parse_args()
    model = load_checkpoint(arguments.run).renamed(arguments.out.name)
    results = score_models(model, arguments.data, split="test", notify=print)
    print(results.table().to_string())
    own = [
        s
        for s in results.scores
        if str(s.measure) in _HEADLINES and (s.code == "d" or s.measure.kind == EDIT_SUCCEEDS)
    ]
    model.config["scores"] = {f"test: {score.measure}": round(score.value, 4) for score in own}
    model.config["report"] = report_of(results.scores, f"the test split of {results.about['data']}")
    model.config["training"]["data"] = arguments.data_name or results.about["data"]
    model.save(arguments.out)


if __name__ == "__main__":
    main()
