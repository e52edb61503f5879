"""The model file: from a `Model` to its document and back."""

from dataclasses import replace

import numpy as np

from bayescli.arrays import Array
from bayescli.errors import LimitError, ModelError
from bayescli.model.covariance import Covariance, Factored, variances_of
from bayescli.model.densities import Densities
from bayescli.model.gaussians import Gaussian, Gaussians
from bayescli.model.model import Calibration, Model
from bayescli.model.preferences import normalised_priors
from bayescli.model.rule import Rule
from bayescli.model.schema import Feature, Schema
from bayescli.model.transforms import Asinh, Log, Transform, transform_of
from bayescli.storage import json_file
from bayescli.storage.json_file import KeyFault, is_matrix
from bayescli.storage.model_document import (
    NEW_KEYS_BY_VERSION,
    WEIGHT_ROUNDING,
    CalibrationEntry,
    ClassEntry,
    Component,
    CovarianceForm,
    Factors,
    ModelDocument,
    TransformEntry,
)
from bayescli.streams import Input

FORMAT = "bayescli-model"
VERSION = 3

PEEKED_BYTES = 4096  # more white space than a JSON file starts with
MAX_WHOLE_COUNT = 1e18  # under it, a count fits the 64-bit integers of other programs
ASYMMETRY = 1e-9  # of a correlation; less is rounding

# Past these, the arithmetic would overflow or lose all its digits.
MAX_MEAN = 1e60  # in standard deviations
MAX_FACTOR = 1e7  # in standard deviations of the diagonal part
MAX_TRANSFORMED_MEAN = 300  # as the inverse of a transform is an exponential
MIN_VARIANCE = 1e-300
MAX_VARIANCE = 1e300


def dump_model(model: Model) -> bytes:
    shared = _shared_covariance(model)
    transforms = {column: TransformEntry.model_construct(**vars(g)) for column, g in model.transforms.items()}
    document = ModelDocument.model_construct(
        format=FORMAT,
        version=VERSION,
        label=model.label,
        features=model.features,
        categories=model.schema.indicated or None,
        level_scores=_level_scores(model.schema) or None,
        transforms=transforms or None,
        missing_flags=model.schema.flagged or None,
        missing_codes=model.missing_codes or None,
        calibration=_calibration_entry(model.calibration) if model.calibration else None,
        classes=[_class_entry(model, k, has_covariance=shared is None) for k in range(len(model.classes))],
        covariance=None if shared is None else _covariance_entry(shared),
        costs=model.rule.costs,
        training=model.training,
    )
    return json_file.dump(document)


def _level_scores(schema: Schema) -> dict[str, dict[str, Array]]:
    return {column: dict(zip(schema.categories[column], table, strict=True)) for column, table in schema.scores.items()}


def _shared_covariance(model: Model) -> Covariance | None:
    training = model.training
    # Classes whose own estimates happen to be equal keep them, so that the form follows from the settings.
    may_share = training is None or training.pooling == 1 or training.shrinkage == 1
    components = model.densities.components
    return components[0].covariance if may_share and components.shared else None


def _calibration_entry(calibration: Calibration) -> CalibrationEntry:
    return CalibrationEntry.model_construct(temperature=calibration.temperature, offsets=calibration.offsets)


def _class_entry(model: Model, k: int, has_covariance: bool) -> ClassEntry:
    components = [
        Component.model_construct(
            weight=weight,
            mean=gaussian.mean,
            covariance=_covariance_entry(gaussian.covariance) if has_covariance else None,
        )
        for weight, gaussian in model.densities.of_class(k)
    ]
    entry = ClassEntry.model_construct(
        name=model.classes[k],
        prior=float(model.rule.priors[k]),
        count=None if model.counts is None else _count_entry(float(model.counts[k])),
    )
    if len(components) > 1:
        entry.components = components
    else:
        entry.mean = components[0].mean
        entry.covariance = components[0].covariance
    return entry


def _count_entry(count: float) -> float:
    return int(count) if count.is_integer() and 0 < count < MAX_WHOLE_COUNT else count


def _covariance_entry(covariance: Covariance) -> Factors | Array:
    if isinstance(covariance, Factored):
        return Factors.model_construct(diagonal=covariance.noise.variances, factors=covariance.factors)
    return covariance.parameters[0]


def load_model(path: str) -> Model:
    with Input(path) as source:
        # Refused on its first bytes, so that a large table given in the model's place is not read whole.
        start = source.peek(PEEKED_BYTES).lstrip(b"\xef\xbb\xbf \t\r\n")
        if start and not start.startswith((b"{", b"[")):
            raise ModelError(f"{source.name} is not a model file: it is not JSON.", "The model comes before the data.")
        return parse_model(source.read(), source.name)


def parse_model(content: bytes, source: str) -> Model:
    with json_file.loaded(content, source, FORMAT, VERSION) as root:
        later_keys = [*keys for since, keys in NEW_KEYS_BY_VERSION.items() if root.get("version") in range(since)]
        try:
            document = json_file.checked(root, ModelDocument, later_keys)
        except LimitError as error:  # its remedy is for training
            raise LimitError(f"{source}: {error.fact}") from None
        model = _model(document)
        _check_transformed_means(model)
        return model


