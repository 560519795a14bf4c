"""Made-up meanings, with one direction for each kind of thing."""

import numpy as np

from studio.editing.hair_likeness import likeness, without_the_unlike
from studio.faces.texture import reference_shape

POINTS = reference_shape(160) + np.array([64, 40])
WALL, HAIR, DRESS = range(3)


def scene():
    kinds = np.full((24, 24), WALL)
    kinds[3:9, 7:17], kinds[9:22, 5:8], kinds[20:, 10:] = HAIR, HAIR, DRESS
    meanings = np.eye(16)[kinds] + np.random.default_rng(0).normal(0, 0.05, (24, 24, 16))
    return kinds.repeat(12, axis=0).repeat(12, axis=1), meanings.astype(np.float32)


def test_a_dress_that_is_partly_taken_for_hair_is_dropped_and_long_hair_stays():
    kinds, meanings = scene()
    marked = (kinds == HAIR).astype(np.float32)
    marked[252:, 132:192] = 1
    like = likeness(meanings, marked, np.ones_like(marked), POINTS)
    hair = without_the_unlike(marked, like, np.zeros((288, 288, 3), np.uint8), POINTS)
    assert hair[252:, 132:192].max() < 0.2 and hair[kinds == HAIR].min() > 0.9


def test_a_bald_head_gives_nothing_to_go_by():
    none = np.zeros((288, 288), np.float32)
    assert likeness(scene()[1], none, 1 - none, POINTS) is None
