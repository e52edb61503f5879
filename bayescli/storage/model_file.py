"""The model file."""

from __future__ import annotations

from contextlib import closing
from dataclasses import asdict
from typing import Any, get_args

import numpy as np

from bayescli.arrays import Array
from bayescli.errors import LimitError, ModelError, OptionError
from bayescli.fit.blend import Blend, Estimate, Kind
from bayescli.fit.search import HeldOut
from bayescli.limits import check_size
from bayescli.model.covariance import Covariance, Gaussian, variances_of
from bayescli.model.densities import Densities
from bayescli.model.model import Model, Training, indicator
from bayescli.model.preferences import normalised_priors
from bayescli.model.rule import Loss, Rule
from bayescli.names import Names
from bayescli.storage import json_file as documents
from bayescli.storage.json_file import Node
from bayescli.streams import Input
from bayescli.theory.significance import BoxM

FORMAT = "bayescli-model"
VERSION = 1

_KEYS = ("format", "version", "label", "features", "categories", "classes", "covariance", "costs", "training")
_CLASS_KEYS = ("name", "prior", "count", "mean", "covariance")


def dump_model(model: Model) -> bytes:
    training = model.training
    # Classes whose own estimates happen to be equal keep them, so that the form follows from the settings.
    shared = model.densities.shared and (training is None or 1 in (training.blend.pooling, training.blend.shrinkage))
    counts = [None] * len(model.classes) if model.counts is None else model.counts.tolist()
    classes = [
        _without_nones(
            name=name,
            prior=prior,
            count=int(count) if count is not None and count.is_integer() else count,
            mean=f.mean,
            covariance=None if shared else f.covariance.values,
        )
        for name, prior, count, f in zip(
            model.classes, model.rule.priors.tolist(), counts, model.densities, strict=True
        )
    ]
    return documents.dump(
        _without_nones(
            format=FORMAT,
            version=VERSION,
            label=model.label,
            features=model.features,
            categories=model.categories or None,
            classes=classes,
            covariance=model.densities[0].covariance.values if shared else None,
            costs=model.rule.costs,
            training=training and _training_document(training),
        )
    )


