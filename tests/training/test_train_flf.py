import json
import os
import shutil
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
import torch

import studio
from studio.loop.metrics import read_metrics
from studio.methods.flf.settings import FlfSettings
from studio.models.catalogue import read_config, shipped_models
from studio.training.presets import read_preset, shipped_presets, whole_preset


def weights(run):
    return (run / "model" / "model.safetensors").read_bytes()


def test_a_model_of_things_that_are_no_faces_decodes_any_mix(shapes_run, shapes):
    model, pictures = studio.load_model(shapes_run, "cpu"), studio.open_collection(shapes)
    assert model.codes == ("d", "s", "l")
    assert model.attributes == ["colour=blue", "colour=green", "colour=red", "framed"]
    red = pictures.select((pictures.table["colour"] == "red") & (pictures.table["framed"] == 0))
    codes = model.encode(red)
    assert codes["s"].mean(axis=0) == pytest.approx([0, 0, 1, 0], abs=0.1)
    blue = model.decode(d=codes["d"], s=[1, 0, 0, 1], l=codes["l"])
    assert blue.shape == (len(red), 16, 16, 3) and blue.dtype == np.uint8
    middle = blue[:, 7:9, 7:9].mean(axis=(0, 1, 2))
    assert middle[2] > middle[0] + 80 and blue[:, 0].mean() > 180


def test_a_run_leaves_its_samples_and_its_own_leak_table(shapes_run):
    assert (shapes_run / "samples.png").is_file()
    assert "| s from d |" in (shapes_run / "model" / "README.md").read_text()
    rows = {row["measure"]: row for row in read_config(shapes_run / "model")["report"]["rows"]}
    assert rows["edit succeeds: framed"]["value"] > 0.9 > 0.1 > rows["edit succeeds: framed"]["chance"]


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ({"d": np.zeros((2, 7))}, "d must have rows of 8"),
        ({"s": [np.nan] * 4}, "s must have rows of 4 finite"),
        ({"l": "words"}, "l must have rows"),
        ({"l": np.zeros((3, 8))}, "have 2, 1, 3 rows"),
    ],
)
def test_wrong_codes_are_refused(shapes_run, codes, message):
    with pytest.raises(studio.StudioError, match=message):
        studio.load_model(shapes_run).decode(**{"d": np.zeros((2, 8)), "s": [0] * 4, "l": [0] * 8} | codes)


@pytest.mark.parametrize("stop", [7, 17])  # before the erasure, and after it
def test_a_stopped_run_resumes_to_the_result_of_an_unbroken_one(tmp_path, shapes, tiny_flf, stop):
    settings = tiny_flf | {"steps": 20, "erasure_share": 0.25, "validate_every": stop, "blend": 0.3}

    def interrupt(job, done, total):
        if job == "Training" and done == stop + 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        studio.train("flf", shapes, tmp_path / "a", settings=settings, device="cpu", progress=interrupt)
    studio.train("flf", shapes, tmp_path / "a", resume=True, device="cpu")
    studio.train("flf", shapes, tmp_path / "b", settings=settings, device="cpu")
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
    assert read_metrics(tmp_path / "a") == read_metrics(tmp_path / "b")


TWO_PROCESSES = """
import json, os, sys, numpy, torch, studio
from studio.loop.loop import Loop
run = Loop.run
def run_and_report(loop, *arguments):
    run(loop, *arguments)
    weights = [p.detach().flatten() for each in loop.method.networks.values() for p in each.parameters()]
    numpy.save(f"{sys.argv[1]}-{os.environ['RANK']}.npy", torch.cat(weights).numpy())
Loop.run = run_and_report
studio.train("flf", sys.argv[2], sys.argv[1], settings=json.loads(sys.argv[3]), steps=6, device="cpu")
"""


