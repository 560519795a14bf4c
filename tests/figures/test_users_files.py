"""A figure replaces no input, and no file that it did not make and was not told to write."""

from dataclasses import replace

import pytest
from PIL import Image

import studio
from studio.figures import folder
from studio.workspace.saved_view import SavedView


@pytest.fixture
def pngs(album):
    for path in list(album.rglob("*.jpg")):
        Image.open(path).save(path.with_suffix(".png"), compress_level=1)
        path.unlink()
    return album


def refused(path, message, write):
    before = path.read_bytes()
    with pytest.raises(studio.StudioError, match=message):
        write()
    assert path.read_bytes() == before


def test_a_table_replaces_neither_its_labels_nor_its_pairs(album, dag):
    labels, pairs, link = (album / name for name in ("labels.csv", "pairs.csv", "link.csv"))
    labels.write_text("path,person\nanna/1.jpg,a\nanna/2.jpg,a\nben/1.jpg,b\nben/2.jpg,b\n")
    pairs.write_text("anna/1,anna/2,1\nben/1,ben/2,1\nanna/1,ben/1,0\nanna/2,ben/2,0\n")
    link.symlink_to(labels)
    table = studio.figures.table("verification", dag, labels, pairs=pairs)
    for path in (labels, pairs, link):
        refused(path, "one of the inputs", lambda path=path: studio.figures.save(table, path))


def test_a_table_spares_unused_labels_among_its_photos_and_may_be_made_again_there(album, dag):
    (labels := album / "labels.csv").write_text("path,age\nanna/1.jpg,30\n")
    for _ in range(2):
        table = studio.figures.table("per-code", dag, album)
        refused(labels, "one of the inputs", lambda table=table: studio.figures.save(table, labels))
        studio.figures.save(table, album / "scores.csv")


def test_a_figure_replaces_no_photo_of_its_own_and_no_strange_view(pngs, dag):
    mine, theirs = pngs / "anna/1.png", pngs / "ben/1.png"
    figure = studio.figures.draw("swap-matrix", dag, pngs / "anna", images=["2.png", theirs])
    for path in (mine, theirs):
        refused(path, "one of the inputs", lambda path=path: studio.figures.save(figure, path, 30))
    (notes := pngs / "out.view").write_text("my notes")
    refused(notes, "not the view of a figure", lambda: studio.figures.save(figure, pngs / "out.png", 30))


def test_all_figures_replace_only_their_earlier_selves(tmp_path, dag, monkeypatch):
    monkeypatch.setattr(folder, "FIGURES", {name: folder.FIGURES[name] for name in ("pairs", "swap-matrix")})
    (index := tmp_path / "index.html").write_text("<h1>My site</h1>")
    refused(index, "not an index of figures", lambda: studio.figures.save_all(tmp_path, dag))
    index.unlink()
    (mine := tmp_path / "swap-matrix.pdf").write_text("my drawing")
    for _ in range(2):
        assert list(studio.figures.save_all(tmp_path, dag, dpi=30)) == ["swap-matrix"]
    assert mine.read_text() == "my drawing"


def test_all_figures_spare_a_file_that_was_retouched(tmp_path, dag, monkeypatch):
    monkeypatch.setattr(folder, "FIGURES", {"pairs": folder.FIGURES["pairs"]})
    studio.figures.save_all(tmp_path, dag, dpi=30)
    assert not studio.figures.save_all(tmp_path, dag, dpi=30)
    (svg := tmp_path / "pairs.svg").write_bytes(retouched := svg.read_bytes() + b"<!-- an arrow -->")
    assert "pairs.svg has been changed" in studio.figures.save_all(tmp_path, dag, dpi=30)["pairs"]
    index = tmp_path / "index.html"
    assert svg.read_bytes() == retouched and 'href="pairs.svg"' in index.read_text()
    index.write_text(index.read_text().replace("<h1>", "<h1>My "))
    refused(index, "has been changed", lambda: studio.figures.save_all(tmp_path, dag))


def test_all_figures_spare_one_that_was_made_on_its_own(tmp_path, dag, monkeypatch):
    monkeypatch.setattr(folder, "FIGURES", {"pairs": folder.FIGURES["pairs"]})
    studio.figures.save_all(tmp_path, dag, dpi=30)
    studio.figures.save(studio.figures.draw("pairs", dag, seed=3), mine := tmp_path / "pairs.png", 30)
    before = mine.read_bytes()
    assert "made on its own" in studio.figures.save_all(tmp_path, dag, dpi=30)["pairs"]
    assert mine.read_bytes() == before


@pytest.mark.parametrize("key", ["images", "Images"])
def test_a_view_cannot_draw_a_photo_of_this_computer(album, tmp_path, dag, key):
    view = studio.figures.draw("swap-matrix", dag, count=1).saved_view
    settings = {key: [str(album / "anna/1.jpg")]}
    replace(view, settings=settings).write(tmp_path / "sent.view")
    assert SavedView.read(tmp_path / "sent.view").settings == settings
    with pytest.raises(studio.StudioError, match="neither stored in it nor an image of gallery"):
        studio.figures.draw(tmp_path / "sent.view", dag)
