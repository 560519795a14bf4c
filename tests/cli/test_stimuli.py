"""`studio morph`, `studio average`, and what `studio swap` says."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import studio
from studio.cli import app
from studio.stimuli.inputs import open_inputs, read_pairs


@pytest.fixture
def run(album, monkeypatch):
    monkeypatch.chdir(album.parent)

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stderr

    return run


def test_a_continuum_is_numbered_and_described(run, album, tmp_path):
    a, b = album / "anna/1.jpg", album / "ben/2.jpg"
    assert "Wrote 3 pictures" in run(
        "morph", a, b, "-o", "out", "--steps", 3, "--appearance", 0.5, "--keep", "pose"
    )
    table = pd.read_csv("out/morphs.csv")
    assert list(table["file"]) == [f"1-to-2-0{step}.png" for step in range(3)]
    assert list(table["geometry"]) == [0, 0.5, 1] and list(table["appearance"]) == [0, 0.25, 0.5]
    assert np.array_equal(Image.open("out/1-to-2-00.png"), Image.open(a))
    assert np.array_equal(Image.open("out/1-to-2-01.png"), studio.morph(a, b, 0.5, 0.25, keep="pose").image)


@pytest.mark.parametrize(
    "text",
    [
        "from,to,step\nanna/1.jpg,ben/1.jpg,=x\nanna/2.jpg,gone.jpg,y\n",
        "\ufeffMy pairs\r\n\r\nfrom;to;step\r\nanna/1.jpg; ben/1.jpg;=x\r\n;;\r\nanna/2.jpg;gone.jpg;y\r\n",
    ],
)
def test_a_table_of_pairs_keeps_its_labels_and_reports_a_bad_row(run, album, text):
    (album / "pairs.csv").write_text(text, encoding="utf-8")
    said = run("morph", album / "pairs.csv", "-o", "out", "--steps", 2, "--format", "jpg")
    assert "gone.jpg does not exist" in said and "Wrote 2 pictures, and skipped 1" in said
    table = pd.read_csv("out/morphs.csv", keep_default_na=False)
    assert list(table["file"]) == ["01-1-to-1-00.jpg", "01-1-to-1-01.jpg", ""]
    assert list(table["given step"]) == ["'=x", "'=x", "y"] and "gone.jpg" in table["note"][2]
    run("average", album / "pairs.csv", "-o", "means")
    assert list(pd.read_csv("means/averages.csv")["file"]) == ["01-1-and-1.png"]


def test_a_collection_goes_to_one_face_or_to_its_own_average(run, album):
    run("morph", album, album / "ben/1.jpg", "-o", "out", "--steps", 2, "--appearance", 0)
    assert pd.read_csv("out/morphs.csv")["a"].nunique() == 5
    run("morph", album / "anna", "-o", "mean", "--steps", 2)
    average = studio.average_faces(sorted((album / "anna").iterdir()))
    assert np.array_equal(
        Image.open("mean/01-1-to-average-01.png"), studio.morph(album / "anna/1.jpg", average, 1, 1).image
    )


def test_there_is_an_average_for_each_value_and_every_photo_is_accounted_for(run, album):
    Image.new("RGB", (60, 60)).save(album / "wall.png")
    rows = ["path,Kind", "anna/1.jpg,a/b", "ben/1.jpg,a/b", "wall.png,a/b", "anna/2.jpg,A?B", "ben/2.jpg,"]
    (album / "labels.csv").write_text("\n".join(rows))
    said = run("average", album / "labels.csv", "-o", "out", "--by", "KIND")
    assert "No face was found" in said and "has no value for KIND" in said
    averages = pd.read_csv("out/averages.csv").set_index("kind")
    assert averages["faces"].to_dict() == {"A?B": 1, "a/b": 2}
    assert pd.read_csv("out/photos.csv")["file"].isna().tolist().count(True) == 2
    expected = studio.average_faces([album / "anna/1.jpg", album / "ben/1.jpg"])
    saved = studio.load_face(f"out/{averages['file']['a/b']}")
    assert np.array_equal(saved.image, expected.image)
    np.testing.assert_allclose(saved.landmarks, expected.landmarks, atol=0.01)


def test_tem_files_are_used_only_with_the_flag(run, album):
    for photo in (album / "anna").iterdir():
        face = studio.load_face(photo)
        face.with_landmarks(face.landmarks[:60]).save(photo.with_suffix(".tem"))
    assert "was seen but not used" in run("average", album / "anna", "-o", "found.png")
    assert "not used" not in run("average", album / "anna", "-o", "own.png", "--tem")
    assert len(studio.load_face("own.png", landmarks="own.tem").landmarks) == 60


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("morph album/anna/1.jpg -o out", "name a second one"),
        ("morph album/anna/1.jpg album/ben/1.jpg -o out --steps 1", "cannot have 1 steps"),
        ("morph album/anna/1.jpg album/ben/1.jpg -o out --format gif", "end its name in"),
        ("morph album/anna/1.jpg album/ben/1.jpg -o out --tem", "no .tem file beside it"),
        ("morph gallery gallery -o out", "the limit is 100,000"),
        ("average album -o out.png --by person", "give a folder"),
        ("average album -o out --by age", "no column 'age'"),
        ("average album -o album/anna/1.jpg --overwrite", "one of the inputs"),
    ],
)
def test_a_refusal_names_the_remedy_and_writes_nothing(run, tmp_path, arguments, message):
    with pytest.raises(studio.StudioError, match=message):
        run(*arguments.split())
    assert [path.name for path in tmp_path.iterdir()] == ["album"]


def test_results_are_replaced_only_when_asked(run):
    run("average", "album/anna", "-o", "mean.png")
    with pytest.raises(studio.StudioError, match="--overwrite"):
        run("average", "album/ben", "-o", "mean.png")
    assert "Wrote 1 picture." in run("average", "album/ben", "-o", "mean.png", "--overwrite")


def test_swap_keeps_what_is_asked_and_hints_at_it_when_the_poses_differ(run, album, donor):
    a, b = album / "anna/2.jpg", album / "aside.png"
    donor.save(b)
    donor.with_landmarks(donor.landmarks + (np.arange(68) >= 17)[:, None] * (25, 0)).save(
        b.with_suffix(".pts")
    )
    assert "--keep" in run("swap", a, b, "-o", "out.png")
    assert "--keep" not in run("swap", a, album / "anna/1.jpg", "-o", "out.png")
    said = run("swap", a, b, "-o", "out.png", "--keep", "pose,expression")
    assert "--keep" not in said and "Own shape:" in said
    assert np.array_equal(
        Image.open("out.png"), studio.swap_geometry(a, b, keep=("pose", "expression")).image
    )


def test_a_first_pair_in_an_unknown_format_is_not_taken_for_the_header(album):
    (album / "pairs.csv").write_text("a,b\n1.cr2,2.cr2\nanna/1.jpg,ben/1.jpg\nanna/2.jpg,ben/2.jpg\n")
    with pytest.raises(studio.StudioError, match="Line 2"):
        read_pairs(str(album / "pairs.csv"), tem=False)


def test_output_inside_the_folder_of_photos_is_not_read_again(run, album):
    run("average", album, "-o", "first")
    run("morph", album / "anna/1.jpg", album / "ben/1.jpg", "-o", album / "made", "--steps", 2)
    run("average", album, "-o", album / "means")
    assert np.array_equal(Image.open("first/average.png"), Image.open(album / "means/average.png"))
    assert [each.name for each in open_inputs(str(album), False)] == list(
        pd.read_csv("first/photos.csv")["photo"]
    )
    assert len(open_inputs(str(album / "made"), False)) == 2


def test_overwriting_names_the_pictures_that_the_new_table_lacks(run, album):
    pair = (album / "anna/1.jpg", album / "ben/1.jpg", "-o", "out", "--overwrite")
    assert "from before" not in run("morph", *pair, "--steps", 3)
    assert "no longer lists them: 1, such as 1-to-1-02.png" in run("morph", *pair, "--steps", 2)


def test_options_that_do_not_count_are_named(run, album):
    said = run("average", album, "-o", "other.png", "-o", "mean.png", "--format", "jpg")
    assert "--out was given 2 times" in said and "mean.png keeps its own" in said
    assert "given" not in run("average", album, "-o", "again.png", "--overwrite", "--overwrite")


def test_an_average_beside_its_photos_is_not_part_of_the_next(run, album):
    for _ in range(2):
        run("average", album, "-o", album / "mean.png", "--overwrite")
    assert "mean.png" not in set(pd.read_csv(album / "mean-photos.csv")["photo"])