def _without_nones(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _training_document(training: Training) -> dict[str, Any]:
    compared = {name: asdict(loss) if loss else None for name, loss in (training.compared or {}).items()}
    return {
        "covariance": training.estimate.covariance,
        **asdict(training.blend),
        "weights": training.weights,
        "leave_one_out": training.leave_one_out and asdict(training.leave_one_out),
        "compared": compared or None,
        "wilks_lambda": training.wilks_lambda,
        "box_m": training.box_m and asdict(training.box_m),
    }


def load_model(path: str) -> Model:
    with closing(Input(path)) as source:
        start = source.read(4096)
        # Refused on its first bytes, so that a large table given in the model's place is not read whole.
        if start.strip() and not start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")):
            raise ModelError(f"{source.name} is not a model file: it is not JSON.", "The model comes before the data.")
        return parse_model(start + source.read(), source.name)


def parse_model(content: bytes, source: str) -> Model:
    root = documents.load(content, source, FORMAT, VERSION)
    root.check_spelling(_KEYS)
    features, entries = root["features"].names(least=1), root["classes"].items(least=2)
    for entry in entries:
        entry.check_spelling(_CLASS_KEYS)
    classes = documents.distinct([entry["name"] for entry in entries])
    if "" in classes:
        entries[classes.index("")]["name"].refuse("is empty")
    try:
        priors = normalised_priors(np.array([entry["prior"].number(0) for entry in entries]))
    except OptionError as error:
        raise ModelError(f"{source}: the key 'prior' is wrong in some class. {error.fact}") from None
    costs, label, training = root.get("costs"), root.get("label"), root.get("training")
    counted = any(entry.get("count") for entry in entries)
    return Model(
        classes,
        features,
        _densities(root, entries, len(features)),
        Rule(priors, costs.array((len(classes), len(classes))) if costs else None),
        label.text() if label else None,
        np.array([entry["count"].number(1e-300) for entry in entries]) if counted else None,
        _categories(root.get("categories"), features),
        _training(training, len(classes)) if training else None,
    )


def _densities(root: Node, entries: list[Node], d: int) -> Densities:
    shared = root.get("covariance")
    for entry in entries:
        if shared and (own := entry.get("covariance")):
            own.refuse("cannot stand beside the shared, top-level 'covariance'")
    nodes = [shared] if shared else [entry["covariance"] for entry in entries]
    full = any(isinstance(node.value, list) and node.value and isinstance(node.value[0], list) for node in nodes)
    try:
        check_size(len(entries), d, matrices=len(nodes) * full)
    except LimitError as error:
        raise LimitError(f"{root.source}: {error.fact}") from None
    covariances = [_covariance(node, d, full) for node in nodes] * (len(entries) if shared else 1)
    means = [entry["mean"].array((d,)) for entry in entries]
    for entry, mean, covariance in zip(entries, means, covariances, strict=True):
        if not (abs(np.array([mean, means[0]])) / 1e60 < covariance.deviations).all():
            entry["mean"].refuse("is too large beside the 'covariance' to compute with")
    return Densities([Gaussian(mean, covariance) for mean, covariance in zip(means, covariances, strict=True)])


def _covariance(node: Node, d: int, full: bool) -> Covariance:
    values: Array = node.array((d, d), (d,))
    variances = variances_of(values)
    if not ((variances > 1e-300) & (variances < 1e300)).all():
        node.refuse("must have positive variances (from 1e-300 to 1e300)")
    if values.ndim == 1:
        return Covariance.of(np.diag(values) if full else values)
    deviations = np.sqrt(variances)
    if (abs(values / 2 - values.T / 2) > 1e-9 * deviations * deviations[:, None]).any():
        node.refuse("must be symmetric")
    try:
        with np.errstate(over="ignore"):
            return Covariance.of(values / 2 + values.T / 2)
    except np.linalg.LinAlgError:
        node.refuse("must be positive definite")


def _categories(node: Node | None, features: Names) -> dict[str, Names]:
    categories, known = {}, set(features)
    for column, entry in node.entries() if node else ():
        categories[column] = entry.names(least=2)
        for level in categories[column][1:]:
            if indicator(column, level) not in known:
                entry.refuse(f"has the level '{level}', but '{indicator(column, level)}' is not in 'features'")
    return categories


def _training(node: Node, classes: int) -> Training:
    kind: Any = node["covariance"].text(get_args(Kind))
    blend = Blend(
        node["pooling"].number(0, 1), node["shrinkage"].number(0, 1), node["diagonal"].flag(), node["mle"].flag()
    )
    estimate = Estimate(mle=blend.mle) if kind == "auto" else Estimate(kind, blend.pooling, blend.shrinkage, blend.mle)
    weights, held_out, compared, wilks, box = map(
        node.get, ("weights", "leave_one_out", "compared", "wilks_lambda", "box_m")
    )
    return Training(
        estimate,
        blend,
        weights.text() if weights else None,
        _held_out(held_out, classes) if held_out else None,
        {name: None if loss.value is None else _loss(loss) for name, loss in compared.entries()} if compared else None,
        wilks.number(0, 1) if wilks else None,
        BoxM(box["m"].number(0), box["chi_square"].number(0), box["df"].whole(1)) if box else None,
    )


def _loss(node: Node) -> Loss:
    return Loss(node["error_rate"].number(0, 1.000001), node["risk"].number())


def _held_out(node: Node, classes: int) -> HeldOut:
    rates, loss = node["by_class"].items(), _loss(node)
    if len(rates) != classes:
        node["by_class"].refuse("must have an entry for each class")
    by_class = tuple(None if rate.value is None else rate.number(0, 1.000001) for rate in rates)
    return HeldOut(loss.error_rate, loss.risk, node["rows"].whole(1), by_class)
