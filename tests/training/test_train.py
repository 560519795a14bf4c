import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch

import studio
from studio.loop.metrics import read_metrics


def weights(run):
    return (run / "model" / "model.safetensors").read_bytes()


def split_of(run):
    return {name: set(part.values()) for name, part in json.loads((run / "split.json").read_text()).items()}


def test_a_run_leaves_its_log_pictures_and_a_split_by_person(tiny_run):
    assert {"curves.png", "pairs.png", "metrics.jsonl", "run.json"} <= {
        path.name for path in tiny_run.iterdir()
    }
    assert "validation: verification" in read_metrics(tiny_run)[-1]
    people = split_of(tiny_run)
    assert [len(people[name]) for name in ("train", "validation", "test")] == [52, 6, 6]
    assert len(set.union(*people.values())) == 64


@pytest.mark.parametrize("head", ["softmax", "sphereface", "cosface"])
def test_every_head_learns(tmp_path, head):
    settings = {"head": head, "max_people": 6, "batch_size": 6, "erase": 0}
    studio.train("dag", None, tmp_path, preset="smoke", settings=settings, steps=50)
    log = [entry for entry in read_metrics(tmp_path) if "loss" in entry]
    assert log[-1]["identity loss"] < 0.6 * log[0]["identity loss"]
    assert len(split_of(tmp_path)["train"]) == 6


def test_the_paper_preset_takes_a_step_with_the_papers_losses_only(tmp_path):
    fewer = {"widths": [4, 4, 4, 4], "batch_size": 2}
    studio.train("dag", None, tmp_path, preset="paper", settings=fewer, steps=1)
    first = read_metrics(tmp_path)[0]
    terms = first["identity loss"] + 1.3 * first["appearance loss"] + 0.75 * first["geometry loss"]
    assert first["loss"] == pytest.approx(terms, rel=1e-5)


KILLED_AT_STEP_25 = """
import json, os, sys, studio
die = lambda job, done, total: job == "Training" and done == 25 and os._exit(9)
studio.train("dag", None, sys.argv[1], settings=json.loads(sys.argv[2]), device="cpu", progress=die)
"""


def test_a_killed_run_resumes_to_the_result_of_an_unbroken_one(tmp_path, tiny):
    settings, killed, unbroken = tiny | {"steps": 30, "validate_every": 16}, tmp_path / "a", tmp_path / "b"
    assert (
        subprocess.run([sys.executable, "-c", KILLED_AT_STEP_25, killed, json.dumps(settings)]).returncode
        == 9
    )
    steps = []
    studio.train(
        "dag",
        None,
        killed,
        resume=True,
        device="cpu",
        progress=lambda job, done, _: steps.append((job, done)),
    )
    studio.train("dag", None, unbroken, settings=settings, device="cpu")
    assert [done for job, done in steps if job == "Training"] == list(range(17, 31))
    assert weights(killed) == weights(unbroken)
    assert read_metrics(killed) == read_metrics(unbroken)


EACH_PROCESS_SAVES_ITS_WEIGHTS = """
import json, os, sys, numpy, studio
from studio.loop.loop import Loop
run = Loop.run
def run_and_report(loop, *arguments):
    run(loop, *arguments)
    first = next(loop.method.networks["dag"].parameters())
    numpy.save(f"{sys.argv[1]}-{os.environ['RANK']}.npy", first.detach().numpy())
Loop.run = run_and_report
studio.train("dag", None, sys.argv[1], settings=json.loads(sys.argv[2]), steps=4, device="cpu")
"""


def test_two_processes_under_torchrun_train_one_model(tmp_path, tiny, tiny_run):
    (tmp_path / "job.py").write_text(EACH_PROCESS_SAVES_ITS_WEIGHTS)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    job = [tmp_path / "job.py", tmp_path / "run", json.dumps(tiny)]
    subprocess.run([*torchrun, "--local-addr=127.0.0.1", *job], check=True, timeout=600, env=os.environ)
    assert json.loads((tmp_path / "run" / "run.json").read_text())["processes"] == 2
    first, second = (np.load(tmp_path / f"run-{rank}.npy") for rank in (0, 1))
    assert np.array_equal(first, second)
    alone = next(studio.load_model(tiny_run, "cpu").encoder.network.parameters())
    assert not np.allclose(first, alone, atol=1e-4)  # the second process brought other faces


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_trains_in_mixed_precision_and_the_model_runs_on_a_cpu(tmp_path, face):
    model = studio.train("dag", None, tmp_path, preset="smoke", device="cuda")
    assert json.loads((tmp_path / "run.json").read_text())["precision"] in ("bf16", "fp16")
    on_cpu = studio.load_model(tmp_path, "cpu").encode(face)["identity"]
    np.testing.assert_allclose(model.encode(face)["identity"], on_cpu, atol=0.05)


