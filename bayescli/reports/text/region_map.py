"""A small map of the decision regions, in a terminal's own characters."""

from __future__ import annotations

import string

import numpy as np
from rich.text import Text

from bayescli.model.model import Model
from bayescli.model.transforms import in_own_units
from bayescli.reports.drawing import colour, view_caption
from bayescli.reports.escaping import shown
from bayescli.reports.numbers import number
from bayescli.reports.text.page import Page, heading, paragraph, remark
from bayescli.theory.view import View

COLUMNS, LINES = 60, 18
SIGNS = string.ascii_lowercase


def map_page(view: View, whole: Model) -> Page:
    model, extent = view.model, view.extent()
    if len(model.classes) > len(SIGNS):
        return
    initials = [name[:1].lower() for name in model.classes]
    signs = initials if len(set(initials).intersection(SIGNS)) == len(initials) else list(SIGNS)
    shape = np.array([COLUMNS, LINES][: len(extent)])
    centres = [low + (high - low) * (np.arange(n) + 0.5) / n for (low, high), n in zip(extent, shape, strict=True)]
    points = np.stack(np.meshgrid(*centres), axis=-1).reshape(-1, len(shape))
    winners = model.decide(points).reshape(-1, COLUMNS)
    cells = [[(signs[k], colour(k)) for k in line] for line in winners]
    for k, mean in enumerate(model.densities.moments().means):
        column, *line = ((mean - extent[:, 0]) / np.ptp(extent, axis=1) * shape).astype(int)
        cells[line[0] if line else 0][column] = signs[k].upper(), f"bold reverse {colour(k)}"

    yield heading("Decision regions")
    limits = in_own_units(extent.T, model.schema.features, model.transforms).T
    ticks = {0: number(limits[-1, 0], 3), LINES - 1: number(limits[-1, 1], 3)} if len(extent) == 2 else {}
    margin = max(map(len, ticks.values()), default=0)
    if ticks:
        yield paragraph(view.titles[1])
    for i in reversed(range(len(cells))):
        yield Text.assemble(f"{ticks.get(i, ''):>{margin}} ", *cells[i], no_wrap=True, overflow="ignore")
    left, right = (number(limit, 3) for limit in limits[0])
    axis = left + shown(view.titles[0]).center(COLUMNS - len(left) - len(right)) + right
    yield Text(" " * (margin + 1) + axis, no_wrap=True, overflow="ignore")
    legend = [
        Text.assemble((signs[k], f"bold {colour(k)}"), f" = {shown(name)}") for k, name in enumerate(model.classes)
    ]
    yield Text("   ").join([*legend, Text("(a capital is a mean)", "dim")])
    if caption := view_caption(view, whole):
        yield remark(caption)
