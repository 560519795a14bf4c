"""A finished FLF run as a checkpoint to ship: scored on the test split, and without its list of images."""

import argparse
from pathlib import Path

from studio.evaluation.evaluate import evaluate
from studio.models.checkpoint import load_model, save_model
from studio.models.report import stored

_HEADLINES = ("y, own classifier", "open-set rank-1", "edit succeeds", "swap of d brings y")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--data-name", help="for the card, if the data is a reduced copy")
    arguments = parser.parse_args()
    model = load_model(arguments.run)
    model.name = arguments.out.name
    table = evaluate(model, arguments.data, split="test", notify=print)
    print(table.to_string())
    own = table[table["measure"].isin(_HEADLINES) & (table["code"] != "l")]
    own = own[(own["code"] == "d") | (own["measure"] == "edit succeeds")]
    model._config["scores"] = {f"test: {row.measure}": round(row.value, 4) for row in own.itertuples()}
    model._config["report"] = stored(table.to_dict("records"), f"the test split of {table.attrs['data']}")
    model._config["training"]["data"] = arguments.data_name or table.attrs["data"]
    save_model(model, arguments.out)


if __name__ == "__main__":
    main()
