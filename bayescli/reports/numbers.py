"""Numbers as people read them."""

import math


def number(value: float, digits: int = 4) -> str:
    """To that many significant digits, though a whole part under a thousand million is never rounded."""
    if math.isnan(value):
        return "-"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def count(value: float) -> str:
    return f"{value:,.0f}" if float(value).is_integer() else f"{value:,.2f}" if value >= 1 else number(value)


def percent(share: float | None, digits: int = 3) -> str:
    if share is None or math.isnan(share):
        return "-"
    digits = min(digits, 2) if share < 0.01 else digits
    return "0%" if share == 0 else f"{100 * share:#.{digits}g}".rstrip(".") + "%"


def p_value(p: float) -> str:
    return "<1e-300" if p < 1e-300 else number(p, 2 if p < 0.01 else 3)


def known_digits(value: float, standard_error: float, most: int = 6) -> str:
    """No digit beyond the first uncertain one. A rough estimate bears a ~, and one never observed is a bound."""
    if standard_error == 0:
        return number(value, most)
    if value == 0:
        return f"<{3 * standard_error:.0e}"
    if standard_error > 0.3 * abs(value):
        return f"~{value:.0e}" if abs(value) < 1e-3 else f"~{value:.1g}"
    digits = min(most, math.floor(math.log10(abs(value))) - math.floor(math.log10(standard_error)) + 1)
    return f"{value:#.{digits}g}".replace(".e", "e").rstrip(".")


def with_error(value: float, standard_error: float, unit: str = "") -> str:
    spread = f" ± {standard_error:.1g}{unit}" if standard_error and value else ""
    return known_digits(value, standard_error) + unit + spread
