"""`boundary` and `inspect`: what can be read from the model alone."""

from __future__ import annotations

import numpy as np

from bayescli.errors import OptionError
from bayescli.model.model import Model
from bayescli.names import Directory, Names
from bayescli.results import BoundaryReport, Inspection
from bayescli.theory.boundary import boundary
from bayescli.theory.canonical import canonical_variates
from bayescli.theory.regions import regions
from bayescli.theory.significance import chi_square_tail
from bayescli.theory.two_classes import TwoClasses, listed_pairs


def chosen_pair(model: Model, classes: Names) -> tuple[int, int] | None:
    if not classes:
        return None
    found = [Directory(model.classes).position(name, "class", "the pair") for name in classes]
    if len(set(found)) != 2 or len(found) != 2:
        raise OptionError("A pair is two different classes.", "Give `classes` two names, like A,B.")
    return found[0], found[1]


def boundary_report(model: Model, pair: tuple[int, int] | None, axes: Names) -> BoundaryReport:
    all_features = model.features
    if axes:
        found = [Directory(all_features).position(name, "feature", "the axes") for name in axes]
        if len(set(found)) != len(found) or len(found) > 2:
            raise OptionError("The axes are one or two different features.", "Give `axes` names like X,Y.")
        model = model.marginal(np.array(found))
    boundaries = [boundary(model, a, b) for a, b in ([pair] if pair else listed_pairs(model))]
    return BoundaryReport(model, all_features, boundaries, regions(model) if len(model.features) == 1 else None)


def inspection(model: Model) -> Inspection:
    distances = [
        (model.classes[a], model.classes[b], TwoClasses(model, a, b).mahalanobis) for a, b in listed_pairs(model)
    ]
    box = model.training and model.training.box_m
    return Inspection(
        model, distances, canonical_variates(model), float(chi_square_tail(box.chi_square, box.df)) if box else None
    )
