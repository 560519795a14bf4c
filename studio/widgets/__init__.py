"""The four pages as notebook widgets. The names in `__all__` are public.

Each takes a model and a collection, by default the built-in ones, and any of its traits by name.
"""

from studio.widgets.base import open_view
from studio.widgets.codes import Codes
from studio.widgets.map import Map
from studio.widgets.neighbours import Neighbours
from studio.widgets.swap import Swap
from studio.widgets.watch import watch

__all__ = ["Codes", "Map", "Neighbours", "Swap", "open_view", "watch"]
