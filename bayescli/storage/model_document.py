"""The keys of the model file, and how they must fit together. The JSON Schema is made from them."""

import re
import sys
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StrictFloat, model_validator

from bayescli.arrays import Array
from bayescli.errors import OptionError
from bayescli.limits import MAX_FEATURES, check_size
from bayescli.model.preferences import PRIOR_SLACK, normalised_priors
from bayescli.model.schema import Feature, Schema
from bayescli.model.training import Training
from bayescli.names import tidy
from bayescli.storage.json_file import MAX_COUNT, Document, KeyFault, Matrix, Vector, check_shape, distinct, is_matrix

Positive = Annotated[StrictFloat, Field(gt=0)]
Scores = Annotated[list[Annotated[StrictFloat, Field(ge=-1e60, le=1e60)]], Field(min_length=1)]

NEW_KEYS_BY_VERSION = {
    2: ("components", "transforms", "missing_flags", "calibration"),
    3: ("missing_codes", "level_scores"),
}
# Release 0.1 wrote these keys of `training` even when they were null, and scripts may look them up.
TRAINING_KEYS_ALWAYS_WRITTEN = ("weights", "leave_one_out", "compared", "wilks_lambda", "box_m")
WEIGHT_ROUNDING = 1e-12  # weights whose sum is this near to 1 were written in full
MAX_OFFSET = 1e6  # far beyond any that training gives, and small enough to leave the log likelihoods their digits


class Factors(Document):
    """The covariance diag(diagonal) + F′F, where F has a row for each factor."""

    diagonal: Vector
    factors: Matrix


CovarianceForm = Matrix | Vector | Factors


class Component(Document):
    """One Gaussian of a mixture."""

    weight: Positive
    mean: Vector
    covariance: CovarianceForm | None = None


class ClassEntry(Document):
    """A class has a mean, or else components."""

    name: Annotated[str, Field(min_length=1)]
    prior: Annotated[StrictFloat, Field(ge=0)]
    count: Positive | None = None
    mean: Vector | None = None
    covariance: CovarianceForm | None = None
    components: Annotated[list[Component], Field(min_length=1)] | None = None


class TransformEntry(Document):
    """log(x), or asinh((x − centre)/scale)."""

    kind: Literal["log", "asinh"]
    centre: StrictFloat = 0.0
    scale: Positive = 1.0


class CalibrationEntry(Document):
    """The temperature, and an offset for each class."""

    temperature: Annotated[StrictFloat, Field(ge=1e-6, le=1e12)] = 1.0
    offsets: Vector | None = None


