"""Taking the mean colours of the hair and the skin out of a texture, and putting others in."""

import torch
from torch import Tensor

from studio.devices import constant

PLAIN_COLOURS = ((-0.3, -0.3, -0.3), (0.45, 0.1, -0.1))  # of hair, and of skin
# Pixels run from -1 to 1. A change of colour scales their distance from a point a little below black.
_BELOW_BLACK = -1.2
# A soft dye scales the odds of a pixel's place between that point and this one, so a gloss cannot burn out.
_ABOVE_WHITE = 1.05
_LIGHTEST_HAIR = 0.9


def coloured(plain: Tensor, parts: Tensor, colours: Tensor, soft_dye: bool) -> Tensor:
    """`parts` is `(N, 2, S, S)` and `colours` is `(N, 2, 3)`: the hair's, then the skin's."""
    texture = (plain - _BELOW_BLACK) * _gain(parts, colours, soft_dye) + _BELOW_BLACK
    return _dyed(texture, _dye(parts, colours)) if soft_dye else texture


def uncoloured(texture: Tensor, parts: Tensor, colours: Tensor, soft_dye: bool) -> Tensor:
    texture = _dyed(texture, -_dye(parts, colours)) if soft_dye else texture
    return (texture - _BELOW_BLACK) / _gain(parts, colours, soft_dye) + _BELOW_BLACK


def _gain(parts: Tensor, colours: Tensor, skin_only: bool) -> Tensor:
    ratios = (colours.clamp(-1, 1) - _BELOW_BLACK) / (constant(PLAIN_COLOURS, colours.device) - _BELOW_BLACK)
    some = slice(int(skin_only), 2)
    return torch.einsum("nphw,npc->nchw", parts[:, some], ratios[:, some].log()).exp()


def _place(pixels: Tensor) -> Tensor:
    return ((pixels - _BELOW_BLACK) / (_ABOVE_WHITE - _BELOW_BLACK)).clamp(0, 1)


def _dye(parts: Tensor, colours: Tensor) -> Tensor:
    """The log of the factor on each pixel's odds."""
    hair, plain = colours[:, 0].clamp(-1, _LIGHTEST_HAIR), constant(PLAIN_COLOURS, colours.device)[0]
    return parts[:, :1] * (_place(hair).logit() - _place(plain).logit())[..., None, None]


def _dyed(texture: Tensor, dye: Tensor) -> Tensor:
    place, factor = _place(texture), dye.exp()
    return _BELOW_BLACK + (_ABOVE_WHITE - _BELOW_BLACK) * factor * place / (1 + (factor - 1) * place)
