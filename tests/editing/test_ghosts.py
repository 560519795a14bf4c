"""Glasses that s takes off a decoded face."""

import numpy as np
import pytest
from scipy.ndimage import median_filter

import studio
from studio.data.gallery import GALLERY_DIR


def lines(image):
    grey = image.mean(axis=2)
    return grey - median_filter(grey, 9)


@pytest.mark.parametrize("other", ["30-neutral.jpg", "12-neutral.jpg"])
def test_the_d_of_someone_in_glasses_brings_no_pale_frames(portraits, me, other):
    wearer = portraits.encode(portraits.edit(me, {"eyeglasses": 1}))
    bare = portraits.encode(studio.load_face(GALLERY_DIR / other))
    column = portraits.attributes.index("eyeglasses")
    assert wearer["s"].ravel()[column] > 0.5
    worn = np.where(np.arange(bare["s"].size) == column, 1, bare["s"])
    without, with_frames = (portraits.decode(wearer["d"], s, bare["l"])[0] for s in (bare["s"], worn))
    frames = without.mean(axis=2) - with_frames.mean(axis=2) > 50
    assert frames.sum() > 100 and np.quantile(lines(without)[frames], 0.75) < 12
