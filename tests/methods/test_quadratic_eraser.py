"""The erasure of s from the spread of d, on Gaussian codes whose truth is known."""

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.metrics import roc_auc_score

from studio.methods.flf.portrait.quadratic_eraser import QuadraticEraser

SIZE, PEOPLE, EACH = 8, 1000, 6


def people(share, seed=0):
    """Yes is 3 times as wide along the first axis, and no twice along the second. Yes adds 1 to the third."""
    rng, who = np.random.default_rng(seed), np.arange(PEOPLE).repeat(EACH)
    yes = rng.random(len(who)) < share
    codes = (rng.normal(size=(PEOPLE, SIZE))[who] + rng.normal(size=(len(who), SIZE))) / np.sqrt(2)
    codes[yes, 0] *= 3
    codes[~yes, 1] *= 2
    codes[yes, 2] += 1
    return torch.tensor(codes).float(), torch.tensor(yes[:, None]).float(), torch.tensor(who)


def fitted(share):
    eraser = QuadraticEraser(SIZE, 1)
    assert eraser.fit(*people(share), [0]) == []
    return eraser


def test_a_quadratic_probe_no_longer_reads_new_people():
    def read(codes, yes):
        probe = QuadraticDiscriminantAnalysis().fit(codes[:3000], yes[:3000])
        return roc_auc_score(yes[3000:], probe.decision_function(codes[3000:]))

    codes, s, _ = people(0.5, seed=1)
    assert read(fitted(0.5)(codes, s), s[:, 0]) < 0.55 and read(codes, s[:, 0]) > 0.85


def test_the_wider_side_is_drawn_in_and_other_directions_stay():
    eraser, (codes, s, _) = fitted(0.5), people(0.5, seed=1)
    erased = eraser(codes, s)
    for side in (s[:, 0] == 0, s[:, 0] == 1):
        assert erased[side].std(dim=0).tolist() == pytest.approx([1] * SIZE, abs=0.1)
    assert (erased - codes)[:, 3:].std() < 0.06
    # Half are cut by 2/3 along the first axis, and half by 1/2 along the second.
    assert eraser.widened(erased).std(dim=0)[:3].tolist() == pytest.approx([3 / 2, 4 / 3, 1], abs=0.1)


def test_a_rare_attribute_leaves_the_spread_of_everyone_else():
    codes, s, _ = people(0.05, seed=1)
    erased, yes = fitted(0.05)(codes, s), s[:, 0] == 1
    assert erased[~yes, 1].std() == pytest.approx(2, abs=0.1)
    assert erased[yes, 0].std() == pytest.approx(1, abs=0.2)


def test_too_few_examples_change_nothing():
    codes, s, who = (each[:12] for each in people(0.5))
    eraser = fitted(0.5)
    assert eraser.fit(codes, s, who, [0]) == [0]
    assert eraser(codes, s).equal(codes) and eraser.widened(codes).equal(codes)
