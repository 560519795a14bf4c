"""The actions of the scores page. What scores a model imports torch, so it is imported late."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from studio.data.splits import SPLITS
from studio.errors import StudioError
from studio.markup import file_source
from studio.pages.controller import OUT_OF_DATE, Controller, Json, action, download, download_of, request
from studio.pages.controls import Control, among, as_choices, with_values
from studio.progress import Progress
from studio.workspace.workspace import Workspace

_SCREEN_DPI = 240


@dataclass(frozen=True)
class Choice:
    models: tuple[int, ...] = ()
    measures: tuple[str, ...] = ()
    split: str = ""  # by default, as `evaluate` chooses


@dataclass(frozen=True)
class ScoresView(Choice):
    whole: bool = False  # whether a table for LaTeX comes with its caption
    ran: Choice | None = None  # what was chosen when Run was last pressed


class ScoresController(Controller[ScoresView]):
    name, view_type = "scores", ScoresView
    summary = "The open models side by side, on held-out images."

    def __init__(self, workspace: Workspace, reports: dict[tuple, dict[str, Any]]) -> None:
        """Finished scores are kept in `reports`, which outlives the page when a model is added."""
        super().__init__(workspace)
        self._reports = reports

    def first_view(self) -> ScoresView:
        return self.slow((self.name, "first"), self._first_view)

    def _first_view(self, progress: Progress) -> ScoresView:
        from studio.evaluation.measures import default_measures

        encoders, has_pairs = self.workspace.encoders, bool(self.workspace.collection.origin.pairs)
        chosen = encoders if self.workspace.chosen else encoders[:1]
        return ScoresView(tuple(range(len(chosen))), tuple(default_measures(chosen, has_pairs, False)))

    def controls(self, view: ScoresView) -> dict[str, Control]:
        from studio.evaluation.measures import MEASURES

        about_whole = "A .tex file then holds a whole table, with its caption and the best values in bold"
        controls = {
            "models": Control("checkboxes", "Models", dict(enumerate(self.workspace.names))),
            "measures": Control("checkboxes", "Measures", as_choices(MEASURES)),
            "split": Control(
                "select", "Images", {"": "held out, if any are", **as_choices([*SPLITS, "all"])}
            ),
            "whole": Control("checkbox", "Whole LaTeX tables", info=about_whole),
        }
        return with_values(controls, view)

    def show(self, view: ScoresView) -> Json:
        return {"collection": self.workspace.collection.name}

    @action
    def run(self, view: ScoresView) -> ScoresView:
        if not (view.models and view.measures):
            raise StudioError("There is nothing to score: tick at least one model and one measure.")
        return replace(view, ran=Choice(view.models, view.measures, view.split))

    @action
    def stop(self, view: ScoresView, finished: list[str]) -> ScoresView:
        """Only the measures that have `finished` stay, so that a reload does not start the rest again."""
        return replace(view, ran=view.ran and replace(view.ran, measures=tuple(finished)))

    @request
    def results(self, state: Json, measure: str) -> Json:
        """The tables and figures of one measure."""
        parts = []
        for name, made in self._report(self.view_of(state), measure).items():
            part = {
                "name": name,
                "caption": made.caption,
                "suffixes": [*made.suffixes, *[".view"] * bool(made.saved_view)],
            }
            if made.noun == "table":
                parts.append(part | made.cells())
            else:
                image = file_source(made.file(".png", _SCREEN_DPI), "png")
                parts.append(part | {"image": image, "inches": made.get_figwidth()})
        return {"parts": parts}

    @request
    def download(self, state: Json, measure: str, name: str, suffix: str) -> Json:
        from studio.printing.saving import DPI

        made = self._report(view := self.view_of(state), measure)[name]

        def write_view(folder: Path) -> Path:
            made.saved_view.write(path := folder / f"{name}.view")
            return path

        if suffix == ".view":
            return download_of(write_view)
        if among("suffix", suffix, made.suffixes) == (".tex",):
            return download(name + suffix, made.latex(view.whole).encode())
        return download(name + suffix, made.file(suffix, *[DPI] * (made.noun == "figure")))

    def _report(self, view: ScoresView, measure: str) -> dict[str, Any]:
        from studio.figures.report import report

        if not (ran := view.ran):
            raise StudioError(OUT_OF_DATE)
        if (key := (ran.models, measure, ran.split)) not in self._reports:
            work = partial(report, self.workspace, list(ran.models), measure, ran.split)
            self._reports[key] = self.slow((self.name, key), work)
        return self._reports[key]
