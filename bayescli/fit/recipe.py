"""The one way from rows to densities, which the final fit and every fold take."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, quotient
from bayescli.fit.blend import Blend, shrinkage_target
from bayescli.fit.moments import Form, Moments
from bayescli.fit.settings import WIDE
from bayescli.fit.steps.clusters import cluster_space, clusters
from bayescli.fit.steps.incomplete import Completed
from bayescli.fit.steps.selection import forward_selection
from bayescli.fit.steps.tree import Tree
from bayescli.model.dataset import Design
from bayescli.model.densities import Densities
from bayescli.model.rule import IMPOSSIBLE


@dataclass(frozen=True)
class Recipe:
    """Every choice, made."""

    blend: Blend
    transformed: bool = False
    selected: int | None = None  # features
    components: int = 1  # at most, for each class
    by_tree: bool = False  # whether the components are leaves of a tree, and not clusters


@dataclass(frozen=True, eq=False)
class Components:
    moments: Moments  # with a "class" for each
    owners: Indices

    @property
    def weights(self) -> Array:
        return self.moments.weight / np.bincount(self.owners, self.moments.weight)[self.owners]


@dataclass(frozen=True, eq=False)
class Learner:
    """Transformed and completed rows, and what has been worked out from them so far."""

    rows: Completed
    exact: Moments | None = None  # of the whole input, if these rows are a sample of it
    _densities: dict[Recipe, Densities] = field(default_factory=dict)  # only the latest
    _selections: dict[int, dict[int, float | None]] = field(default_factory=dict)
    _components: dict[tuple[int | None, int, bool, Form], Components] = field(default_factory=dict)

    def densities(self, recipe: Recipe) -> Densities:
        """Over the selected features."""
        if recipe not in self._densities:
            found = self.components(recipe)
            self._densities.clear()
            self._densities[recipe] = Densities(recipe.blend.gaussians(found.moments), found.owners, found.weights)
        return self._densities[recipe]

    def selection(self, count: int) -> dict[int, float | None]:
        if count not in self._selections:
            form: Form = "pooled" if len(self.rows.design.features) <= WIDE else "residuals"
            self._selections[count] = forward_selection(self.components(Recipe(Blend()), form).moments, count)
        return self._selections[count]

    def features(self, recipe: Recipe) -> Indices | slice:
        return np.array(sorted(self.selection(recipe.selected)), int) if recipe.selected else slice(None)

    def components(self, recipe: Recipe, form: Form | None = None) -> Components:
        form = form or recipe.blend.form
        if form == "pooled" and (
            full := self._components.get((recipe.selected, recipe.components, recipe.by_tree, "full"))
        ):
            return full
        key = recipe.selected, recipe.components, recipe.by_tree, form
        if key not in self._components:
            learner = self._keeping(np.asarray(self.features(recipe))) if recipe.selected else self
            self._components[key] = learner._divided(recipe, form)
        return self._components[key]

    def _keeping(self, features: Indices) -> Learner:
        rows = self.rows.keeping(features)
        return Learner(rows, self.exact and self.exact.aligned(self.exact.classes, rows.design.features))

    def _divided(self, recipe: Recipe, form: Form) -> Components:
        design, count = self.rows.design, recipe.components
        if count == 1:
            return Components(self._class_moments(form), np.arange(len(design.classes)))
        component, owners = (
            self._tree.components(count) if recipe.by_tree else clusters(self._cluster_space, design.label, count)
        )
        moments = self.rows.moments(form, tuple(design.classes[k] for k in owners), component)
        return Components(replace(moments, target=self._target), owners)

    @cached_property
    def _target(self) -> Array:
        """That of the classes. Within components, an indicator may hardly vary at all."""
        return shrinkage_target(self.rows.moments("diagonal"), Blend(mle=True))

    def _class_moments(self, form: Form) -> Moments:
        if self.exact and self.exact.serves(form):
            return self.exact
        own = self.rows.moments(form)
        if self.exact is None or own.residuals is None:
            return own
        # Too wide for a whole matrix: the means and variances are the input's, and the correlations the sample's.
        return replace(self.exact, residuals=own.residuals * np.sqrt(quotient(self.exact.pooled, own.pooled)))

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self.rows.design)

    @cached_property
    def _cluster_space(self) -> Array:
        return cluster_space(self.rows.design)


def with_present_classes(design: Design) -> tuple[Design, Indices]:
    """Without the classes that have no row, and where the others stood."""
    present = np.flatnonzero(np.bincount(design.label))
    if len(present) == len(design.classes):
        return design, present
    classes = tuple(design.classes[k] for k in present)
    return replace(design, classes=classes, label=np.searchsorted(present, design.label)), present


def among_all_classes(log_f: Array, present: Indices, classes: int) -> Array:
    """(rows, classes), with no chance for a class that the fit did not have."""
    if len(present) == classes:
        return log_f
    widened = np.full((len(log_f), classes), IMPOSSIBLE, order="F")
    widened[:, present] = log_f
    return widened