def _model(document: ModelDocument) -> Model:
    priors = normalised_priors(np.array([entry.prior for entry in document.classes]))
    counts = [entry.count for entry in document.classes]
    return Model(
        classes=tuple(entry.name for entry in document.classes),
        schema=_schema(document),
        densities=_densities(document),
        rule=Rule(priors, None if document.costs is None else np.array(document.costs)),
        transforms={column: _transform(entry) for column, entry in (document.transforms or {}).items()},
        calibration=_calibration(document),
        label=document.label,
        counts=np.array(counts) if any(counts) else None,
        training=document.training,
        missing_codes=tuple(document.missing_codes or ()),
    )


def _schema(document: ModelDocument) -> Schema:
    """Return the schema, in which any feature that is no indicator, score or flag is a numeric column."""
    derived = document.derived_features()
    features = tuple(derived.get(name) or Feature(name) for name in document.features)
    schema = document.derived_schema()
    numeric = tuple(dict.fromkeys(feature.column for feature in features if feature.column not in schema.categories))
    schema = replace(schema, numeric=numeric)
    return schema if schema.features == features else replace(schema, chosen=features)


def _transform(entry: TransformEntry) -> Transform:
    return Log() if entry.kind == "log" else Asinh(centre=entry.centre, scale=entry.scale)


def _calibration(document: ModelDocument) -> Calibration | None:
    entry = document.calibration
    if entry is None:
        return None
    offsets = np.zeros(len(document.classes)) if entry.offsets is None else np.array(entry.offsets)
    return Calibration(entry.temperature, offsets)


def _densities(document: ModelDocument) -> Densities:
    components = dict(document.components())
    as_matrix = document.needs_matrices()
    covariances = [_covariance(form, key, as_matrix) for key, form in document.covariances().items()]
    if document.covariance is not None:
        covariances *= len(components)
    gaussians: list[Gaussian] = []
    for (key, component), covariance in zip(components.items(), covariances, strict=True):
        gaussians.append(Gaussian(np.array(component.mean), covariance))
        # The first mean counts too, as rows near it are scored under this covariance.
        sizes = np.maximum(abs(gaussians[-1].mean), abs(gaussians[0].mean))
        if not (sizes / MAX_MEAN < covariance.deviations).all():
            raise KeyFault(f"{key}.mean", "is too large beside the 'covariance' to compute with")

    counts = [len(entry.components) if entry.components else 1 for entry in document.classes]
    owners = np.repeat(np.arange(len(counts)), counts)
    weights = np.array([component.weight for component in components.values()])
    totals = np.bincount(owners, weights)
    divisors = np.where(abs(totals - 1) < WEIGHT_ROUNDING, 1, totals)  # so that saving again changes no digit
    return Densities(Gaussians(gaussians), owners, weights / divisors[owners])


def _covariance(form: CovarianceForm, key: str, as_matrix: bool) -> Covariance:
    if is_matrix(form):
        return _full(np.array(form), key)
    if isinstance(form, Factors):
        covariance = _factored(form, key)
    else:
        variances = np.array(form)
        _check_variances(variances, key)
        covariance = Covariance.of(variances)
    return Covariance.of(covariance.matrix) if as_matrix else covariance


def _full(matrix: Array, key: str) -> Covariance:
    _check_variances(matrix, key)
    deviations = np.sqrt(matrix.diagonal())
    half = matrix / 2  # halves cannot overflow when they are added
    if (abs(half - half.T) > ASYMMETRY * deviations * deviations[:, None]).any():
        raise KeyFault(key, "must be symmetric")
    try:
        with np.errstate(over="ignore"):
            return Covariance.of(half + half.T)
    except np.linalg.LinAlgError:
        raise KeyFault(key, "must be positive definite") from None


def _factored(form: Factors, key: str) -> Covariance:
    diagonal = np.array(form.diagonal)
    _check_variances(diagonal, f"{key}.diagonal")
    factors = np.array(form.factors).reshape(-1, len(diagonal))
    if not (abs(factors) / MAX_FACTOR <= np.sqrt(diagonal)).all():
        raise KeyFault(f"{key}.factors", "is too large beside the 'diagonal' to compute with")
    return Factored(diagonal, factors)


def _check_variances(values: Array, key: str) -> None:
    variances = variances_of(values)
    if not ((variances > MIN_VARIANCE) & (variances < MAX_VARIANCE)).all():
        raise KeyFault(key, "must have positive variances (from 1e-300 to 1e300)")


def _check_transformed_means(model: Model) -> None:
    """Refuse a mean that seems to be in its feature's own unit."""
    sizes = abs(model.densities.components.means).max(axis=0)
    for j in np.flatnonzero(sizes > MAX_TRANSFORMED_MEAN):
        if transform_of(model.schema.features[j], model.transforms):
            raise KeyFault("mean", f"is too large for '{model.formulas[j]}': means are of the transformed features")