class ModelDocument(Document):
    """A bayescli model, of version 1, 2 or 3."""

    format: Literal["bayescli-model"]
    version: Literal[1, 2, 3]
    label: str | None = None
    features: Annotated[list[str], Field(min_length=1)]
    categories: dict[str, Annotated[list[str], Field(min_length=2)]] | None = None
    level_scores: dict[str, dict[str, Scores]] | None = None
    transforms: dict[str, TransformEntry] | None = None
    missing_flags: list[str] | None = None
    missing_codes: list[str] | None = None
    calibration: CalibrationEntry | None = None
    classes: Annotated[list[ClassEntry], Field(min_length=2)]
    covariance: CovarianceForm | None = None
    costs: Matrix | None = None
    training: Training | None = None

    def entries(self) -> dict[str, Any]:
        entries = super().entries()
        if self.training:
            entries["training"] = {
                key: value
                for key, value in vars(self.training).items()
                if value is not None or key in TRAINING_KEYS_ALWAYS_WRITTEN
            }
        return entries

    def derived_schema(self) -> Schema:
        """Return the schema of the indicators, scores and flags alone."""
        by_level = self.level_scores or {}
        categories = {column: tuple(levels) for column, levels in ((self.categories or {}) | by_level).items()}
        scores = {column: self._score_table(column, levels) for column, levels in by_level.items()}
        return Schema((), categories, tuple(self.missing_flags or ()), scores=scores)

    def _score_table(self, column: str, by_level: dict[str, Vector]) -> Array:
        """If no level is listed, only the features tell how many scores there are."""
        if by_level:
            return np.array(list(by_level.values()))
        numbers = [re.fullmatch(rf"score(\d{{1,4}})\({re.escape(column)}\)", name) for name in self.features]
        return np.empty((0, max((max(int(found[1]), 2) for found in numbers if found), default=1)))

    def derived_features(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.derived_schema().features}

    def components(self) -> Iterator[tuple[str, Component]]:
        """Yield the components of all the classes, each after its key. A class with a mean is one component."""
        for k, entry in enumerate(self.classes):
            if entry.components is None:
                yield (
                    f"classes[{k}]",
                    Component.model_construct(weight=1.0, mean=entry.mean, covariance=entry.covariance),
                )
            else:
                for j, component in enumerate(entry.components):
                    yield f"classes[{k}].components[{j}]", component

    def covariances(self) -> dict[str, CovarianceForm]:
        """Return the shared covariance, or else that of each component, by key."""
        if self.covariance is not None:
            return {"covariance": self.covariance}
        return {f"{key}.covariance": part.covariance for key, part in self.components() if part.covariance is not None}

    def needs_matrices(self) -> bool:
        """Whether the covariances are held as matrices. They all have one form, and only a shared one is factored."""
        if self.covariance is not None:
            return is_matrix(self.covariance)
        return any(is_matrix(form) or isinstance(form, Factors) for form in self.covariances().values())

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        """Tidy the names, and check all that takes no matrix algebra."""
        self._check_features()
        self._check_classes()
        if self.training:
            _check_training_shapes(self.training, len(self.classes), len(self.features))
        self._check_means_or_components()
        self._check_covariances()
        self._check_means_and_weights()
        self._check_transforms()
        self._check_calibration()
        if self.training:
            self._check_steps(self.training)
            _check_statistics(self.training, len(self.classes), len(self.features))
        return self

    def _check_features(self) -> None:
        self.features = distinct(self.features, "features[{}]")
        self.missing_flags = distinct(self.missing_flags or (), "missing_flags")
        self.categories = {
            tidy(column): distinct(levels, f"categories.{column}") for column, levels in (self.categories or {}).items()
        }
        self._check_level_scores()
        derived = self.derived_features()
        is_selected = self.training is not None and self.training.selection is not None
        for name in sorted(derived.keys() - self.features):
            problem = f"calls for the feature '{name}', which is not in 'features'"
            if derived[name].is_flag:
                raise KeyFault("missing_flags", problem)
            if not is_selected:  # selection may take only some levels of a column
                key = "categories" if derived[name].score is None else "level_scores"
                raise KeyFault(f"{key}.{derived[name].column}", problem)

    def _check_level_scores(self) -> None:
        tidied = {}
        for column, scores in (self.level_scores or {}).items():
            key = f"level_scores.{column}"
            if tidy(column) in {*(self.categories or {}), *self.features}:
                raise KeyFault(key, "is a column that 'categories' or 'features' has too")
            if len(set(map(len, scores.values()))) > 1:
                raise KeyFault(key, "must give every level the same number of scores")
            tidied[tidy(column)] = dict(zip(distinct(scores, key), scores.values(), strict=True))
        self.level_scores = tidied

    def _check_classes(self) -> None:
        names = distinct((entry.name for entry in self.classes), "classes[{}].name")
        if "" in names:
            raise KeyFault(f"classes[{names.index('')}].name", "is empty")
        for entry, name in zip(self.classes, names, strict=True):
            entry.name = name
        try:
            normalised_priors(np.array([entry.prior for entry in self.classes]))
        except OptionError as error:
            raise KeyFault("prior", f"is wrong in some class. {error.fact.rstrip('.')}") from None
        counts = [entry.count for entry in self.classes]
        if any(counts) and None in counts:
            raise KeyFault(f"classes[{counts.index(None)}].count", "is missing")
        if self.costs is not None:
            check_shape(self.costs, "costs", (len(names), len(names)))

    def _check_means_or_components(self) -> None:
        for k, entry in enumerate(self.classes):
            if entry.components is None and entry.mean is None:
                raise KeyFault(f"classes[{k}].mean", "is missing")
            if entry.components is not None and (entry.mean is not None or entry.covariance is not None):
                raise KeyFault(f"classes[{k}].components", "cannot stand beside the class's own 'mean' or 'covariance'")

    def _check_covariances(self) -> None:
        for key, component in self.components():
            if component.covariance is None and self.covariance is None:
                raise KeyFault(f"{key}.covariance", "is missing")
            if component.covariance is not None and self.covariance is not None:
                raise KeyFault(f"{key}.covariance", "cannot stand beside the shared, top-level 'covariance'")
        d = len(self.features)
        covariances = self.covariances()
        check_size(len(self.classes), d, matrices=len(covariances) if self.needs_matrices() else 0)
        for key, form in covariances.items():
            if isinstance(form, Factors):
                check_shape(form.diagonal, f"{key}.diagonal", (d,))
                check_shape(form.factors, f"{key}.factors", (len(form.factors), d))
            else:
                check_shape(form, key, (d, d), (d,))

    def _check_means_and_weights(self) -> None:
        for key, component in self.components():
            check_shape(component.mean, f"{key}.mean", (len(self.features),))
        for k, entry in enumerate(self.classes):
            if entry.components is not None:
                total = sum(component.weight for component in entry.components)
                if abs(total - 1) > PRIOR_SLACK + WEIGHT_ROUNDING:
                    raise KeyFault(f"classes[{k}].components", f"has weights that add up to {total:g}, not 1")

    def _numeric_features(self) -> set[str]:
        return set(self.features) - self.derived_features().keys()

    def _check_transforms(self) -> None:
        if not self.transforms:
            return
        numeric = self._numeric_features()
        for column, entry in self.transforms.items():
            if tidy(column) not in numeric:
                raise KeyFault(f"transforms.{column}", "is not a numeric feature of the model")
            if entry.kind == "log" and (entry.centre, entry.scale) != (0, 1):
                raise KeyFault(f"transforms.{column}", "is a logarithm, which takes no 'centre' or 'scale'")
        self.transforms = {tidy(column): entry for column, entry in self.transforms.items()}

    def _check_calibration(self) -> None:
        if self.calibration is None or self.calibration.offsets is None:
            return
        check_shape(self.calibration.offsets, "calibration.offsets", (len(self.classes),))
        if max(map(abs, self.calibration.offsets)) > MAX_OFFSET:
            raise KeyFault("calibration.offsets", "must be between -1e6 and 1e6")

    def _check_steps(self, training: Training) -> None:
        """Check the options that cross-validation will fit with again."""
        if training.steps is None:
            return
        if training.steps.sample is not None and training.steps.sample < 1:
            raise KeyFault("training.steps.sample", "must be at least 1")
        numeric = set(map(tidy, training.candidates.numeric)) if training.candidates else self._numeric_features()
        for column in training.steps.log:
            if tidy(column) not in numeric:
                raise KeyFault("training.steps.log", f"names '{column}', which is no numeric column of the model")


