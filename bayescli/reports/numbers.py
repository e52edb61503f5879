"""Numbers as people read them."""

import math

LONGEST_WHOLE_PART = 1e9  # beyond it, an exponent is easier to read than the digits
SMALL_SHARE = 0.01  # under it, a share or a p-value gets two digits at most
LEAST_P_VALUE = 1e-300  # near where a double underflows
ROUGH_RELATIVE_ERROR = 0.3  # with more, even the first digit is in doubt
ROUNDING = 1e-12  # a share or a log odds that is nearer than this to a round value is that value


def number(value: float, digits: int = 4) -> str:
    """Round to that many significant digits, though never a whole part under a thousand million."""
    if math.isnan(value):
        return "-"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10**digits - 0.5 <= abs(value) < LONGEST_WHOLE_PART:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"  # adding 0 turns −0 into 0


def count(value: float) -> str:
    """Write a number of rows, which weights may make fractional."""
    if float(value).is_integer():
        return f"{value:,.0f}"
    return f"{value:,.2f}" if value >= 1 else number(value)


def percent(share: float | None, digits: int = 3) -> str:
    if share is None or math.isnan(share):
        return "-"
    if share == 0:
        return "0%"
    if share < SMALL_SHARE:
        digits = min(digits, 2)
    return f"{100 * share:#.{digits}g}".rstrip(".") + "%"


def p_value(p: float) -> str:
    if p < LEAST_P_VALUE:
        return f"<{LEAST_P_VALUE:g}"
    return number(p, 2 if p < SMALL_SHARE else 3)


def known_digits(value: float, standard_error: float, most: int = 6) -> str:
    """Write no digit beyond the first uncertain one. A rough estimate bears a ~, and one never observed is a bound."""
    if standard_error == 0:
        return number(value, most)
    if value == 0:
        return f"<{3 * standard_error:.0e}"
    if standard_error > ROUGH_RELATIVE_ERROR * abs(value):
        return f"~{value:.0e}" if abs(value) < 1e-3 else f"~{value:.1g}"
    certain_digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(standard_error))
    digits = min(most, certain_digits + 1)
    return f"{value:#.{digits}g}".replace(".e", "e").rstrip(".")


def with_error(value: float, standard_error: float, unit: str = "") -> str:
    """Write an estimate and, if it is uncertain, its standard error."""
    estimate = known_digits(value, standard_error) + unit
    return f"{estimate} ± {standard_error:.1g}{unit}" if standard_error and value else estimate
