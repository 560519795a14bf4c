import numpy as np
import pytest
import torch

import studio
from studio.data.gallery import GALLERY_DIR
from studio.editing.mouth import mouth_gap
from studio.faces.masks import polygon
from studio.models.teeth_light import teeth_light

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def smile():
    return studio.load_face(GALLERY_DIR / "30-smiling.jpg")


def test_the_teeths_own_colour_has_no_say(smile):
    blackened = smile.image * (1 - polygon(smile.landmarks[60:], smile.image.shape))[..., None]
    own, other = (teeth_light(each, smile.landmarks, CPU) for each in (smile.image, blackened))
    assert np.abs(own - other).max() < 0.5


@pytest.mark.parametrize("light", [(0.5, 0.5, 0.5), (1, 0.8, 0.5), (0.8, 0.85, 1)])
def test_teeth_follow_the_light(smile, light):
    plain, lit = (
        teeth_light(each, smile.landmarks, CPU) for each in (smile.image, (smile.image * light).astype("u1"))
    )
    assert lit / plain == pytest.approx(light, abs=0.15)


def test_a_closed_mouth_tells_the_colour_of_that_persons_real_teeth(real_data):
    errors = []
    for path in sorted((real_data / "london").rglob("smiling_front/*.jpg"))[:16]:
        smiling = studio.load_face(path)
        if mouth_gap(smiling.landmarks) > 0.08:
            closed = studio.load_face(
                str(path).replace("smiling_front", "neutral_front").replace("_08", "_03")
            )
            inside = smiling.image[polygon(smiling.landmarks[60:], smiling.image.shape) > 0]
            true = inside[inside[:, 1] >= np.quantile(inside[:, 1], 0.8)].mean(axis=0)
            errors.append(np.abs(teeth_light(closed.image, closed.landmarks, CPU) - true).mean())
    assert len(errors) > 3 and np.median(errors) < 20
