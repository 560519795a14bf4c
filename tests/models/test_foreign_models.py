"""Models by name: hf:NAME and FILE.py:NAME."""

import logging
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from typer.testing import CliRunner

import studio
from studio.cli import app
from studio.workspace.saved_view import SavedView

MINE = """
from pathlib import Path
import numpy as np

HERE = Path(__file__).parent
(HERE / "ran").touch()

class Tint:
    preprocessing = {"align": "resize", "size": 24}

    def __init__(self):
        self.weights, gain = np.load(HERE / "weights.npy"), float((HERE / "gain").read_text())
        self.hidden = lambda values: values + gain

    def encode(self, images):
        with (HERE / "seen").open("a") as log:
            log.write("." * len(images))
        assert images[0].shape == (24, 24, 3)
        return {"tint": self.hidden(np.mean(images, axis=(1, 2)) @ self.weights)}
"""


@pytest.fixture(scope="module")
def few():
    return studio.open_collection().select(range(8))


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "gain").write_text("0")
    np.save(tmp_path / "weights.npy", np.eye(3))
    return f"{tmp_path / 'mine.py'}:Tint"


@pytest.mark.parametrize(
    ("name", "codes"), [("vit", "output layer4 layer3 layer2 layer1"), ("resnet", "layer2 layer1")]
)
def test_a_hugging_face_models_codes_are_those_of_transformers(hf_models, name, codes, face):
    model, wide = studio.load_model(f"hf:{hf_models / name}", "cpu"), face.image[100:300]
    assert model.codes == tuple(codes.split())
    pixels = transformers.AutoImageProcessor.from_pretrained(hf_models / name)(
        Image.fromarray(wide), return_tensors="pt"
    )
    with torch.no_grad():
        result = transformers.AutoModel.from_pretrained(hf_models / name)(**pixels, output_hidden_states=True)
    for code, ours in model.encode(wide).items():
        theirs = result.pooler_output if code == "output" else result.hidden_states[int(code[-1])]
        theirs = theirs if code == "output" else theirs.mean(dim=1 if name == "vit" else (2, 3))
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_layers_and_aligned_faces_can_be_chosen(hf_models, few):
    model = studio.load_model(f"hf:{hf_models / 'vit'}:0,2:faces", "cpu")
    assert model.codes == ("layer2", "layer0") and model.encode(few)["layer0"].shape == (8, 16)
    with pytest.raises(studio.StudioError, match="No face was found"):
        model.encode(np.zeros((64, 64, 3), np.uint8))
    with pytest.raises(studio.StudioError, match="has no layer9: choose 0 to 4, or output"):
        studio.load_model(f"hf:{hf_models / 'vit'}:9")


def test_a_download_is_announced_before_it_starts(hf_models, monkeypatch, caplog):
    real, announced = transformers.AutoImageProcessor.from_pretrained, []

    def fetch(read):
        def from_pretrained(name, local_files_only, **options):
            if local_files_only:
                raise OSError("not in the cache")
            announced.append("Downloading lab/tiny from Hugging Face" in caplog.text)
            return read(hf_models / "vit", **options)

        return from_pretrained

    monkeypatch.setattr(transformers.AutoImageProcessor, "from_pretrained", fetch(real))
    monkeypatch.setattr(
        transformers.AutoModel, "from_pretrained", fetch(transformers.AutoModel.from_pretrained)
    )
    with caplog.at_level(logging.WARNING):
        assert studio.load_model("hf:lab/tiny").name == "tiny"
    assert announced == [True, True]


def test_a_model_with_missing_weights_is_refused(hf_models, tmp_path):
    config = shutil.copytree(hf_models / "vit", tmp_path / "vit") / "config.json"
    config.write_text(config.read_text().replace('"num_hidden_layers": 4', '"num_hidden_layers": 5'))
    with pytest.raises(studio.StudioError, match=r"lacks weights|cannot be opened"):
        studio.load_model(f"hf:{config.parent}")


def test_named_models_work_in_commands_widgets_and_figures(hf_models, mine, few, tmp_path):
    vit, said = f"hf:{hf_models / 'vit'}:4", []
    table = studio.evaluate([vit, mine, "dag-faces"], few.select([0, 2, 4, 6, 7]), notify=said.append)
    assert set(table.query("measure == 'sensitivity: shape'")["model"]) == {"vit", "Tint", "dag-faces"}
    assert "The measure swap needs aligned faces, so it leaves out vit, Tint." in said
    assert CliRunner().invoke(app, ["encode", mine, "gallery", "-o", f"{tmp_path}/a.npz"]).exit_code == 0
    assert np.load(tmp_path / "a.npz")["tint"].shape == (128, 3)
    assert (
        '"layer4"'
        in CliRunner().invoke(app, ["neighbours", "01-neutral.jpg", "--model", vit, "--json"]).stdout
    )
    assert len(studio.widgets.Neighbours(vit, few).result)
    assert studio.widgets.Map([vit, mine], few, method="pca").codes == ("layer4", "tint")
    assert len(studio.widgets.Swap(vit).figure().numbers["A"]["layer4"]) == 2
    assert "vit" in studio.figures.draw("neighbours", vit, few, count=1, k=2).caption


