"""Writing and reading the model file."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from bayescli.errors import LimitError, ModelError, OptionError
from bayescli.model.covariance import Covariance, Factored
from bayescli.model.model import Calibration, Model
from bayescli.model.preferences import normalised_priors
from bayescli.model.rule import Rule
from bayescli.model.schema import Feature, Schema
from bayescli.model.training import Training
from bayescli.model.transforms import Asinh, Log, Transforms, transform_of
from bayescli.names import Names, tidy
from bayescli.storage import json_file
from bayescli.storage.density_keys import densities_in
from bayescli.storage.json_file import KeyFault, array, distinct, without_nones
from bayescli.storage.model_document import KEYS_OF_VERSION_2, ModelDocument
from bayescli.streams import Input

FORMAT = "bayescli-model"
VERSION = 2

_ALWAYS_WRITTEN = ("weights", "leave_one_out", "compared", "wilks_lambda", "box_m")


def dump_model(model: Model) -> bytes:
    training = model.training
    covariances = [f.covariance for f in model.densities.components]
    # Classes whose own estimates happen to be equal keep them, so that the form follows from the settings.
    may_share = training is None or 1 in (training.pooling, training.shrinkage)
    shared = may_share and all(covariance.same_as(covariances[0]) for covariance in covariances)
    record = training and {k: v for k, v in vars(training).items() if v is not None or k in _ALWAYS_WRITTEN}
    return json_file.dump(
        without_nones(
            format=FORMAT,
            version=VERSION,
            label=model.label,
            features=model.features,
            categories=model.schema.categories or None,
            transforms=model.transforms or None,
            missing_flags=model.schema.flagged or None,
            calibration=model.calibration,
            classes=[_class_keys(model, k, shared) for k in range(len(model.classes))],
            covariance=_written(covariances[0]) if shared else None,
            costs=model.rule.costs,
            training=record,
        )
    )


def _class_keys(model: Model, k: int, shared: bool) -> dict[str, Any]:
    count, components = None if model.counts is None else float(model.counts[k]), model.densities.of_class(k)
    gaussians = [
        without_nones(
            weight=weight if len(components) > 1 else None,
            mean=f.mean,
            covariance=None if shared else _written(f.covariance),
        )
        for weight, f in components
    ]
    return without_nones(
        name=model.classes[k],
        prior=float(model.rule.priors[k]),
        count=int(count) if count and count.is_integer() and count < 1e18 else count,
        **(gaussians[0] if len(gaussians) == 1 else {"components": gaussians}),
    )


def _written(covariance: Covariance) -> Any:
    if isinstance(covariance, Factored):
        return {"diagonal": covariance.noise.variances, "factors": covariance.factors}
    return covariance.parameters[0]


def load_model(path: str) -> Model:
    with closing(Input(path)) as source:
        # Refused on its first bytes, so that a large table given in the model's place is not read whole.
        if source.peek(4096).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] not in b"{[":
            raise ModelError(f"{source.name} is not a model file: it is not JSON.", "The model comes before the data.")
        return parse_model(source.read(), source.name)


def parse_model(content: bytes, source: str) -> Model:
    with json_file.loaded(content, source, FORMAT, VERSION) as root:
        try:
            later_keys = KEYS_OF_VERSION_2 if root.get("version") == 1 else ()
            return _model(json_file.checked(root, ModelDocument, later_keys))
        except LimitError as error:
            raise LimitError(f"{source}: {error.fact}") from None


def _model(document: ModelDocument) -> Model:
    entries, schema = document.classes, _schema(document)
    classes = distinct((entry.name for entry in entries), "classes[{}].name")
    if "" in classes:
        raise KeyFault(f"classes[{classes.index('')}].name", "is empty")
    try:
        priors = normalised_priors(np.array([entry.prior for entry in entries]))
    except OptionError as error:
        raise KeyFault("prior", f"is wrong in some class. {error.fact.rstrip('.')}") from None
    counts = [entry.count for entry in entries]
    if any(counts) and None in counts:
        raise KeyFault(f"classes[{counts.index(None)}].count", "is missing")
    costs = None if document.costs is None else array(document.costs, "costs", (len(classes), len(classes)))
    if document.training:
        _check_training(document.training, len(classes), len(schema.features))
    model = Model(
        classes,
        schema,
        densities_in(document),
        Rule(priors, costs),
        _transforms(document, schema),
        _calibration(document),
        document.label,
        np.array(counts) if any(counts) else None,
        document.training,
    )
    _check_transformed_means(model)
    return model


def _schema(document: ModelDocument) -> Schema:
    """Any feature that `categories` and `missing_flags` do not explain is a numeric column."""
    names, flagged = (
        distinct(document.features, "features[{}]"),
        distinct(document.missing_flags or (), "missing_flags"),
    )
    categories = {tidy(c): distinct(levels, f"categories.{c}") for c, levels in (document.categories or {}).items()}
    derived = {feature.name: feature for feature in Schema((), categories, flagged).features}
    is_selected = document.training is not None and document.training.selection is not None
    for name in sorted(derived.keys() - set(names)):
        if derived[name].is_flag or not is_selected:
            key = "missing_flags" if derived[name].is_flag else f"categories.{derived[name].column}"
            raise KeyFault(key, f"calls for the feature '{name}', which is not in 'features'")
    features = tuple(derived.get(name) or Feature(name) for name in names)
    numeric: Names = tuple(dict.fromkeys(f.column for f in features if f.column not in categories))
    schema = Schema(numeric, categories, flagged)
    return schema if schema.features == features else replace(schema, chosen=features)


def _transforms(document: ModelDocument, schema: Schema) -> Transforms:
    transforms, numeric = dict[str, Log | Asinh](), {f.column for f in schema.features if f.is_numeric}
    for column, entry in (document.transforms or {}).items():
        if tidy(column) not in numeric:
            raise KeyFault(f"transforms.{column}", "is not a numeric feature of the model")
        if entry.kind == "log" and (entry.centre, entry.scale) != (0, 1):
            raise KeyFault(f"transforms.{column}", "is a logarithm, which takes no 'centre' or 'scale'")
        transforms[tidy(column)] = Log() if entry.kind == "log" else Asinh(centre=entry.centre, scale=entry.scale)
    return transforms


def _check_transformed_means(model: Model) -> None:
    means = model.densities.components.means
    for j in np.flatnonzero(np.abs(means).max(axis=0) > 300) if model.transforms else ():
        if transform_of(model.schema.features[j], model.transforms):
            raise KeyFault("mean", f"is too large for '{model.formulas[j]}': means are of the transformed features")


def _calibration(document: ModelDocument) -> Calibration | None:
    entry, classes = document.calibration, len(document.classes)
    if entry is None:
        return None
    offsets = np.zeros(classes) if entry.offsets is None else array(entry.offsets, "calibration.offsets", (classes,))
    if abs(offsets).max() > 1e6:
        raise KeyFault("calibration.offsets", "must be between -1e6 and 1e6")
    return Calibration(entry.temperature, offsets)


def _check_training(training: Training, classes: int, features: int) -> None:
    if training.leave_one_out:
        array(training.leave_one_out.by_class, "training.leave_one_out.by_class", (classes,))
    if training.distances:
        array(training.distances.medians, "training.distances.medians", (classes,))
    if profile := training.profile:
        for key in ("means", "deviations"):
            array(getattr(profile, key), f"training.profile.{key}", (classes, features))
        for key in ("kurtosis", "column_means"):
            array(getattr(profile, key), f"training.profile.{key}", (features,))
    if statistics := training.statistics:
        for key in ("f", "f_to_remove"):
            array(getattr(statistics, key) or statistics.f, f"training.statistics.{key}", (features,))
        if statistics.centroids is not None:
            array(statistics.centroids, "training.statistics.centroids", (classes, len(statistics.eigenvalues or ())))