def test_two_processes_under_torchrun_train_one_model(tmp_path, shapes, tiny_flf):
    (tmp_path / "job.py").write_text(TWO_PROCESSES)
    settings = tiny_flf | {"erasure_share": 0.4, "swap_weight": 1, "adversary_steps": 2}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    job = [tmp_path / "job.py", tmp_path / "run", shapes, json.dumps(settings)]
    subprocess.run([*torchrun, "--local-addr=127.0.0.1", *job], check=True, timeout=600, env=os.environ)
    assert np.array_equal(*(np.load(tmp_path / f"run-{rank}.npy") for rank in (0, 1)))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_trains_in_mixed_precision_and_the_model_runs_on_a_cpu(tmp_path, face):
    model = studio.train("flf", None, tmp_path, preset="smoke", attributes="expression", device="cuda")
    on_cpu = studio.load_model(tmp_path, "cpu").encode(face)
    np.testing.assert_allclose(model.encode(face)["d"], on_cpu["d"], atol=0.05)


@pytest.mark.parametrize(("control", "logged"), [("plain", set()), ("multi-head", {"attribute loss"})])
def test_a_control_has_only_d_and_cannot_decode(tmp_path, shapes, tiny_flf, control, logged):
    model = studio.train("flf", shapes, tmp_path, settings=tiny_flf | {"control": control}, steps=2)
    assert set(read_metrics(tmp_path)[0]) == {"step", "classifier loss", *logged}
    assert model.codes == ("d",) and model.attributes == []
    with pytest.raises(studio.StudioError, match="has no decoder"):
        model.decode([0], [0], [0])


def test_the_inverse_task_keeps_several_labels_and_dispels_the_class(tmp_path, shapes, tiny_flf):
    model = studio.train(
        "flf", shapes, tmp_path, settings=tiny_flf, target="framed, colour", attributes="shape", steps=60
    )
    scores = studio.evaluate(model, shapes, measures="classifier").set_index("measure")
    assert (
        scores.loc["mean attribute accuracy", "value"]
        > 0.9
        > 0.7
        > scores.loc["mean attribute accuracy", "chance"]
    )


def test_people_are_held_out_whole_as_dag_holds_them_out(tmp_path, tiny_run):
    studio.train("flf", None, tmp_path, preset="smoke", attributes="expression", steps=1)
    assert (tmp_path / "split.json").read_text() == (tiny_run / "split.json").read_text()


