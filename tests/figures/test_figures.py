import base64
import io
import re
import shutil
import subprocess
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import studio
from studio import figures
from studio.loop.metrics import read_metrics
from studio.printing.table import table_of
from studio.workspace.saved_view import SavedView

DRAWN = figures.names().query("kind == 'figure'").index


@pytest.fixture
def arguments(swept, control, shapes_run, shapes):
    return {
        "sweep": {"models": swept},
        "curves": {"models": sorted(swept.iterdir())[:4]},
        "controls": {"models": [shapes_run, control], "data": shapes, "by": "colour"},
        "map": {"method": "pca"},
        "sensitivity": {"data": studio.open_collection().select(range(0, 8, 2))},
        "factors": {"models": shapes_run, "data": "sprites"},
        "leaks": {"models": shapes_run, "data": shapes},
    }


def numbers_of(made, folder):
    figures.save(made, folder / "made.png", dpi=40)
    return SavedView.read(folder / "made.view").numbers


@pytest.mark.parametrize("name", DRAWN)
def test_a_figure_is_legible_and_its_view_rebuilds_the_same_pixels(name, arguments, tmp_path):
    made = figures.draw(name, seed=2, **arguments.get(name, {}))
    assert isinstance(made, Figure) and made.get_figwidth() in (3.25, 6.875)
    assert min(text.get_fontsize() for text in made.findobj(Text) if text.get_text()) >= 6.5
    figures.save(made, tmp_path / "first.pdf", dpi=120)  # one file must not change the next
    figures.save(made, tmp_path / "first.png", dpi=120)
    own_settings = {"font.size": 20, "axes.facecolor": "red", "savefig.bbox": "tight"}
    with matplotlib.rc_context(own_settings), warnings.catch_warnings(action="error", category=UserWarning):
        figures.save(figures.draw(tmp_path / "first.view"), tmp_path / "again.png")
    first, again = (np.array(Image.open(tmp_path / f"{each}.png")) for each in ("first", "again"))
    assert first.shape[1] == int(made.get_figwidth() * 120) and first.std() > 5
    np.testing.assert_array_equal(first, again)


def test_pdf_and_svg_have_real_text_in_embedded_truetype(tmp_path):
    made = figures.draw("roc", width="double")
    made.savefig(tmp_path / "own.pdf")
    figures.save(made, tmp_path / "roc.svg")
    pdf, svg = (tmp_path / "own.pdf").read_bytes(), (tmp_path / "roc.svg").read_text(encoding="utf-8")
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"/MediaBox [ 0 0 495 " in pdf
    assert "False accept rate" in [
        element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")
    ]
    font = TTFont(io.BytesIO(base64.b64decode(re.search(r"font/ttf;base64,([^)]+)", svg)[1])))
    assert "glyf" in font and ord("F") in font.getBestCmap()


def test_neighbours_are_the_explorers_with_geometry_at_the_left(explorer, face, tmp_path):
    made = figures.draw("neighbours", explorer, images=["07-neutral.jpg", face])
    assert [text.get_text() for text in made.axes[0].texts[:2]] == [
        "Nearest by geometry",
        "Nearest by appearance",
    ]
    for probe, row in zip(("07-neutral.jpg", face), numbers_of(made, tmp_path)["probes"], strict=True):
        assert (
            list(row["neighbours"]["geometry"])
            == explorer.neighbours(probe, "geometry", other_people=True)["id"].tolist()
        )
    assert len(SavedView.read(tmp_path / "made.view").photos) == 1


def test_a_pairs_middle_row_has_the_shape_of_its_top_row():
    made = figures.draw("pairs", images=["04-smiling.jpg"], width="double")
    top, middle, bottom = (studio.load_face(np.array(image.get_array())) for image in made.axes[0].images)
    assert studio.shape_distance(top, middle) < 0.7 * studio.shape_distance(top, bottom)
    assert np.abs(top.landmarks - middle.landmarks).mean() < 2


