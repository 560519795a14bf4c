import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.transforms import Bbox
from scipy.spatial.distance import cdist, pdist

from studio import widgets
from studio.printing.callouts import free_places

LOW, HIGH, SIDE = np.zeros(2), np.array([10.0, 8.0]), 1.0


@given(seed=st.integers(0, 1000), count=st.integers(2, 9))
def test_pictures_stay_in_the_plot_and_hide_neither_points_nor_each_other(seed, count):
    rng = np.random.default_rng(seed)
    points = rng.uniform((3, 3), (7, 5), (300, 2))
    places = free_places(points[:count], points, LOW, HIGH, SIDE)
    assert (places - SIDE / 2 > LOW).all() and (places + SIDE / 2 < HIGH).all()
    assert pdist(places, "chebyshev").min() > SIDE
    assert cdist(places, points, "chebyshev").min() > SIDE / 2
    assert np.linalg.norm(places - points[:count], axis=1).max() < 5


def test_a_plot_may_have_no_points_or_no_pictures():
    none, middle = np.empty((0, 2)), np.array([[5.0, 4.0]])
    assert free_places(none, middle, LOW, HIGH, SIDE).shape == (0, 2)
    assert SIDE / 2 < np.abs(free_places(middle, none, LOW, HIGH, SIDE) - middle).max() < 1.2 * SIDE


def test_no_picture_of_a_map_lies_on_a_placed_photo_or_its_cross(dag, face):
    figure = widgets.Map(dag, method="pca", thumbnails="always", photos=[face]).figure()
    for axes in figure.axes[:2]:
        *others, photo = [Bbox(np.reshape(each.get_extent(), (2, 2)).T) for each in axes.images]
        cross = axes.lines[0].get_xydata()[0]
        assert len(others) > 3 and not photo.count_overlaps(others)
        assert not any(each.contains(*cross) for each in [*others, photo])
