"""The one way from a training set to a model, once every choice is made. The final fit and every fold take it.

The search tries many recipes on the same folds, so each stage is remembered with its training set.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bayescli.arrays import Array, Indices, quotient
from bayescli.fit import tuning
from bayescli.fit.blend import Blend, shrinkage_target
from bayescli.fit.moments import Form, Moments
from bayescli.fit.settings import named_blend
from bayescli.fit.steps.components import Clusters, Tree
from bayescli.fit.steps.incomplete import Imputed, impute
from bayescli.fit.steps.rounding import rounding_variances
from bayescli.fit.steps.screening import adding_to, false_discovery_rate, tied_to_the_class
from bayescli.fit.steps.selection import forward_selection
from bayescli.fit.training_set import ChosenTransforms, TrainingSet
from bayescli.memo import remembered
from bayescli.model.densities import Densities
from bayescli.model.model import Model
from bayescli.model.rule import Rule
from bayescli.names import positions

type Selection = int | Literal["screen"] | None  # so many features stepwise, those that pass the screen, or all


@dataclass(frozen=True)
class Recipe:
    """Every choice that a fit makes."""

    blend: Blend
    transforms: ChosenTransforms = frozenset()
    selected: Selection = None
    components: int = 1  # at most, for each class
    by_tree: bool = False  # whether the components are leaves of a tree, and not clusters
    drops_constants: bool = False  # whether a feature that has one value in all the rows is left out


@dataclass(frozen=True, eq=False)
class Components:
    moments: Moments  # with a "class" for each component
    owners: Indices  # each component's class

    @property
    def weights(self) -> Array:
        """Each component's share of its class."""
        return self.moments.weight / np.bincount(self.owners, self.moments.weight)[self.owners]


def fit(recipe: Recipe, data: TrainingSet) -> Model:
    """Return the model of the classes that have rows. It is not calibrated, and its priors are the classes' shares."""
    return _model(data.under(recipe.transforms), recipe)


@remembered
def selection(data: TrainingSet, count: int) -> dict[int, float | None]:
    """Return the selected features in their order of entry, each with its F to enter."""
    return forward_selection(_moments_to_select_by(data), count)


def selected_features(data: TrainingSet, selected: Selection) -> Indices:
    if selected == "screen":
        return _screened_features(data)
    return np.array(sorted(selection(data, selected))) if selected else np.arange(len(data.rows.schema.features))


@remembered
def _screened_features(data: TrainingSet) -> Indices:
    """Return the features of the columns that show a sign of the class, or that the user named. There is always one."""
    schema = data.rows.schema
    passes, p = tied_to_the_class(data.rows, data.held_out[1] if data.held_out else np.empty(0, int))
    numeric = len(schema.numeric)  # whose features come first, in their order
    if passes[:numeric].any() and not passes[:numeric].all():
        clearest = np.argsort(p[:numeric], kind="stable")
        entered = clearest[passes[clearest]][: tuning.PARTIAL_F_FEATURES]
        level = false_discovery_rate(len(data.rows)) / len(passes)
        passes[:numeric] |= adding_to(_moments_to_select_by(data), entered, level)[:numeric]
    passes[p.argmin()] = True
    passes[positions(set(data.options.named) & set(schema.columns), schema.columns)] = True
    return np.flatnonzero(passes[schema.owners])


def _moments_to_select_by(data: TrainingSet) -> Moments:
    form: Form = "pooled" if len(data.rows.schema.features) <= tuning.WIDE_FEATURES else "residuals"
    return components(data, Recipe(Blend()), form).moments


def components(data: TrainingSet, recipe: Recipe, form: Form) -> Components:
    """Return the components over the selected features. The rows must be under the recipe's transforms."""
    known = _components_so_far(data, recipe.selected, recipe.components, recipe.by_tree)
    if form == "pooled" and "full" in known:
        return known["full"]
    if form not in known:
        found = _divided(data, recipe, form)
        if data.options.is_auto:
            variances = rounding(data)[selected_features(data, recipe.selected)]
            found = replace(found, moments=replace(found.moments, rounding=variances))
        known[form] = found
    return known[form]