def test_a_continuum_moves_only_what_its_row_names(face, donor, tmp_path):
    made = figures.draw("continuum", images=[face, donor], steps=3, keep=[])
    cells = np.array([image.get_array() for image in made.axes[0].images], float)
    cells = cells.reshape(3, 5, *cells.shape[1:])
    whole = studio.shape_distance(face, donor)
    expected = np.array([[1, 0.5, 0], [1, 1, 1], [1, 0.5, 0]]) * whole
    np.testing.assert_allclose(numbers_of(made, tmp_path)["phi"], expected, atol=0.004)
    change = np.abs(cells[:, 1:4] - cells[:, :1]).mean(axis=(2, 3, 4))
    assert not change[:, 0].any() and (np.diff(change) > 0).all()


def test_the_swap_grid_takes_d_from_above(flf, face, donor):
    cells = [
        image.get_array() for image in figures.draw("swap-grid", flf, images=[face, donor]).axes[0].images
    ]
    a, b = flf.encode(face), flf.encode(donor)
    np.testing.assert_allclose(cells[4], flf.decode(b["d"], a["s"], a["l"])[0], atol=1)


def test_a_sweep_shows_the_mean_and_spread_of_its_seeds_on_validation(swept, tmp_path):
    runs = sorted(swept.glob("appearance_weight=1.3,geometry_weight=0,*"))
    scores = studio.evaluate(runs, None, measures="verification", split="validation")
    each = scores.query("code == 'identity' and measure == 'verification accuracy'")["value"][:2]
    cells = pd.DataFrame(numbers_of(figures.draw("sweep", swept), tmp_path)["runs"])
    cell = cells.query("appearance_weight == 1.3 and geometry_weight == 0").iloc[0]
    assert len(cells) == 4 and (cell["value"], cell["spread"]) == pytest.approx((each.mean(), each.std()))


def test_curves_are_the_mean_of_the_logs(swept, tmp_path):
    runs = sorted(swept.iterdir())[:2]
    (curve,) = numbers_of(figures.draw("curves", runs, metrics="loss"), tmp_path)["curves"]
    losses = [read_metrics(run)[0]["loss"] for run in runs]
    assert curve["model"] == "appearance_weight=0,geometry_weight=0 (2 seeds)"
    assert (curve["y"][0], curve["spread"][0]) == pytest.approx((np.mean(losses), np.std(losses, ddof=1)))


def test_the_leaks_and_the_probe_table_are_evaluates(shapes_run, shapes, tmp_path):
    scores = studio.evaluate(shapes_run, shapes, measures="probes").set_index(["code", "measure"])["value"]
    cells = pd.DataFrame(numbers_of(figures.draw("leaks", shapes_run, shapes), tmp_path)["cells"])
    cells = cells.set_index(["source", "column"])["value"]
    assert cells["l", "colour"] == scores["l", "s, MLP probe, strict: colour"]
    assert cells["d", "shape"] == scores["d", "y, MLP probe, strict"]
    table = figures.table("probes", shapes_run, shapes).data.set_index(["reads", "from", "probe"])["value"]
    assert table["s", "d", "Paper, linear"] == scores["d", "s, linear probe, paper"]


def test_the_attribute_table_ends_in_the_mean(dag):
    photos = studio.open_collection()
    labelled = photos.table.assign(
        smile=np.arange(128) % 2,
        odd=np.arange(128) // 2 % 2,
        split=np.where(np.arange(128) < 96, "train", "test"),
    )
    table = figures.table("attributes", dag, studio.Collection("smiles", labelled))
    assert table.data["attribute"].unique().tolist() == ["smile", "odd", "Mean"]
    values = table.data.query("source == 'geometry'")["value"].to_numpy()
    assert values[0] > 0.7 and values[2] == pytest.approx(values[:2].mean())


@pytest.fixture
def hostile_table(dag):
    return figures.table("per-code", {r"a_b & 50% $x$ #1 {c} ~^\ <i>|*--": dag, "[=1+1": dag, "=2+2": dag})


