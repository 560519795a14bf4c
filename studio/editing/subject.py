"""What an edit must know of the head in one photo. Each part is worked out once, when it is first needed."""

from functools import cached_property

import numpy as np
import torch

from studio.devices import exclusive
from studio.editing import mouth
from studio.editing.background import face_alone, off_straight_edges, with_paint
from studio.editing.cover import Cover
from studio.editing.eye_makeup import EyeMakeup, eye_makeup
from studio.editing.eyewear import wears_glasses
from studio.editing.hair import Hair
from studio.editing.hair_curves import HairCurves
from studio.editing.head_map import HeadMap, to_square
from studio.editing.relighting import Reach
from studio.editing.toning import toning_of
from studio.editing.working_copy import WorkingCopy
from studio.faces.face import Face
from studio.faces.shape import transform
from studio.faces.shape_model import shape_model
from studio.models.teeth_light import teeth_light

_CUT_OFF = 1 / 3  # the share of the lips' landmarks beyond the photo's edge, from which they are a guess


class Subject:
    def __init__(self, face: Face, original: Face, device: torch.device) -> None:
        """`face` may be a small copy of the `original`."""
        self.face, self.device, self.head = face, device, HeadMap.of(original, device)
        self.working = WorkingCopy(face, self.head)
        self.mattes = self.working.regions

    @cached_property
    def cover(self) -> Cover | None:
        return Cover(self.face, self.head.in_front) if self.head.in_front.max() > 0.5 else None

    @cached_property
    def toning(self) -> np.ndarray | None:
        return toning_of(self.mattes.pixels[::4, ::4])

    @cached_property
    def yaw(self) -> float:
        return float(shape_model().split(self.face.landmarks[None]).pose[0, 0])

    @cached_property
    def on_face(self) -> np.ndarray:
        return self.everywhere(face_alone(self.mattes, self.face.landmarks))

    @cached_property
    def off_straight_edges(self) -> np.ndarray:
        return off_straight_edges(self.head, transform(self.face.landmarks, to_square(self.face)))

    @cached_property
    def reach(self) -> Reach:
        """Of another light."""
        return Reach.of(self.mattes, self.face.landmarks)

    @cached_property
    def teeth_colour(self) -> np.ndarray:
        with exclusive(self.device):
            return teeth_light(self.face.image, self.face.landmarks, self.device)

    @cached_property
    def eye_makeup(self) -> list[EyeMakeup]:
        return eye_makeup(self.face, self.device)

    @cached_property
    def on_painted_face(self) -> np.ndarray:
        return with_paint(self.on_face, self.face.landmarks)

    @cached_property
    def shows_teeth(self) -> float:
        return mouth.shows_teeth(self.face.image, self.face.landmarks)

    @cached_property
    def wears_glasses(self) -> bool:
        return wears_glasses(self.face, self.device)

    @cached_property
    def hair(self) -> Hair:
        return Hair(self.working.mattes, HairCurves(self.working.face, self.head, self.device))

    @property
    def hides_mouth(self) -> bool:
        lips = self.face.landmarks[48:60]
        cut_off = ((lips < 0) | (lips >= self.face.image.shape[1::-1])).any(axis=1).mean() > _CUT_OFF
        return bool(cut_off) or (self.cover is not None and self.cover.hides_mouth)

    def everywhere(self, matte: np.ndarray) -> np.ndarray:
        whole = np.zeros(self.face.image.shape[:2], np.float32)
        whole[self.mattes.window.slices] = matte
        return whole
