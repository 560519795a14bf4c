import shutil

import pandas as pd
import pytest

import studio


@pytest.mark.parametrize("measures", ["classifier", "probes"])
def test_a_stray_cell_counts_as_an_empty_one_and_is_named(shapes, shapes_run, measures, tmp_path):
    folder = shutil.copytree(shapes.parent, tmp_path / "data")
    table, said, found = pd.read_csv(shapes, dtype=str), [], []
    for stray in ("", "?"):
        table.loc[3, "framed"] = stray
        table.to_csv(path := folder / shapes.name, index=False)
        found.append(studio.evaluate(shapes_run, path, measures=measures, split="all", notify=said.append))
    pd.testing.assert_frame_equal(*found)
    assert sum("such as '?': 1." in each for each in said) == 1
