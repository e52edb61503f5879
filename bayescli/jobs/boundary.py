"""`boundary`: the equations between the classes, and the picture of their regions."""

from dataclasses import replace
from functools import partial

import numpy as np

from bayescli.errors import LimitError, OptionError
from bayescli.limits import MAX_DRAWN_CLASSES
from bayescli.model.model import Model
from bayescli.model.preferences import RuleOptions
from bayescli.model.transforms import in_own_units
from bayescli.options import BoundaryOptions
from bayescli.results import BoundaryReport
from bayescli.rows.context import Context
from bayescli.rows.sources import Source
from bayescli.storage.output import write_file
from bayescli.theory import boundary as equations
from bayescli.theory.regions import Region, regions
from bayescli.theory.two_classes import chosen_pair, listed_pairs
from bayescli.theory.view import default_view, view_on
lazy from bayescli.reports.plots import canvas
lazy from bayescli.reports.plots.regions import draw_boundaries
lazy from bayescli.rows.labelled import LabelledRows


def boundary(
    whole: Model,
    data: Source | None,
    options: BoundaryOptions,
    rule: RuleOptions,
    context: Context,
    wants_view: bool = False,
) -> BoundaryReport:
    """The report has a view of the regions if there is a plot, or if the caller wants one for a map."""
    if (data is not None and options.plot is None) or (options.label is not None and data is None):
        raise OptionError("Rows are only for drawing.", "Use `data` with `plot`, and `label` with `data`.")
    whole = whole.with_rule(rule)
    pair = chosen_pair(whole, options.classes)
    on_axes = view_on(whole, options.axes) if options.axes else None
    model = on_axes.model if on_axes else whole
    drawn = np.array(sorted(pair or range(len(whole.classes))))
    if options.plot and len(drawn) > MAX_DRAWN_CLASSES:
        raise LimitError(f"A plot holds at most {MAX_DRAWN_CLASSES} classes.", "Choose two with `classes`.")
    view = None
    if options.plot or (wants_view and len(drawn) <= MAX_DRAWN_CLASSES):
        view = on_axes.among(drawn) if on_axes else default_view(whole.among(drawn))
    boundaries = [equations.boundary(model, a, b) for a, b in ([pair] if pair else listed_pairs(model))]
    report = BoundaryReport(model, whole, boundaries, equations.discriminants(model), _regions(model), view)
    if options.plot and view:
        scatter = None
        if data is not None:
            read_by = replace(on_axes.source, training=whole.training) if on_axes else whole
            scatter = LabelledRows([data], context, options.label).scatter(read_by, view, drawn)
        write_file(
            options.plot, canvas.picture(partial(draw_boundaries, view, whole, scatter), options, context.listener)
        )
    return report


def _regions(model: Model) -> list[Region] | None:
    """Return the regions of a model with one feature, in that feature's own unit."""
    if len(model.features) > 1:
        return None
    found = regions(model)
    cuts = in_own_units(np.c_[[region.end for region in found[:-1]]], model.schema.features, model.transforms)[:, 0]
    ends = [0.0 if model.logged else -np.inf, *cuts.tolist(), np.inf]
    return [Region(ends[i], ends[i + 1], region.winner) for i, region in enumerate(found)]