def test_fine_tuning_starts_from_the_model_and_takes_new_people(album, tmp_path, tiny_run):
    settings = {"learning_rate": 0, "batch_size": 2}
    tuned = studio.train("dag", album, tmp_path / "run", init=tiny_run, settings=settings, steps=1)
    start = studio.load_model(tiny_run)
    assert all(map(torch.equal, tuned.encoder.network.parameters(), start.encoder.network.parameters()))
    assert "CC BY 4.0" in (tmp_path / "run" / "model" / "README.md").read_text()  # its terms carry over


def test_a_split_column_is_honoured(album, tmp_path, tiny):
    rows = [
        "path,who,split",
        "anna/1.jpg,a,train",
        "ben/1.jpg,b,Train",
        "ben/2.jpg,c,test",
        "anna/2.jpg,,train",
    ]
    (album / "labels.csv").write_text("\n".join(rows))
    studio.train("dag", album / "labels.csv", tmp_path / "run", settings=tiny, steps=1, target="Who")
    assert split_of(tmp_path / "run") == {
        "train": {"a", "b"},
        "validation": set(),
        "test": {"c"},
        "inherited": set(),
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "add --resume"),
        ({"resume": True, "seed": 5}, "started with seed = 0"),
        ({"resume": True, "preset": "smoke"}, "started with batch_size"),
        ({"resume": True, "steps": 2}, "4 steps already"),
        ({"resume": True, "target": "expression"}, "other images or labels"),
    ],
)
def test_an_existing_run_is_never_overwritten(tiny_run, tmp_path, arguments, message):
    run = shutil.copytree(tiny_run, tmp_path / "run")
    with pytest.raises(studio.StudioError, match=message):
        studio.train("dag", None, run, **arguments)
    assert weights(run) == weights(tiny_run)


def test_photos_of_nobody_known_are_refused_with_the_remedy(album, tmp_path):
    with pytest.raises(studio.StudioError, match="a folder per person"):
        studio.train("dag", album / "anna", tmp_path / "run")


def test_a_fine_tuned_run_is_scored_before_its_first_step(tiny_run, tmp_path):
    studio.train("dag", None, tmp_path, init=tiny_run, settings={"batch_size": 4}, steps=1, device="cpu")
    assert read_metrics(tmp_path)[0] == read_metrics(tiny_run)[-1] | {"step": 0}


def test_a_new_size_scales_the_crop_and_the_card_needs_no_preset_file(tmp_path, tiny):
    (tmp_path / "mine.toml").write_text("size = 32\n")
    studio.train("dag", None, tmp_path / "run", preset=tmp_path / "mine.toml", settings=tiny, steps=1)
    record = json.loads((tmp_path / "run" / "run.json").read_text())
    assert record["settings"]["crop"] == [2, 4, 28]
    assert "--preset small --set size=32" in record["command"]


def test_a_held_out_copy_of_a_training_photo_is_pointed_out(album, tiny, tmp_path):
    (album / "Zoë Lee/1.jpg").write_bytes((album / "anna/1.jpg").read_bytes())
    photos, said = studio.open_collection(album), []
    photos.table["split"] = photos.table["person"].map({"anna": "train", "ben": "train", "Zoë Lee": "test"})
    studio.train("dag", photos, tmp_path / "run", settings=tiny, steps=1, notify=said.append)
    assert "Held-out images that are copies of training images flatter a model: there are 1." in said


@pytest.mark.parametrize("resume", [False, True])
def test_a_run_that_appears_while_another_prepares_is_left_alone(tmp_path, tiny, tiny_run, resume):
    out = tmp_path / "run"
    if resume:  # The run that it means to carry on is then replaced.
        studio.train("dag", None, out, settings=tiny, steps=1, seed=5)

    def finish_another(message):
        shutil.copytree(tiny_run, out, dirs_exist_ok=True)

    with pytest.raises(studio.StudioError, match="while this run prepared"):
        studio.train("dag", None, out, settings=tiny, steps=6, resume=resume, notify=finish_another)
    assert weights(out) == weights(tiny_run)
