import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import studio
from studio.data.spreadsheet import write_csv
from studio.data.tables import read_table

ROWS = [
    ("anna/1.jpg", "Anna", 1, 31.5),
    ("ben/2.jpg", "Ben, Jr.", 0, 40.0),
    ("Zoë Lee/1.jpg", "Zoë", 1, 7.25),
]


def opened(album, text):
    (album / "labels.csv").write_text(text, encoding="utf-8", newline="")
    return studio.open_collection(album / "labels.csv").table


@given(
    separator=st.sampled_from(",;\t"),
    end=st.sampled_from(["\n", "\r\n", "\r\n\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from([[], [["Photos, spring 2026"]], [["Labels", "", ""], ["", "", ""]]]),
    header=st.sampled_from([("path", "person", "glasses", "age"), (" File ", "PERSON", "Glasses", "Age ")]),
    flags=st.sampled_from([("0", "1"), ("-1", "1"), ("No", "yes"), ("FALSE", "TRUE")]),
    spell=st.sampled_from([str, str.upper, lambda p: p.replace("/", "\\"), lambda p: f"C:\\Photos\\{p}"]),
    decimal=st.sampled_from(".,"),
)
def test_a_table_reads_the_same_however_it_was_saved(
    album, separator, end, mark, title, header, flags, spell, decimal
):
    text = io.StringIO()
    body = [(spell(path), who, flags[flag], str(age).replace(".", decimal)) for path, who, flag, age in ROWS]
    csv.writer(text, delimiter=separator, lineterminator=end).writerows([*title, header, *body, [""] * 4])
    table = opened(album, mark + text.getvalue())
    assert list(table[["id", "person", "glasses", "age"]].itertuples(index=False, name=None)) == ROWS


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["31.5", "1,200"], [31.5, 1200]),
        (["31,5", "1.200"], [31.5, 1200]),
        (["31,5", "1\u00a0200,25"], [31.5, 1200.25]),
        (["0,125", "1,200"], [0.125, 1.2]),
        (["31", "1.200"], [31, 1.2]),
        (["31", "1,200"], ["31", "1,200"]),
    ],
)
def test_a_thousands_mark_is_not_taken_for_a_decimal_one(album, cells, values):
    table = opened(album, f"path;size\nanna/1.jpg;{cells[0]}\nben/1.jpg;{cells[1]}\n")
    assert table["size"].tolist() == values


@pytest.mark.parametrize("first", ["1.avif", "1.cr2"])
@pytest.mark.parametrize("header", ["path,person", "bild,person"])
def test_a_first_row_in_another_format_is_not_the_header(album, header, first):
    table = opened(album, f"{header}\n{first},ann\nanna/2.jpg,ann\n")
    assert table[["id", "person"]].to_numpy().tolist() == [[first, "ann"], ["anna/2.jpg", "ann"]]


def test_a_spreadsheets_error_is_a_counted_gap_among_numbers(album, caplog):
    table = opened(
        album, "path,ratio,ok\nanna/1.jpg,1.5,1E+00\nanna/2.jpg,#DIV/0!,0E+00\nben/1.jpg,2,#WERT!\n"
    )
    assert table[["ratio", "ok"]].fillna(9).to_numpy().tolist() == [[1.5, 1], [9, 0], [2, 9]]
    assert "#DIV/0! in ratio" in caplog.text


