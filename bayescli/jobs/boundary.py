"""`boundary`: the equations between the classes, and the picture of their regions."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayescli.errors import LimitError, OptionError
from bayescli.jobs.plots import write_plot
from bayescli.jobs.run.context import Context
from bayescli.limits import MAX_DRAWN_CLASSES
from bayescli.model.model import Model
from bayescli.model.preferences import RuleOptions
from bayescli.model.transforms import in_own_units
from bayescli.names import NameIndex, Names
from bayescli.options import BoundaryOptions
from bayescli.results import BoundaryReport
from bayescli.theory import boundary as equations
from bayescli.theory.regions import Region, regions
from bayescli.theory.two_classes import listed_pairs
from bayescli.theory.view import default_view, view_on

if TYPE_CHECKING:
    from bayescli.jobs.data.sources import Source


def chosen_pair(model: Model, classes: Names) -> tuple[int, int] | None:
    if not classes:
        return None
    found = [NameIndex(model.classes).position(name, "class", "the pair") for name in classes]
    if len(set(found)) != 2 or len(found) != 2:
        raise OptionError("A pair is two different classes.", "Give `classes` two names, like A,B.")
    return found[0], found[1]


def boundary(
    whole: Model,
    data: Source | None,
    options: BoundaryOptions,
    rule: RuleOptions,
    context: Context,
    wants_view: bool = False,
) -> BoundaryReport:
    if (data is not None and options.plot is None) or (options.label is not None and data is None):
        raise OptionError("Rows are only for drawing.", "Use `data` with `plot`, and `label` with `data`.")
    whole = whole.with_rule(rule)
    pair, chosen = chosen_pair(whole, options.classes), view_on(whole, options.axes) if options.axes else None
    model, drawn = chosen.model if chosen else whole, np.array(sorted(pair or range(len(whole.classes))))
    if options.plot and len(drawn) > MAX_DRAWN_CLASSES:
        raise LimitError(f"A plot holds at most {MAX_DRAWN_CLASSES} classes.", "Choose two with `classes`.")
    view = None
    if options.plot or (wants_view and len(drawn) <= MAX_DRAWN_CLASSES):
        view = chosen.among(drawn) if chosen else default_view(whole.among(drawn))
    boundaries = [equations.boundary(model, a, b) for a, b in ([pair] if pair else listed_pairs(model))]
    report = BoundaryReport(model, whole, boundaries, equations.discriminants(model), _regions(model), view)
    if options.plot and view:
        from bayescli.reports.plots.regions import draw_boundaries

        scatter = None
        if data is not None:
            from bayescli.jobs.labelled_rows import LabelledRows

            read_by = replace(chosen.source, training=whole.training) if chosen else whole
            scatter = LabelledRows([data], context, options.label).scatter(read_by, view, drawn)
        write_plot(options, lambda axes: draw_boundaries(view, whole, scatter, axes), context.listener)
    return report


def _regions(model: Model) -> list[Region] | None:
    if len(model.features) > 1:
        return None
    found = regions(model)
    cuts = in_own_units(np.c_[[region.end for region in found[:-1]]], model.schema.features, model.transforms)[:, 0]
    ends = [0.0 if model.logged else -np.inf, *cuts.tolist(), np.inf]
    return [Region(ends[i], ends[i + 1], region.winner) for i, region in enumerate(found)]
