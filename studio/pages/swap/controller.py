"""The actions of the swap page."""

from dataclasses import replace
from typing import ClassVar

from studio.errors import NoFaceError
from studio.faces.face import Face, find_faces
from studio.faces.photo import load_photo
from studio.faces.pts import read_pts
from studio.models.catalogue import Description
from studio.pages.controller import Json, Notice, Upload, action, download_of, request
from studio.pages.controls import Control, with_values
from studio.pages.sample_controller import SampleController
from studio.pages.swap import panels
from studio.pages.swap.preview import export
from studio.pages.swap.view import SETTINGS, SLOTS, SwapView
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView
from studio.workspace.sources import model_source


class SwapController(SampleController[SwapView]):
    name, view_type = "swap", SwapView
    summary = "Give each face the other's shape. Drop in two photos, or pick from the gallery."
    receives: ClassVar = {
        f"Send to Swap, as face {letter}": ("set_photo", slot) for slot, letter in SLOTS.items()
    }
    shipped_models, needs = ("dag-faces",), "it has no geometry code. Give a DAG model."
    model_is_loaded = False  # The pictures are shown before the model, which needs torch, can score them.

    @staticmethod
    def suits(model: Description) -> bool:
        return "geometry" in model.codes

    def first_view(self) -> SwapView:
        photos = self.samples.first_photos()
        return SwapView(photos[0], photos[-1])

    def controls(self, view: SwapView) -> dict[str, Control]:
        face_lists = {
            f"face {letter}": _face_list(slot, getattr(view, slot)) for slot, letter in SLOTS.items()
        }
        return with_values(SETTINGS, view) | face_lists

    def show(self, view: SwapView) -> Json:
        model = self.model if self.model_is_loaded else None
        photos = {f"photo {letter}": panels.photo(getattr(view, slot)) for slot, letter in SLOTS.items()}
        return {"panels": {"results": panels.results(view, model), **photos}, "loading": model is None}

    @request
    def finish_loading(self) -> Json:
        self.model_is_loaded = self.model is not None
        return {}

    @action
    def set_photo(
        self, view: SwapView, slot: str, source: Photo | Upload | Json
    ) -> SwapView | Notice[SwapView]:
        if not isinstance(source, Upload):
            return with_photo(view, slot, self.photo_from(source))
        image = load_photo(source.path, source.name)
        try:
            faces = tuple(find_faces(image, source.name))
        except NoFaceError as error:
            return Notice(
                replace(view, faceless=view.faceless | {slot: Photo(source.name, image)}), str(error)
            )
        return with_photo(view, slot, Photo(source.name, faces[0], faces))

    @action
    def choose_face(self, view: SwapView, slot: str, number: int) -> SwapView:
        photo: Photo = getattr(view, slot)
        if number not in range(len(photo.faces)):  # The photo was replaced after its list was opened.
            return view
        return with_photo(view, slot, Photo(photo.name, photo.faces[number], photo.faces))

    @action
    def set_landmarks(self, view: SwapView, slot: str, file: Upload) -> SwapView:
        photo: Photo = view.faceless.get(slot) or getattr(view, slot)
        face = Face(photo.image, read_pts(file.path, file.name), photo.name)
        return with_photo(view, slot, Photo(photo.name, face))

    @request
    def download(self, state: Json, slot: str, suffix: str) -> Json:
        """The swap in which the photo in `slot` gives the appearance."""
        view = self.view_of(state)
        return download_of(
            lambda folder: export(view if slot == "appearance" else view.reversed(), folder, suffix)
        )

    def saved(self, view: SwapView) -> SavedView:
        settings = {name: getattr(view, name) for name in SETTINGS}
        return SavedView(
            "swap", settings, (model_source(self.model),), photos=(view.appearance, view.geometry)
        )

    def restored(self, saved: SavedView, models: list[int]) -> SwapView:
        with saved.reading_settings() as settings:
            first, second = (Photo.of(photo, find_face=True) for photo in saved.photos)
            view = SwapView(first, second)
            for name in SETTINGS.keys() & settings.keys():  # An older view lacks the newer settings.
                view = self.set(view, name, settings[name])
        return view


def with_photo(view: SwapView, slot: str, photo: Photo) -> SwapView:
    faceless = {other: each for other, each in view.faceless.items() if other != slot}
    return replace(view, faceless=faceless, **{slot: photo})  # type: ignore[arg-type]


def _face_list(slot: str, photo: Photo) -> Control:
    return Control(
        "select",
        "Which face",
        {number: f"Face {number + 1} of {len(photo.faces)}" for number in range(len(photo.faces))},
        value=photo.faces.index(photo.portrait.whole) if photo.faces else None,
        visible=len(photo.faces) > 1,
        action=("choose_face", slot),
    )
