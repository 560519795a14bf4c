import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio import StudioError
from studio.data.labels import Labels
from studio.editing.attributes import typed_changes, values_by_column, with_values


@pytest.mark.parametrize(
    "typed",
    [
        ["hair_colour=gray", "smiling=1"],
        ["Hair colour=Grey, Smiling=yes"],
        ["hair-color=gray=1", " smiling = true "],
    ],
)
def test_every_way_of_typing_a_change_means_the_same(flf, typed):
    expected = {flf.attributes.index(name): 1 for name in ("hair_colour=gray", "smiling")}
    assert values_by_column(flf.encoder, typed_changes(typed)) == expected


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("smilng=1", "did you mean smiling"),
        (
            "hair_colour=turquoise-green",
            "choose from hair_colour=black, hair_colour=blond, hair_colour=brown, h",
        ),
        ("smiling", "write it as smiling=1"),
        ("smiling=3", "give -1 to 2"),
        ("smiling=nan", "give -1 to 2"),
        ("smiling=1,smiling=0", "set twice"),
    ],
)
def test_a_wrong_change_is_explained(flf, typed, message):
    with pytest.raises(StudioError, match=message):
        values_by_column(flf.encoder, typed_changes([typed]))


@given(st.lists(st.floats(0.01, 1), min_size=3, max_size=3), st.integers(1, 3), st.floats(0, 1))
def test_a_category_still_sums_to_one_and_leaves_the_rest_alone(weights, column, value):
    labels, s = Labels({"hat": [], "hair": ["a", "b", "c"]}), np.r_[0.3, weights / np.sum(weights)]
    after = with_values(labels, s, {column: value}, s)
    assert after[0] == 0.3 and after[column] == value and after[1:].sum() == pytest.approx(1)
