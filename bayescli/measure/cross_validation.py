"""Each row's log likelihoods under a model that has not seen it, fitted with the model's own settings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices, Mapper, members
from bayescli.errors import DataError, Notice, Notify, SingularError
from bayescli.fit.blend import Blend
from bayescli.fit.fitter import IN_A_FOLD, Fitter
from bayescli.fit.leave_one_out import can_spare, leave_one_out
from bayescli.fit.moments import Moments
from bayescli.fit.recipe import among_all_classes
from bayescli.fit.search.folds import FOLDS_IN_WORDS, Repeats
from bayescli.fit.settings import blend_of, options_of
from bayescli.fit.training_set import TrainingSet
from bayescli.model.dataset import Dataset, Design
from bayescli.model.model import Model
from bayescli.model.schema import Schema
from bayescli.names import counted
from bayescli.options import FitOptions
from bayescli.options.scoring import FoldCount

REFITTED_ROWS = 300  # up to which leaving a row out also changes the target of shrinkage
FALLBACK_FOLDS = 10


def schema_for_refit(model: Model) -> Schema:
    """Each fold chooses its own flags, and selects again from all the candidates."""
    if model.training and (candidates := model.training.candidates):
        return Schema(candidates.numeric, candidates.categories)
    return model.schema.only(model.schema.columns)


@dataclass(frozen=True)
class CrossValidation:
    model: Model
    mapper: Mapper
    notify: Notify

    def log_likelihoods(self, rows: Dataset, folds: FoldCount) -> tuple[Array, str]:
        """(rows, classes), calibrated, for labelled rows that training would use; and the method."""
        options, sizes = options_of(self.model), np.bincount(rows.label, minlength=len(rows.classes))
        if not sizes.all():
            name = rows.classes[sizes.argmin()]
            raise DataError(f"The data have no usable row of the class '{name}', so the model cannot be fitted again.")
        repeats = Repeats.respected_by(options, rows)
        if folds == "loo":
            obstacle = self._obstacle_to_leaving_out(rows, repeats)
            if obstacle is None:
                return self.model.calibrated(self._left_out(rows, Repeats.named(rows))), "loo"
            folds = min(FALLBACK_FOLDS, len(rows) if repeats.groups is None else int(repeats.groups.max()) + 1)
            self.notify(Notice(f"{folds} folds were used in place of leave-one-out, as {obstacle}.", warning=True))
        elif rows.group is None and sizes.min() < folds:
            fact = f"The class '{rows.classes[sizes.argmin()]}' has {counted(sizes.min(), 'usable row')}"
            raise DataError(f"{fact}, too few to fill {folds} folds.", "Use fewer folds, or `cv=loo`.")
        if repeats.groups is not None and (groups := int(repeats.groups.max()) + 1) < max(folds, 2):
            raise DataError(
                f"The rows form {counted(groups, 'group')}, too few to fill {folds} folds.", "Use fewer folds."
            )
        if repeats.kind in ("copies", "runs") and repeats.are_common:
            self.notify(Notice(FOLDS_IN_WORDS[repeats.kind]))
        fold = repeats.folds(rows.label, folds)
        if options.needs_only_moments and not rows.missing.any():
            return self._with_choices_held(rows, fold), f"{folds}-fold"
        return self._by_fold(fold, lambda held: self._refitted(rows, held, options)), f"{folds}-fold"

    def _obstacle_to_leaving_out(self, rows: Dataset, repeats: Repeats) -> str | None:
        model = self.model
        obstacles = {
            "the model has several Gaussians a class": model.is_mixture(),
            "the features must be selected again without each row": model.training and model.training.selection,
            "some rows are incomplete": rows.missing.any() or model.schema.flagged,
            "rows repeat one another": repeats.kind != "groups" and repeats.are_common,
            "the data are too wide": blend_of(model).factored and len(rows) > REFITTED_ROWS,
        }
        return next((obstacle for obstacle, holds in obstacles.items() if holds), None)

    def _left_out(self, rows: Dataset, repeats: Repeats) -> Array:
        if repeats.groups is not None:
            if repeats.groups.max() == 0:
                raise DataError("There is only one group, so none can be left out.")
            return self._with_choices_held(rows, repeats.groups)
        blend, design = blend_of(self.model), self._design(rows)
        moments = Moments.of(design, blend.form)
        moments.check_range()
        if not can_spare(moments, blend, rows.weights.max()):
            remedy = "" if rows.weight is None else "Weights are frequencies; for another scale, train with `mle`."
            raise DataError(f"{counted(moments.total, 'row')} are too few to leave one out.", remedy)
        if blend.shrinkage and len(rows) <= REFITTED_ROWS:
            return self._with_choices_held(rows, np.arange(len(rows)))
        blend.gaussians(moments)  # refuses a singular estimate, naming its cause
        left_out = leave_one_out(moments, blend, design, self.mapper)
        if not left_out.regular:
            fact = "Without some rows a covariance is singular, so they count as errors and the log loss means nothing."
            self.notify(Notice(fact, "Train with `covariance=auto`.", warning=True))
        return left_out.log_f

    def _design(self, rows: Dataset) -> Design:
        return Design(rows.classes, self.model.schema.features, self.model.design(rows).x, rows.label, rows.weight)

    def _with_choices_held(self, rows: Dataset, fold: Indices) -> Array:
        """With the model's blend and transforms. A fold's moments are subtracted from those of all rows."""
        blend, design = _cheapest_form(blend_of(self.model), rows), self._design(rows)
        whole = None if blend.factored else Moments.of(design, blend.form)

        def scored(held: Indices) -> Array:
            rest = whole.minus(design.take(held)) if whole else None
            if rest is None:
                rest = Moments.of(design.take(fold != fold[held[0]]), blend.form)
            present = np.flatnonzero(rest.rows)
            rest = rest.among(present, tuple(rest.classes[k] for k in present))
            varying = _at_least_one(np.flatnonzero(~rest.constant))
            gaussians = blend.gaussians(rest.aligned(rest.classes, tuple(rest.features[j] for j in varying)))
            return among_all_classes(gaussians.log_likelihoods(design.x[held][:, varying]), present, len(rows.classes))

        return self._by_fold(fold, scored)

    def _refitted(self, rows: Dataset, held: Indices, options: FitOptions) -> Array:
        """With every choice made again."""
        rest = rows.take(np.delete(np.arange(len(rows)), held))
        present = np.flatnonzero(np.bincount(rest.label))
        if len(present) == 1:
            return among_all_classes(np.zeros((len(held), 1)), present, len(rows.classes))
        schema = _occurring_schema(rest)
        _at_least_one(np.arange(len(schema.features)))
        rest = rest.aligned(schema).without_empty_classes()
        options = replace(options, log=tuple(name for name in options.log if name in schema.numeric))
        if isinstance(options.select, int):
            options = replace(options, select=min(options.select, len(schema.features)))
        fit = Fitter(options, keeps_records=False).fit(TrainingSet.of(rest, options), self.model.rule.among(present))
        return among_all_classes(fit.model.log_likelihoods(rows.take(held)), present, len(rows.classes))

    def _by_fold(self, fold: Indices, scored: Callable[[Indices], Array]) -> Array:
        log_f = np.empty((len(fold), len(self.model.classes)), order="F")
        folds = [held for held in members(fold, fold.max() + 1) if len(held)]
        try:
            for held, scores in zip(folds, self.mapper(scored, folds), strict=True):
                log_f[held] = scores
        except SingularError as error:
            raise SingularError(
                error.fact if error.fact.startswith(IN_A_FOLD) else IN_A_FOLD + error.fact,
                "Train with `covariance=auto`.",
            ) from None
        return log_f


def _cheapest_form(blend: Blend, rows: Dataset) -> Blend:
    """A shrunk, shared covariance of few rows is the same as its factors, which need no large matrix."""
    is_wide = len(rows) <= REFITTED_ROWS < len(rows.schema.features)
    return replace(blend, factored=True) if is_wide and blend.form == "pooled" and blend.shrinkage else blend


def _occurring_schema(rows: Dataset) -> Schema:
    """Without the levels that no row has, and the columns that then say nothing: one value, and no holes."""
    lowest, highest = np.fmin.reduce(rows.values), np.fmax.reduce(rows.values)
    varies = (lowest < highest) | ((lowest == highest) & np.isnan(rows.values).any(axis=0))
    categories = {
        column: tuple(levels[code] for code in np.unique(codes) if code >= 0)
        for (column, levels), codes in zip(rows.schema.categories.items(), rows.codes.T, strict=True)
    }
    numeric = tuple(name for name, kept in zip(rows.schema.numeric, varies, strict=True) if kept)
    return Schema(numeric, {column: levels for column, levels in categories.items() if len(levels) > 1})


def _at_least_one(features: Indices) -> Indices:
    if not len(features):
        raise DataError("Without one of the folds, every feature is constant.")
    return features
