"""The means and covariances of a model file, checked and turned into densities."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bayescli.arrays import Array
from bayescli.limits import check_size
from bayescli.model.covariance import Covariance, Factored, variances_of
from bayescli.model.densities import Densities
from bayescli.model.gaussians import Gaussian, Gaussians
from bayescli.model.preferences import PRIOR_SLACK
from bayescli.storage.json_file import KeyFault, array
from bayescli.storage.model_document import ClassEntry, Component, CovarianceForm, Factors, ModelDocument


def densities_in(document: ModelDocument) -> Densities:
    found = [(k, key, part) for k, entry in enumerate(document.classes) for key, part in _components(entry, k)]
    covariances, gaussians = _covariances(document, {key: part for _, key, part in found}), []
    for (_, key, part), covariance in zip(found, covariances, strict=True):
        gaussians.append(Gaussian(array(part.mean, f"{key}.mean", (len(document.features),)), covariance))
        if not (abs(np.array([gaussians[-1].mean, gaussians[0].mean])) / 1e60 < covariance.deviations).all():
            raise KeyFault(f"{key}.mean", "is too large beside the 'covariance' to compute with")
    owners, weights = np.array([k for k, _, _ in found]), np.array([part.weight for _, _, part in found])
    totals = np.bincount(owners, weights)
    for k in np.flatnonzero(abs(totals - 1) > PRIOR_SLACK + 1e-12):
        raise KeyFault(f"classes[{k}].components", f"has weights that add up to {totals[k]:g}, not 1")
    return Densities(Gaussians(gaussians), owners, weights / np.where(abs(totals - 1) < 1e-12, 1, totals)[owners])


def _components(entry: ClassEntry, k: int) -> Iterator[tuple[str, Component]]:
    """With their keys. A class with a mean is one component."""
    if entry.components is None:
        if entry.mean is None:
            raise KeyFault(f"classes[{k}].mean", "is missing")
        yield f"classes[{k}]", Component.model_construct(weight=1.0, mean=entry.mean, covariance=entry.covariance)
    elif entry.mean is not None or entry.covariance is not None:
        raise KeyFault(f"classes[{k}].components", "cannot stand beside the class's own 'mean' or 'covariance'")
    else:
        yield from ((f"classes[{k}].components[{j}]", part) for j, part in enumerate(entry.components))


def _covariances(document: ModelDocument, parts: dict[str, Component]) -> list[Covariance]:
    """One for each component, all in one form."""
    d, shared, forms = len(document.features), document.covariance, dict[str, CovarianceForm]()
    for key, part in parts.items():
        if part.covariance is None and shared is None:
            raise KeyFault(f"{key}.covariance", "is missing")
        if part.covariance is not None and shared is not None:
            raise KeyFault(f"{key}.covariance", "cannot stand beside the shared, top-level 'covariance'")
        if part.covariance is not None:
            forms[f"{key}.covariance"] = part.covariance
    if shared is not None:
        check_size(len(document.classes), d, matrices=int(_is_matrix(shared)))
        return [_covariance(shared, "covariance", d)] * len(parts)
    needs_matrices = any(_is_matrix(form) or isinstance(form, Factors) for form in forms.values())
    check_size(len(document.classes), d, matrices=len(forms) * needs_matrices)
    covariances = [_covariance(form, key, d) for key, form in forms.items()]
    if needs_matrices:
        return [
            c if _is_matrix(f) else Covariance.of(c.matrix) for c, f in zip(covariances, forms.values(), strict=True)
        ]
    return covariances


def _is_matrix(form: CovarianceForm) -> bool:
    return isinstance(form, list) and bool(form) and isinstance(form[0], list)


def _covariance(form: CovarianceForm, key: str, d: int) -> Covariance:
    if isinstance(form, Factors):
        diagonal = _with_positive_variances(array(form.diagonal, f"{key}.diagonal", (d,)), f"{key}.diagonal")
        factors = array(form.factors, f"{key}.factors", (len(form.factors), d))
        if not (abs(factors) / 1e7 <= np.sqrt(diagonal)).all():
            raise KeyFault(f"{key}.factors", "is too large beside the 'diagonal' to compute with")
        return Factored(diagonal, factors)
    values = _with_positive_variances(array(form, key, (d, d), (d,)), key)
    if values.ndim == 1:
        return Covariance.of(values)
    deviations = np.sqrt(values.diagonal())
    if (abs(values / 2 - values.T / 2) > 1e-9 * deviations * deviations[:, None]).any():
        raise KeyFault(key, "must be symmetric")
    try:
        with np.errstate(over="ignore"):
            return Covariance.of(values / 2 + values.T / 2)
    except np.linalg.LinAlgError:
        raise KeyFault(key, "must be positive definite") from None


def _with_positive_variances(values: Array, key: str) -> Array:
    if not ((variances_of(values) > 1e-300) & (variances_of(values) < 1e300)).all():
        raise KeyFault(key, "must have positive variances (from 1e-300 to 1e300)")
    return values
