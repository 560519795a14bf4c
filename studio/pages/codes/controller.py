"""The actions of the codes page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from studio.editing.attributes import HIGHEST, LOWEST, readable, values_by_column
from studio.errors import StudioError
from studio.models.catalogue import Description
from studio.models.encoder import Encoder
from studio.models.scores import WEAK, edit_success
from studio.pages.codes import panels
from studio.pages.codes.export import export
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import CODES, MAX_IMAGES, CodesView, letter
from studio.pages.controller import Json, Notice, Upload, action, download_of, request
from studio.pages.controls import Control, as_choices, with_values
from studio.pages.sample_controller import SampleController
from studio.workspace.photo import Photo
from studio.workspace.saved_view import SavedView
from studio.workspace.sources import model_source

_MAX_SLIDERS = 64  # for one category; a larger one, such as the person, is taken whole from an image


class CodesController(SampleController[CodesView]):
    name, view_type = "codes", CodesView
    summary = """Split images into <i class="take-d">d</i> who or what, <i class="take-s">s</i> labelled
attributes and <i class="take-l">l</i> the rest, and mix them."""
    receives: ClassVar = {"Send to Codes": ("edit_photo",)}
    shipped_models, tab_per_model = ("flf-faces", "flf-digits", "flf-lighting"), True
    needs = "it has no decoder of d, s and l. Give an FLF model, such as flf-portraits."

    @staticmethod
    def suits(model: Description) -> bool:
        return model.decodes and set(model.codes) == set(CODES)

    @property
    def decoder(self) -> Encoder:
        return self.model

    def first_view(self) -> CodesView:
        photos = self.samples.first_photos()
        # Only a photo of a face is likely to be sharper than the decoded mix.
        return CodesView(
            photos, self.samples.donors, towards=min(1, len(photos) - 1), with_photo=self.finds_faces
        )

    def controls(self, view: CodesView) -> dict[str, Control]:
        letters, codes = {n: letter(n) for n in range(len(view.images))}, as_choices(CODES)
        settings = {
            "showing": Control("select", "Show", {"mix": "Mix", "grid": "Swap grid", "leaks": "What leaks"}),
            "blended": Control("radio", "Interpolate", codes),
            "towards": Control("select", "towards", letters),
            "amount": Control("slider", "by", limits=(0, 1, 0.01)),
            "zeroed": Control("checkboxes", "Zero a code", codes),
            "with_photo": Control("checkbox", "Show the change on the photo"),
        }
        (top, side), s = view.axes, Mix(self.model, view).attributes()
        # The rates were measured on decoded images, so they do not stand beside an edited photo.
        rate: dict[str, Any] = {"info": "", "warns": False} if view.with_photo else {}
        return with_values(settings, view) | {
            "top": Control("checkboxes", "d along the top", letters, value=top),
            "side": Control("checkboxes", "s and l down the side", letters, value=side),
            **{
                f"s {n}": replace(slider, value=round(float(s[n]), 2), **rate)
                for n, slider in self._sliders.items()
            },
        }

    def show(self, view: CodesView) -> Json:
        mix, draw = Mix(self.model, view), {"mix": panels.mixed, "grid": panels.grid, "leaks": panels.leaks}
        return {"panels": {"tray": panels.tray(mix), view.showing: draw[view.showing](mix)}}

    @action
    def add_photo(self, view: CodesView, source: Photo | Upload | Json) -> CodesView:
        if len(view.images) == MAX_IMAGES:
            name = getattr(source, "name", "That image")
            raise StudioError(
                f"{name} was not added, as there is room for {MAX_IMAGES}: remove some, with \u00d7."
            )
        photo = self.photo_from(source)
        return view if photo in view.images else view.with_images((*view.images, photo))

    @action
    def edit_photo(self, view: CodesView, source: Photo | Upload | Json) -> CodesView:
        """Adds the image if it is new. It then gives all three codes, and the sliders are its own."""
        view = view if source in view.images else self.add_photo(view, source)
        index = view.images.index(source if source in view.images else view.images[-1])
        return replace(view, donors=(index,) * len(CODES), s=None, amount=0.0, zeroed=())

    @action
    def remove_photo(self, view: CodesView, photo: Photo) -> CodesView | Notice[CodesView]:
        """An interpolation towards it ends. The first image that is left gives the codes that it gave."""
        if photo not in view.images or len(view.images) == 1:  # A double click sends this action twice.
            return view
        gone = view.images.index(photo)
        *donors, towards = (0 if old == gone else old - (old > gone) for old in (*view.donors, view.towards))
        after = replace(
            view.with_images(view.images[:gone] + view.images[gone + 1 :]),
            donors=tuple(donors),
            towards=towards,
            amount=0.0 if view.towards == gone else view.amount,
            s=None if view.donors[CODES.index("s")] == gone else view.s,
        )
        if given := [code for code, donor in zip(CODES, view.donors, strict=True) if donor == gone]:
            first = after.images[0].name
            return Notice(after, f"{photo.name} gave {', '.join(given)}, so the mix now uses A, {first}.")
        return after

    @action
    def take_code(self, view: CodesView, code: str, photo: Photo) -> CodesView:
        return with_donor(view, code, view.images.index(photo)) if photo in view.images else view

    @action
    def set_attribute(self, view: CodesView, column: int, value: float | None) -> CodesView:
        return Mix(self.model, view).with_attributes({column: self._sliders[column].checked("s", value)}).view

    @action
    def reset_attributes(self, view: CodesView) -> CodesView:
        return replace(view, s=None)

    def set_attributes(self, view: CodesView, values: Mapping[str, Any]) -> CodesView:
        """Sets several values of s by name. A category's other values make room, unless they are named."""
        mix = Mix(self.model, view)
        given = values_by_column(self.model, values).items()
        return mix.with_attributes({n: value for n, value in given if value != mix.attributes()[n]}).view

    def set_images(self, view: CodesView, photos: Sequence[Photo]) -> CodesView:
        """Replaces all the images. Each code still comes from the image at the same position."""
        if not 1 <= len(photos) <= MAX_IMAGES:
            raise StudioError(
                f"There is room for 1 to {MAX_IMAGES} images: give that many, not {len(photos)}."
            )
        *donors, towards = (min(index, len(photos) - 1) for index in (*view.donors, view.towards))
        return replace(view.with_images(tuple(photos)), donors=tuple(donors), towards=towards, s=None)

    @request
    def download(self, state: Json, name: str) -> Json:
        return download_of(lambda folder: export(Mix(self.model, self.view_of(state)), folder, name))

    def saved(self, view: CodesView) -> SavedView:
        settings = {name: value for name, value in vars(view).items() if name != "images"}
        return SavedView("codes", settings, (model_source(self.model),), photos=view.images)

    def restored(self, saved: SavedView, models: list[int]) -> CodesView:
        if not self.model.decodes:
            raise StudioError(f"{saved.name} needs an FLF model with a decoder: give that with --model.")
        with saved.reading_settings() as settings:
            view = self.view_of(settings | {"images": saved.photos[:MAX_IMAGES]})
            if view.s is not None and len(view.s) != len(self.model.attributes):
                raise StudioError(
                    f"{saved.name} sets other attributes than {self.model.name} has: give its own model."
                )
            panels.mixed(Mix(self.model, view))  # This fails if a setting names no image or no code.
        return view

    @cached_property
    def _sliders(self) -> dict[int, Control]:
        """By column of s. Each says how often an independent judge saw that edit succeed when decoded."""
        rates, sliders = edit_success(self.model.report, self.model.s), {}
        spans = (range(span.start, span.stop) for span in self.model.s.spans())
        for column in (column for span in spans if len(span) <= _MAX_SLIDERS for column in span):
            rate = rates.get(name := self.model.attributes[column])
            weak = rate is not None and rate < WEAK
            sliders[column] = Control(
                "slider",
                readable(name),
                limits=(LOWEST, HIGHEST, 0.01),
                info="not measured" if rate is None else "\u26a0 weak: " * weak + f"works {rate:.0%}",
                warns=weak,
                group="attributes",
                action=("set_attribute", column),
            )
        return sliders


def with_donor(view: CodesView, code: str, index: int) -> CodesView:
    """The code comes from this image. If it is s, the sliders go back to what the model predicts."""
    donors = tuple(index if name == code else old for name, old in zip(CODES, view.donors, strict=True))
    return replace(view, donors=donors, s=None if code == "s" and donors != view.donors else view.s)
