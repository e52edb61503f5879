"""`inspect`: the classical report of a discriminant analysis."""

from __future__ import annotations

import numpy as np

from bayescli.model.model import Model
from bayescli.results import Distance, Inspection
from bayescli.theory.canonical import canonical_variates
from bayescli.theory.significance import bartlett_tests, chi_square_tail, f_tail, rao_test
from bayescli.theory.two_classes import TwoClasses, listed_pairs


def inspect(model: Model) -> Inspection:
    training, classes, canonical = model.training, len(model.classes), canonical_variates(model)
    statistics, profile, box = (training.statistics, training.profile, training.box_m) if training else (None,) * 3
    if statistics and statistics.centroids is not None:
        white = np.array(statistics.centroids)
    else:
        white = canonical.within.whiten(model.densities.moments().means - canonical.origin)
    distances = [
        Distance(pair.names, pair.mahalanobis, float(np.linalg.norm(white[a] - white[b])))
        for a, b in listed_pairs(model)
        for pair in [TwoClasses(model, a, b)]
    ]
    undefined = [None] * len(model.features)
    f = np.array(statistics.f if statistics else undefined, float)
    rows = statistics.rows if statistics else 0.0 if model.counts is None else float(model.counts.sum())
    wilks, tested = training and training.wilks_lambda, statistics.features if statistics else len(model.features)
    return Inspection(
        model,
        distances,
        canonical,
        np.array(profile.deviations, float) if profile else None,
        f,
        f_tail(f, classes - 1, rows - classes) if statistics else f,
        np.array((statistics and statistics.f_to_remove) or undefined, float),
        rao_test(wilks, rows, tested, classes) if wilks else None,
        bartlett_tests(statistics, classes) if statistics else None,
        chi_square_tail(box.chi_square, box.df) if box else None,
    )
