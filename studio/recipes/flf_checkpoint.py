"""A finished FLF run as a checkpoint to ship: scored on the test split, and without its list of images."""

from pathlib import Path
from typing import Annotated

import typer

from studio.evaluation.evaluate import score_models
from studio.models.checkpoint import load_checkpoint
from studio.models.scores import EDIT_SUCCEEDS, report_of

_HEADLINES = ("y, own classifier", "open-set rank-1", "edit succeeds", "swap of d brings y")


def main(
    run: Path,
    data: Path,
    out: Annotated[Path, typer.Option("-o", "--out", help="The folder to write.")],
    data_name: Annotated[str, typer.Option(help="For the card, if the data is a reduced copy.")] = "",
    half: Annotated[bool, typer.Option(help="Store the weights in half precision.")] = False,
    beside: Annotated[str, typer.Option(help="A shipped model, whose weights are not stored again.")] = "",
) -> None:
    load_checkpoint(run).save(out, half)  # so that the scores are those of the weights as stored
    model = load_checkpoint(run).renamed(out.name)
    model.network.load_state_dict(load_checkpoint(out).network.state_dict())
    results = score_models(model, data, split="test", notify=print)
    print(results.table().to_string())
    own = [
        s
        for s in results.scores
        if str(s.measure) in _HEADLINES and (s.code == "d" or s.measure.kind == EDIT_SUCCEEDS)
    ]
    model.config["scores"] = {f"test: {score.measure}": round(score.value, 4) for score in own}
    model.config["report"] = report_of(results.scores, f"the test split of {results.about['data']}")
    model.config["training"]["data"] = data_name or results.about["data"]
    model.save(out, half, beside)


if __name__ == "__main__":
    typer.run(main)
