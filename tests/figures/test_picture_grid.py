import numpy as np

from studio.printing.figure import print_style
from studio.printing.picture_grid import Cell, picture_grid


def test_a_heading_is_broken_at_its_spaces_before_it_is_cut():
    headings = ["Input", "Smiling +\nOpen mouth", "Unbreakable" * 3, "Older", "Makeup"]
    with print_style():
        figure = picture_grid(3.25, [[Cell(np.zeros((4, 4, 3), np.uint8))] * 5], headings)
    texts = figure.axes[0].texts
    assert texts[1].get_text().split() == ["Smiling", "+", "Open", "mouth"]
    assert "\u2026" in texts[2].get_text()
    first, second, third = (text.get_window_extent() for text in texts[:3])
    assert first.x1 < second.x0 and second.x1 < third.x0 and second.y1 <= figure.bbox.y1