def test_names_stay_text_and_letter_case_does_not_make_new_people(album):
    table = opened(album, "path,person\nanna/1.jpg,007\nanna/2.jpg,7\nben/1.jpg,Ben\nben/2.jpg,ben\n")
    assert table["person"].tolist() == ["007", "7", "Ben", "Ben"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no photo"),
        ("anna/1.jpg,anna\n", "has no header"),
        ("path,person\nanna/1.jpg,Lee, Zoe\n", "Line 2 .* more cells"),
        ("path,person\nanna/1.jpg,a\n,b\n", "Line 3 .* names no photo"),
        ("path,person\n,ann\nanna/1.jpg,ann\n", "Line 2 .* names no photo"),
        ("bild,wer\n,ann\nanna/1.jpg,ann\n", "Line 2 .* names no photo"),
        ("path,age,size\n,years\nanna/1.jpg,30,2\n", "Line 2 .* units"),
        ("bild,alter\n(Datei),(Jahre)\nanna/1.jpg,30\n", "Line 2 .* units"),
        ("1.cr2,ann\nanna/1.jpg,ann\n", "has no header"),
        ("age,height\n30,180\n", "names no photo"),
        ("path,age\nanna/1.jpg,30\nTotal,30\n", "Line 3 .* names no photo"),
        ("path,person\nanna/1.jpg,a\nanna/1.jpg,b\n", "twice, with different labels"),
        ("path,age,Age\nanna/1.jpg,1,2\n", "two columns called 'age'"),
        ("path,split\nanna/1.jpg,later\n", "holds 'later'"),
        ("path,person\nnobody/1.jpg,a\n", "relative to the table's folder"),
    ],
)
def test_an_ambiguous_table_names_the_cause(album, text, message):
    with pytest.raises(studio.StudioError, match=message) as refusal:
        opened(album, text)
    assert "labels.csv" in str(refusal.value)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_says_how_to_save(album, encoding):
    (album / "labels.csv").write_text("path,person\nanna/1.jpg,Zoë\n", encoding=encoding)
    with pytest.raises(studio.StudioError, match="CSV UTF-8"):
        studio.open_collection(album / "labels.csv")


@given(
    st.lists(st.sampled_from(["path", "anna/1.jpg", "id", "1", ",", ";", '"', "\n", " ", "\t"]), max_size=25)
)
def test_any_text_gives_a_table_or_a_refusal(album, pieces):
    try:
        table = opened(album, "".join(pieces))
    except studio.StudioError as error:
        assert "labels.csv" in str(error)
    else:
        assert table["id"].is_unique


def test_users_text_is_not_written_as_a_formula(tmp_path):
    write_csv(tmp_path / "out.csv", pd.DataFrame({"id": ["=1+1.jpg", "plain.jpg"]}))
    assert pd.read_csv(tmp_path / "out.csv")["id"].tolist() == ["'=1+1.jpg", "plain.jpg"]


def test_labels_with_leading_zeros_stay_as_they_are_written(album):
    (table := album / "labels.csv").write_text("path,agent,age\nanna/1.jpg,007,0.5\nben/1.jpg,010,30")
    assert studio.open_collection(table).table[["agent", "age"]].to_numpy().tolist() == [
        ["007", 0.5],
        ["010", 30],
    ]
    assert read_table(table, as_released=True).table["agent"].tolist() == [7, 10]


def test_names_are_found_in_the_folders_beside_the_table(album):
    table = album.parent / "labels.csv"
    table.write_text("path,age\nANNA\\1.jpg,3\nben/2.jpg,4\n")
    assert studio.open_collection(table).table["id"].tolist() == ["album/anna/1.jpg", "album/ben/2.jpg"]
    table.write_text("path,age\n1.jpg,3\n")
    with pytest.raises(studio.StudioError, match="fits both album/"):
        studio.open_collection(table)


def test_cells_merged_down_rows_are_named_and_a_merged_title_is_not(album, caplog):
    rows = pd.DataFrame({"person": "Anna", "path": ["anna/1.jpg", "anna/2.jpg"], "age": 3})
    with pd.ExcelWriter(album / "titled.xlsx") as book:
        rows.to_excel(book, index=False, startrow=1)
        book.book.active.merge_cells("A1:C1")
    assert studio.open_collection(album / "titled.xlsx").table["person"].tolist() == ["Anna"] * 2
    assert "merged" not in caplog.text
    rows.set_index(["person", "path"]).to_excel(album / "labels.xlsx")
    studio.open_collection(album / "labels.xlsx")
    assert "merged down several rows, such as A2:A3" in caplog.text


def test_a_table_whose_paths_mostly_lead_nowhere_says_so(album):
    table = album.parent / "labels.csv"
    table.write_text("path,age\nalbum/anna/1.jpg,3\nanna/2.jpg,4\nben/2.jpg,5\n")
    with pytest.warns(UserWarning, match="2 of the 3 photos that .* lists are not there"):
        studio.open_collection(table)