def test_codes_are_cached_until_the_weights_change(mine, few, tmp_path, monkeypatch):
    monkeypatch.setenv("STUDIO_CACHE", str(tmp_path / "cache"))

    def encoded():
        (tmp_path / "seen").write_text("")
        return studio.load_model(mine).encode(few)["tint"], len((tmp_path / "seen").read_text())

    (first, seen), (again, seen_again) = encoded(), encoded()
    assert seen > len(few) and seen_again == 1 and np.array_equal(first, again)
    np.save(tmp_path / "weights.npy", 2 * np.eye(3))
    np.testing.assert_allclose(encoded()[0], 2 * first)
    (tmp_path / "gain").write_text("5")  # This weight lies in a closure, where no checksum finds it.
    np.testing.assert_allclose(encoded()[0], 2 * first + 5)


def test_a_view_runs_no_code_and_downloads_nothing_unless_its_model_is_named(mine, few, tmp_path):
    studio.widgets.Neighbours(mine, few).save(view := tmp_path / "mine.view")
    saved = SavedView.read(view)
    replace(saved, models=(replace(saved.models[0], source="hf:lab/tiny"),)).write(tmp_path / "hf.view")
    (tmp_path / "ran").unlink()
    for open_it in (studio.widgets.open_view, studio.figures.draw):
        for path in (view, tmp_path / "hf.view"):
            with pytest.raises(studio.StudioError, match=r"name it with --model.*never runs code"):
                open_it(path)
    assert not (tmp_path / "ran").exists()
    assert studio.widgets.open_view(view, mine).model_name == "Tint"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("timm/resnet18.a1_in1k", r"model of timm.*FILE\.py:NAME"),
        ("facebook/dinov2-small", "write hf:facebook/dinov2-small"),
        ("{}/mine.py", r"as .*mine\.py:NAME"),
        ("{}/mine.py:Tin", "defines no Tin: name Tint"),
        ("{}/gone.py:Tint", r"gone\.py does not exist"),
        ("{}/broken.py:Tint", r"broken\.py raised ZeroDivisionError"),
        ("hf:{}", "cannot be opened"),
    ],
)
def test_a_wrong_name_says_what_to_write(mine, tmp_path, source, message):
    (tmp_path / "broken.py").write_text("1 / 0")
    with pytest.raises(studio.StudioError, match=message):
        studio.load_model(source.format(tmp_path))


class Faulty:
    """It is sound but for the one image that is red."""

    preprocessing = {"align": "resize", "size": 16}  # noqa: RUF012

    def __init__(self, fault):
        self.fault = fault

    def encode(self, images):
        return np.stack([self.fault() if image[0, 0, 0] else np.ones(2) for image in images])


@pytest.fixture
def plain(tmp_path):
    for name in ("blue", "green", "red"):
        Image.new("RGB", (20, 20), name).save(tmp_path / f"{name}.png")
    return tmp_path


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: np.full(2, np.nan), r"Faulty holds NaN or infinity for red\.png"),
        (lambda: 1 / 0, r"Faulty raised ZeroDivisionError .* for red\.png"),
    ],
)
def test_a_fault_names_the_model_and_the_image(plain, fault, message):
    with pytest.raises(studio.StudioError, match=message):
        studio.Explorer(Faulty(fault), plain)


def test_zeros_and_wrong_shapes_name_the_model_and_the_image(plain):
    with pytest.warns(UserWarning, match=r"Faulty is all zeros for red\.png"):
        studio.Explorer(model := Faulty(lambda: np.zeros(2)), plain)
    model.encode = lambda images: np.zeros((len(images), 4))
    with pytest.raises(studio.StudioError, match=r"Faulty gave only zeros, for blue\.png"):
        studio.Explorer(model, plain)
    model.encode = lambda images: np.ones((len(images), 2, 2))
    with pytest.raises(studio.StudioError, match=r"Faulty has the shape \(3, 2, 2\).* for blue\.png"):
        studio.Explorer(model, plain)


def test_a_model_that_states_no_input_is_told_how_to_take_other_images(plain):
    (model := Faulty(lambda: np.ones(2))).preprocessing = None
    for use in (studio.Explorer, studio.evaluate):
        with pytest.raises(
            studio.StudioError, match=r'give the class of Faulty the line preprocessing = {"align"'
        ):
            use(model, plain)


def test_a_model_that_expects_faces_is_told_that_it_gets_arrays():
    class OfFaces:
        def encode(self, faces):
            return np.stack([face.image.mean(axis=(0, 1)) for face in faces])

    with pytest.raises(studio.StudioError, match="given plain arrays"):
        studio.evaluate(OfFaces(), "sprites", measures="mig")
