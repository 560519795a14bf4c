import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import studio
from studio.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs `studio`, and returns its exit code or refusal, its output and its messages."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["studio", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_swap_writes_what_the_engine_gives(run, album):
    a, b, out = album / "anna/1.jpg", album / "ben/2.jpg", album / "new/out.png"
    assert run("swap", a, b, "-o", out, "--amount", "-0.5", "--regions", "jaw,nose")[0] == 0
    assert np.array_equal(Image.open(out), studio.swap_geometry(a, b, -0.5, ["jaw", "nose"]).image)


def test_a_refusal_is_one_line_and_leaves_the_output_alone(album):
    (album / "cut.jpg").write_bytes((album / "anna/1.jpg").read_bytes()[:5000])
    (album / "out.png").write_bytes(b"old")
    command = [sys.executable, "-m", "studio", "swap", "cut.jpg", "ben/1.jpg", "-o", "out.png"]
    done = subprocess.run(command, cwd=album, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == "studio: cut.jpg is damaged or cut short: copy or export the photo again.\n"
    assert (album / "out.png").read_bytes() == b"old"


def test_swap_never_writes_over_its_own_photo(run, album):
    assert (
        "another name" in run("swap", album / "anna/1.jpg", album / "ben/1.jpg", "-o", album / "ben/1.jpg")[0]
    )


def test_version_doctor_and_models_say_what_is_installed(run):
    assert run("--version")[:2] == (0, f"studio {studio.__version__}\n")
    code, report, _ = run("doctor")
    assert code == 0
    assert "compact:" in report
    assert "dag-faces" in report
    listing = run("models")[1]
    assert "landmarks-compact (in use)" in listing
    assert "non-commercial" in listing


def test_doctor_fails_on_a_problem(run, monkeypatch):
    monkeypatch.setenv("STUDIO_LANDMARKS", "gone.dat")
    code, report, _ = run("doctor")
    assert code == 1
    assert "PROBLEM: STUDIO_LANDMARKS names gone.dat" in report


def test_from_photos_to_a_model_its_codes_and_its_scores(run, album, tmp_path):
    prepared, trained, codes, preset = (tmp_path / name for name in ("set", "run", "codes.npz", "mine.toml"))
    preset.write_text(run("preset", "smoke")[1])
    assert "6 images of album are ready" in run("prepare", album, "-o", prepared)[2]
    assert run("train", "dag", "--data", prepared, "-o", trained, "--preset", preset, "--steps", 2)[0] == 0
    assert run("encode", trained, album, "-o", codes)[0] == 0
    with np.load(codes) as arrays:
        assert set(arrays) == {"id", "path", "appearance", "geometry", "identity"}
    scoring = ("evaluate", trained, codes, "--data", album, "--split", "all", "--measures", "verification")
    report = json.loads(run(*scoring, "--json")[1])
    assert set(report) == {"scores", "data", "split", "flip", "roc"}
    assert set(report["scores"][0]) == {"model", "code", "measure", "value", "spread", "count"}
    assert set(report["roc"][0]) == {"model", "code", "far", "tar"}
    live, stored = ([s["value"] for s in report["scores"] if s["model"] == m] for m in ("run", "codes.npz"))
    assert live == stored
    assert f"{live[0]:.2%}" in run(*scoring)[1]


@pytest.mark.parametrize(
    ("arguments", "message"), [(["mop"], "no page 'mop'"), (["--model", "x"], "not a model")]
)
def test_launch_refuses_before_it_serves(run, arguments, message):
    assert message in run("launch", *arguments)[0]


def test_flf_trains_and_evaluates_from_the_command_line(run, shapes, tmp_path):
    labels = ["--target", "Shape", "--attributes", "colour, framed", "--align", "resize"]
    code, _, said = run(
        "train", "flf", "--data", shapes, "-o", tmp_path, "--preset", "smoke", "--steps", 2, *labels
    )
    assert code == 0 and "s is colour (blue, green, red), framed (yes or no)" in said
    code, printed, _ = run("evaluate", tmp_path, "--data", shapes, "--measures", "probes,reconstruction")
    assert code == 0 and "Strict, MLP" in printed and "s from pixels" in printed
    _, printed, _ = run("evaluate", tmp_path, "--data", shapes, "--measures", "classifier", "--json")
    assert json.loads(printed)["scores"][0]["chance"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("page", "model", "other"), [("codes", "dag-faces", "swap"), ("swap", "flf-faces", "codes")]
)
def test_a_page_refuses_a_model_that_cannot_serve_it(run, page, model, other):
    assert f"studio launch {other}" in run("launch", page, "--model", model)[0]


def test_an_flf_preset_is_printed(run):
    assert 'attributes = ["lighting"]' in run("preset", "flf-lighting")[1]


def test_neighbours_prints_each_code_or_a_blend(run, explorer):
    code, printed, _ = run("neighbors", "01-neutral.jpg", "-k", 2)
    assert code == 0 and explorer.neighbours(0, "geometry")["id"][1] in printed and "identity" in printed
    options = ["--code", "appearance=1,geometry=3", "--second", "09-smiling.jpg", "--other-people", "--json"]
    found = json.loads(run("neighbours", "01-neutral.jpg", *options)[1])["appearance+geometry"]
    probe, weights = {"appearance": 0, "geometry": 17}, {"appearance": 1, "geometry": 3}
    assert [row["id"] for row in found] == explorer.neighbours(probe, weights, other_people=True)[
        "id"
    ].tolist()
    assert "no code 'hair'" in run("neighbours", "01-neutral.jpg", "--code", "hair")[0]


def test_figure_writes_its_view_and_rebuilds_without_touching_it(run, tmp_path):
    out, view = tmp_path / "grid.png", tmp_path / "grid.view"
    code, printed, _ = run("figure", "swap-grid", "-o", out, "--set", "count=2", "--width", 4, "--dpi", 50)
    first, stored = out.read_bytes(), view.stat().st_mtime_ns
    assert code == 0 and "Decoded by flf-faces" in printed and Image.open(out).width == 200
    out.unlink()
    assert run("figure", view, "-o", out)[0] == 0
    assert (out.read_bytes(), view.stat().st_mtime_ns) == (first, stored)
    assert "one of .tex, .md, .csv" in run("figure", "probes", "-o", out)[0]
    assert "no page shows" in run("launch", view)[0] and "swap-matrix" in run("figure")[1]


def test_a_sweep_carries_on_and_takes_more_seeds(run, tmp_path, tiny):
    command = [
        "sweep",
        "dag",
        "--data",
        "gallery",
        "-o",
        tmp_path,
        "--steps",
        2,
        "--set",
        "head=softmax, CosFace",
    ]
    command += [word for key, value in tiny.items() for word in ("--set", f"{key}={value}")]
    assert run(*command)[0] == 0
    weights = tmp_path / "head=cosface,seed=0/state.safetensors"
    before = weights.read_bytes()
    assert run(*command, "--seed", "0,1")[0] == 0
    assert weights.read_bytes() == before and len(list(tmp_path.glob("*/model"))) == 4
    assert run("figure", "sweep", "--model", tmp_path, "-o", tmp_path / "sweep.pdf")[0] == 0
    assert (
        "is not allowed" in run(*command, "--set", "alpha=1,x")[0]
        and len(list(tmp_path.glob("*/model"))) == 4
    )


def test_a_command_says_once_how_it_read_the_data(run, album, tmp_path):
    (album / "labels.csv").write_text("path,age\nanna/1.jpg,3\n")
    said = run("prepare", album, "-o", tmp_path / "set", "--align", "resize")[2].splitlines()
    assert said[0] == (
        "Read album as a folder per person: 6 images, with the columns person (3 different). "
        "Seen but not used: labels.csv."
    )
    assert not any(line.startswith("Read") for line in said[1:])


def test_a_code_file_is_blamed_by_name_and_its_escape_sequences_stay_text(run, tmp_path):
    ids, name = np.array(studio.open_collection().table["id"], dtype=str), "a\x1b]0;title\x07\x9b2J"
    np.savez(codes := tmp_path / "mine.npz", id=ids, **{name: np.random.default_rng(0).random((128, 4))})
    _, out, said = run("evaluate", codes, "--data", "gallery", "--measures", "verification")
    refusal = run("neighbours", ids[0], "--model", codes, "--code", "other")[0]
    assert "\\x1b" in out and "\\x1b" in refusal and not set("\x1b\x07\x9b") & set(out + said + refusal)
    assert (
        "cannot be taken with mine.npz"
        in run("evaluate", codes, "--data", "gallery", "--measures", "swap")[0]
    )


@pytest.mark.parametrize(("count", "tall"), [(1, False), (3, True)])
def test_a_figure_that_outgrows_a_page_says_so(run, tmp_path, count, tall):
    said = run("figure", "attribute-strips", "-o", tmp_path / "a.png", "--set", f"count={count}", "--dpi", 40)
    assert said[0] == 0 and ("more than a page" in said[2]) == tall


def test_neighbours_marks_a_copy_and_tells_what_it_did_with_a_new_photo(run, album, tmp_path):
    Image.open(album / "ben/1.jpg").rotate(90, expand=True).save(tmp_path / "side.png")
    _, printed, said = run("neighbours", tmp_path / "side.png", "--data", album, "--other-people", "-k", 2)
    assert "was turned 90 degrees" in said and "nobody is left out" in said
    assert all(("near copy" in line) == ("ben/1.jpg" in line) for line in printed.splitlines())
    _, printed, said = run("neighbours", "ben/1.jpg", "--data", album, "--other-people")
    assert "ben/" not in printed and "Copy" not in printed and "nobody" not in said


def test_averages_by_a_column_called_id(run, album, tmp_path):
    (album / "ids.csv").write_text("path,ID\nanna/1.jpg,7\nanna/2.jpg,7\nben/1.jpg,8\nben/2.jpg,8\n")
    assert run("average", album / "ids.csv", "-o", tmp_path / "out", "--by", "ID")[0] == 0
    assert len(list((tmp_path / "out").glob("*.png"))) == 2
