"""The actions of the swap page."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from studio.errors import NoFaceError
from studio.faces.face import Face, face_from_file, find_faces
from studio.faces.finding import turned
from studio.faces.photo import load_photo
from studio.faces.pts import LANDMARK_SUFFIXES
from studio.faces.shape_model import KEEPABLE
from studio.models.catalogue import Description
from studio.pages.controller import Json, Notice, Upload, action, download_of, request
from studio.pages.controls import Control, among, with_values
from studio.pages.sample_controller import SampleController
from studio.pages.swap import editor, panels
from studio.pages.swap.preview import export
from studio.pages.swap.view import NEED_68_POINTS, SETTINGS, SLOTS, SwapView
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView


class SwapController(SampleController[SwapView]):
    name, view_type, scripts = "swap", SwapView, ("editor.js", "script.js")
    summary = "Give each face the other's shape. Drop in two photos, or pick from the gallery."
    receives: ClassVar = {
        f"Send to Swap, as face {letter}": ("set_photo", slot) for slot, letter in SLOTS.items()
    }
    shipped_models, needs = ("dag-faces",), "it has no geometry code. Give a DAG model."
    newer_models = ("dag-portraits",)
    model_is_loaded = False  # The pictures are shown before the model, which needs torch, can score them.

    @staticmethod
    def suits(model: Description) -> bool:
        return "geometry" in model.codes or model.foreign

    def first_view(self) -> SwapView:
        photos = self.samples.first_photos()
        return SwapView(photos[0], photos[-1], keep=KEEPABLE)

    def controls(self, view: SwapView) -> dict[str, Control]:
        controls = with_values(SETTINGS, view.live())
        for name in NEED_68_POINTS:
            controls[name] = replace(controls[name], enabled=view.has_68_points)
        return controls | {
            f"face {letter}": _face_list(slot, getattr(view, slot)) for slot, letter in SLOTS.items()
        }

    def show(self, view: SwapView) -> Json:
        model = self.model if self.model_is_loaded else None
        photos = {f"photo {letter}": panels.photo(view, slot) for slot, letter in SLOTS.items()}
        return {
            "panels": {"results": panels.results(view, model), **photos},
            "editor": editor.description(view),
            "loading": model is None,
        }

    @request
    def finish_loading(self) -> Json:
        self.model_is_loaded = self.model is not None
        return {}

    @action
    def set_photo(
        self, view: SwapView, slot: str, source: Photo | Upload | Json
    ) -> SwapView | Notice[SwapView]:
        if not isinstance(source, Upload):
            return view.with_photo(slot, self.photo_from(source))
        if Path(source.name).suffix.lower() in LANDMARK_SUFFIXES:
            return self.set_landmarks(view, slot, source)
        image = load_photo(source.path, source.name)
        try:
            faces = tuple(find_faces(image, source.name, self.fast_landmarks))
        except NoFaceError as error:
            return Notice(
                replace(view, faceless=view.faceless | {slot: Photo(source.name, image)}), str(error)
            )
        return view.with_photo(slot, Photo(source.name, faces[0], faces))

    @action
    def choose_face(self, view: SwapView, slot: str, number: int) -> SwapView:
        photo = view.photo(slot)
        if number not in range(len(photo.faces)):  # The photo was replaced after its list was opened.
            return view
        return view.with_photo(slot, Photo(photo.name, photo.faces[number], photo.faces))

    @action
    def set_landmarks(self, view: SwapView, slot: str, file: Upload) -> SwapView:
        """As in `load_face`, the points lie on the photo as it was given, unless the file says not."""
        photo: Photo = view.faceless.get(slot) or getattr(view, slot)
        as_given = turned(photo.image, -photo.content.turned_by if isinstance(photo.content, Face) else 0)
        face = face_from_file(as_given, file.path, photo.name, file.name)
        return view.with_photo(slot, Photo(photo.name, face))

    @action
    def open_editor(self, view: SwapView, slot: str) -> SwapView:
        return replace(view.with_editor_closed(), editing=slot)

    @action
    def mark_by_hand(self, view: SwapView, slot: str) -> SwapView:
        """Opens the editor on the upload in which no face was found."""
        if slot in view.faceless:
            view = view.with_photo(slot, editor.with_mean_face(view.faceless[slot]))
        return self.open_editor(view, slot)

    @action
    def move_landmarks(self, view: SwapView, points: Sequence[Sequence[float]]) -> SwapView:
        if not view.editing:  # Another copy of the widget has closed the editor.
            return view
        photo: Photo = getattr(view, view.editing)
        face = photo.face.with_landmarks(np.array(points))
        if np.array_equal(face.landmarks, photo.face.landmarks):
            return replace(view, dragged=())
        if photo.portrait.frames(face):
            return replace(view, dragged=tuple(map(tuple, face.landmarks.tolist())))
        return replace(view.with_photo(view.editing, photo.with_landmarks(points)), editing=view.editing)

    @action
    def place_landmarks(self, view: SwapView, clicks: Sequence[Sequence[float]]) -> SwapView:
        """Starts again from the mean face, given the middles of the eyes and of the mouth."""
        return self.move_landmarks(view, editor.mean_face_at(np.array(clicks)).tolist())

    @action
    def close_editor(self, view: SwapView) -> SwapView:
        return view.with_editor_closed()

    @request
    def editor_pictures(self, of: Photo) -> Json:
        return {"pictures": editor.pictures(of.face)}

    @request
    def download_landmarks(self, state: Json, slot: str, suffix: str) -> Json:
        """The file is named after the photo, so that it is found when it lies beside it."""
        photo = self.view_of(state).photo(slot)
        stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "-", Path(photo.name).stem)[:60]
        name = (stem or "face") + among("suffix", suffix, LANDMARK_SUFFIXES)[0]

        def write(folder: Path) -> Path:
            photo.face.save(folder / name)
            return folder / name

        return download_of(write)

    @request
    def download(self, state: Json, slot: str, suffix: str) -> Json:
        """The swap in which the photo in `slot` gives the appearance."""
        view = self.view_of(state)
        return download_of(
            lambda folder: export(view if slot == "appearance" else view.reversed(), folder, suffix)
        )

    def saved(self, view: SwapView) -> SavedView:
        view = view.with_editor_closed()
        settings = {name: getattr(view, name) for name in SETTINGS}
        return self.saved_with(settings, (view.appearance, view.geometry))

    def restored(self, saved: SavedView, models: list[int]) -> SwapView:
        with saved.reading_settings() as settings:
            first, second = (Photo.of(photo, find_face=True) for photo in saved.photos)
            view = SwapView(first, second)
            for name in SETTINGS.keys() & settings.keys():  # An older view lacks the newer settings.
                view = self.set(view, name, settings[name])
        return view


def _face_list(slot: str, photo: Photo) -> Control:
    return Control(
        "select",
        "Which face",
        {number: f"Face {number + 1} of {len(photo.faces)}" for number in range(len(photo.faces))},
        value=photo.faces.index(photo.face) if photo.faces else None,
        visible=len(photo.faces) > 1,
        action=("choose_face", slot),
    )
