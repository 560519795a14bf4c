import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness as their_trustworthiness
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

import studio
from studio.data.gallery import GALLERY_DIR
from studio.explore import layouts, projection
from studio.explore.colouring import CATEGORICAL, MISSING, Colouring
from studio.explore.projection import MapSettings, fit_projection
from studio.models.similarity import best

XY = ["map_x", "map_y"]


def clusters(count):
    rng = np.random.default_rng(0)
    labels = rng.integers(6, size=count)
    return normalize(rng.normal(size=(6, 32))[labels] + 0.3 * rng.normal(size=(count, 32))).astype(
        "f4"
    ), labels


@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 1.0]), max_size=12), st.integers(1, 14))
def test_the_best_are_those_of_a_stable_sort(values, count):
    expected = sorted((at for at, value in enumerate(values) if value > -np.inf), key=lambda at: -values[at])
    assert best(np.array(values), count).tolist() == expected[:count]


def test_pca_is_that_of_the_unit_codes(explorer):
    expected = PCA(2, svd_solver="full").fit_transform(normalize(explorer.codes["geometry"]))
    np.testing.assert_allclose(explorer.project("geometry", "PCA")[XY], expected, atol=1e-3)


@pytest.mark.parametrize("method", ["pca", "umap", "tsne"])
def test_the_score_is_scikit_learns_and_a_photo_lands_on_its_twin(explorer, face, method):
    table = explorer.project("appearance", method)
    score = their_trustworthiness(explorer.codes["appearance"], table[XY], n_neighbors=10, metric="cosine")
    assert table.attrs["trustworthiness"] == pytest.approx(score, abs=1e-4) and score > 0.93
    assert list(table)[:5] == ["id", "path", *XY, "person"]
    placed = explorer.place(face, table)
    np.testing.assert_allclose(placed.iloc[0], table[XY].iloc[1].astype(float), atol=0.02)


@pytest.mark.parametrize("method", ["umap", "tsne"])
def test_a_seed_gives_one_map_and_new_codes_join_their_cluster(method):
    codes, labels = clusters(260)
    first, again, other = (fit_projection(codes[:200], MapSettings(method, seed)) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.points, again.points)
    assert not np.allclose(first.points, other.points)
    reader = KNeighborsClassifier(3).fit(first.points, labels[:200])
    assert reader.score(first.place(codes[200:], codes[:200]), labels[200:]) == 1


def test_a_map_is_fitted_once(dag, explorer, monkeypatch):
    first = explorer.project("pixels", "t-SNE", perplexity=10)
    monkeypatch.setattr(projection, "fit_projection", None)
    pd.testing.assert_frame_equal(
        studio.Explorer(dag).project("pixels", "tsne", perplexity=10, min_dist=0.5), first
    )
    with pytest.raises(TypeError):
        explorer.project("pixels", "tsne", perplexity=11)


def test_too_many_codes_are_fitted_on_a_sample_and_it_says_so(monkeypatch):
    monkeypatch.setattr(projection, "MAX_FITTED", 150)
    codes, labels = clusters(600)
    made = fit_projection(codes, MapSettings("tsne"))
    assert "sample of 150; the other 450" in made.note
    assert (
        KNeighborsClassifier(3).fit(made.points[::2], labels[::2]).score(made.points[1::2], labels[1::2]) == 1
    )


def test_a_fit_can_be_stopped_and_the_next_one_works():
    def stop(job, done, total):
        if job.startswith("Fitting"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_projection(clusters(300)[0], MapSettings("tsne"), stop)
    assert "tsne" not in layouts._workers
    assert np.isfinite(fit_projection(clusters(5)[0], MapSettings("tsne")).points).all()


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_images_get_pca_and_are_told(dag, count):
    table = studio.Explorer(dag, studio.open_collection().select(range(count))).project()
    assert table.attrs["method"] == "pca" and "needs 5 or more" in table.attrs["note"]
    assert len(table[XY].drop_duplicates()) == count and np.isfinite(table[XY]).all(axis=None)


def test_identical_images_share_one_point(tmp_path, dag):
    for number in range(7):
        shutil.copy(GALLERY_DIR / "01-neutral.jpg", tmp_path / f"{number}.jpg")
    table = studio.Explorer(dag, tmp_path).project()
    assert (table[XY] == 0).all(axis=None) and "same code" in table.attrs["note"]
    assert np.isnan(table.attrs["trustworthiness"])
    codes = clusters(40)[0][[*range(40), 7, 7]]
    points = fit_projection(codes, MapSettings("tsne")).points
    assert (points[40:] == points[7]).all() and len(np.unique(points, axis=0)) == 40


@pytest.mark.parametrize(
    "wrong", [{"method": "mds"}, {"n_neighbors": 1}, {"seed": 0.5}, {"perplexity": "high"}]
)
def test_wrong_settings_are_refused(explorer, wrong):
    with pytest.raises(studio.StudioError, match=r"choose pca|is not allowed"):
        explorer.project(**wrong)


def test_colours_of_missing_labels_many_classes_and_amounts():
    few = Colouring.of(pd.Series(["b", None, "a"]))
    assert [few.colours[value] for value in few.values] == [CATEGORICAL[1], MISSING, CATEGORICAL[0]]
    assert Colouring.of(pd.Series(map(str, range(5000)))).repeats
    amounts = Colouring.of(pd.Series([*range(101), np.inf, np.nan]))
    ends = [amounts.colours[amounts.values[at]] for at in (0, 100, 101, 102)]
    assert amounts.limits == (1, 99) and ends == ["#440154", "#fde725", MISSING, MISSING]
