"""A small map of the decision regions, in a terminal's own characters."""

import string
from collections.abc import Sequence

import numpy as np
from rich.text import Text

from bayescli.arrays import Array
from bayescli.model.model import Model
from bayescli.model.transforms import in_own_units
from bayescli.names import Names
from bayescli.reports.drawing import colour, view_caption
from bayescli.reports.escaping import shown
from bayescli.reports.numbers import number
from bayescli.reports.text.page import Page, heading, paragraph, remark, unwrapped
from bayescli.theory.view import View

# With its axes and legend, a map of this size fits a screen of 80 by 24.
MAP_COLUMNS = 60
MAP_LINES = 18
LETTERS = string.ascii_lowercase


def map_page(view: View, whole: Model) -> Page:
    """Show a letter for the decision at each place, or nothing if the classes outnumber the letters."""
    model = view.model
    if len(model.classes) > len(LETTERS):
        return
    extent = view.extent()
    letters = _letters(model.classes)
    lines = _lines(model, extent, letters)
    limits = in_own_units(extent.T, model.schema.features, model.transforms).T

    yield heading("Decision regions")
    ticks = [""] * len(lines)
    if len(extent) == 2:
        yield paragraph(view.titles[1])
        ticks[0] = number(limits[1, 0], 3)
        ticks[-1] = number(limits[1, 1], 3)
    margin = max(map(len, ticks))
    for tick, line in zip(reversed(ticks), reversed(lines), strict=True):
        yield unwrapped(f"{tick:>{margin}} ", *line)
    left, right = (number(limit, 3) for limit in limits[0])
    title = shown(view.titles[0]).center(MAP_COLUMNS - len(left) - len(right))
    yield unwrapped(" " * (margin + 1) + left + title + right)
    yield _legend(model.classes, letters)
    if caption := view_caption(view, whole):
        yield remark(caption)


def _letters(classes: Names) -> Sequence[str]:
    """Return the classes' initials if they are distinct letters, and otherwise the alphabet."""
    initials = [name[:1].lower() for name in classes]
    return initials if len(set(initials).intersection(LETTERS)) == len(classes) else LETTERS


def _lines(model: Model, extent: Array, letters: Sequence[str]) -> list[list[tuple[str, str]]]:
    """Return the letter and the style of each cell, from the bottom line up. One axis makes one line."""
    shape = np.array([MAP_COLUMNS, MAP_LINES][: len(extent)])
    centres = [low + (high - low) * (np.arange(n) + 0.5) / n for (low, high), n in zip(extent, shape, strict=True)]
    points = np.stack(np.meshgrid(*centres), axis=-1).reshape(-1, len(shape))
    winners = model.decide(points).reshape(-1, MAP_COLUMNS)
    lines = [[(letters[k], colour(k)) for k in line] for line in winners.tolist()]
    for k, mean in enumerate(model.densities.moments().means):
        place = ((mean - extent[:, 0]) / np.ptp(extent, axis=1) * shape).astype(int)
        line = lines[place[1]] if len(place) == 2 else lines[0]
        line[place[0]] = letters[k].upper(), f"bold reverse {colour(k)}"
    return lines


def _legend(classes: Names, letters: Sequence[str]) -> Text:
    entries = [Text.assemble((letters[k], f"bold {colour(k)}"), f" = {shown(name)}") for k, name in enumerate(classes)]
    return Text("   ").join([*entries, Text("(a capital is a mean)", "dim")])
