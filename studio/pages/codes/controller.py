"""The actions of the codes page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, ClassVar

from studio.editing.attributes import HIGHEST, LOWEST, readable, values_by_column
from studio.errors import StudioError
from studio.models.catalogue import Description
from studio.models.encoder import Encoder
from studio.models.scores import WEAK, edit_success
from studio.pages.codes import panels
from studio.pages.codes.dimensions import Dimension, most_active, sampled_codes
from studio.pages.codes.export import export
from studio.pages.codes.mix import Mix
from studio.pages.codes.view import MAX_IMAGES, CodesView, code_order, has_dsl, letter
from studio.pages.controller import Json, Notice, Upload, action, download_of, request
from studio.pages.controls import Control, among, as_choices, with_values
from studio.pages.sample_controller import SampleController
from studio.progress import silent
from studio.workspace.photo import Photo
from studio.workspace.samples import reads_digits
from studio.workspace.saved_view import SavedView
from studio.workspace.sources import model_source

_MAX_SLIDERS = 64  # for one category; a larger one, such as the person, is taken whole from an image
_DIMENSIONS, _FURTHEST = 8, 3  # how many get a slider, and how many standard deviations it moves them


class CodesController(SampleController[CodesView]):
    name, view_type = "codes", CodesView
    receives: ClassVar = {"Send to Codes": ("edit_photo",)}
    shipped_models, tab_per_model = ("flf-faces", "flf-digits", "flf-lighting"), True
    newer_models = ("flf-portraits",)
    needs = "it has no decoder. Give an FLF model, such as flf-portraits, or your own with `decode`."

    @staticmethod
    def suits(model: Description) -> bool:
        return model.decodes

    @property
    def summary(self) -> str:  # type: ignore[override]
        shipped = isinstance(self.model_key, str)  # Loading it would hold up the start of every other page.
        if not (shipped or has_dsl(self.model)):
            return "Mix and interpolate a model's codes, and traverse their most active dimensions."
        return """Split images into <i class="take-d">d</i> who or what, <i class="take-s">s</i> labelled
