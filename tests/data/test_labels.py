import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import studio
from studio.data.labels import Labels, column_list
from studio.data.splits import split_by_image

TABLE = pd.DataFrame(
    {"hair": ["red", "Black", None, "black"], "glasses": [1, 0, 1, None], "size": [10.0, 9.0, 9.0, 10.0]}
)
LABELS = Labels.found(TABLE, ["hair", "glasses", "size"])


def test_a_category_takes_an_output_per_value_and_a_yes_or_no_column_takes_one():
    assert LABELS.names == ["hair=Black", "hair=red", "glasses", "size=9", "size=10"]
    nan = np.nan
    by_hand = [[0, 1, 1, 0, 1], [1, 0, 0, 1, 0], [nan, nan, 1, 1, 0], [1, 0, nan, 0, 1]]
    np.testing.assert_array_equal(LABELS.outputs(LABELS.numbers(TABLE)), by_hand)


def test_labels_match_however_another_table_holds_them():
    other = pd.DataFrame({"hair": ["RED", "green"], "glasses": [True, False], "size": ["10", "9"]})
    assert LABELS.numbers(other).tolist() == [[1, 1, 1], [-1, 0, 0]]


@given(st.lists(st.tuples(*[st.integers(0, 1)] * 3), min_size=1))
def test_deciding_undoes_stating(rows):
    assert LABELS.decided(LABELS.outputs(np.array(rows))).tolist() == list(map(list, rows))


def test_an_edit_sets_one_column_and_leaves_the_others():
    edited = LABELS.edited(np.array([[0.7, 0.3, 0.4, 0.2, 0.8]]), "hair", 1)
    assert edited.tolist() == [[0, 1, 0.4, 0.2, 0.8]]


def test_unseen_people_are_not_transferable():
    other = pd.DataFrame({"hair": ["green", "white", "red"], "glasses": [0, 1, 1], "size": [9, 9, 9]})
    assert LABELS.transferable(other).columns == ["glasses"]


@pytest.mark.parametrize(
    ("values", "message"), [([1] * 20, "in which they differ"), (range(20), "group the values")]
)
def test_a_column_that_cannot_be_learnt_is_refused(values, message):
    with pytest.raises(studio.StudioError, match=message):
        Labels.of(studio.Collection("mine", pd.DataFrame({"age": values})), ["Age"])


def test_columns_are_named_as_people_type_them():
    collection = studio.Collection("mine", pd.DataFrame(columns=["a", "b c", "x, y"]))
    assert column_list(" A, b  C,", collection) == ["a", "b c"]
    assert column_list("X, y", collection) == ["x, y"]


@given(st.lists(st.integers(0, 8), min_size=1, max_size=200))
def test_holding_out_images_leaves_every_class_in_training(classes):
    classes = np.array(classes)
    splits = split_by_image(classes, 0, ("test", "validation"), 1000)
    assert set(classes[splits == "train"]) == set(classes)
    assert (splits == "test").sum() == (splits == "validation").sum() <= round(len(classes) / 10)


def test_yale_b_has_the_papers_190_training_images(real_data):
    table = studio.open_collection(real_data / "yaleb").table
    assert table["flf_split"].value_counts().to_dict() == {"train": 190, "test": 1358, "validation": 493}
    assert table[table["flf_split"] == "train"]["lighting"].value_counts().tolist() == [38] * 5


def test_yale_bs_lights_are_named_as_the_picture_shows_them(real_data):
    yale = studio.open_collection(real_data / "yaleb")
    image = yale.image(int(np.flatnonzero(yale.table["lighting"] == "upper left")[0]))
    assert image[:, :40].mean() > 1.5 * image[:, -40:].mean()


def test_not_available_is_a_missing_label_and_no_class():
    table = pd.DataFrame({"hair": ["red", "N/A", "black"]})
    assert Labels.found(table, ["hair"]).numbers(table).ravel().tolist() == [1, -1, 0]


def test_celebas_hair_colour_is_the_one_that_is_marked(tmp_path):
    (tmp_path / "img_align_celeba").mkdir()
    (tmp_path / "identity_CelebA.txt").write_text("1.jpg 1\n2.jpg 1\n3.jpg 2\n")
    marks = "3\nBlack_Hair Blond_Hair Brown_Hair Gray_Hair\n"
    marks += "1.jpg -1 1 -1 -1\n2.jpg 1 -1 1 -1\n3.jpg -1 -1 -1 -1\n"
    (tmp_path / "list_attr_celeba.txt").write_text(marks)
    assert studio.open_collection(tmp_path).table["hair_colour"].fillna("").tolist() == ["blond", "", ""]
