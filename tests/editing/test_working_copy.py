"""A head that is too large to be dyed at its own size."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion, gaussian_filter

from studio.editing import working_copy
from studio.editing.head_map import size_of_head
from studio.editing.photo_editor import PhotoEditor


@pytest.mark.parametrize("colour", ["blond", "black"])
def test_a_dye_on_the_copy_matches_one_on_the_photo_and_keeps_its_grain(portraits, me, monkeypatch, colour):
    # A checkerboard is the finest detail there is, and the copy has none of it.
    grain = np.indices(me.image.shape[:2]).sum(axis=0) % 2 * 2 - 1
    photo = replace(me, image=(me.image + 2 * grain[..., None]).clip(0, 255).astype(np.uint8))
    whole, direct = (
        PhotoEditor(portraits.encoder, photo),
        portraits.edit(photo, {"hair_colour": colour}).image,
    )
    monkeypatch.setattr(working_copy, "_LARGEST_HEAD", size_of_head(photo) / 1.9)
    reduced, carried = (
        PhotoEditor(portraits.encoder, photo),
        portraits.edit(photo, {"hair_colour": colour}).image,
    )
    assert len(reduced.subject.working.face.image) < 0.55 * len(photo.image)
    hair, found = (each.subject.everywhere(each.mattes.hair) for each in (whole, reduced))
    assert np.abs(hair - found).sum() < 0.1 * hair.sum()
    inside, away = binary_erosion(hair > 0.9, iterations=4), ~binary_dilation(hair + found > 0, iterations=6)
    own, direct, smooth = (
        gaussian_filter(each.astype(float), (4, 4, 0)) for each in (photo.image, direct, carried)
    )
    assert np.abs(smooth - direct)[inside].mean() < 0.3 * np.abs(direct - own)[inside].mean()
    assert np.array_equal(carried[away], photo.image[away])
    assert (carried[..., 1] * grain)[inside].mean() > 0.5
