import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import studio
from studio import widgets
from studio.data.gallery import GALLERY_DIR
from studio.explore.colouring import Colouring
from studio.explore.copies import copies_across
from studio.explore.gallery_maps import gallery_umap
from studio.explore.nearest import neighbour_graph
from studio.explore.query import matching
from studio.printing.captions import shortened_apart
from studio.progress import silent

PEOPLE = pd.DataFrame(
    {
        "id": ["a/1.jpg", "a/2.jpg", "b=2.jpg", "c.jpg"],
        "path": "/home/tom",
        "person": ["Tom_Cruise", "Tom_Hanks", "Zoë-Lee", None],
        "smiling": pd.array([1, 0, 1, None], "Int64"),
        "age": [30.0, 61.5, 7.0, np.nan],
        "hair_colour": ["brown", "dark brown", "red", "red"],
    }
)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("Tom Cruise", [0]),
        ("cruise tom", [0]),
        ("tom", [0, 1]),
        ("zoe lee", [2]),
        ("smiling", [0, 2]),
        ("smiling = no", [1]),
        ("smiling, age > 10", [0]),
        ("Hair colour = brown", [0]),
        ("hair_colour != red", [0, 1]),
        ("brown", [0, 1]),
        ("30", [0]),
        ("person =", [3]),
        ("b=2", [2]),
        ("(", []),
    ],
)
def test_a_query_finds_its_rows(query, rows):
    assert np.flatnonzero(matching(PEOPLE, query)).tolist() == rows


@pytest.mark.parametrize(
    ("query", "said"), [("height > 3", "no label 'height'"), ("age > old", "needs a number")]
)
def test_a_query_that_cannot_be_read_is_refused(query, said):
    with pytest.raises(studio.StudioError, match=said):
        matching(PEOPLE, query)


@given(st.text("ab_ ", max_size=30), st.sets(st.text("0123", max_size=3)), st.text("ab_ ", max_size=30))
def test_shortened_names_stay_apart(start, middles, end):
    short = shortened_apart([start + middle + end for middle in middles], 18)
    assert len(set(short)) == len(middles) and all(len(text) <= 18 for text in short)


def test_copies_are_marked_and_those_across_a_split_are_listed(tmp_path, dag):
    for name in ("01-neutral", "01-smiling", "02-neutral"):
        shutil.copy(GALLERY_DIR / f"{name}.jpg", tmp_path)
    shutil.copy(GALLERY_DIR / "01-neutral.jpg", tmp_path / "same.jpg")
    Image.open(GALLERY_DIR / "02-neutral.jpg").crop((20, 9, 440, 448)).resize((300, 314)).save(
        tmp_path / "small.jpg"
    )
    lines = ["01-neutral.jpg,train", "02-neutral.jpg,validation", "01-smiling.jpg,test", "same.jpg,test"]
    (tmp_path / "all.csv").write_text("\n".join(["path,split", *lines, "small.jpg,test"]))
    near = widgets.Neighbours(dag, tmp_path / "all.csv")
    assert near.copies_across_splits().to_numpy().tolist() == [
        ["same.jpg", "test", "01-neutral.jpg", "train", "exact copy"],
        ["small.jpg", "test", "02-neutral.jpg", "validation", "near copy"],
    ]
    cards = near._controller.show(near._view)["rows"][0]["cards"]
    assert {card["name"]: card["copy"] for card in cards if card["copy"]} == {"same.jpg": "exact copy"}


def test_no_two_gallery_faces_count_as_copies(explorer):
    splits = pd.Series(np.where(explorer.collection.table["expression"] == "smiling", "test", "train"))
    assert copies_across(explorer.encoded, splits, silent).empty


@pytest.mark.parametrize("model", ["dag-faces", "dag-portraits"])
def test_the_shipped_maps_serve_the_gallery_and_nothing_else(model):
    explorer = studio.Explorer(model)
    for code in explorer.encoded.code_names:
        codes = explorer.encoded.spaces.members(code)
        assert gallery_umap(neighbour_graph(codes, 14, silent)[1]).shape == (128, 2)
        assert gallery_umap(neighbour_graph(codes[::-1], 14, silent)[1]) is None


@pytest.mark.parametrize("query", ["a == 1, b > 1", "a=1 and b>1", "a = 1 AND b >= 2", "a==1 & b!=1"])
def test_a_query_may_be_typed_as_code(query):
    table = pd.DataFrame({"id": list("xyz"), "path": "", "a": [1, 1, 2], "b": [1, 2, 2]})
    assert matching(table, query).tolist() == [False, True, False]


def test_the_commonest_of_many_values_get_colours_of_their_own():
    colouring = Colouring.of(pd.Series([f"{n:02}" for n in (*range(30), 0, 10, 20)]))
    assert len({colouring.colours[value] for value in colouring.values[-3:]}) == 3
