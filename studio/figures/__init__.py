"""The papers' figures and tables, and ours. The names in `__all__` are public.

figure = studio.figures.draw("neighbours", "dag-faces", "my_photos", count=4)
studio.figures.save(figure, "neighbours.pdf")  # and neighbours.view, which rebuilds it
"""

from studio.figures.public import draw, names, save, save_all, table
from studio.printing.table import Table

__all__ = ["Table", "draw", "names", "save", "save_all", "table"]
