"""How typical a row is of each class: the share of the class's own new rows that would lie further from it."""

from functools import cached_property

import numpy as np
lazy from scipy.special import chdtrc, fdtrc, fdtri

from bayescli.arrays import Array, Indices
from bayescli.model.model import Model

CHI_SQUARE_FREEDOM = 1e7  # degrees of freedom from which F is as good as chi-square
# The degrees of freedom among which held-out distances are matched: from normal tails to very heavy ones.
MATCHED_FREEDOMS = np.geomspace(1e5, 0.5, 200)


class Typicality:
    """Each tail is that of D² = scale · d · F(d, freedom), over the d numeric features that a row has."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._features = model.schema.numeric_features
        self._is_marginal = 0 < len(self._features) < len(model.features)
        self._densities = model.densities.marginal(self._features) if self._is_marginal else model.densities
        self._held_out = model.training.distances if model.training else None

    def distances2(self, z: Array) -> tuple[Array, Indices]:
        """Return the squared distances as (rows, classes), and the number of numeric features that each row has."""
        if not len(self._features):
            return np.zeros((len(z), len(self._model.classes))), np.zeros(len(z), int)
        if self._is_marginal:
            z = z[:, self._features]
        known = len(self._features) - np.count_nonzero(np.isnan(z), axis=1)
        return self._densities.distances2(z), known

    def tail(self, distance2: Array, known: Indices, k: int) -> Array:
        """Return the typicality of rows at those squared distances from class k, or NaN if no feature is known."""
        tails = np.full(len(known), np.nan)
        for d in np.flatnonzero(np.bincount(known)[1:]) + 1:
            rows = known == d
            scale, freedom = self._scale_and_freedom(k, int(d))
            statistic = distance2[rows] / scale
            tails[rows] = chdtrc(d, statistic) if freedom >= CHI_SQUARE_FREEDOM else fdtrc(d, freedom, statistic / d)
        return tails

    def _scale_and_freedom(self, k: int, d: int) -> tuple[float, float]:
        if self._held_out:
            freedom = self._matched_freedom
            return self._held_out.medians[k] / float(fdtri(d, freedom, 0.5)), freedom
        return self._hotelling(k, d) or (1.0, np.inf)

    def _hotelling(self, k: int, d: int) -> tuple[float, float] | None:
        """Return the scale and freedom of Hotelling's T², which allows for the mean and covariance being estimates.

        It holds only for a textbook estimate from enough rows.
        """
        model = self._model
        estimate = _textbook_name(model)
        if model.counts is None or estimate not in ("full", "shared"):
            return None
        n_k = model.counts[k]
        rows = n_k if estimate == "full" else model.counts.sum()
        means = 1 if estimate == "full" else len(model.classes)
        divisor = rows if model.training and model.training.mle else rows - means
        freedom = rows - means - d + 1
        if freedom <= 0:
            return None
        return divisor * (n_k + 1) / (n_k * freedom), float(freedom)

    @cached_property
    def _matched_freedom(self) -> float:
        """The freedom of the F whose upper quantile is as far above its median as that of the held-out rows was."""
        assert self._held_out is not None
        d = len(self._features)
        spreads = fdtri(d, MATCHED_FREEDOMS, self._held_out.level) / fdtri(d, MATCHED_FREEDOMS, 0.5)
        return float(np.exp(np.interp(self._held_out.spread, spreads, np.log(MATCHED_FREEDOMS))))


def _textbook_name(model: Model) -> str | None:
    """Return the name of the estimate, which a hand-written model shows by its form. A blend or a mixture has none."""
    gaussians = model.densities.as_gaussians()
    if gaussians is None:
        return None
    if model.training:
        return model.training.textbook_name
    if gaussians.diagonal and gaussians.dimension > 1:
        return "diagonal"
    return "shared" if gaussians.shared else "full"