def _check_training_shapes(training: Training, classes: int, features: int) -> None:
    if training.leave_one_out:
        check_shape(training.leave_one_out.by_class, "training.leave_one_out.by_class", (classes,))
    if training.distances:
        check_shape(training.distances.medians, "training.distances.medians", (classes,))
    if profile := training.profile:
        check_shape(profile.means, "training.profile.means", (classes, features))
        check_shape(profile.deviations, "training.profile.deviations", (classes, features))
        check_shape(profile.kurtosis, "training.profile.kurtosis", (features,))
        check_shape(profile.column_means, "training.profile.column_means", (features,))
    if statistics := training.statistics:
        check_shape(statistics.f, "training.statistics.f", (features,))
        if statistics.f_to_remove:
            check_shape(statistics.f_to_remove, "training.statistics.f_to_remove", (features,))
        if statistics.centroids is not None:
            variates = max(map(len, statistics.centroids), default=0)
            check_shape(statistics.centroids, "training.statistics.centroids", (classes, variates))


def _check_statistics(training: Training, classes: int, features: int) -> None:
    """Refuse figures that no training gives, and that the reports cannot compute with."""
    if training.leave_one_out and training.leave_one_out.rows > MAX_COUNT:
        raise KeyFault("training.leave_one_out.rows", "is too large to compute with")
    if training.box_m and training.box_m.df > MAX_COUNT:
        raise KeyFault("training.box_m.df", "is too large to compute with")
    tested = training.statistics.features if training.statistics else features
    least = 0 if training.wilks_lambda is None else 1
    if not least <= tested <= MAX_FEATURES:
        raise KeyFault("training.statistics.features", f"must be from {least} to {MAX_FEATURES:,}")
    # With one canonical variate, Rao's F has the reciprocal of lambda in it, and otherwise only a root of that.
    has_one_variate = min(tested, classes - 1) == 1
    if has_one_variate and training.wilks_lambda and training.wilks_lambda < sys.float_info.min:
        raise KeyFault("training.wilks_lambda", "is too small to compute with")
