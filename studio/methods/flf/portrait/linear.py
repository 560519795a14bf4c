"""The linear model of heads, which is fitted in closed form before the networks learn.

Each attribute has an effect on the landmarks, the texture and the colours, by least squares. The encoders
take the effects of s away, and the decoder adds those of the s that it is given. Of what is left, d gets the
directions that tell people apart (a linear discriminant), and l gets the rest.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from studio.data.labels import Labels
from studio.faces.shape import LANDMARK_COUNT, MIRROR_ORDER
from studio.faces.shape_model import shape_model
from studio.methods.flf.network import FlfConfig
from studio.methods.flf.portrait import edges
from studio.methods.flf.portrait.clear_form import clear_form
from studio.methods.flf.portrait.measuring import Heads, face_light, face_mask, face_window
from studio.methods.flf.portrait.statistics import (
    closest_pair,
    discriminants,
    inverse_gram,
    means_by,
    ridge_solver,
    varies_within,
)

_SHAPE, _COLOURS = 2 * LANDMARK_COUNT, 6
L_SIZE = _SHAPE + _COLOURS
_SHAPE_UNIT, _COLOUR_UNIT = 2.0, 0.2  # these bring each part of a code to a spread near 1
# For each direction, the discriminant works among this many principal components of pixels, or of edges.
# With more, it draws less of the face.
_COMPONENTS = (3.5, 2.5)
# The share of the variance of the hair's or the skin's colour that an attribute must explain, to change it.
_COLOUR_SHARES = (0.15, 0.08)
_EMPHASIS = 1.6  # of an effect that only the average face shows, such as age's, which averaging makes faint
_LASTING = 0.43  # past this share of the directions of d, they hold more of the photo than of the person
_CLEAN, _HARSH = 0.38, 0.6  # their root mean square, in an even light and in a harsh one
_RARE = 0.15  # a yes-or-no attribute that fewer images have may be a thing, such as glasses


class Encoded(NamedTuple):
    d: Tensor
    l: Tensor
    for_l_encoder: Tensor  # the texture without the effects of s, and with only the light left of the face
    lopsided: Tensor  # in the face's window: the detail that a symmetric face cannot have


class Decoded(NamedTuple):
    face: Tensor  # what d and s add to the face's window
    hint: Tensor  # the same, without the attributes that the network does not see and so cannot undo
    shape: Tensor
    colours: Tensor
    typical_colours: Tensor  # from s alone
    own_shape: Tensor  # what d adds to the shape
    typical_shape: Tensor  # from s alone


class LinearHeads(nn.Module):
    texture_effects: Tensor
    shape_effects: Tensor
    colour_effects: Tensor
    own_effects: Tensor
    varies: Tensor
    is_thing: Tensor
    bare_face: Tensor
    s_mean: Tensor
    face_mean: Tensor
    colour_mean: Tensor
    analysis: Tensor
    synthesis: Tensor
    own_to_shape: Tensor
    own_skin: Tensor
    in_pair: Tensor
    edge_effects: Tensor

    def __init__(self, config: FlfConfig, attributes: int) -> None:
        super().__init__()
        size, directions = config.crop[2], config.linear_size
        self.joint, self.from_edges = config.joint_effect, config.d_from_edges
        terms = attributes + self.joint  # a last effect is what two attributes add when they come together
        self.size, self.directions, self.window = size, directions, face_window(size)
        height, width = (each.stop - each.start for each in self.window)
        own = len(shape_model().reliability)
        self.own_shape, self.d_size = slice(directions, directions + own), directions + own + 3
        features = edges.feature_count(height, width) if self.from_edges else 3 * height * width // 8
        shapes = {
            "texture_effects": (terms, 3 * height * width // 2),  # a face is symmetric, so half will do
            "shape_effects": (terms, _SHAPE),
            "colour_effects": (terms, _COLOURS),
            "own_effects": (terms, own),
            "varies": (attributes,),
            "is_thing": (attributes,),
            "bare_face": (3 * height * width // 2,),
            "s_mean": (attributes,),
            "face_mean": (features,),
            "colour_mean": (_COLOURS,),
            "analysis": (features, directions),
            "synthesis": (directions, 3 * height * width // 2),
            "own_to_shape": (own, _SHAPE),
            "own_skin": (3, 3),
        }
        shapes |= {"in_pair": (attributes,)} if self.joint else {}
        shapes |= {"edge_effects": (terms, directions)} if self.from_edges else {}
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape))

    def encode(self, heads: Heads, s: Tensor) -> Encoded:
        s = self._terms(s)
        detail, rest = self._split_face(heads, s)
        own, colours = heads.own_shape - s @ self.own_effects, self._colours(heads) - s @ self.colour_effects
        skin = colours[:, 3:] @ self.own_skin
        shape = heads.shape - s @ self.shape_effects - own @ self.own_to_shape
        face = (self._features(detail, heads) - self.face_mean) @ self.analysis
        if self.from_edges:
            face = face - s @ self.edge_effects
        return Encoded(
            torch.cat([face, own, skin / _COLOUR_UNIT], dim=1),
            torch.cat([shape / _SHAPE_UNIT, (colours - F.pad(skin, (3, 0))) / _COLOUR_UNIT], dim=1),
            rest,
            detail - self._mirrored(self._halved(detail, heads)),
        )

    def decode(self, d: Tensor, s: Tensor, l: Tensor) -> Decoded:
        """`d` and `l` are the linear parts of the codes."""
        s = self._terms(self.amounts(s))
        face, own, skin = d[:, : self.directions], d[:, self.own_shape], d[:, -3:]
        typical = self.colour_mean + s @ self.colour_effects
        face, own = face @ self.synthesis, own @ self.own_to_shape
        return Decoded(
            self._mirrored(face + s @ self.texture_effects),
            self._mirrored(face + (s * self._per_term(self.varies)) @ self.texture_effects),
            l[:, :_SHAPE] * _SHAPE_UNIT + own + s @ self.shape_effects,
            (typical + (l[:, _SHAPE:] + F.pad(skin, (3, 0))) * _COLOUR_UNIT).view(-1, 2, 3),
            typical.view(-1, 2, 3),
            own,
            s @ self.shape_effects,
        )

    def l_with(self, l: Tensor, rest: Tensor) -> Tensor:
        """`l`, which also takes on the shape and the skin's colour of the `rest` that d gives up."""
        shape, skin = rest[:, self.own_shape] @ self.own_to_shape, rest[:, self.own_shape.stop : self.d_size]
        return l + F.pad(
            torch.cat([shape / _SHAPE_UNIT, F.pad(skin, (3, 0))], dim=1), (0, l.shape[1] - L_SIZE)
        )

    def effect_without_things(self, s: Tensor) -> Tensor:
        """What the other attributes add to the face's window."""
        return self._mirrored(
            self._terms(self.amounts(s).lerp(self.s_mean, self.is_thing)) @ self.texture_effects
        )

    def amounts(self, s: Tensor) -> Tensor:
        """Beyond 0 and 1, an attribute goes on at half the rate. A thing has no opposite, nor a double."""
        return s.clamp(0, 1).lerp(s, (1 - self.is_thing) / 2)

    @property
    def is_trait(self) -> Tensor:
        """1 for an attribute of the face that is no thing, and hardly varies within a person."""
        return (1 - self.varies - self.is_thing) * self.texture_effects[: len(self.varies), ::64].any(dim=1)

    def lasting_d(self, own: Tensor, other: Tensor) -> Tensor:
        """`other`, but without its later directions if a harsh light or a turned head has filled them."""
        places = torch.arange(self.directions, device=own.device) / self.directions
        later = F.pad((places / _LASTING - 0.1).clamp(0, 1), (0, own.shape[1] - self.directions))
        size = torch.maximum(*((each**2 @ later / later.sum()).sqrt() for each in (own, other)))
        doubt = ((size - _CLEAN) / (_HARSH - _CLEAN)).clamp(0, 1)
        return other.lerp(own, doubt[:, None] * later)

    def firmer_s(self, own: Tensor, wanted: Tensor) -> Tensor:
        """An unsure reading of a trait such as makeup would halve its edit, so that edit is enlarged.

        All of the way to 0 or to 1 is enlarged alike, so equal steps of a slider stay equal.
        """
        change = wanted.clamp(0, 1) - own
        reached = torch.where(change > 0, own, 1 - own).clamp(0, 1)
        firmer = own + change * (1 + reached) * (1 + reached**2)
        # `decode` halves what is beyond 0 and 1.
        firmer = 2 * firmer - firmer.clamp(0, 1) + wanted - wanted.clamp(0, 1)
        return wanted.lerp(firmer, self.is_trait)

    def fit_effects(
        self, batches: Iterable[Heads], s: Tensor, others: Tensor, labels: Labels, people: Tensor
    ) -> Tensor:
        """`others` are labels that are fitted beside s, so that an edit does not drag them along.

        Returns the matrix that gives the effects on any other measurements of these heads.
        """
        self.s_mean.copy_(s.nanmean(dim=0))
        if self.joint:
            self.in_pair.copy_(closest_pair(s, labels, varies_within(s, people)))
        given = torch.cat([self._terms(s), others], dim=1)
        given = (given - given.nanmean(dim=0)).nan_to_num()
        texture, rows, small = given.new_zeros(given.shape[1], self.texture_effects.shape[1]), 0, []
        rare = [span.start for span in labels.spans() if span.stop - span.start == 1]
        rare = [column for column in rare if self.s_mean[column] < _RARE]
        has_rare, examples, mean = (s[:, rare] == 1).any(dim=1), [], torch.zeros_like(texture[0])
        for heads in batches:
            faces, some = heads.plain_texture[..., *self.window], slice(rows, rows := rows + len(heads.shape))
            texture += given[some].T @ (halves := self._halved(faces, heads))
            mean += halves.sum(dim=0) / len(s)
            examples.append(faces[has_rare[some]])
            small.append((heads.shape, heads.colours.flatten(1), heads.own_shape))
        shape, colours, own = map(torch.cat, zip(*small, strict=True))
        count, of_face = len(self.texture_effects), torch.ones_like(given[0])
        self.colour_effects.copy_((inverse_gram(given) @ given.T @ colours)[:count])
        self.colour_effects[s.shape[1] :] = 0
        for span in labels.spans():
            explained = (given[:, span] @ self.colour_effects[span]).var(dim=0) / (colours.var(dim=0) + 1e-9)
            hair, skin = explained.view(2, 3).mean(dim=1) > given.new_tensor(_COLOUR_SHARES)
            self.colour_effects[span] *= torch.stack([hair] * 3 + [skin & ~hair] * 3)
            of_face[span] = 1 - hair.float()
        # An attribute of the hair changes nothing else. If it stayed in, grey would take age's effect.
        given, solver = given * of_face, inverse_gram(given * of_face) * of_face
        effects, solver = solver @ texture, solver[:count]
        mask = F.max_pool2d(face_mask(self.size, s.device)[None], 9, 1, 4).expand(1, 3, -1, -1)
        known = {
            column: self.texture_effects[column].clone() for column in self.is_thing.nonzero()[:, 0].tolist()
        }
        self.texture_effects.copy_(effects[:count] * edges.folded(mask[..., *self.window], 0.5).flatten(1))
        self.bare_face.copy_(mean)
        self.is_thing.zero_()
        for column in rare:
            self._fit_thing(column, torch.cat(examples)[s[has_rare, column] == 1])
        # The faces that a model is fine-tuned on may share no sharp lines, and their mean is a smudge.
        for column, form in known.items():
            if not self.is_thing[column]:
                self.texture_effects[column], self.is_thing[column] = form, 1
        self.varies.copy_(varies_within(s, people) * of_face[: s.shape[1]] * (1 - self.is_thing))
        emphasis = self._per_term(1 + (_EMPHASIS - 1) * (1 - self.varies - self.is_thing))[:, None]
        self.texture_effects *= emphasis
        # A thing lies on the face. Any shift of the landmarks beneath it is the detector's error.
        on_shape, regression = emphasis * self._per_term(1 - self.is_thing)[:, None], solver @ given.T
        self.shape_effects.copy_(on_shape * regression @ shape)
        self.own_effects.copy_(on_shape * regression @ own)
        return regression

    def _fit_thing(self, column: int, faces: Tensor) -> None:
        """If these faces share sharp lines, those become the attribute's effect."""
        halves = torch.cat([faces, faces.flip(3)])[..., : faces.shape[3] // 2]
        examples, bare = (
            each.movedim(-3, -1).contiguous().cpu().numpy()
            for each in (halves, self.bare_face.view(halves.shape[1:]))
        )
        if (form := clear_form(examples, bare)) is not None:
            self.texture_effects[column] = torch.from_numpy(form).movedim(-1, 0).flatten()
            self.is_thing[column] = 1

    def average_face(self, column: int | None = None) -> Tensor:
        """`(1, 3, H, W)`, in the face's window: bare, or with this attribute."""
        return self._mirrored(
            (self.bare_face + (0 if column is None else self.texture_effects[column]))[None]
        )

    def fit_identity(
        self, batches: Callable[[], Iterable[tuple[Heads, Tensor]]], people: Tensor, regression: Tensor | None
    ) -> None:
        """`batches` gives heads with their s. It is called twice, since whole faces would fill the memory.

        `regression` is from `fit_effects`. A control has none.
        """
        self.colour_mean.zero_()
        small = []
        for heads, s in batches():
            s = self._terms(s).nan_to_num()
            face = self._features(self._split_face(heads, s)[0], heads)
            own, colours = (
                heads.own_shape - s @ self.own_effects,
                self._colours(heads) - s @ self.colour_effects,
            )
            small.append((face, own, colours, heads.shape - s @ self.shape_effects, s))
        faces, own, colours, shape, s = map(torch.cat, zip(*small, strict=True))
        # Edges do not add up as pixels do, so taking an effect from the texture leaves some of it in them.
        left = regression @ faces if self.from_edges and regression is not None else None
        if left is not None:
            faces -= s @ left
        self.face_mean.copy_(faces.mean(dim=0))
        self.colour_mean.copy_(colours.mean(dim=0))
        # Own shape is the same in a mirror. Whatever else it seems to explain would turn the head with d.
        self.own_to_shape.copy_(_symmetric(ridge_solver(own) @ shape))
        skin = (colours - self.colour_mean)[:, 3:]
        self.own_skin.copy_(ridge_solver(skin) @ means_by(people, skin, leave_out=True))
        faces -= self.face_mean
        self.analysis.copy_(discriminants(faces, people, self.directions, _COMPONENTS[self.from_edges]))
        if left is not None:
            self.edge_effects.copy_(left @ self.analysis)
        solver, rows = ridge_solver(faces @ self.analysis), 0
        self.synthesis.zero_()
        for heads, s in batches():
            detail = self._halved(self._split_face(heads, self._terms(s).nan_to_num())[0], heads)
            self.synthesis += solver[:, rows : (rows := rows + len(detail))] @ detail

    def _terms(self, s: Tensor) -> Tensor:
        """What multiplies the effects: the centred s, and the product of the pair."""
        if not self.joint:
            return s - self.s_mean
        both = (s.clamp(0, 1) - self.s_mean).where(self.in_pair > 0, 1).prod(dim=1, keepdim=True)
        return torch.cat([s - self.s_mean, both * self.in_pair.amax()], dim=1)

    def _per_term(self, factors: Tensor) -> Tensor:
        return F.pad(factors, (0, int(self.joint)), value=1)

    def _colours(self, heads: Heads) -> Tensor:
        return heads.colours.flatten(1) - self.colour_mean

    def _split_face(self, heads: Heads, s: Tensor) -> tuple[Tensor, Tensor]:
        """Without the effects of the centred `s`: the face's detail in its window, and all the rest."""
        texture, skin = heads.plain_texture.clone(), heads.parts[:, 1:]
        texture[..., *self.window] -= self._mirrored(s @ self.texture_effects) * skin[..., *self.window]
        detail = (texture - face_light(texture, skin)) * skin * face_mask(self.size, texture.device)
        return detail[..., *self.window], texture - detail

    def _features(self, detail: Tensor, heads: Heads) -> Tensor:
        if self.from_edges:
            return edges.edge_features(detail, edges.left_share(heads.shape))
        return self._halved(F.avg_pool2d(detail, 2), heads)

    def _halved(self, faces: Tensor, heads: Heads) -> Tensor:
        """A mean of the left half and the mirrored right, which has little of the pose or the light."""
        return edges.folded(faces, edges.left_share(heads.shape) if self.from_edges else 0.5).flatten(1)

    def _mirrored(self, halves: Tensor) -> Tensor:
        left = halves.view(len(halves), 3, self.window[0].stop - self.window[0].start, -1)
        return torch.cat([left, left.flip(3)], dim=3)


def _symmetric(shapes: Tensor) -> Tensor:
    points = shapes.unflatten(1, (LANDMARK_COUNT, 2))
    return (points + points[:, MIRROR_ORDER] * points.new_tensor([-1, 1])).flatten(1) / 2
