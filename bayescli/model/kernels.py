"""Fast formulas for the log likelihoods of complete rows under several Gaussians: the inner loop of `classify`.

Each formula takes z, whose columns are the rows less a centre, under a leading 1 that lets a matrix product add its own
constants. It returns (Gaussians, rows), up to a term that all the Gaussians share.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayescli.arrays import Array, slices
from bayescli.model.covariance import Covariance, Diagonal, Full

PANEL_ROWS = 48  # of the triangular whiteners, that are multiplied at once
MAX_LINEAR_CONSTANT = 1e6  # beyond this, the linear scores of neighbours would differ only in their last digits
MIN_BATCH_ROWS = 256  # fewer would not repay reading the coefficients once more
VERY_WIDE = 4096  # features, from which a batch of so many rows would take over 8 MB
MIN_WIDE_BATCH_ROWS = 8


@dataclass(frozen=True, eq=False)
class Kernel:
    """A formula, applied to batches of rows that stay in the cache."""

    formula: Callable[[Array], Array]
    centre: Array
    gaussians: int
    cells_per_row: int  # that the formula works on

    def log_likelihoods(self, x: Array) -> Array:
        """Return (rows, Gaussians). A row that has a missing cell, or that overflows, gets no finite scores."""
        rows, features = x.shape
        least = MIN_BATCH_ROWS if features < VERY_WIDE else MIN_WIDE_BATCH_ROWS
        log_f = np.empty((self.gaussians, rows))
        for part in slices(rows, self.cells_per_row, least=least):
            z = np.empty((1 + features, part.stop - part.start))
            z[0] = 1
            np.subtract(x[part].T, self.centre[:, None], out=z[1:])
            log_f[:, part] = self.formula(z)
        return log_f.T


def fastest_kernel(means: Array, covariances: Sequence[Covariance], centre: Array, shared: bool) -> Kernel | None:
    """Return the kernel that suits the covariances, or None if none does."""
    gaussians, features = means.shape
    offsets = means - centre
    if shared:
        constants = -covariances[0].distance2(offsets) / 2
        if gaussians == 2 or abs(constants).max() < MAX_LINEAR_CONSTANT:
            coefficients = np.column_stack([constants, covariances[0].solve(offsets)])
            return Kernel(partial(np.matmul, coefficients), centre, gaussians, features + gaussians)
    log_dets = np.array([[covariance.log_det] for covariance in covariances])
    if isinstance(covariances[0], Diagonal):
        precisions = [covariance.precision for covariance in covariances]
        return Kernel(partial(_diagonal, offsets, precisions, log_dets), centre, gaussians, features + gaussians)
    if isinstance(covariances[0], Full):
        formula = partial(_quadratic, _panels(offsets, covariances), log_dets)
        return Kernel(formula, centre, gaussians, gaussians * min(features, PANEL_ROWS))
    return None


def _diagonal(offsets: Array, precisions: list[Array], log_dets: Array, z: Array) -> Array:
    distance2 = np.empty((len(offsets), z.shape[1]))
    gap = np.empty_like(z[1:])
    for k, precision in enumerate(precisions):
        np.subtract(z[1:], offsets[k, :, None], out=gap)
        distance2[k] = precision @ np.square(gap, out=gap)
    return -(distance2 + log_dets) / 2


def _quadratic(panels: list[Array], log_dets: Array, z: Array) -> Array:
    total = log_dets
    for panel in panels:
        white = (panel @ z[: panel.shape[-1]]).reshape(len(log_dets), -1, z.shape[1])
        total = total + np.einsum("kdn,kdn->kn", white, white)
    return -total / 2


def _panels(offsets: Array, covariances: Sequence[Covariance]) -> list[Array]:
    """Return the whiteners of all the Gaussians, stacked, in bands that leave out the zeros above the diagonal."""
    features = offsets.shape[1]
    whiteners = []
    for offset, covariance in zip(offsets, covariances, strict=True):
        assert isinstance(covariance, Full)
        whiteners.append(np.column_stack([covariance.whitener @ -offset, covariance.whitener]))
    if features <= PANEL_ROWS:
        # A product for each Gaussian stays too small for BLAS to start threads that compete with ours.
        return [np.stack(whiteners)]
    return [
        np.concatenate([whitener[start : start + PANEL_ROWS, : 1 + start + PANEL_ROWS] for whitener in whiteners])
        for start in range(0, features, PANEL_ROWS)
    ]
