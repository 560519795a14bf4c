"""The value of a trait that is a dict, so that `widget.trait[key] = value` counts as setting the trait."""

from collections.abc import Callable
from typing import Any


def _through_the_trait(method: Callable[..., Any]) -> Callable[..., Any]:
    def change(self: "LiveDict", *arguments: Any, **named: Any) -> Any:
        changed = dict(getattr(self.widget, self.trait))  # This object may be an earlier value of the trait.
        result = method(changed, *arguments, **named)
        setattr(self.widget, self.trait, changed)
        if (now := getattr(self.widget, self.trait)) is not self:
            dict.clear(self)
            dict.update(self, now)
        return self if result is changed else result

    return change


class LiveDict(dict):
    def __init__(self, values: dict, widget: Any, trait: str) -> None:
        super().__init__(values)
        self.widget, self.trait = widget, trait

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)  # A copy is tied to no widget.


for _name in ("__setitem__", "__delitem__", "__ior__", "update", "setdefault", "pop", "popitem", "clear"):
    setattr(LiveDict, _name, _through_the_trait(getattr(dict, _name)))
