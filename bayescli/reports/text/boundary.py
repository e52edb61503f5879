"""The report of `boundary`, for people."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bayescli.model.model import Model
from bayescli.names import Names, counted, listed
from bayescli.reports.numbers import number
from bayescli.reports.text.model import cost_lines
from bayescli.reports.text.page import Grid, Page, advice, heading, paragraph, remark, terms
from bayescli.results import BoundaryReport
from bayescli.theory.boundary import Boundary, Equation

MOST_EQUATIONS = 6
MOST_PAIRS = 30
MOST_FUNCTIONS = 30
DIGITS = 6

_KINDS = {"ellipse": "an ellipse", "lines": "two lines", "points": "cut points", "none": "no boundary"}


def boundary_page(report: BoundaryReport, functions: bool) -> Page:
    model = report.model
    if len(model.features) < len(report.whole.features):
        yield heading(f"The rule for {listed(model.features)} alone")
        yield remark(f"The whole model has {len(report.whole.features)} features, and may decide otherwise.")
    yield from _functions(report) if functions else _pairs(report)
    if model.densities.as_gaussians() is None:
        yield advice("A class of several Gaussians has no equation. For one, train with `components=1`.", "")
    if report.regions:
        yield heading(f"Decisions along '{model.features[0]}'")
        digits = max(found.log_odds.digits if found.log_odds else DIGITS for found in report.boundaries)
        rows = [[number(r.start, digits), number(r.end, digits), model.classes[r.winner]] for r in report.regions]
        yield Grid(["From", "To", "Decision"], rows, keys=0, words=[2])
    yield from cost_lines(model)


def _functions(report: BoundaryReport) -> Page:
    model, functions = report.model, (report.discriminants or [])[:MOST_FUNCTIONS]
    if not functions:
        return
    is_linear = functions[0].quadratic is None
    yield heading("Fisher's linear discriminant functions" if is_linear else "Quadratic discriminant functions")
    if is_linear:
        yield from coefficient_table(model.classes[:MOST_FUNCTIONS], functions, model.formulas)
    else:
        for name, function in zip(model.classes, functions, strict=False):
            yield from equation_lines(f"score({name})", function, model.formulas)
    yield remark("The class with the highest score is the likeliest. Each constant includes the log of the prior.")
    if len(functions) < len(model.classes):
        yield remark(f"These are the first {MOST_FUNCTIONS} classes. CSV and JSON output have them all.")


def _pairs(report: BoundaryReport) -> Page:
    model, boundaries = report.model, report.boundaries
    if any(math.isnan(found.threshold) for found in boundaries):
        cause = "These costs depend on the decision, so the real boundaries are not quadratic."
        if model.rule.pairwise:
            cause = "Under these costs an error pays better than a right decision."
        yield paragraph(
            f"{cause} Each equation is 0 where its two posteriors are equal; plots and regions follow the real rule.",
            "yellow",
        )
    if len(boundaries) > MOST_EQUATIONS:
        yield from _overview(report)
    else:
        for found in boundaries:
            yield from _equation(found, model)
    if len(model.classes) > 2 and not report.regions:
        yield paragraph("")
        yield remark("Each boundary weighs two classes alone; a row goes to the class that beats all the others.")


def _equation(found: Boundary, model: Model) -> Page:
    a, b = found.classes
    yield heading(f"'{a}' against '{b}': {_KINDS.get(found.kind, f'a {found.kind}')}")
    if found.log_odds is None:
        yield paragraph(_sides(found).replace("where this is", f"where log P({a} | x) / P({b} | x) is"))
        return
    yield from equation_lines(f"log P({a} | x) / P({b} | x)", found.log_odds, model.formulas)
    yield paragraph(_sides(found))
    if found.roots:
        roots = " and ".join(number(root, found.log_odds.digits) for root in found.roots)
        yield paragraph(
            f"{'It is 0' if math.isnan(found.threshold) else 'The cut is'} at {model.features[0]} = {roots}."
        )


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
    classes, features, chosen = len(report.model.classes), report.model.features, report.boundaries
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
            features[found.log_odds.influence.argmax()] if found.log_odds else "-",
        ]
        for found in chosen
    ]
    yield Grid(["Above", "Below", "Kind", "Threshold", "Distance", "Steepest along"], rows, keys=2, words=[2, 5])
    yield remark("The first class wins where its log odds to the second are above the threshold.")
    yield advice("Use `classes=A,B` for one pair's equation. CSV and JSON output have every coefficient.")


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
