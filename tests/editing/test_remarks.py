"""An edit says what it was asked for and could not do."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from studio.cli import app
from studio.faces.masks import hull, with_forehead


def test_a_plain_edit_has_nothing_to_say(portraits, me):
    assert portraits.edit(me, {"hair_colour": "blond", "eyeglasses": 1, "smiling": 1}).warnings == []


def test_a_photo_without_hair_says_so_though_its_smile_changes(portraits, me):
    face = hull(with_forehead(me.landmarks, 0.3), me.image.shape)[..., None]
    hooded = replace(me, image=np.where(face, me.image, np.uint8((40, 90, 200))))
    (said,) = portraits.edit(hooded, {"hair_colour": "blond", "smiling": 1}).warnings
    assert said.startswith("No hair was found in") and me.name in said
    assert portraits.edit(hooded, {"smiling": 1}).warnings == []


def test_a_grey_photo_says_that_it_takes_no_colour(portraits, me):
    grey = replace(me, image=me.image[..., 1:2].repeat(3, axis=2))
    (said,) = portraits.edit(grey, {"hair_colour": "blond"}).warnings
    assert "only lightens or darkens" in said


def test_glasses_that_are_there_say_that_they_stay(portraits, me):
    worn = portraits.edit(me, {"eyeglasses": 1})
    (said,) = portraits.edit(worn, {"eyeglasses": 0}).warnings
    assert "cannot be taken off" in said


def test_the_table_of_a_folder_names_photos_without_their_path(me, tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(me.image).convert("L").save(tmp_path / "in" / "old.png")
    CliRunner().invoke(
        app, ["edit", str(tmp_path / "in"), "-o", str(tmp_path / "out"), "--set", "hair_colour=blond"]
    )
    table = (tmp_path / "out" / "edits.csv").read_text()
    assert "old.png lacks colour" in table and str(tmp_path) not in table


@pytest.mark.parametrize("command", [["edit", "--set", "eyeglasses=1"], ["average"]])
def test_pictures_that_are_written_among_the_photos_are_pointed_out(me, tmp_path, command):
    for name in ("a.png", "b.png"):
        Image.fromarray(me.image).save(tmp_path / name)

    def warns(out):
        result = CliRunner().invoke(app, [*command, str(tmp_path), "-o", str(out)])
        assert result.exit_code == 0, result.output
        return "among the photos" in " ".join(result.output.split())

    assert not warns(tmp_path / "made") and warns(tmp_path / "made" / "..")


def test_an_edit_that_asks_for_what_is_there_says_so(portraits, me):
    (said,) = portraits.edit(me, {"eyeglasses": 0}).warnings
    assert "as that already" in said and portraits.edit(me, {}).warnings == []


def test_it_says_so_beside_another_change_too(portraits, me):
    (said,) = portraits.edit(me, {"eyeglasses": 0, "smiling": 1}).warnings
    assert "reads eyeglasses as asked already" in said
