"""What the rest of the program may ask of the classes' densities, whatever their form."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.gaussian import Gaussian

if TYPE_CHECKING:
    from bayescli.model.gaussians import Gaussians


class ClassDensities(ABC):
    """All classes at once, over the transformed features. Results are (rows, classes); NaN cells are integrated out."""

    dimension: int

    @abstractmethod
    def log_densities(self, x: Array) -> Array:
        """log f_k(x)"""

    @abstractmethod
    def log_likelihoods(self, x: Array) -> Array:
        """log f_k(x) up to a term that all classes share, which is quicker and stays finite far out."""

    @abstractmethod
    def distances2(self, x: Array) -> Array:
        """The squared Mahalanobis distance to each class's nearest component."""

    @abstractmethod
    def components(self, k: int) -> list[tuple[float, Gaussian]]:
        """With their weights."""

    @property
    @abstractmethod
    def overall(self) -> Gaussians:
        """Each class's mean and covariance, which are its density if it has one component."""

    @abstractmethod
    def among(self, classes: Iterable[int]) -> ClassDensities: ...

    @abstractmethod
    def marginal(self, features: Indices) -> ClassDensities: ...

    @abstractmethod
    def image(self, axes: Array, origin: Array) -> ClassDensities:
        """The densities of axes · (x − origin)."""

    def draw(self, k: int, rows: int, random: np.random.Generator) -> Array:
        weights, gaussians = zip(*self.components(k), strict=True)
        sizes = random.multinomial(rows, np.divide(weights, sum(weights))) if len(weights) > 1 else [rows]
        return np.concatenate([f.draw(size, random) for f, size in zip(gaussians, sizes, strict=True)])
