"""Descriptions of a page's controls. The app makes each with Gradio, and a script with plain HTML."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from studio.errors import StudioError


@dataclass(frozen=True)
class Control:
    """A change runs `action` with the new value as its last argument. By default it sets the view's field."""

    kind: Literal["slider", "number", "search", "select", "radio", "checkboxes", "checkbox"]
    label: str
    choices: Mapping[Any, str] | None = None  # the text for each value
    limits: tuple[float, float, float] | None = None  # the minimum, the maximum and the step
    value: Any = None
    info: str = ""
    warns: bool = False  # whether `info` is a warning
    visible: bool = True
    enabled: bool = True
    group: str = ""  # the controls of a group are laid out together, however many there are
    action: tuple[Any, ...] = ()

    def checked(self, name: str, value: Any) -> Any:
        """The value as the view stores it. A slider's box may hold any number, or none while one types."""
        if self.kind == "slider" and self.limits:
            return float(min(max(value or 0, self.limits[0]), self.limits[1]))
        if self.kind == "checkboxes":
            return among(name, value, self.choices)
        return among(name, [value], self.choices)[0] if self.choices else value

    def json(self, name: str) -> dict[str, Any]:
        choices = [[text, value] for value, text in (self.choices or {}).items()]
        return vars(self) | {"choices": choices, "action": self.action or ("set", name)}


def with_values(controls: Mapping[str, Control], values: Any) -> dict[str, Control]:
    """Each control shows the attribute of `values` that has its name."""
    return {name: replace(control, value=getattr(values, name)) for name, control in controls.items()}


def as_choices(values: Iterable[Any]) -> dict[Any, str]:
    return {value: str(value) for value in values}


def among(name: str, chosen: Any, known: Any) -> tuple[Any, ...]:
    """None, one or several of the `known` values. A word may be given in any letter case."""
    spellings = {str(value).lower(): value for value in known} | {str(value): value for value in known}
    words = [str(word) if str(word) in spellings else str(word).lower() for word in listed(chosen)]
    if unknown := [word for word in words if word not in spellings]:
        raise StudioError(f"{name} cannot be {unknown[0]!r}: choose from {', '.join(map(repr, known))}.")
    return tuple(spellings[word] for word in words)


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