attributes and <i class="take-l">l</i> the rest, and mix them."""

    @cached_property
    def dimensions(self) -> list[Dimension]:
        """Those that have a slider, for a model without named attributes."""
        if has_dsl(self.model):
            return []
        sample = sampled_codes(self.model, self.workspace.collection, self.progress or silent)
        return most_active(sample, _DIMENSIONS)

    @property
    def decoder(self) -> Encoder:
        return self.model

    @property
    def has_photo(self) -> bool:
        """Whether a change is offered on the photo. A digit has no detail that its decoded self lacks."""
        return has_dsl(self.model) and not reads_digits(self.model)

    def first_view(self) -> CodesView:
        view = CodesView.of(self.model, self.samples.first_photos())
        if not has_dsl(self.model):
            return view
        # Only a photo of a face is likely to be sharper than the decoded mix.
        return replace(view, donors=self.samples.donors, with_photo=self.finds_faces)

    def controls(self, view: CodesView) -> dict[str, Control]:
        mix = Mix(self.model, view)
        letters, codes = {n: letter(n) for n in range(len(view.images))}, as_choices(mix.names)
        tabs = {"mix": "Mix"} | ({"grid": "Swap grid"} if len(codes) > 1 else {})
        tabs |= {"leaks": "What leaks"} if mix.has_dsl else {"traversals": "Traversals"}
        settings = {
            "showing": Control("select", "Show", tabs),
            "blended": Control("radio", "Interpolate", codes),
            "towards": Control("select", "towards", letters),
            "amount": Control("slider", "by", limits=(0, 1, 0.01)),
            "zeroed": Control("checkboxes", "Zero a code", codes),
            "with_photo": Control(
                "checkbox",
                "Show the change on the photo",
                visible=self.has_photo or (mix.has_dsl and view.with_photo),
            ),
        }
        (top, side), (first, rest), values = view.axes, mix.grid_words, list(self.sliders(view).values())
        # The rates were measured on decoded images, so they do not stand beside an edited photo.
        rate: dict[str, Any] = {"info": "", "warns": False} if view.with_photo else {}
        axes = {
            "top": Control("checkboxes", f"{first} along the top", letters, value=top),
            "side": Control("checkboxes", f"{rest} down the side", letters, value=side),
        }
        sliders = {
            f"s {n}": replace(slider, value=round(values[n], 2), **rate)
            for n, slider in self._sliders.items()
        }
        return with_values(settings, view) | (axes if rest else {}) | sliders

    def sliders(self, view: CodesView) -> dict[str, float]:
        """Each attribute of s by name; or each active dimension's move, in its standard deviations."""
        if has_dsl(self.model):
            return dict(zip(self.model.attributes, Mix(self.model, view).attributes().tolist(), strict=True))
        moved = {(code, number): amount for code, number, amount in view.moves}
        return {
            each.name: moved.get((each.code, each.number), 0) / each.deviation for each in self.dimensions
        }

    def show(self, view: CodesView) -> Json:
        mix = Mix(self.model, view)
        draw: Json = {"mix": panels.mixed, "grid": panels.grid, "leaks": panels.leaks}
        draw["traversals"] = partial(panels.traversals, self.dimensions)
        shown = {"tray": panels.tray(mix), view.showing: draw[view.showing](mix)}
        return {"panels": shown, "has_dsl": mix.has_dsl, "has_photo": self.has_photo}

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
        """Adds the image if it is new. It then gives every code, and the sliders are its own."""
        view = view if source in view.images else self.add_photo(view, source)
        index = view.images.index(source if source in view.images else view.images[-1])
        return replace(view, donors=(index,) * len(view.donors), s=None, moves=(), amount=0.0, zeroed=())

    @action
    def remove_photo(self, view: CodesView, photo: Photo) -> CodesView | Notice[CodesView]:
        """An interpolation towards it ends. The first image that is left gives the codes that it gave."""
        if photo not in view.images or len(view.images) == 1:  # A double click sends this action twice.
            return view
        gone = view.images.index(photo)
        given = [code for code, n in zip(code_order(self.model), view.donors, strict=True) if n == gone]
        *donors, towards = (0 if old == gone else old - (old > gone) for old in (*view.donors, view.towards))
        after = replace(
            view.with_images(view.images[:gone] + view.images[gone + 1 :]),
            donors=tuple(donors),
            towards=towards,
            amount=0.0 if view.towards == gone else view.amount,
            s=None if "s" in given else view.s,
        )
        if given:
            first = after.images[0].name
            return Notice(after, f"{photo.name} gave {', '.join(given)}, so the mix now uses A, {first}.")
        return after

    @action
    def take_code(self, view: CodesView, code: str, photo: Photo) -> CodesView:
        return self.with_donor(view, code, view.images.index(photo)) if photo in view.images else view

    def with_donor(self, view: CodesView, code: str, index: int) -> CodesView:
        """The code comes from this image. If it is s, the sliders go back to what the model predicts."""
        old = zip(code_order(self.model), view.donors, strict=True)
        donors = tuple(index if name == code else donor for name, donor in old)
        return replace(view, donors=donors, s=None if code == "s" and donors != view.donors else view.s)

    @action
    def set_attribute(self, view: CodesView, column: int, value: float | None) -> CodesView:
        value = self._sliders[column].checked("s", value)
        if has_dsl(self.model):
            return Mix(self.model, view).with_attributes({column: value}).view
        code, number, deviation, *_ = self.dimensions[column]
        others = [move for move in view.moves if move[:2] != (code, number)]
        return replace(view, moves=(*others, *[(code, number, value * deviation)] * bool(value)))

    @action
    def reset_attributes(self, view: CodesView) -> CodesView:
        return replace(view, s=None, moves=())

    def set_attributes(self, view: CodesView, values: Mapping[str, Any]) -> CodesView:
        """Sets several values of s by name. A category's other values make room, unless they are named."""
        if not has_dsl(self.model):
            names = list(self.sliders(view))
            for name, value in zip(among("A dimension", list(values), names), values.values(), strict=True):
                if not (isinstance(value, Real) and abs(float(value)) <= _FURTHEST + 1e-9):
                    raise StudioError(f"{name} cannot move by {value!r}: give {-_FURTHEST} to {_FURTHEST}.")
                view = self.set_attribute(view, names.index(name), float(value))
            return view
        mix = Mix(self.model, view)
        given = values_by_column(self.model, values).items()
        return mix.with_attributes({n: value for n, value in given if value != mix.attributes()[n]}).view

    def set_images(self, view: CodesView, photos: Sequence[Photo]) -> CodesView:
        """Replaces all the images. Each code still comes from the image at the same position.

        The sliders stay if the image that gives s does.
        """
        if not 1 <= len(photos) <= MAX_IMAGES:
            raise StudioError(
                f"There is room for 1 to {MAX_IMAGES} images: give that many, not {len(photos)}."
            )
        *donors, towards = (min(index, len(photos) - 1) for index in (*view.donors, view.towards))
        stays = view.s is not None and photos[donors[1]] == view.images[view.donors[1]]
        after = replace(view.with_images(tuple(photos)), donors=tuple(donors), towards=towards)
        return after if stays else replace(after, s=None)

    @request
    def download(self, state: Json, name: str) -> Json:
        return download_of(lambda folder: export(Mix(self.model, self.view_of(state)), folder, name))

    def saved(self, view: CodesView) -> SavedView:
        settings = {name: value for name, value in vars(view).items() if name != "images"}
        saved = self.saved_with(settings, view.images)
        # Another model's dimensions are ranked on the collection, so its view depends on that.
        return saved if has_dsl(self.model) else replace(saved, collection=self.workspace.source)

    def restored(self, saved: SavedView, models: list[int]) -> CodesView:
        if not self.model.decodes:
            raise StudioError(f"{saved.name} needs an FLF model with a decoder: give that with --model.")
        with saved.reading_settings() as settings:
            view = self.view_of(settings | {"images": saved.photos[:MAX_IMAGES]})
            if view.s is not None and len(view.s) != len(self.model.attributes):
                raise StudioError(
                    f"{saved.name} sets other attributes than {self.model.name} has: give its own model."
                )
            if view.blended not in code_order(self.model) and model_source(self.model) not in saved.models:
                raise StudioError(f"{saved.name} mixes other codes than {self.model.name} has: give its own.")
            panels.mixed(Mix(self.model, view))  # This fails if a setting names no image or no code.
        return view

    @cached_property
    def _sliders(self) -> dict[int, Control]:
        """By column of s. Each says how often an independent judge saw that edit succeed when decoded."""
        if not has_dsl(self.model):
            limits, group = (-_FURTHEST, _FURTHEST, 0.05), "attributes"
            return {
                n: Control("slider", each.name, limits=limits, group=group, action=("set_attribute", n))
                for n, each in enumerate(self.dimensions)
            }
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
