"""A heat map of percentages, each written in its cell."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh

from studio.printing.figure import SMALL
from studio.printing.table import percent


def draw_heat_map(
    axes: Axes, shades: np.ndarray, values: np.ndarray, spreads: np.ndarray, **colours: object
) -> QuadMesh:
    """Each cell is coloured by `shades`, and shows its value, with the spread below it."""
    edges = (np.arange(count + 1) - 0.5 for count in shades.shape[::-1])
    mesh = axes.pcolormesh(*edges, np.ma.masked_invalid(shades), edgecolors="white", linewidth=0.5, **colours)  # type: ignore[arg-type]
    for (row, column), value in np.ndenumerate(values):
        if not pd.isna(value):
            dark = np.dot(mesh.cmap(mesh.norm(shades[row, column]))[:3], (0.3, 0.59, 0.11)) < 0.55
            text = percent(value, float(spreads[row, column])).replace(" \u00b1 ", "\n\u00b1")
            axes.text(
                column, row, text, ha="center", va="center", size=SMALL, color="white" if dark else "black"
            )
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return mesh
