"""The report of `boundary`, for people."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.model import Model
from bayescli.names import Names, counted, listed
from bayescli.reports.numbers import ROUNDING, number
from bayescli.reports.text.model import cost_lines
from bayescli.reports.text.page import (
    CAUTION,
    SHOWN_ENTRIES,
    Grid,
    Page,
    advice,
    heading,
    paragraph,
    remark,
    wrapped_between,
)
from bayescli.results import BoundaryReport
from bayescli.theory.boundary import Boundary, Equation
from bayescli.theory.regions import Region

SHOWN_EQUATIONS = 6  # the pairs of four classes; more are summed up in a table
SHOWN_TERMS = 15  # a quadratic in four features; more go in a table
THRESHOLD_DIGITS = 6  # enough to check an exercise by

_KINDS = {"ellipse": "an ellipse", "lines": "two lines", "points": "cut points", "none": "no boundary"}


def boundary_page(report: BoundaryReport, functions: bool) -> Page:
    """Show each class's discriminant function, or else each pair's boundary."""
    model = report.model
    if len(model.features) < len(report.whole.features):
        yield heading(f"The rule for {listed(model.features)} alone")
        yield remark(f"The whole model has {len(report.whole.features)} features, and may decide otherwise.")
    if not functions:
        yield from _pairs(report)
    elif report.discriminants:
        yield from _functions(model, report.discriminants[:SHOWN_ENTRIES])
    if model.densities.as_gaussians() is None:
        yield advice("A class of several Gaussians has no equation. For one, train with `components=1`.", style="")
    if report.regions:
        yield from _regions(report, report.regions)
    yield from cost_lines(model)


def _functions(model: Model, functions: list[Equation]) -> Page:
    classes = model.classes[: len(functions)]
    if functions[0].quadratic is None:
        yield heading("Fisher's linear discriminant functions")
        yield from _coefficient_table(classes, functions, model.formulas)
    else:
        yield heading("Quadratic discriminant functions")
        for name, function in zip(classes, functions, strict=True):
            yield from _equation(f"score({name})", function, model.formulas)
    yield remark("The class with the highest score is the likeliest. Each constant includes the log of the prior.")
    if len(classes) < len(model.classes):
        yield remark(f"These are the first {len(classes)} classes. CSV and JSON output have them all.")


def _regions(report: BoundaryReport, regions: list[Region]) -> Page:
    model = report.model
    digits = max(boundary.log_odds.digits if boundary.log_odds else THRESHOLD_DIGITS for boundary in report.boundaries)
    rows = [
        [number(region.start, digits), number(region.end, digits), model.classes[region.winner]] for region in regions
    ]
    yield heading(f"Decisions along '{model.features[0]}'")
    yield Grid(["From", "To", "Decision"], rows, keys=0, text_columns=[2])


def _pairs(report: BoundaryReport) -> Page:
    model = report.model
    if any(math.isnan(boundary.threshold) for boundary in report.boundaries):
        if model.rule.pairwise:
            cause = "Under these costs an error pays better than a right decision."
        else:
            cause = "These costs depend on the decision, so the real boundaries are not quadratic."
        effect = "Each equation is 0 where its two posteriors are equal; plots and regions follow the real rule."
        yield paragraph(f"{cause} {effect}", CAUTION)
    if len(report.boundaries) > SHOWN_EQUATIONS:
        yield from _overview(model, report.boundaries)
    else:
        for boundary in report.boundaries:
            yield from _pair(model, boundary)
    if len(model.classes) > 2 and not report.regions:
        yield paragraph("")
        yield remark("Each boundary weighs two classes alone; a row goes to the class that beats all the others.")


def _pair(model: Model, boundary: Boundary) -> Page:
    a, b = boundary.classes
    kind = _KINDS.get(boundary.kind, f"a {boundary.kind}")
    log_odds = f"log P({a} | x) / P({b} | x)"
    yield heading(f"'{a}' against '{b}': {kind}")
    if boundary.log_odds is None:
        yield paragraph(_sides(boundary, log_odds))
        return
    yield from _equation(log_odds, boundary.log_odds, model.formulas)
    yield paragraph(_sides(boundary, "this"))
    if boundary.roots:
        subject = "It is 0" if math.isnan(boundary.threshold) else "The cut is"
        roots = " and ".join(number(root, boundary.log_odds.digits) for root in boundary.roots)
        yield paragraph(f"{subject} at {model.features[0]} = {roots}.")


def _sides(boundary: Boundary, log_odds: str) -> str:
    """Say which class wins where. `log_odds` are the words that stand for the pair's log odds."""
    a, b = boundary.classes
    if math.isnan(boundary.threshold):
        return f"'{a}' is the likelier where {log_odds} is above 0, and '{b}' where it is below."
    if boundary.winner is not None:
        return f"'{boundary.winner}' wins everywhere."
    threshold = number(boundary.threshold, THRESHOLD_DIGITS)
    words = f"'{a}' wins where {log_odds} is above {threshold}, and '{b}' where it is below."
    cut = boundary.likelihood_ratio_threshold
    if abs(cut) > ROUNDING:
        words += f" On the log likelihood ratio, that cut is {number(cut, THRESHOLD_DIGITS)}."
    return words