def test_names_stay_text_in_markdown_and_csv(hostile_table, tmp_path):
    for suffix in ("md", "csv"):
        figures.save(hostile_table, tmp_path / f"table.{suffix}")
    line = (tmp_path / "table.md").read_text(encoding="utf-8").splitlines()[2]
    assert (
        line.startswith(r"| a\_b \& 50% \$x\$ \#1 {c} \~^\\ \<i\>\|\*-- |")
        and len(re.findall(r"(?<!\\)\|", line)) == 5
    )
    assert pd.read_csv(tmp_path / "table.csv")["model"].iloc[-1] == "'=2+2"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_latex_table_compiles(hostile_table, tmp_path):
    figures.save(hostile_table, tmp_path / "table.tex")
    (tmp_path / "whole.tex").write_text(hostile_table.latex(whole=True), encoding="utf-8")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    names = {"measure": "neighbour colour distance", "code": "appearance", "value": 0.5, "spread": 0.1}
    cells = pd.DataFrame({"model": ["dag-faces", "dag-portraits", "flf-portraits"], **names})
    (tmp_path / "wide.tex").write_text(table_of(cells, ["measure", "code"], "model", "").latex(whole=True))
    paper += r"\input{table}\input{whole}\par\typeout{WIDE}\input{wide}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"], cwd=tmp_path, check=True, input=b""
    )
    assert (tmp_path / "paper.pdf").stat().st_size > 1000
    assert b"Overfull" not in (tmp_path / "paper.log").read_bytes().split(b"WIDE")[1]


def test_labels_are_drawn_as_they_are_written(awkward, tmp_path):
    figures.save(figures.draw("map", data=awkward, method="pca", colour="=kind"), tmp_path / "map.svg")
    texts = [element.text for element in ElementTree.parse(tmp_path / "map.svg").findall(".//{*}text")]
    assert {"$b$", "@a", "=kind:"} <= set(texts)


def test_a_rebuild_says_what_has_changed(album, tmp_path):
    figures.save(figures.draw("neighbours", data=album), tmp_path / "near.png", dpi=40)
    (album / "ben/1.jpg").unlink()
    said = []
    figures.draw(tmp_path / "near.view", notify=said.append)
    assert said == [
        "album has changed since the view was saved.",
        "The numbers differ from those that the view holds.",
    ]


def test_all_makes_what_it_can_and_says_why_not_the_rest(shapes_run, shapes, tmp_path):
    skipped = figures.save_all(tmp_path, shapes_run, studio.open_collection(shapes), dpi=40)
    needing_faces = {"pairs", "swap-matrix", "continuum", "sensitivity", "sensitivity-table"}
    assert set(skipped) == {*needing_faces, "sweep", "controls", "factors", "factor-scores"}
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert all((tmp_path / link).is_file() for link in re.findall(r'(?:href|src)="([^"]+)"', index))
    assert {path.stem for path in tmp_path.glob("*.view")} == set(figures.names().index) - set(skipped)
    assert "train one with --set control=plain" in index


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("rock", {}, "no figure 'rock'"),
        ("probes", {}, "is a table"),
        ("swap-grid", {"models": "dag-faces"}, "needs an FLF model with a decoder"),
        ("pairs", {"cuont": 2}, r"no setting 'cuont' \(in the figure pairs\): did you mean count"),
        ("pairs", {"count": 500}, "whole number from 1 to 20"),
        ("continuum", {"images": "01-neutral.jpg"}, "give them in twos"),
        ("swap-matrix", {"keep": "hair"}, "cannot keep 'hair'"),
        ("map", {"thumbnails": "zoomed"}, "one of always, never"),
        ("roc", {"log": "perhaps"}, "true or false"),
        ("pairs", {"width": "wide"}, "give single, double"),
        ("pairs", {"images": "nobody.jpg"}, "neither a file nor an id"),
        ("attribute-strips", {"attributes": "hat"}, "attribute cannot be 'hat': choose from 'smiling'"),
    ],
)
def test_a_wrong_request_is_explained(name, given, message):
    with pytest.raises(studio.StudioError, match=message):
        figures.draw(name, **given)


def test_a_table_does_not_take_the_view_of_a_figure_with_its_name(tmp_path):
    figures.save(figures.draw("roc"), tmp_path / "results.png")
    with pytest.raises(studio.StudioError, match=r"is the view of results\.png"):
        figures.save(figures.table("per-code"), tmp_path / "results.tex")
    assert SavedView.read(tmp_path / "results.view").figure["name"] == "roc"


