from itertools import product

import numpy as np
import pytest

import studio
from studio.evaluation.measures import factors as scores

FACTORS = np.array(list(product(range(3), range(4), range(5))) * 4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A set with every combination of three factors, and three kinds of codes for it."""
    root, rng = tmp_path_factory.mktemp("factors"), np.random.default_rng(0)
    np.savez(root / "set.npz", imgs=np.zeros((len(FACTORS), 16, 16)), latents_classes=FACTORS)
    perfect = (FACTORS - FACTORS.mean(axis=0)) / FACTORS.std(axis=0) + 0.01 * rng.normal(size=FACTORS.shape)
    evenly = np.array([[-1, 2, 2], [2, -1, 2], [2, 2, -1]]) / 3
    np.savez(root / "codes.npz", perfect=perfect, rotated=perfect @ evenly, random=rng.normal(size=(240, 3)))
    return root


def test_perfect_codes_score_high_and_rotated_or_random_ones_low(folder):
    table = studio.evaluate(folder / "codes.npz", folder / "set.npz")
    value = table.pivot(index="measure", columns="code", values="value")
    gaps = value.loc[["MIG", "SAP, regression", "DCI disentanglement", "DCI completeness"]]
    assert (gaps["perfect"] > 0.9).all() and (gaps[["rotated", "random"]] < 0.2).all(axis=None)
    assert value.loc["FactorVAE score", "perfect"] == value.loc["DCI informativeness", "perfect"] == 1
    assert value.loc["DCI informativeness", "random"] < 0.4 < value.loc["DCI informativeness", "rotated"]
    assert value.loc["FactorVAE score", "rotated"] < 0.8
    assert value.loc["SAP, classification"].idxmax() == "perfect"


def test_mig_and_sap_by_hand():
    factor = np.tile(np.arange(4), 30)
    codes = np.column_stack([factor, factor // 2]).astype(float)  # all of its two bits, and one of them
    assert scores.gap(scores.mutual_information(codes, factor[:, None])) == pytest.approx(0.5)
    assert scores.sap_scores(codes, factor[:, None])[0] == pytest.approx(1 - 0.8)


def test_a_dimension_that_holds_two_factors_is_complete_but_not_disentangled():
    factors = np.random.default_rng(0).integers(2, size=(90, 2))
    codes = np.column_stack([factors @ (1, 2), np.zeros(90)])
    assert scores.dci_scores(codes, factors) == pytest.approx((0, 1, 1), abs=1e-6)


def test_the_heat_map_and_the_table_show_the_scores(folder, tmp_path):
    np.savez(tmp_path / "one.npz", z=np.load(folder / "codes.npz")["perfect"][:, [2, 0, 1]])
    figure = studio.figures.draw("factors", tmp_path / "one.npz", folder / "set.npz")
    assert figure.numbers["dimensions"] == ["z 1", "z 2", "z 0"]
    np.testing.assert_allclose(figure.numbers["shares"], np.eye(3), atol=0.03)
    table = studio.figures.table("factor-scores", tmp_path / "one.npz", folder / "set.npz")
    assert len(table.data) == 7 and table.data.set_index("measure").loc["FactorVAE score", "value"] == 1


def test_what_the_data_cannot_give_is_said(folder, tmp_path):
    some = studio.open_collection(folder / "set.npz").select(FACTORS.sum(axis=1) > 0)
    np.save(tmp_path / "a.npy", np.ones((len(some), 2)))
    with pytest.raises(studio.StudioError, match="needs every combination"):
        studio.evaluate(tmp_path / "a.npy", some, measures="FactorVAE")
    with pytest.raises(studio.StudioError, match="needs known factors"):
        studio.evaluate("dag-faces", studio.open_collection().select([0, 1]), measures="mig")
