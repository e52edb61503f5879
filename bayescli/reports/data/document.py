"""What the reports for programs share. Each is a JSON document, or the rows of a long CSV table."""

from collections.abc import Iterator
from typing import Any

from bayescli.model.model import Model

Document = dict[str, Any]
Rows = Iterator[tuple[Any, ...]]


def rule_keys(model: Model) -> Document:
    return {"classes": model.classes, "priors": model.rule.priors, "costs": model.rule.costs}


def feature_keys(model: Model) -> Document:
    """A transformed feature goes by its formula, so that no script takes its numbers for raw ones."""
    return {"features": model.formulas} | ({"transforms": model.transforms} if model.transforms else {})
