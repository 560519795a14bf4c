"""The codes page and its figures, for someone else's model with `decode`."""

from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

import studio
from studio.pages.codes.controller import CodesController
from studio.pages.codes.dimensions import principal_components
from studio.workspace.workspace import Workspace

PAINTER, STYLE = f"{Path(__file__).parents[1] / 'painter.py'}:Painter", "<b>style"
BLUE, RED = np.array([70, 130, 255]), np.array([255, 80, 70])


@pytest.fixture(scope="module")
def sprites():
    return studio.open_collection("sprites")


@pytest.fixture
def widget(sprites):
    """A blue sprite at the top left, and a red one at the bottom right."""
    return studio.widgets.Codes(PAINTER, sprites, images=["0", "1295"])


def test_codes_are_mixed_interpolated_moved_and_zeroed(widget, sprites):
    own = widget.result
    widget.s_from = 1
    assert np.array_equal(widget.result[0, 0], BLUE) and (widget.result[-1, 0, :2] > own[-1, 0, :2]).all()
    widget.amount = 0.25
    assert widget.result[0, 0] == pytest.approx(0.75 * BLUE + 0.25 * RED, abs=1)
    widget.amount, widget.attributes = 0, {"ink 0": 1}
    assert widget.result[0, 0] == pytest.approx([70 + np.std([70, 70, 255]), 130, 255], abs=4)
    widget.zeroed = STYLE
    assert not widget.result[-1].any()
    with pytest.raises(studio.StudioError, match="cannot edit a whole photo"):
        widget.edited  # noqa: B018
    with pytest.raises(studio.StudioError, match="give -3 to 3"):
        widget.attributes = {"ink 0": 4}


def test_the_most_active_dimensions_come_first_and_dead_ones_never(widget, sprites):
    codes = studio.load_model(PAINTER).encode(sprites)
    spreads = {f"{name} {n}": each for name, code in codes.items() for n, each in enumerate(code.std(axis=0))}
    assert list(widget.attributes) == sorted(spreads, key=spreads.get, reverse=True)[:-1]


def test_a_traversal_moves_one_dimension_across_its_range(sprites):
    made = studio.figures.draw("traversals", PAINTER, sprites, images="0", dimensions=1, steps=3)
    shown = [np.array(image.get_array())[0, 0] for image in made.axes[0].images]
    np.testing.assert_allclose(shown, [BLUE, BLUE, (162.5, 130, 255), (255, 130, 255)], atol=1)


def test_components_are_scikit_learns_and_the_codes_take_turns():
    random = np.random.default_rng(0)
    sample = {
        "a": random.normal(size=(200, 5)) @ random.normal(size=(5, 5)) + 3,
        "b": random.random((200, 1)),
    }
    found = principal_components(sample | {"dead": np.ones((200, 2))}, 4)
    assert [(each.code, each.number) for each in found] == [("a", 1), ("a", 2), ("a", 3), ("b", 1)]
    pca, start = PCA().fit(sample["a"]), sample["a"][0]
    assert [each.share for each in found[:3]] == pytest.approx(pca.explained_variance_ratio_[:3])
    moved, scores = pca.transform(found[1].moved(start, 2)), pca.transform(sample["a"])
    assert sorted(moved[:, 1]) == pytest.approx(np.percentile(scores[:, 1], [1, 99]))
    np.testing.assert_allclose(np.delete(moved - scores[0], 1, axis=1), 0, atol=1e-9)


def test_dimensions_that_hold_little_point_to_the_components_which_show_more(tmp_path):
    def change(**options):
        made = studio.figures.draw("traversals", "flf-portraits", codes="d", dimensions=2, steps=2, **options)
        pictures = np.array([image.get_array() for image in made.axes[0].images], float)
        return made, np.abs(pictures[1::3] - pictures[2::3]).mean()

    made, slight = change()
    assert "of the codes' variance" in made.caption and "along=components" in made.advice[0]
    made, plain = change(along="components")
    assert (
        plain > 1.5 * slight
        and "principal component" in made.caption
        and "among 128 images of" in made.caption
    )
    studio.figures.save(made, tmp_path / "made.png")
    assert studio.figures.draw(tmp_path / "made.view").numbers == made.numbers


def test_the_grid_and_the_interpolation_use_the_models_own_codes(sprites):
    grid, strips = (
        studio.figures.draw(name, PAINTER, sprites, images="0,1295")
        for name in ("swap-grid", "interpolation")
    )
    cells = np.array([image.get_array() for image in grid.axes[0].images])[[3, 4, 6, 7]]
    assert np.array_equal(cells[:, 0, 0], [BLUE, RED, BLUE, RED])
    assert np.array_equal(cells[0, -1], cells[1, -1]) and not np.array_equal(cells[0, -1], cells[2, -1])
    assert {"ink", STYLE, "all"} <= {text.get_text() for text in strips.axes[0].texts}


@pytest.mark.parametrize("showing", ["mix", "grid", "traversals"])
def test_a_view_reopens_and_a_codes_name_stays_text(widget, sprites, showing, tmp_path):
    widget.attributes, widget.showing = {f"{STYLE} 0": -1.5}, showing
    widget.save(tmp_path / "a.png")
    again = studio.widgets.open_view(tmp_path / "a.view", PAINTER)
    assert np.array_equal(again.result, widget.result) and again.attributes == widget.attributes
    panels = again._controller.act(vars(again._view))["panels"]
    assert showing in panels and STYLE not in "".join(panels.values())
    with pytest.raises(studio.StudioError, match="mixes other codes"), pytest.warns(UserWarning):
        studio.widgets.open_view(tmp_path / "a.view", "flf-digits")


class Bare(torch.nn.Module):
    """As a VAE usually is: one tensor in, and grey images with the channels first out."""

    def encode(self, images):
        return torch.tensor(np.array(images)).float().mean(dim=(1, 2)) / 255

    def decode(self, z):
        return z[:, :1, None, None].expand(-1, 1, 32, 32)


def test_one_bare_tensor_is_a_code_too(sprites):
    page = CodesController(Workspace(Bare(), sprites))
    reply = page.act(None)
    assert [value for _, value in reply["controls"]["showing"]["choices"]] == ["mix", "traversals"]
    assert page.download(vars(reply["state"]), "mix")["file"] == "codes-mix.png"
    scores = studio.evaluate(Bare(), sprites.select(range(40)), measures="reconstruction")
    pixels = np.array([sprites.image(row) for row in range(40)]) / 255
    grey = pixels[..., :1].mean(axis=(1, 2), keepdims=True)
    assert scores["value"][0] == pytest.approx(np.square(pixels - grey).mean(), rel=0.01)


def test_a_wrong_decoded_image_is_explained(sprites):
    (model := Bare()).decode = lambda z: z
    with pytest.raises(studio.StudioError, match="Bare decoded 1 codes to float32 of shape"):
        studio.widgets.Codes(model, sprites).result  # noqa: B018


def test_a_decoder_that_runs_from_minus_one_is_not_clipped_in_silence(sprites):
    class Tanh:
        def __init__(self, dark_rows):
            self.image = np.ones((32, 32))
            self.image[:dark_rows] = -1

        def encode(self, images):
            return np.ones((len(images), 2))

        def decode(self, codes):
            return np.stack([self.image] * len(codes))

    with pytest.warns(UserWarning, match="far below 0"):
        studio.figures.draw("interpolation", Tanh(8), sprites)
    with pytest.raises(studio.StudioError, match="from -1 to 1: give"):
        studio.figures.draw("interpolation", Tanh(24), sprites)
