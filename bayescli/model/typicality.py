"""How typical a row is of each class: the share of the class's own new rows that would lie further from it."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.model import Model

NO_FREEDOM_LOST = 1e7  # degrees of freedom at which F is chi-square


class Typicality:
    """Over the numeric features that a row has. Each tail is that of D² = scale · d · F(d, freedom)."""

    def __init__(self, model: Model) -> None:
        self.model, self.features = model, model.schema.numeric_features
        whole = len(self.features) in (0, len(model.features))
        self._densities = model.densities if whole else model.densities.marginal(self.features)
        self._is_whole = whole

    def distances2(self, z: Array) -> tuple[Array, Indices]:
        """(rows, classes), and how many features each row's are over."""
        if not len(self.features):
            return np.zeros((len(z), len(self.model.classes))), np.zeros(len(z), int)
        z = z if self._is_whole else z[:, self.features]
        return self._densities.distances2(z), len(self.features) - np.count_nonzero(np.isnan(z), axis=1)

    def tail(self, distance2: Array, known: Indices, k: int) -> Array:
        """For squared distances to class k; NaN for a row with no numeric feature."""
        from scipy.special import chdtrc, fdtrc

        tails = np.full(len(known), np.nan)
        for d in np.flatnonzero(np.bincount(known)[1:]) + 1:
            rows, (scale, freedom) = known == d, self._distribution(k, int(d))
            statistic = distance2[rows] / scale
            tails[rows] = chdtrc(d, statistic) if freedom >= NO_FREEDOM_LOST else fdtrc(d, freedom, statistic / d)
        return tails

    def _distribution(self, k: int, d: int) -> tuple[float, float]:
        from scipy.special import fdtri

        model, training = self.model, self.model.training
        if training and training.distances:
            return training.distances.medians[k] / float(fdtri(d, self._matched_freedom, 0.5)), self._matched_freedom
        if model.counts is None or self._textbook_name not in ("full", "shared"):
            return 1.0, np.inf
        # Hotelling's T², for a new row against a mean and a covariance that are estimates.
        n_k = model.counts[k]
        rows, means = (n_k, 1) if self._textbook_name == "full" else (model.counts.sum(), len(model.classes))
        divisor, freedom = rows - (0 if training and training.mle else means), rows - means - d + 1
        return (divisor * (n_k + 1) / (n_k * freedom), freedom) if freedom > 0 else (1.0, np.inf)

    @cached_property
    def _textbook_name(self) -> str | None:
        model, gaussians = self.model, self.model.densities.as_gaussians()
        if gaussians is None:
            return None
        if model.training:
            return model.training.textbook_name
        return None if gaussians.diagonal and gaussians.dimension > 1 else "shared" if gaussians.shared else "full"

    @cached_property
    def _matched_freedom(self) -> float:
        """That of the F whose upper quantile is as far above its median as the held-out rows' was."""
        from scipy.special import fdtri

        held_out = self.model.training.distances if self.model.training else None
        assert held_out is not None
        freedoms, d = np.geomspace(1e5, 0.5, 200), len(self.features)
        spreads = fdtri(d, freedoms, held_out.level) / fdtri(d, freedoms, 0.5)
        return float(np.exp(np.interp(held_out.spread, spreads, np.log(freedoms))))
