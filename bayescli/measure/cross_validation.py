"""Each row's log likelihoods under a model that has not seen it, fitted with the model's own options."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bayescli.arrays import Array, Indices, Mapper
from bayescli.errors import DataError, Listener, Notice, SingularError
from bayescli.fit import tuning
from bayescli.fit.blend import Blend
from bayescli.fit.held_out import Folds, Learn, held_out
from bayescli.fit.learning import learn
from bayescli.fit.leave_one_out import can_spare, leave_one_out
from bayescli.fit.moments import Moments
from bayescli.fit.recipe import Recipe, fit, rounding
from bayescli.fit.repeats import FOLDS_IN_WORDS, Repeats
from bayescli.fit.settings import blend_of
from bayescli.fit.steps.unusable import unusable_columns
from bayescli.fit.summary import Summary
from bayescli.fit.training_set import TrainingSet
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.roles import Roles
from bayescli.names import counted, positions
from bayescli.options import FitOptions
from bayescli.options.scoring import FoldCount

FOLDS_IN_PLACE_OF_LOO = 10


@dataclass(frozen=True, eq=False)
class CrossValidation:
    model: Model
    options: FitOptions
    rows: Dataset  # labelled, usable by training, and numbered from 0
    repeats: Repeats
    mapper: Mapper
    listener: Listener

    def log_likelihoods(self, folds: FoldCount) -> tuple[Array, str]:
        """Return the calibrated log likelihoods as (rows, classes), and the name of the method."""
        rows = self.rows
        sizes = np.bincount(rows.label, minlength=len(rows.classes))
        rarest = rows.classes[sizes.argmin()]
        if not sizes.all():
            raise DataError(
                f"The data have no usable row of the class '{rarest}', so the model cannot be fitted again."
            )
        repeats = self.repeats
        if folds == "loo":
            obstacle = self._obstacle_to_leaving_out()
            if obstacle is None:
                return self.model.calibrated(self._left_out()), "loo"
            folds = min(FOLDS_IN_PLACE_OF_LOO, repeats.group_count or len(rows))
            self.listener.warn(f"{folds} folds were used in place of leave-one-out, as {obstacle}.")
        elif rows.group is None and sizes.min() < folds:
            usable = counted(int(sizes.min()), "usable row")
            fact = f"The class '{rarest}' has {usable}, too few to fill {folds} folds."
            raise DataError(fact, "Use fewer folds, or `cv=loo`.")
        return self._in_folds(folds), f"{folds}-fold"

    def _in_folds(self, count: int) -> Array:
        repeats = self.repeats
        groups = repeats.group_count
        if groups is not None and groups < max(count, 2):
            fact = f"The rows form {counted(groups, 'group')}, too few to fill {count} folds."
            raise DataError(fact, "Use fewer folds.")
        if repeats.kind in ("copies", "runs") and repeats.are_common:
            self.listener.notify(Notice(FOLDS_IN_WORDS[repeats.kind]))
        fold = repeats.folds(self.rows.label, count)
        if self.options.needs_only_moments and not self.rows.missing.any():
            return self._with_the_same_recipe(self._training_set(), fold)  # there is no choice to make again
        return self._scored(self._trained_afresh, TrainingSet.of_all(self.rows, self.options), fold)

    def _obstacle_to_leaving_out(self) -> str | None:
        repeats = self.repeats
        model = self.model
        obstacles = {
            "the model has several Gaussians a class": model.densities.is_mixture,
            "the features must be selected again without each row": model.training and model.training.candidates,
            "the level scores must be found again without each row": model.schema.scores,
            "some rows are incomplete": self.rows.missing.any() or model.schema.flagged,
            "rows repeat one another": repeats.kind != "groups" and repeats.are_common,
            "the data are too wide": blend_of(model).factored and len(self.rows) > tuning.REFITTED_ROWS,
        }
        return next((obstacle for obstacle, holds in obstacles.items() if holds), None)

    def _left_out(self) -> Array:
        """Leave out each row, or each named group, and keep the model's recipe."""
        data = self._training_set()
        groups = Repeats.named(self.rows).groups
        if groups is not None:
            if groups.max() == 0:
                raise DataError("There is only one group, so none can be left out.")
            return self._with_the_same_recipe(data, groups)
        blend = blend_of(self.model)
        moments = data.moments or Moments.of(data.design, blend.form)
        moments.check_range()
        if not can_spare(moments, blend, float(data.rows.weights.max())):
            remedy = "Weights are frequencies; for another scale, train with `mle`."
            fact = f"{counted(moments.total, 'row')} are too few to leave one out."
            raise DataError(fact, "" if self.rows.weight is None else remedy)
        if blend.shrinkage and len(self.rows) <= tuning.REFITTED_ROWS:
            return self._with_the_same_recipe(data, np.arange(len(self.rows)))

        whole = fit(Recipe(blend), data)  # refuses a singular estimate, naming its cause
        if blend.rounded:
            moments = replace(moments, rounding=rounding(data))
        left_out = leave_one_out(moments, blend, data.design, self.mapper)
        if not left_out.regular:
            fact = "Without some rows a covariance is singular, so they count as errors and the log loss means nothing."
            self.listener.warn(fact, "Train with `covariance=auto`.")
        if len(data.rows) == len(self.rows):
            return left_out.log_f
        log_f = whole.log_likelihoods(self.rows)  # the rows outside the sample are held out already
        log_f[data.rows.number] = left_out.log_f
        return log_f

    def _training_set(self) -> TrainingSet:
        """Return the rows that `train` would fit the model's recipe on: all of them, or its sample."""
        model = self.model
        options = self.options
        blend = blend_of(model)
        rows = self.rows.aligned(model.schema)
        transforms = frozenset((name, g) for name, g in model.transforms.items() if name not in model.logged)
        moments = None
        if not options.needs_only_moments:
            trained = TrainingSet.of(_summary(self.rows, options), options).under(transforms)
            if not trained.has_exact_moments(blend.form):
                rows = replace(rows.take(trained.rows.number), weight=trained.weights)
            elif (trained.rows.classes, trained.rows.schema.features) == (model.classes, model.schema.features):
                moments = trained.moments
        data = TrainingSet.of_all(rows, options).under(transforms)
        if self._blend_of_folds.factored:
            return data
        # With the moments of all its rows, a fold needs only to subtract its own.
        return replace(data, moments=moments or Moments.of(data.design, blend.form))

    @property
    def _blend_of_folds(self) -> Blend:
        blend = blend_of(self.model)
        is_wide = len(self.rows) <= tuning.REFITTED_ROWS < len(self.model.features)
        return blend.as_factors() if is_wide else blend

    def _with_the_same_recipe(self, data: TrainingSet, fold: Indices) -> Array:
        # A rare level or value may lie wholly in the held-out rows, and must not make their fold singular.
        recipe = Recipe(self._blend_of_folds, drops_constants=True)
        return self._scored(partial(fit, recipe), data, fold)

    def _trained_afresh(self, training: TrainingSet) -> Model:
        """Do all that `train` does with the rows of a fold, so that every choice is made again."""
        rows = training.rows.take(training.kept).without_empty_classes()
        if len(rows.classes) == 1:
            return fit(Recipe(Blend(shrinkage=1.0)), TrainingSet.of_all(rows, FitOptions()))
        summary = _summary(rows, self.options)
        summary = summary.without(unusable_columns(summary, self.options))
        features = len(summary.schema.features)
        if not features:
            raise DataError("Without one of the folds, every feature is constant.")
        options = replace(self.options, log=summary.roles.logged)
        if isinstance(options.select, int):
            options = replace(options, select=min(options.select, features))
        rule = self.model.rule.among(positions(summary.classes, self.model.classes))
        return learn(TrainingSet.of(summary, options), rule).model

    def _scored(self, learn_fold: Learn, data: TrainingSet, fold: Indices) -> Array:
        folds = Folds.of_every_row(data, self.rows, fold, self.mapper)
        log_f = np.empty((len(fold), len(self.model.classes)), order="F")
        try:
            log_f[folds.scored] = held_out(learn_fold, folds)
        except SingularError as error:
            raise SingularError(error.fact, "Train with `covariance=auto`.") from None
        return log_f


def _summary(rows: Dataset, options: FitOptions) -> Summary:
    """Summarise rows at hand, just as if they were read from a file."""
    roles = Roles("", rows.schema.numeric, tuple(rows.schema.categories), logged=options.log)
    return Summary.of(replace(rows, number=np.arange(len(rows))), roles, options, unlabelled=0, is_all=True)