def test_a_figure_is_replaced_beside_a_users_table_of_its_name(tmp_path):
    (tmp_path / "results.csv").write_text("my,own\n")
    figures.save(figures.draw("roc"), tmp_path / "results.png")
    figures.save(figures.draw("neighbours", count=1), tmp_path / "results.png")
    assert SavedView.read(tmp_path / "results.view").figure["name"] == "neighbours"
    assert (tmp_path / "results.csv").read_text() == "my,own\n"


def test_a_caption_claims_other_people_only_if_the_probes_person_is_known(face):
    assert "other people" in figures.draw("neighbours", count=1).caption
    assert "other people" not in figures.draw("neighbours", images=[face]).caption
    with pytest.raises(studio.StudioError, match="set other_people=false"):
        figures.draw("neighbours", data=studio.open_collection().select([0, 1]))


def test_a_printed_maps_key_has_only_the_colours_that_it_shows(explorer, face):
    smiling = explorer.collection.table["expression"] == "smiling"
    made = studio.widgets.Map(explorer, method="pca", selection=smiling, photos=[face]).figure()
    key = [text.get_text() for text in made.subfigs[0].legends[0].get_texts()]
    assert key == ["expression:", "smiling", "not selected"] and "red frames" in made.caption


@pytest.mark.parametrize(("given", "said"), [({}, True), ({"attributes": "smiling"}, False)])
def test_strips_that_leave_attributes_out_unasked_say_so(given, said):
    figure = figures.draw("attribute-strips", "flf-portraits", count=1, across=True, **given)
    assert ("the first 8 of its 9 attributes" in figure.caption) == said


def test_a_wide_and_a_tall_photo_fill_equal_cells(face):
    photos = [
        np.pad(face.image, pad, "edge")
        for pad in ([(0, 0), (300, 300), (0, 0)], [(300, 300), (0, 0), (0, 0)])
    ]
    made = figures.draw("swap-grid", "flf-portraits", images=photos, on_photo=True)
    sides = np.array([np.diff(image.get_extent())[::2] for image in made.axes[0].images])
    assert np.abs(sides) == pytest.approx(np.full((8, 2), sides[0, 0]))


def test_strips_on_a_photo_say_once_what_an_edit_could_not_do(face):
    grey = face.image[..., 1:2].repeat(3, axis=2)
    made = figures.draw(
        "attribute-strips", "flf-portraits", images=[grey], attributes="hair_colour=blond", on_photo=True
    )
    (said,) = made.advice
    assert "only lightens or darkens" in said


def test_a_figure_with_fewer_photos_than_asked_names_those_that_it_left_out(face, tmp_path):
    Image.fromarray(face.image).save(tmp_path / "me.png")
    Image.new("RGB", (200, 200), "grey").save(tmp_path / "wall.png")
    (said,) = figures.draw("swap-grid", "flf-portraits", tmp_path, count=2).advice
    assert said.startswith("Left out") and "wall.png" in said
    assert figures.draw("swap-grid", "flf-portraits", tmp_path, count=1).advice == []


def test_a_model_of_digits_is_not_measured_on_faces_in_silence():
    with pytest.warns(UserWarning, match="digits is measured here on the built-in faces"):
        figures.draw("traversals", "flf-digits", dimensions=1, steps=2)
    with warnings.catch_warnings(action="error"):
        figures.draw("swap-grid", "flf-digits", count=2)


def test_a_strip_moves_attributes_that_a_plus_joins_together(flf, face):
    figure = figures.draw("attribute-strips", flf, images=[face], attributes="Smiling + eyeglasses", steps=2)
    codes = flf.encode(face)
    codes["s"][0, [flf.attributes.index(name) for name in ("smiling", "eyeglasses")]] = 1
    np.testing.assert_allclose(figure.axes[0].images[2].get_array(), flf.decode(**codes)[0], atol=1)
    assert len(figure.axes[0].images) == 3
    assert any(
        "+" in text.get_text() and "glasses" in text.get_text().lower() for text in figure.axes[0].texts
    )
    with pytest.raises(studio.StudioError, match="cannot be 'hat'"):
        figures.draw("attribute-strips", flf, attributes="smiling+hat")