def _overview(model: Model, boundaries: list[Boundary]) -> Page:
    if len(boundaries) > SHOWN_ENTRIES:
        boundaries = sorted(boundaries, key=lambda boundary: boundary.mahalanobis)[:SHOWN_ENTRIES]
    pairs = math.comb(len(model.classes), 2)
    if len(boundaries) < pairs:
        yield heading(f"Boundaries of the {len(boundaries)} closest of {pairs:,} pairs")
    else:
        yield heading("Boundaries")
    rows = [
        [
            *boundary.classes,
            boundary.kind,
            number(boundary.threshold),
            number(boundary.mahalanobis),
            model.features[boundary.log_odds.influence.argmax()] if boundary.log_odds else "-",
        ]
        for boundary in boundaries
    ]
    yield Grid(["Above", "Below", "Kind", "Threshold", "Distance", "Steepest along"], rows, keys=2, text_columns=[2, 5])
    yield remark("The first class wins where its log odds to the second are above the threshold.")
    yield advice("Use `classes=A,B` for one pair's equation. CSV and JSON output have every coefficient.")


def _equation(left_side: str, equation: Equation, features: Names) -> Page:
    """Show a polynomial as a formula or, if that would be long, as a table."""
    squares = 0 if equation.quadratic is None else len(features)
    if 1 + len(features) + squares + _number_of_products(equation) > SHOWN_TERMS:
        yield paragraph(f"The terms of {left_side}:")
        yield from _coefficient_table(["Coefficient"], [equation], features)
    elif math.isfinite(equation.constant):
        yield from wrapped_between(f"{left_side} =", _signed_terms(equation, features) or ["0"])


def _squares(quadratic: Array) -> Array:
    """Return the coefficient of each feature's square."""
    return quadratic if quadratic.ndim == 1 else quadratic.diagonal()


def _number_of_products(equation: Equation) -> int:
    """Count the terms that multiply two different features."""
    if equation.quadratic is None or equation.quadratic.ndim == 1:
        return 0
    return math.comb(len(equation.quadratic), 2)


def _signed_terms(equation: Equation, features: Names) -> list[str]:
    """Return the terms that are not 0, such as "-2·x²", "+ 3·x" and "- 1"."""
    terms: list[str] = []
    for coefficient, monomial in _terms(equation, features):
        if coefficient == 0:
            continue
        term = number(abs(coefficient), equation.digits)
        if monomial:
            term += f"·{monomial}"
        if terms:
            terms.append(f"- {term}" if coefficient < 0 else f"+ {term}")
        else:
            terms.append(f"-{term}" if coefficient < 0 else term)
    return terms


def _terms(equation: Equation, features: Names) -> Iterator[tuple[float, str]]:
    """Yield each coefficient and what it multiplies."""
    names = [_as_variable(name) for name in features]
    quadratic = equation.quadratic
    if quadratic is not None:
        for coefficient, name in zip(_squares(quadratic), names, strict=True):
            yield coefficient, f"{name}²"
        if quadratic.ndim == 2:
            for i, j in zip(*np.triu_indices(len(names), 1), strict=True):
                yield 2 * quadratic[i, j], f"{names[i]}·{names[j]}"
    yield from zip(equation.linear, names, strict=True)
    yield equation.constant, ""


def _as_variable(name: str) -> str:
    """Put brackets round a name that would not read as one thing in a formula."""
    is_word = name.replace(".", "_").isidentifier()
    return name if is_word or name.endswith(")") else f"[{name}]"


def _coefficient_table(titles: Sequence[str], equations: Sequence[Equation], features: Names) -> Page:
    """Show a column for each equation. What is left out is said first, where a reader who copies it will see it."""

    def row(term: str, values: Iterable[float]) -> list[str]:
        return [term, *(number(value, equation.digits) for value, equation in zip(values, equations, strict=True))]

    steepest = _steepest_features(equations)
    rows = [row(features[j], (equation.linear[j] for equation in equations)) for j in steepest]
    squares = [_squares(equation.quadratic) for equation in equations if equation.quadratic is not None]
    if squares:
        rows += [row(f"{features[j]}²", (diagonal[j] for diagonal in squares)) for j in steepest]
    rows.append(row("(constant)", (equation.constant for equation in equations)))

    left_out = []
    if len(steepest) < len(features):
        left_out.append(counted(len(features) - len(steepest), "more feature"))
    if products := _number_of_products(equations[0]):
        left_out.append(counted(products, "product of two features", "products of two features"))
    if left_out:
        abridged = f"Abridged: this leaves out {' and '.join(left_out)}."
        yield paragraph(f"{abridged} CSV and JSON output have every term.", CAUTION)
    yield Grid(["Term", *titles], rows)


def _steepest_features(equations: Sequence[Equation]) -> Indices:
    """Return the features with most influence on any of the equations, in their own order."""
    influence = np.max([equation.influence for equation in equations], axis=0)
    return np.sort(np.argsort(-influence, kind="stable")[:SHOWN_ENTRIES])
