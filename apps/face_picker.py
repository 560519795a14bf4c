"""A column in which the user chooses one face: from the gallery, a file, the clipboard or the webcam."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from studio.errors import NoFaceError, StudioError
from studio.explore.photo import Photo
from studio.explore.portrait import Portrait
from studio.explore.samples import Samples
from studio.faces.face import Face, find_faces
from studio.faces.photo import load_photo
from studio.faces.pts import read_pts
from studio.web.swap_panels import tag

from .sample_gallery import sample_gallery


@dataclass(frozen=True)
class Choice:
    """What one browser tab has chosen."""

    portrait: Portrait
    faces: list[Face] = field(default_factory=list)  # everyone in the photo
    faceless: tuple[Path, str] | None = None  # the last upload, if it awaits the user's landmarks

    def __deepcopy__(self, memo: dict) -> "Choice":
        return self  # Gradio copies the first value for each tab, and this one never changes

    @classmethod
    def of(cls, photo: Photo) -> "Choice":
        return cls(photo.portrait)


class FacePicker:
    def __init__(self, letter: str, first: Choice, samples: Samples) -> None:
        self.samples = samples
        with gr.Column(min_width=0, elem_id=f"picker-{letter}", elem_classes="picker"):
            gr.HTML(f"<h2>Face {tag(letter)}</h2>")
            self.photo = gr.Image(
                first.portrait.thumbnail(),
                label=f"Face {letter}",
                show_label=False,
                sources=["upload", "clipboard", "webcam"],
                buttons=[],
                format="jpeg",
                height=250,
                interactive=True,
                elem_classes="photo",
            )
            # Gradio would open the file itself, and fail on a bad one before our loader could explain.
            self.photo.preprocess = lambda payload: payload  # type: ignore[assignment, return-value]
            self.note = gr.HTML(_caption(first))
            self.which = gr.Dropdown(
                label="Which face", container=False, visible=False, filterable=False, elem_classes="which"
            )
            self.gallery = sample_gallery(samples)
            self.points = gr.UploadButton("Use my own landmarks (.pts)", size="sm", elem_classes="points")
        self.choice = gr.State(first)
        self.outputs = [self.choice, self.photo, self.note, self.which]

    def showing(self, choice: Choice) -> dict[Any, Any]:
        return dict(zip(self.outputs, _shown(choice), strict=True))

    def on_change(self, redraw: dict[str, Any]) -> None:
        """`redraw` holds the arguments of the event to run after each choice."""
        events: list[tuple[Callable[..., Any], Callable[..., Any], list[Any]]] = [
            (self.photo.upload, self._uploaded, [self.photo]),
            (self.gallery.select, self._picked, []),
            (self.which.input, self._numbered, [self.which]),
            (self.points.upload, self._marked, [self.points]),
        ]
        for event, handler, inputs in events:
            event(
                handler,
                [self.choice, *inputs],
                self.outputs,
                trigger_mode="always_last",
                show_progress="minimal",
                show_progress_on=self.photo,
                api_visibility="private",
            ).then(**redraw)

    def _uploaded(self, choice: Choice, upload: Any) -> tuple:
        if upload is None:  # cleared again before its turn came
            return gr.skip(), gr.skip(), gr.skip(), gr.skip()
        path = Path(upload.path)
        name = upload.orig_name or path.name
        try:
            faces = list(find_faces(load_photo(path, name), name))
        except StudioError as error:
            return _shown(
                replace(choice, faceless=(path, name) if isinstance(error, NoFaceError) else None), error
            )
        return _shown(Choice(Portrait.of(faces[0]), faces))

    def _picked(self, choice: Choice, event: gr.SelectData) -> tuple:
        try:
            return _shown(Choice.of(self.samples.openers[event.index]()))
        except StudioError as error:  # the file has gone since the page was laid out
            return _shown(choice, error)

    def _numbered(self, choice: Choice, number: int) -> tuple:
        return _shown(Choice(Portrait.of(choice.faces[number]), choice.faces))

    def _marked(self, choice: Choice, points: str) -> tuple:
        shown = choice.portrait.whole
        source, name = choice.faceless or (shown.image, shown.name)
        try:
            face = Face(load_photo(source, name), read_pts(Path(points), Path(points).name), name)
        except StudioError as error:
            return _shown(choice, error)
        return _shown(Choice(Portrait.of(face)))


def _shown(choice: Choice, error: StudioError | None = None) -> tuple:
    several = len(choice.faces) > 1
    which = gr.update(
        choices=[(f"Face {n + 1} of {len(choice.faces)}", n) for n in range(len(choice.faces))],
        value=choice.faces.index(choice.portrait.whole) if several else None,
        visible=several,
    )
    note = _caption(choice) + (f'<p class="problem" role="alert">{escape(str(error))}</p>' if error else "")
    return choice, choice.portrait.thumbnail(choice.faces), note, which


def _caption(choice: Choice) -> str:
    face = choice.portrait.whole
    height, width = face.image.shape[:2]
    return (
        f'<p class="caption" title="Landmarks: {escape(face.landmark_model)}">'
        f"<b>{escape(face.name)}</b><span>{width} &times; {height}</span></p>"
    )