def test_fine_tuning_on_other_labels_keeps_the_encoders(tmp_path, shapes, shapes_run):
    settings = {"learning_rate": 0, "batch_size": 4}
    tuned = studio.train(
        "flf",
        shapes,
        tmp_path,
        init=shapes_run,
        target="colour",
        attributes="framed",
        settings=settings,
        steps=1,
    )
    start = studio.load_model(shapes_run).encoder.network
    assert all(map(torch.equal, tuned.encoder.network.l_encoder.parameters(), start.l_encoder.parameters()))
    assert tuned.attributes == ["framed"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "shape"}, "--attributes: choose from colour, framed"),
        ({"attributes": "colour"}, "--target"),
        ({"target": "shape", "attributes": "color"}, "no column 'color'"),
        ({"target": "shape", "attributes": "Shape"}, "both kept in d"),
        ({"target": "shape", "attributes": "path"}, "nothing to learn"),
        ({"init": "dag-faces"}, "of the method dag"),
        ({"settings": {"geometry_weight": 1}}, "no setting 'geometry_weight'"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_anything_is_written(shapes, tmp_path, arguments, message):
    with pytest.raises(studio.StudioError, match=message):
        studio.train("flf", shapes, tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_a_run_is_not_resumed_on_changed_attributes(shapes, shapes_run, tmp_path):
    run, data = (
        shutil.copytree(shapes_run, tmp_path / "run"),
        shutil.copytree(shapes.parent, tmp_path / "data"),
    )
    (data / shapes.name).write_text(shapes.read_text().replace("red,yes", "red,no"))
    with pytest.raises(studio.StudioError, match="other images or labels"):
        studio.train("flf", data / shapes.name, run, resume=True)


@pytest.mark.parametrize("name", ["faces", "lighting", "digits", "portraits-2", "portraits-3"])
def test_each_shipped_model_was_trained_with_its_preset(name):
    trained = read_config(shipped_models()[f"flf-{name}"])["training"]["settings"]
    preset = whole_preset(name, "flf")
    assert FlfSettings.completed(trained) == preset | {"crop": preset["crop"] or [0, 0, preset["size"]]}


def test_the_papers_attribute_lists_differ_by_its_six_starred():
    short, long = (set(read_preset(name, "flf")["attributes"]) for name in ("paper", "paper-makeup"))
    assert (len(short), len(long)) == (18, 24)
    assert long - short == {"bald", "black_hair", "blond_hair", "brown_hair", "gray_hair", "young"}


@pytest.mark.parametrize("name", [name for name in shipped_presets("flf") if name.startswith("paper")])
def test_a_paper_preset_takes_a_step_with_the_papers_losses_only(name, shapes, tmp_path):
    paper = FlfSettings(**whole_preset(name, "flf"))
    assert (paper.alpha, paper.learning_rate, paper.confusion, paper.erasure_share) == (0.5, 0.001, False, 0)
    assert paper.grey_loss_once
    narrow = {
        key: [4] * len(getattr(paper, key)) for key in ("widths", "hidden", "l_widths", "decoder_widths")
    }
    settings = narrow | {"batch_size": 4, "size": 32, "d_size": 4, "l_size": 4}
    labels = {"target": "shape", "attributes": "framed", "align": "resize"}
    studio.train("flf", shapes, tmp_path, preset=name, settings=settings, steps=1, **labels)
    adversaries = {"adversary loss: s from d", "adversary loss: y from l"}
    assert set(read_metrics(tmp_path)[0]) == {
        "step",
        "classifier loss",
        "predictor loss",
        "reconstruction loss",
        *adversaries,
    }


def test_no_key_of_a_paper_preset_comes_from_the_small_one():
    assert "based_on" not in shipped_presets("flf")["paper"].read_text()
    assert read_preset("paper", "flf").keys() == {field.name for field in fields(FlfSettings)}
    for name, path in shipped_presets("flf").items():
        assert not name.startswith("paper-") or 'based_on = "paper"' in path.read_text()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("paper", "celeba"),
        ("paper-inverse", "celeba"),
        ("paper-digits", "digits/svhn"),
        ("paper-yaleb", "yaleb"),
    ],
)
def test_a_paper_preset_names_columns_that_its_data_set_has(name, data, real_data):
    paper = whole_preset(name, "flf")
    assert {*paper["target"], *paper["attributes"]} <= set(studio.open_collection(real_data / data).table)


def test_erasing_an_attribute_that_goes_with_the_class_keeps_the_class(shapes, tiny_flf, tmp_path):
    pictures = studio.open_collection(shapes)
    table = pictures.table
    biased = pictures.select(((table["shape"] == "bar") == (table["framed"] == 1)) | (table.index < 60))
    model = studio.train("flf", biased, tmp_path, settings=tiny_flf, attributes="framed", steps=120)
    scores = studio.evaluate(model, pictures, measures="classifier", split="all").set_index("measure")
    assert scores.loc["y, own classifier", "value"] > 0.9


def test_a_category_too_wide_to_erase_leaves_the_codes_whole(tmp_path):
    said, labels = [], {"target": "expression", "attributes": "person"}
    model = studio.train("flf", None, tmp_path, preset="smoke", steps=4, notify=said.append, **labels)
    assert any("no room to erase person" in message for message in said)
    assert not model.encoder.network.d_eraser.fitted and not model.encoder.network.l_eraser.fitted


def test_a_mistyped_label_is_pointed_out(shapes, tiny_flf, tmp_path):
    pictures, said = studio.open_collection(shapes), []
    pictures.table.loc[0, "colour"], pictures.table["split"] = "gren", ["train"] * 200 + ["validation"] * 40
    studio.train("flf", pictures, tmp_path, settings=tiny_flf, steps=1, notify=said.append)
    assert any("Only one training image has colour = 'gren'" in message for message in said)
