"""The report of `inspect`, for programs."""

from __future__ import annotations

import numpy as np

from bayescli.reports.data.document import Document, Rows, feature_keys, rule_keys
from bayescli.results import Inspection

_ESTIMATE_KEYS = ("covariance", "pooling", "shrinkage", "diagonal", "mle")


def inspection_document(inspection: Inspection) -> Document:
    model, canonical, training = inspection.model, inspection.canonical, inspection.model.training
    gaussians, box, statistics = (
        model.densities.moments(),
        training and training.box_m,
        training and training.statistics,
    )
    return (rule_keys(model) | feature_keys(model)) | {
        "counts": model.counts,
        "means": gaussians.means,
        "standard_deviations": gaussians.deviations,
        "sample_standard_deviations": inspection.sample_deviations,
        "estimate": training and {key: getattr(training, key) for key in _ESTIMATE_KEYS},
        "distances": [vars(distance) for distance in inspection.distances],
        "canonical": {
            "proportion": canonical.proportion,
            "eigenvalues": canonical.eigenvalues,
            "correlations": canonical.correlations,
            "coefficients": canonical.coefficients,
            "standardised_coefficients": canonical.standardised,
            "constants": canonical.constants,
            "centroids": canonical.scores(gaussians.means),
            "structure": canonical.structure,
            "tests": [vars(test) for test in inspection.variate_tests or ()] or None,
        },
        "ranking": [
            {
                "feature": model.formulas[j],
                "partial_r2": added,
                "r2": canonical.r2[j],
                "f": inspection.f[j],
                "p_value": inspection.p_values[j],
                "f_to_remove": inspection.f_to_remove[j],
            }
            for j, added in sorted(enumerate(canonical.partial_r2), key=lambda item: -item[1])
        ],
        "wilks_lambda": training and training.wilks_lambda,
        "wilks_test": inspection.wilks_test and vars(inspection.wilks_test),
        "box_m": box and {**vars(box), "p_value": inspection.box_p_value},
        "why_no_wilks": statistics and statistics.why_no_wilks,
        "why_no_box": statistics and statistics.why_no_box,
        "selection": training and training.selection,
    }


def inspection_rows(inspection: Inspection) -> Rows:
    document = inspection_document(inspection)
    classes, features = document["classes"], document["features"]
    yield "measure", "class", "other_class", "feature", "variate", "value"
    for measure, key in (("prior", "priors"), ("count", "counts")):
        for k, value in enumerate(document[key] if document[key] is not None else ()):
            yield measure, classes[k], None, None, None, value
    for measure in ("mean", "standard_deviation", "sample_standard_deviation"):
        for (k, j), value in np.ndenumerate(table) if (table := document[f"{measure}s"]) is not None else ():
            yield measure, classes[k], None, features[j], None, value
    for entry in document["distances"]:
        yield from ((key, *entry["classes"], None, None, entry[key]) for key in ("mahalanobis", "pooled_mahalanobis"))
    for variate, test in enumerate(document["canonical"].pop("tests") or (), start=1):
        yield from ((f"canonical_test_{key}", None, None, None, variate, value) for key, value in test.items())
    for key, values in document["canonical"].items():
        for (*row, variate), value in np.ndenumerate(values):
            name = classes[row[0]] if key == "centroids" else None
            feature = features[row[0]] if row and name is None else None
            yield f"canonical_{key.removesuffix('s')}", name, None, feature, variate + 1, value
    for entry in document["ranking"]:
        yield from (
            (key, None, None, entry["feature"], None, value) for key, value in entry.items() if key != "feature"
        )
    yield "wilks_lambda", None, None, None, None, document["wilks_lambda"]
    for section in ("wilks_test", "box_m", "estimate"):
        yield from ((f"{section}_{key}", None, None, None, None, v) for key, v in (document[section] or {}).items())
