import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image, ImageDraw

import studio
from studio.data.gallery import GALLERY_DIR

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    """With `-n`, each process has a core, so its libraries' threads would only fight over it."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # The workers, which start after this, inherit it.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `-n`, a folder's tests share one process, and so their trained runs, servers and ports."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture(scope="session", autouse=True)
def as_on_a_fresh_computer(tmp_path_factory):
    """An empty cache, and the shipped landmark model even where dlib's is installed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STUDIO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("STUDIO_LANDMARKS", "compact")
        yield


@pytest.fixture(autouse=True)
def quick_probes(request, monkeypatch):
    """An MLP probe takes hundreds of steps. Outside `evaluation`, no test asks how well it has learnt."""
    if request.path.parent.name in ("cli", "data", "figures", "training"):
        monkeypatch.setattr("studio.evaluation.classifiers.probes._MIN_STEPS", 20)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("STUDIO_TEST_DATA"):
        pytest.skip("STUDIO_TEST_DATA does not name a folder of unpacked data sets")
    return Path(os.environ["STUDIO_TEST_DATA"])


@pytest.fixture(scope="session")
def face():
    return studio.load_face(GALLERY_DIR / "01-smiling.jpg")


@pytest.fixture(scope="session")
def donor():
    return studio.load_face(GALLERY_DIR / "14-neutral.jpg")


@pytest.fixture
def album(tmp_path):
    """A folder per person, with two photos each and no landmark files."""
    root = tmp_path / "album"
    for number, person in enumerate(["anna", "ben", "Zoë Lee"], start=1):
        (root / person).mkdir(parents=True)
        for name, expression in (("1.jpg", "neutral"), ("2.jpg", "smiling")):
            shutil.copy(GALLERY_DIR / f"{number:02}-{expression}.jpg", root / person / name)
    return root


@pytest.fixture(scope="session")
def tiny():
    """Settings for a network that trains in a moment."""
    return {
        "widths": [4, 8, 8, 8],
        "units": [0, 0, 1, 0],
        "code_size": 8,
        "identity_size": 8,
        "batch_size": 4,
    }


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, tiny):
    out = tmp_path_factory.mktemp("runs") / "tiny"
    studio.train("dag", None, out, settings=tiny, steps=4, device="cpu")
    return out


@pytest.fixture(scope="session")
def dag():
    return studio.load_model("dag-faces", "cpu")


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A table of 240 small pictures that are no faces: three shapes, in three colours, some with a frame."""
    root, rng = tmp_path_factory.mktemp("shapes"), np.random.default_rng(0)
    lines = ["path,shape,colour,framed"]
    for number in range(240):
        shape, colour = ("bar", "post", "dot")[number % 3], rng.choice(["red", "green", "blue"])
        framed, (x, y) = rng.random() < 0.5, rng.integers(10, 15, 2)
        across, down = {"bar": (7, 2), "post": (2, 7), "dot": (4, 4)}[shape]
        image = Image.new("RGB", (24, 24), (int(rng.integers(60)),) * 3)
        ImageDraw.Draw(image).rectangle((x - across, y - down, x + across, y + down), str(colour))
        if framed:
            ImageDraw.Draw(image).rectangle((0, 0, 23, 23), outline="white", width=2)
        image.save(root / f"{number}.png")
        lines.append(f"{number}.png,{shape},{colour},{'yes' if framed else 'no'}")
    (root / "labels.csv").write_text("\n".join(lines))
    return root / "labels.csv"


@pytest.fixture(scope="session")
def tiny_flf():
    """Settings for an FLF network on `shapes` that trains in a moment."""
    return {
        "target": "shape",
        "attributes": ["colour", "framed"],
        "align": "resize",
        "size": 16,
        "widths": [8, 16],
        "units": [0, 0],
        "l_widths": [8, 16],
        "decoder_widths": [32, 16],
        "d_size": 8,
        "l_size": 8,
        "adversary_hidden": [16],
        "batch_size": 32,
        "erase": 0,
        "learning_rate": 0.01,
        "mixed_precision": False,
    }


@pytest.fixture(scope="session")
def shapes_run(tmp_path_factory, shapes, tiny_flf):
    out = tmp_path_factory.mktemp("runs") / "shapes"
    settings = tiny_flf | {"swap_weight": 1, "y_from_l_weight": 3}
    studio.train("flf", shapes, out, settings=settings, steps=400, device="cpu")
    return out


@pytest.fixture(scope="session")
def flf():
    return studio.load_model("flf-faces", "cpu")


@pytest.fixture(scope="session")
def explorer(dag):
    return studio.Explorer(dag)


@pytest.fixture
def awkward(tmp_path):
    """Twelve faces whose names and labels would be markup or formulas, if they were not kept as text."""
    labels = [
        "<img src=x onerror=\"throw 'ran'\">",
        "=1+1",
        "</script><b>50% & $x_1$ #2",
        "two\nlines",
        None,
        "_a|b",
    ]
    names = [f"<i>{number}.jpg" if os.name == "posix" else f"{number}.jpg" for number in range(12)]
    for number, name in enumerate(names):
        for suffix in (".jpg", ".pts"):
            source = GALLERY_DIR / f"{number // 2 + 1:02}-{('neutral', 'smiling')[number % 2]}{suffix}"
            shutil.copy(source, (tmp_path / name).with_suffix(suffix))
    table = pd.DataFrame({"path": names, "person": np.repeat(labels, 2), "=kind": ["@a", "$b$"] * 6})
    table.to_csv(tmp_path / "labels.csv", index=False)
    return tmp_path / "labels.csv"


@pytest.fixture(scope="session")
def hf_models(tmp_path_factory):
    """The folders of a tiny ViT and a tiny ResNet with random weights, as transformers saves them."""
    import torch
    import transformers

    root = tmp_path_factory.mktemp("hf")
    vit = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}
    resnet = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1], "layer_type": "basic"}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        networks = {
            "vit": transformers.Dinov2Model(transformers.Dinov2Config(image_size=32, patch_size=8, **vit)),
            "resnet": transformers.ResNetForImageClassification(transformers.ResNetConfig(**resnet)),
        }
    processor = {
        "image_processor_type": "BitImageProcessor",
        "size": {"shortest_edge": 40},
        "crop_size": {"height": 32, "width": 32},
        "image_mean": [0.4, 0.5, 0.6],
        "image_std": [0.2, 0.3, 0.25],
    }
    for name, network in networks.items():
        network.save_pretrained(root / name)
        (root / name / "preprocessor_config.json").write_text(json.dumps(processor))
    return root


@pytest.fixture(scope="session")
def tiny_portrait():
    """Settings for a portrait model of the gallery that trains in a moment, and downloads nothing."""
    return {
        "attributes": ["expression"],
        "portrait": True,
        "size": 64,
        "widths": [4, 8, 8],
        "units": [0, 0, 0],
        "linear_size": 12,
        "d_size": 4,
        "l_size": 512,
        "l_widths": [16, 16],
        "decoder_widths": [8, 8],
        "adversary_hidden": [8],
        "edit_weight": 0,
        "erasure_share": 0,
        "y_from_l_weight": 0,
        "s_from_l_weight": 0,
        "l_reconstruction_weight": 1,
        "other_photo_share": 0.4,
        "critic_weight": 0.01,
        "sharpening_share": 0.8,
        "batch_size": 8,
        "learning_rate": 0.01,
        "mixed_precision": False,
    }
