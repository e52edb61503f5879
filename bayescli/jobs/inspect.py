"""`inspect`: the classical report of a discriminant analysis."""

import numpy as np

from bayescli.arrays import Array
from bayescli.model.model import Model
from bayescli.model.training import SampleStatistics
from bayescli.results import Distance, Inspection
from bayescli.theory.canonical import Canonical, canonical_variates
from bayescli.theory.significance import FTest, bartlett_tests, chi_square_tail, f_tail, r2_of, rao_test
from bayescli.theory.two_classes import TwoClasses, listed_pairs


def inspect(model: Model) -> Inspection:
    training = model.training
    statistics = training.statistics if training else None
    profile = training.profile if training else None
    box = training.box_m if training else None
    classes = len(model.classes)
    canonical = canonical_variates(model)
    undefined = [None] * len(model.features)
    f = np.array(statistics.f if statistics else undefined, float)
    f_to_remove = np.array((statistics and statistics.f_to_remove) or undefined, float)
    partial_r2 = canonical.partial_r2
    r2 = canonical.r2
    if statistics and statistics.f_to_remove:
        partial_r2 = r2_of(f_to_remove, classes - 1, statistics.rows - classes - statistics.features + 1)
        r2 = r2_of(f, classes - 1, statistics.rows - classes)
    return Inspection(
        model=model,
        distances=_distances(model, canonical, statistics),
        canonical=canonical,
        sample_deviations=np.array(profile.deviations, float) if profile else None,
        ranks_by_rows=bool(statistics and statistics.f_to_remove),
        partial_r2=partial_r2,
        r2=r2,
        f=f,
        p_values=f_tail(f, classes - 1, statistics.rows - classes) if statistics else f,
        f_to_remove=f_to_remove,
        wilks_test=_wilks_test(model),
        variate_tests=bartlett_tests(statistics, classes) if statistics else None,
        box_p_value=chi_square_tail(box.chi_square, box.df) if box else None,
    )


def _distances(model: Model, canonical: Canonical, statistics: SampleStatistics | None) -> list[Distance]:
    centroids: Array
    if statistics and statistics.centroids is not None:
        centroids = np.array(statistics.centroids)
    else:
        centroids = canonical.within.whiten(model.densities.moments().means - canonical.origin)
    distances = []
    for a, b in listed_pairs(model):
        pair = TwoClasses(model, a, b)
        distances.append(Distance(pair.names, pair.mahalanobis, float(np.linalg.norm(centroids[a] - centroids[b]))))
    return distances


def _wilks_test(model: Model) -> FTest | None:
    training = model.training
    if training is None or not training.wilks_lambda:
        return None
    if training.statistics:
        return rao_test(
            training.wilks_lambda, training.statistics.rows, training.statistics.features, len(model.classes)
        )
    rows = 0.0 if model.counts is None else float(model.counts.sum())
    return rao_test(training.wilks_lambda, rows, len(model.features), len(model.classes))
