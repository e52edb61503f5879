"""Priors and costs as users give them, by class name."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayescli.arrays import Array, off_diagonal
from bayescli.errors import OptionError
from bayescli.model.rule import Rule
from bayescli.names import NameIndex, Names, listed, parse_fraction, split_list, splits_at

Pair = str | tuple[str, str]  # "true:decided" stays whole until the classes are known, as a name may hold a colon

PRIOR_SLACK = 0.02  # in their sum, so that three priors of 0.33 will do
SLACK_ROUNDING = 1e-12  # so that a sum of just 0.98 or 1.02 is within the slack
SUM_ROUNDING = 1e-14  # priors that add up to 1 so nearly are kept to their last digit
MAX_SUMMED_PRIOR = 1e300  # `fsum` raises an error if it overflows


@dataclass(frozen=True)
class RuleOptions:
    """The priors and costs that replace those of a rule. None keeps the rule's own."""

    priors: Literal["equal", "estimate"] | tuple[tuple[str, float], ...] | None = None
    costs: tuple[tuple[Pair, float], ...] | None = None
    matrix_source: str | None = None  # where the costs came from, if they must cover every pair

    @classmethod
    def parse(
        cls, priors: str | Mapping[str, float] | None, costs: str | Mapping[tuple[str, str], float] | None
    ) -> RuleOptions:
        """Read texts such as "equal", "a=0.2,b=4/5" and "a:b=4", or the same as mappings."""
        given_costs = None if costs is None else _entries(costs, "cost")
        if priors is None:
            return cls(None, given_costs)
        word = str(priors).strip().casefold()
        if word == "equal":
            return cls("equal", given_costs)
        if word == "estimate":
            return cls("estimate", given_costs)
        return cls(tuple((str(name), prior) for name, prior in _entries(priors, "prior")), given_costs)

    @property
    def given(self) -> bool:
        return self.priors is not None or self.costs is not None

    def applied_to(self, rule: Rule, classes: Names) -> Rule:
        return Rule(
            rule.priors if self.priors is None else self._priors(classes),
            rule.costs if self.costs is None else self._costs(classes),
        )

    def _priors(self, classes: Names) -> Array:
        if self.priors is None or self.priors == "equal":
            return np.full(len(classes), 1 / len(classes))
        if self.priors == "estimate":
            raise OptionError("Only classify can estimate the priors of a batch.", "Give `priors` equal, or by class.")
        index = NameIndex(classes)
        priors = np.full(len(classes), np.nan)
        for name, prior in self.priors:
            k = index.position(name, "class", "the priors")
            if not np.isnan(priors[k]):
                raise OptionError(f"The priors name the class '{name}' twice.")
            priors[k] = prior
        absent = [classes[k] for k in np.flatnonzero(np.isnan(priors))]
        if absent:
            raise OptionError(f"The priors leave out {listed(absent)}.", "Give every class one; 0 is allowed.")
        return normalised_priors(priors)

    def _costs(self, classes: Names) -> Array | None:
        index = NameIndex(classes)
        costs = np.full((len(classes), len(classes)), np.nan)
        context = self.matrix_source or "the costs"
        for pair, cost in self.costs or ():
            true, decided = (index.position(name, "class", context) for name in _split_pair(pair, index))
            words = _in_words(classes[true], classes[decided])
            if not np.isnan(costs[true, decided]):
                raise OptionError(f"The cost of {words} stands twice in {context}.")
            if cost < 0 and true != decided and not self.matrix_source:
                raise OptionError(f"The cost of {words} is negative.", "To reward an error, use `cost_matrix`.")
            costs[true, decided] = cost
        unnamed = np.isnan(costs)
        if self.matrix_source and unnamed.any():
            true, decided = np.argwhere(unnamed)[0].tolist()
            raise OptionError(
                f"{context} has no cost for {_in_words(classes[true], classes[decided])}.",
                "Give it a row and a column for every class.",
            )
        zero_one = off_diagonal(len(classes))
        costs = np.where(unnamed, zero_one, costs)
        return None if np.array_equal(costs, zero_one) else costs


def normalised_priors(priors: Array) -> Array:
    """Return the priors scaled to add up to 1, or refuse them if they are far from that."""
    if (priors < 0).any():
        raise OptionError(f"A prior is negative ({priors.min():g}).")
    total = math.fsum(np.minimum(priors, MAX_SUMMED_PRIOR))
    if abs(total - 1) > PRIOR_SLACK + SLACK_ROUNDING:
        raise OptionError(f"The priors add up to {total:g}, not 1.")
    return priors if abs(total - 1) < SUM_ROUNDING else priors / total


def _in_words(true: str, decided: str) -> str:
    return f"deciding '{decided}' when '{true}' is true"


def _entries[Key](given: str | Mapping[Key, float], noun: str) -> tuple[tuple[Key | str, float], ...]:
    pairs: Iterable[tuple[Key | str, object]]
    if isinstance(given, str):
        items = split_list(given) or ("",)  # an empty text is refused as an unreadable entry
        pairs = [(key, text) for key, _, text in (item.rpartition("=") for item in items)]
    elif hasattr(given, "items"):
        pairs = given.items()
    else:
        raise OptionError(f"Each {noun} goes by class name, so give a mapping.")
    entries = []
    for key, text in pairs:
        value = parse_fraction(str(text))
        if key == "" or math.isnan(value):
            example = "equal, or a=0.2,b=0.8" if noun == "prior" else "TRUE:DECIDED=4"
            entry = f"{key}={text}" if key else text
            raise OptionError(f"Cannot read the {noun} '{entry}'.", f"Write it like {example}.")
        entries.append((key, value))
    return tuple(entries)


def _split_pair(pair: Pair, classes: NameIndex) -> tuple[str, str]:
    """Return the true class and the decided one. Of several colons, the one between two known classes divides them."""
    if isinstance(pair, tuple):
        return str(pair[0]), str(pair[1])
    splits = splits_at(":", str(pair))
    if not splits:
        raise OptionError(f"The cost '{pair}' names one class.", "Write it like TRUE:DECIDED=4.")
    for true, decided in splits:
        if classes.matches(true) and classes.matches(decided):
            return true, decided
    return splits[0]
