"""A polynomial in the features, as a formula or, if that would be long, as a table."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayescli.names import Names, counted
from bayescli.reports.numbers import number
from bayescli.reports.text.page import Grid, Page, paragraph, terms
from bayescli.theory.boundary import Equation

MOST_TERMS = 15
MOST_FEATURES = 30


def equation_lines(left: str, equation: Equation, features: Names) -> Page:
    d, quadratic = len(features), equation.quadratic
    if 1 + d + (0 if quadratic is None else d if quadratic.ndim == 1 else d * (d + 1) // 2) > MOST_TERMS:
        yield paragraph(f"The terms of {left}:")
        yield from coefficient_table([""], [equation], features)
    elif math.isfinite(equation.constant):
        parts = [
            f"{'-' if value < 0 else '+'} {number(abs(value), equation.digits)}" + (f"·{name}" if name else "")
            for value, name in _terms(equation, features)
            if value
        ] or ["0"]
        parts[0] = parts[0].replace(" ", "", 1).removeprefix("+")
        yield from terms(f"{left} =", parts)


def _terms(equation: Equation, features: Names) -> Iterator[tuple[float, str]]:
    names = [name if name.replace(".", "_").isidentifier() or name.endswith(")") else f"[{name}]" for name in features]
    if equation.quadratic is not None:
        quadratic = np.diag(equation.quadratic) if equation.quadratic.ndim == 1 else equation.quadratic
        yield from ((quadratic[i, i], f"{name}²") for i, name in enumerate(names))
        for i, j in zip(*np.triu_indices(len(names), 1), strict=True):
            yield 2 * quadratic[i, j], f"{names[i]}·{names[j]}"
    yield from zip(equation.linear, names, strict=True)
    yield equation.constant, ""


def coefficient_table(titles: Sequence[str], equations: Sequence[Equation], features: Names) -> Page:
    """A column for each equation. What is left out is said in the table, where a reader who copies it will see it."""
    steepest = np.sort(np.argsort(-np.max([e.influence for e in equations], axis=0), kind="stable")[:MOST_FEATURES])
    quadratics = [equation.quadratic for equation in equations if equation.quadratic is not None]

    def row(term: str, values: Iterator[float]) -> list[str]:
        return [term, *(number(value, e.digits) for value, e in zip(values, equations, strict=True))]

    rows = [row(features[j], (e.linear[j] for e in equations)) for j in steepest]
    if quadratics:
        rows += [row(f"{features[j]}²", (q[j] if q.ndim == 1 else q[j, j] for q in quadratics)) for j in steepest]
    rows.append(row("(constant)", (e.constant for e in equations)))
    hidden = [counted(len(features) - len(steepest), "more feature")] if len(steepest) < len(features) else []
    if quadratics and quadratics[0].ndim == 2 and len(features) > 1:
        hidden.append(
            counted(len(features) * (len(features) - 1) // 2, "product of two features", "products of two features")
        )
    if hidden:
        yield paragraph(
            f"Abridged: this leaves out {' and '.join(hidden)}. CSV and JSON output have every term.", "yellow"
        )
    yield Grid(["Term", *(title or "Coefficient" for title in titles)], rows)
