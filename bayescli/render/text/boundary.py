"""The report of `boundary`, for people."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from bayescli.names import Names, counted, listed
from bayescli.render.numbers import number
from bayescli.render.text.model import cost_lines
from bayescli.render.text.page import Grid, Page, heading, paragraph, remark, terms
from bayescli.results import BoundaryReport
from bayescli.theory.boundary import Boundary

MOST_EQUATIONS = 6
MOST_TERMS = 15
MOST_FEATURES = 30
MOST_PAIRS = 30
DIGITS = 6

_ARTICLES = {"ellipse": "an ellipse", "lines": "two lines", "points": "cut points", "none": "no boundary"}


def boundary_page(report: BoundaryReport, pair_advice: str) -> Page:
    model, boundaries = report.model, report.boundaries
    if len(model.features) < len(report.all_features):
        yield heading(f"Another classifier: {listed(model.features)} alone, of {len(report.all_features)} features")
    if any(math.isnan(found.threshold) for found in boundaries):
        yield paragraph(
            (
                "Under these costs an error pays better than a right decision. "
                if model.rule.pairwise
                else "These costs depend on the decision, so the real boundaries are not quadratic. "
            )
            + "Each equation is 0 where its two posteriors are equal; plots and regions follow the real rule.",
            "yellow",
        )
    if len(boundaries) > MOST_EQUATIONS:
        yield from _overview(report)
        yield remark(f"{pair_advice} CSV and JSON output have every coefficient.")
    elif max(_size(found) for found in boundaries) > MOST_TERMS:
        yield from _coefficients(boundaries, model.features)
    else:
        for found in boundaries:
            yield from _equation(found, model.features)
    if len(model.classes) > 2 and not report.regions:
        yield paragraph("")
        yield remark("Each equation weighs two classes alone; a row goes to the class that beats all the others.")
    if report.regions:
        yield heading(f"Decisions along '{model.features[0]}'")
        digits = max(found.digits for found in boundaries)
        rows = [[number(r.start, digits), number(r.end, digits), model.classes[r.winner]] for r in report.regions]
        yield Grid(["From", "To", "Decision"], rows, keys=0, words=[2])
    yield from cost_lines(model)


def _size(found: Boundary) -> int:
    d, quadratic = len(found.linear), found.quadratic
    return 1 + d + (0 if quadratic is None else d if quadratic.ndim == 1 else d * (d + 1) // 2)


def _equation(found: Boundary, features: Names) -> Page:
    a, b = found.classes
    yield heading(f"'{a}' against '{b}': {_ARTICLES.get(found.kind, f'a {found.kind}')}")
    if math.isfinite(found.constant):
        parts = [
            f"{'-' if value < 0 else '+'} {number(abs(value), found.digits)}" + (f"·{name}" if name else "")
            for value, name in _terms(found, features)
            if value
        ] or ["0"]
        parts[0] = parts[0].replace(" ", "", 1).removeprefix("+")
        yield from terms(f"log P({a} | x) / P({b} | x) =", parts)
    yield paragraph(_sides(found))
    if found.roots:
        roots = " and ".join(number(root, found.digits) for root in found.roots)
        yield paragraph(f"{'It is 0' if math.isnan(found.threshold) else 'The cut is'} at {features[0]} = {roots}.")


def _terms(found: Boundary, features: Names) -> Iterator[tuple[float, str]]:
    names = [name if name.replace(".", "_").isidentifier() else f"[{name}]" for name in features]
    if found.quadratic is not None:
        quadratic = np.diag(found.quadratic) if found.quadratic.ndim == 1 else found.quadratic
        yield from ((quadratic[i, i], f"{name}²") for i, name in enumerate(names))
        for i, j in zip(*np.triu_indices(len(names), 1), strict=True):
            yield 2 * quadratic[i, j], f"{names[i]}·{names[j]}"
    yield from zip(found.linear, names, strict=True)
    yield found.constant, ""


def _sides(found: Boundary) -> str:
    a, b = found.classes
    if math.isnan(found.threshold):
        return f"'{a}' is the likelier where this is above 0, and '{b}' where it is below."
    if found.winner is not None:
        return f"'{found.winner}' wins everywhere."
    sides = f"'{a}' wins where this is above {number(found.threshold, DIGITS)}, and '{b}' where it is below."
    cut = found.likelihood_ratio_threshold
    return sides + (f" On the log likelihood ratio, that cut is {number(cut, DIGITS)}." if abs(cut) > 1e-12 else "")


def _overview(report: BoundaryReport) -> Page:
    classes, features = len(report.model.classes), report.model.features
    chosen = report.boundaries
    if len(chosen) > MOST_PAIRS:
        chosen = sorted(chosen, key=lambda found: found.mahalanobis)[:MOST_PAIRS]
    pairs = classes * (classes - 1) // 2
    yield heading(
        f"Boundaries of the {len(chosen)} closest of {pairs:,} pairs" if len(chosen) < pairs else "Boundaries"
    )
    rows = [
        [
            *found.classes,
            found.kind,
            number(found.threshold),
            number(found.mahalanobis),
            features[found.influence.argmax()],
        ]
        for found in chosen
    ]
    yield Grid(["Above", "Below", "Kind", "Threshold", "Distance", "Steepest along"], rows, keys=2, words=[2, 5])
    yield remark("The first class wins where its log odds to the second are above the threshold.")


def _coefficients(boundaries: list[Boundary], features: Names) -> Page:
    steepest = np.sort(np.argsort(-np.max([f.influence for f in boundaries], axis=0), kind="stable")[:MOST_FEATURES])
    for found in boundaries:
        a, b = found.classes
        yield heading(f"log P({a} | x) / P({b} | x): {_ARTICLES.get(found.kind, f'a {found.kind}')}")
        squares = (
            found.quadratic if found.quadratic is None or found.quadratic.ndim == 1 else found.quadratic.diagonal()
        )
        columns = [found.linear] + ([] if squares is None else [squares])
        rows = [[features[j], *(number(column[j], found.digits) for column in columns)] for j in steepest]
        rows.append(["(constant)", number(found.constant, found.digits), *[""] * (len(columns) - 1)])
        yield Grid(["Term", "Times x", "Times x²"][: 1 + len(columns)], rows)
        yield paragraph(_sides(found))
    hidden = [counted(len(features) - len(steepest), "flatter feature")] if len(steepest) < len(features) else []
    if any(found.quadratic is not None and found.quadratic.ndim == 2 for found in boundaries):
        hidden.append("the products of two features")
    if hidden:
        yield remark(f"Not shown: {' and '.join(hidden)}. CSV and JSON output have every coefficient.")
