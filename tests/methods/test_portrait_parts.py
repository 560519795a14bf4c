"""The linear patches of l, and the colours of the hair and the skin."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.decomposition import TruncatedSVD

from studio.methods.flf.portrait.colouring import PLAIN_COLOURS, coloured, uncoloured
from studio.methods.flf.portrait.patches import LinearPatches


def smooth_noise(count, seed):
    coarse = torch.randn(count, 5, 21, 21, generator=torch.Generator().manual_seed(seed))
    return F.interpolate(coarse, 64, mode="bicubic")


def test_patches_rebuild_new_images_better_than_their_principal_components_alone():
    known, new = smooth_noise(40, 0), smooth_noise(4, 1)
    patches = LinearPatches(64, 15)
    patches.fit(known)
    learnt, tested = (F.unfold(each, 4, stride=4).mT.flatten(0, 1).numpy() for each in (known, new))
    svd = TruncatedSVD(15, algorithm="arpack", random_state=0).fit(learnt)
    error = np.square(svd.inverse_transform(svd.transform(tested)) - tested).mean()
    assert (patches.decode(patches.encode(new)) - new).square().mean() < 0.5 * error


@pytest.mark.parametrize("soft_dye", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_taking_the_colours_out_loses_nothing(soft_dye, seed):
    random = torch.Generator().manual_seed(seed)
    texture, colours = (2 * torch.rand(shape, generator=random) - 1 for shape in ((3, 3, 8, 8), (3, 2, 3)))
    parts = torch.randn(3, 3, 8, 8, generator=random).mul(3).softmax(dim=1)[:, 1:]
    plain = uncoloured(texture, parts, colours, soft_dye)
    torch.testing.assert_close(coloured(plain, parts, colours, soft_dye), texture, atol=1e-4, rtol=0)
    assert (plain - texture).abs().mean() > 0.1


def test_a_soft_dye_reaches_its_colour_and_keeps_a_gloss_from_burning_out():
    plain = torch.tensor([PLAIN_COLOURS[0][0], 0.3, 0.6]).expand(1, 3, 1, 3)
    hair = torch.tensor([1.0, 0]).view(1, 2, 1, 1).expand(1, 2, 1, 3)
    blond = torch.tensor([[(0.4, 0.2, -0.1), PLAIN_COLOURS[1]]])
    soft, hard = (coloured(plain, hair, blond, each)[0, :, 0] for each in (True, False))
    assert soft[:, 0].tolist() == pytest.approx([0.4, 0.2, -0.1], abs=1e-5)
    assert soft.max() < 1 < hard[0, 1]
