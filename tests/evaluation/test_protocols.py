import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import auc, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import studio
from studio.evaluation.measures import attributes, verification
from studio.evaluation.measures.identification import rank_one
from studio.evaluation.measures.neighbours import face_colour, nearest_strangers
from studio.evaluation.pairs import Pairs, draw_pairs
from studio.models.similarity import cosines
from studio.progress import silent

seeds = st.integers(0, 10**6)


def test_roc_and_tar_by_their_definitions_even_with_ties(tmp_path):
    gallery = studio.open_collection()
    angles = np.random.default_rng(0).normal(np.arange(128) // 2 % 3, 0.4).round(1)
    codes = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    np.savez(tmp_path / "codes.npz", id=np.array(gallery.table["id"], dtype=str), identity=codes)
    first, second = np.arange(128), np.r_[np.arange(128)[1:], 0]
    pairs = [*zip(first, second, strict=True), *zip(first, second[::-1], strict=True)]
    pairs = [(a, b, a // 2 == b // 2) for a, b in pairs if a != b]
    ids = gallery.table["id"]
    (tmp_path / "pairs.csv").write_text("".join(f"{ids[a]},{ids[b]},{int(same)}\n" for a, b, same in pairs))
    table = studio.evaluate(
        tmp_path / "codes.npz", gallery, pairs=tmp_path / "pairs.csv", measures="verification"
    )
    left, right, same = np.array(pairs).T
    scores, same = cosines(codes[left], codes[right]), same == 1
    allowed = [low for low in (*scores, np.inf) if np.mean(scores[~same] >= low) <= 0.01]
    assert table.set_index("measure").loc["TAR at FAR 1%", "value"] == np.mean(scores[same] >= min(allowed))
    curve = table.attrs["roc"][0]
    assert auc(curve["far"], curve["tar"]) == pytest.approx(roc_auc_score(same, scores))


def test_a_fold_is_judged_with_the_threshold_of_the_other_folds():
    # Each fold alone is separable, but at a threshold that suits no other.
    scores, same = np.array([0.9, 0.7, 0.4, 0.2]), np.array([True, False, True, False])
    pairs = Pairs([], np.zeros(4), np.zeros(4), same, fold=np.array([0, 0, 1, 1]))
    assert verification.fold_accuracies(scores, pairs).tolist() == [0.5, 0.5]


def test_two_sets_of_frames_score_the_mean_of_all_their_cosines():
    codes = np.random.default_rng(0).normal(size=(5, 4))
    pairs = Pairs([np.arange(2), np.arange(2, 5)], *np.array([[0], [1], [1], [0]]))
    assert verification.pair_scores(codes, pairs)[0] == pytest.approx(
        cosine_similarity(codes[:2], codes[2:]).mean()
    )


@given(seeds)
def test_drawn_pairs_are_balanced_distinct_and_rightly_labelled(seed):
    people = np.random.default_rng(seed).integers(-1, 8, size=40)
    pairs = draw_pairs(people, 50)
    left, right = (np.concatenate(pairs.sides)[side] for side in (pairs.left, pairs.right))
    assert pairs.same.tolist() == (people[left] == people[right]).tolist()
    assert pairs.same.mean() == 0.5
    assert len({frozenset(pair) for pair in zip(left, right, strict=True) if pair[0] != pair[1]}) == len(
        pairs
    )
    assert min(people[left].min(), people[right].min()) >= 0


@given(seeds, st.booleans())
def test_rank_one_is_megafaces_count_done_one_trial_at_a_time(seed, with_distractors):
    rng = np.random.default_rng(seed)
    people = np.arange(15) // 3
    codes, crowd = rng.normal(size=(5, 6))[people] + rng.normal(size=(15, 6)), rng.normal(size=(9, 6))
    hits = []
    for probe, mate in np.argwhere((people[:, None] == people) & ~np.eye(15, dtype=bool)):
        rivals = crowd if with_distractors else codes[people != people[probe]]
        hits.append(cosine_similarity(codes[[probe]], np.vstack([codes[mate], rivals])).argmax() == 0)
    assert rank_one(codes, people, crowd if with_distractors else None) == (sum(hits), 30)


def test_neighbours_leave_out_the_same_person():
    codes, people = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30) // 3
    ranked = np.argsort(-cosine_similarity(codes))
    expected = [[other for other in row if people[other] != people[row[0]]][:4] for row in ranked]
    assert nearest_strangers(codes, people, np.arange(30), 4).tolist() == expected


def test_colour_is_cielab():
    square = np.full((8, 8, 3), (200, 150, 120), np.uint8)
    np.testing.assert_allclose(face_colour(square), rgb2lab(square)[0, 0], atol=0.5)


def test_the_frozen_attribute_layer_agrees_with_logistic_regression():
    rng = np.random.default_rng(0)
    codes = rng.normal(50, 20, size=(900, 6))
    labels = (codes[:, :2] + rng.normal(0, 10, size=(900, 2)) > 55).astype(float)
    partly_labelled = labels[:600].copy()
    partly_labelled[::3, 1] = np.nan
    predicted = attributes.frozen(codes[:600], partly_labelled, codes[600:], silent)
    for column in range(2):
        expected = LogisticRegression().fit(codes[:600], labels[:600, column]).predict(codes[600:])
        assert np.mean(predicted[:, column] == expected) > 0.95
