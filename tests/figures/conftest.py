import pytest

import studio
from studio.training.sweep import combinations


@pytest.fixture(scope="session")
def swept(tmp_path_factory, tiny):
    """Two loss weights with two values each, and two seeds."""
    folder = tmp_path_factory.mktemp("sweep")
    values = {"appearance_weight": [0.0, 1.3], "geometry_weight": [0.0, 0.75], "seed": [0, 1]}
    for name, settings in combinations(values):
        studio.train("dag", None, folder / name, settings=tiny | settings, steps=3, device="cpu")
    return folder


@pytest.fixture(scope="session")
def control(tmp_path_factory, shapes, tiny_flf):
    out = tmp_path_factory.mktemp("runs") / "plain"
    studio.train("flf", shapes, out, settings=tiny_flf | {"control": "plain"}, steps=10, device="cpu")
    return out
