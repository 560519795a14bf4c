"""The answers to the codes widget."""

from dataclasses import replace
from typing import Any

from studio.errors import StudioError
from studio.explore.coded_image import CodedImage
from studio.explore.codes_view import HIGHEST, LOWEST, MAX_IMAGES, CodesView, letter
from studio.explore.photo import Photo
from studio.models.scores import edit_success
from studio.web import codes_panels as panels
from studio.web.page import Reply, State, written
from studio.web.sample_page import SamplePage


class CodesPage(SamplePage):
    REQUESTS = (*SamplePage.REQUESTS, "show", "picture")

    def coded(self, photo: Photo) -> CodedImage:
        if self.model not in photo.cache:
            photo.cache[self.model] = CodedImage.of(self.model, photo)
        return photo.cache[self.model]

    def view(self, state: State) -> CodesView:
        return CodesView.of(self.model, [self.coded(self.uploads[token]) for token in state["images"]], state)

    def state(self, view: CodesView) -> State:
        return {"images": [self.uploads.token(image.source) for image in view.images], **view.settings()}

    def show(self, state: State, acts: list[list[Any]]) -> Reply:
        """`acts` are what the user has done since `state`, in order."""
        view = self.view(state)
        for act in acts:
            view = self._after(view, *act)
        s, success = view.attributes, edit_success(self.model.report, self.model.s)
        sliders = [(place, self.model.attributes[place]) for place in view.slider_places]
        body = panels.results if view.showing == "mix" else panels.grid
        return {
            "state": self.state(view),
            "tray": panels.tray(view),
            "html": panels.leaks(self.model) if view.showing == "leaks" else body(view),
            "letters": list(map(letter, range(len(view.images)))),
            "axes": view.axes,
            "range": [LOWEST, HIGHEST, 0.01],
            "sliders": [
                [place, name, float(s[place]), panels.effect(success.get(name))] for place, name in sliders
            ],
        }

    def picture(self, state: State, name: str) -> Reply:
        return written(lambda folder: self.view(state).export(folder, name))

    def _after(self, view: CodesView, act: str, *details: Any) -> CodesView:
        if act == "set":
            return CodesView.of(self.model, view.images, view.settings() | {details[0]: details[1]})
        if act == "slide":
            return view.setting(*details)
        if act == "add":
            if len(view.images) == MAX_IMAGES:
                raise StudioError(f"There is room for {MAX_IMAGES} images: remove some, with \u00d7.")
            return view.adding([self.coded(self.uploads[details[0]])])
        if details[0] >= len(view.images):  # clicked twice before the page had followed
            return view
        changed = view.without(details[0]) if act == "remove" else view.taking(act, details[0])
        return changed if changed.donor("s") is view.donor("s") else replace(changed, s=None)