@remembered
def rounding(data: TrainingSet) -> Array:
    """Return each feature's rounding variance. It owes nothing to the labels, so the folds share it."""
    return rounding(data.held_out[0]) if data.held_out else rounding_variances(data.design)


@remembered
def filled_without_labels(data: TrainingSet) -> Array:
    """Return the rows with each missing cell filled without regard to the class, which a held-out row must hide."""
    unlabelled = replace(data.design, classes=("",), label=np.zeros(len(data.design.x), int))
    return impute(unlabelled, None, *tuning.FILLING_EM).design.x


@remembered
def _model(data: TrainingSet, recipe: Recipe) -> Model:
    found = components(data, recipe, recipe.blend.form)
    moments = found.moments
    features = selected_features(data, recipe.selected)
    varying = np.flatnonzero(~moments.constant)
    if recipe.drops_constants and 0 < len(varying) < len(features):
        moments = moments.keeping(varying)
        features = features[varying]
    schema = data.schema
    if recipe.selected or len(features) < len(schema.features):
        schema = schema.keeping(features)
    densities = Densities(recipe.blend.gaussians(moments), found.owners, found.weights)
    classes = tuple(data.rows.classes[k] for k in data.present)
    counts = np.bincount(found.owners, moments.weight)
    transforms = data.transforms
    in_order = {column: transforms[column] for column in schema.numeric if column in transforms}
    return Model(classes, schema, densities, Rule(counts / counts.sum()), in_order)


def _imputed(data: TrainingSet, selected: Selection) -> Imputed:
    """Missing cells are filled from all the features, whichever are selected."""
    imputed = _all_features_imputed(data)
    return imputed.keeping(selected_features(data, selected)) if selected else imputed


@remembered
def _all_features_imputed(data: TrainingSet) -> Imputed:
    if not data.rows.missing.any():
        return Imputed(data.design)
    blend = None if data.options.select else named_blend(data.options)
    if data.held_out is None:
        return impute(data.design, blend, *(tuning.EXACT_EM if blend else tuning.ROUGH_EM))
    if blend:
        return impute(data.design, blend, *tuning.EXACT_FOLD_EM)
    return impute(data.design, None, *tuning.ROUGH_FOLD_EM, filled_without_labels(data.held_out[0])[data.kept])


@remembered
def _components_so_far(data: TrainingSet, selected: Selection, count: int, by_tree: bool) -> dict[Form, Components]:
    return {}


def _divided(data: TrainingSet, recipe: Recipe, form: Form) -> Components:
    if recipe.components == 1:
        return Components(_class_moments(data, recipe.selected, form), np.arange(len(data.present)))
    rows = _imputed(data, recipe.selected)
    component, owners = _divider(data, recipe.selected, recipe.by_tree).components(recipe.components)
    moments = rows.divided(tuple(rows.design.classes[k] for k in owners), component).moments(form)
    return Components(replace(moments, target=_target_of_classes(data, recipe.selected)), owners)


def _class_moments(data: TrainingSet, selected: Selection, form: Form) -> Moments:
    exact = data.exact_moments
    if exact and selected:
        exact = exact.keeping(selected_features(data, selected))
    if exact and exact.serves(form):
        return exact
    own = _imputed(data, selected).moments(form)
    if exact is None or own.residuals is None:
        return own
    # Too wide for a whole matrix: the means and variances are the input's, and the correlations the sample's.
    return replace(exact, residuals=own.residuals * np.sqrt(quotient(exact.pooled, own.pooled)))


@remembered
def _divider(data: TrainingSet, selected: Selection, by_tree: bool) -> Tree | Clusters:
    design = _imputed(data, selected).design
    return Tree(design) if by_tree else Clusters(design)


@remembered
def _target_of_classes(data: TrainingSet, selected: Selection) -> Array:
    """Components shrink towards the classes' variances, since within components an indicator may hardly vary."""
    return shrinkage_target(_imputed(data, selected).moments("diagonal"), Blend(mle=True))
