import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import studio
from studio.evaluation.pairs_file import read_pairs

PAIRS = [
    ("anna/1.jpg", "anna/2.jpg", True),
    ("anna/1.jpg", "ben/2.jpg", False),
    ("Zoë Lee/2.jpg", "Zoë Lee/1.jpg", True),
    ("ben/1.jpg", "Zoë Lee/1.jpg", False),
]


def read(album, text):
    (album / "list.csv").write_text(text, encoding="utf-8", newline="")
    return read_pairs(album / "list.csv", studio.open_collection(album))


@given(
    separator=st.sampled_from([",", ";", "\t", ", "]),
    end=st.sampled_from(["\n", "\r\n", "\n\n"]),
    top=st.sampled_from([[], [("First", "Second", "Same")], [("Pairs of 2026",), ("a", "b", "match")]]),
    flags=st.sampled_from([("0", "1"), ("-1", "1"), ("no", "Yes"), ("different", "same")]),
    spell=st.sampled_from([str, str.upper, lambda p: p[:-4], lambda p: "D:\\data\\" + p.replace("/", "\\")]),
)
def test_pairs_read_the_same_however_they_were_saved(album, separator, end, top, flags, spell):
    rows = [*top, *((spell(left), spell(right), flags[same]) for left, right, same in PAIRS)]
    pairs = read(album, "\ufeff" + end.join(map(separator.join, rows)))
    ids = studio.open_collection(album).table["id"].to_numpy()[np.concatenate(pairs.sides)]
    assert list(zip(ids[pairs.left], ids[pairs.right], pairs.same, strict=True)) == PAIRS


def test_youtube_faces_rows_name_folders_of_frames_and_their_folds(album):
    rows = ["1, 1, anna, anna, 1", "1, 2, anna, ben, 0", "2, 1, ben, ben, 1", "2, 2, ben, Zoë Lee, 0"]
    pairs = read(album, "\n".join(["split number, pair number, first name, second name, is same", *rows]))
    assert [side.tolist() for side in pairs.sides] == [[2, 3], [4, 5], [0, 1]]
    assert (pairs.fold.tolist(), pairs.same.tolist()) == ([0, 0, 1, 1], [True, False, True, False])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("anna/1.jpg,carl/1.jpg,0", r"Line 2 .* names carl/1\.jpg"),
        ("1.jpg,ben/1.jpg,0", "fits 3 images"),
        ("anna/1.jpg,ben/1.jpg,maybe", "Line 2 .* is not a pair"),
        ("", "needs two of each"),
    ],
)
def test_a_wrong_line_is_named(album, line, message):
    with pytest.raises(studio.StudioError, match=message):
        read(album, f"anna/1.jpg,anna/2.jpg,1\n{line}\n")


def test_lfw_has_ten_folds_of_300_pairs_of_each_kind(real_data):
    lfw = studio.open_collection(real_data / "lfw")
    pairs = read_pairs(lfw.origin.pairs, lfw)
    assert pairs.fold.tolist() == np.arange(10).repeat(600).tolist()
    assert pairs.same.tolist() == ([True] * 300 + [False] * 300) * 10
    people = lfw.table["person"].to_numpy()[np.concatenate(pairs.sides)]
    assert (people[pairs.left] == people[pairs.right]).tolist() == pairs.same.tolist()


def table_of(header, more, answer=int):
    rows = [f"{a},{b},{answer(same)},{more(n, same)}" for n, (a, b, same) in enumerate(PAIRS * 4)]
    return "\n".join([header, *rows])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "text",
    [
        table_of("first,second,same,response", lambda n, same: int(not same)),
        table_of("a,b,Is same,rating", lambda n, same: n % 7 + 1),
        table_of("a,b,y,rating", lambda n, same: n % 7 + 1),
        table_of("a,b,label,seen", lambda n, same: "yes" if n % 3 else "no"),
        table_of("a,b,different,note", lambda n, same: "", lambda same: int(not same)),
        table_of("", lambda n, same: n // 8),
    ],
)
def test_no_other_column_is_taken_for_the_answer(album, text):
    assert read(album, text).same.tolist() == [same for *_, same in PAIRS * 4]


def test_folds_need_no_header_and_doubts_are_told(album):
    assert read(album, table_of("", lambda n, same: n // 4 + 1)).fold.tolist() == [n // 4 for n in range(16)]
    with pytest.warns(UserWarning, match="1 pairs of .* have no fold"):
        read(album, table_of("a,b,same,fold", lambda n, same: n // 4 if n else ""))
    with pytest.warns(UserWarning, match="contradict"), pytest.warns(UserWarning, match="Several columns"):
        read(album, table_of("a,b,x,y", lambda n, same: n // 8))
    with pytest.raises(studio.StudioError, match="as 'WAHR' is neither 1 nor 0"):
        read(album, table_of("a,b,same,seen", lambda n, same: 1, lambda same: "WAHR"))


@pytest.mark.parametrize("heading", ["fold", "cv_fold", "Fold index", "kfold", "10-fold"])
def test_folds_are_found_under_their_usual_headings(album, heading, caplog):
    with caplog.at_level("INFO", "studio"):
        pairs = read(album, table_of(f"a,b,same,{heading}", lambda n, same: n // 4))
    assert pairs.fold.tolist() == [n // 4 for n in range(16)]
    assert "8 matching and 8 other pairs, in 4 folds of its own" in caplog.text


def test_a_column_like_folds_is_not_left_in_silence(album):
    rows = [f"{n // 4 + 2},{a},{b},{int(same)}" for n, (a, b, same) in enumerate(PAIRS * 4)]
    with pytest.warns(UserWarning, match="Column 1 of .* is not used"):
        read(album, "\n".join(rows))


def test_answers_that_are_the_wrong_way_round_are_noticed(album):
    with pytest.warns(UserWarning, match="16 of the answers in .* contradict the column person"):
        read(album, table_of("a,b,label,note", lambda n, same: "", lambda same: int(not same)))
