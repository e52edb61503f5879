"""The gates of `error-rate`: which figure they judge, and whether it passes."""

from dataclasses import dataclass
from typing import Any

from bayescli.errors import GateError, Listener, Notice, OptionError
from bayescli.model.model import Model
from bayescli.model.preferences import RuleOptions
from bayescli.model.rule import TIE
from bayescli.options import ErrorOptions
from bayescli.results import ErrorReport


@dataclass(frozen=True)
class Gate:
    option: str
    noun: str
    key: str  # of the figure
    is_minimum: bool = False


GATES = (
    Gate("max_error", "error", "error_rate"),
    Gate("max_risk", "risk", "risk"),
    Gate("max_log_loss", "log loss", "log_loss"),
    Gate("min_auc", "AUC", "auc", is_minimum=True),
)


def check_can_be_gated(model: Model, options: ErrorOptions, rule: RuleOptions) -> None:
    """Without rows, a trained model is gated on its stored figures. It never is on theory, which flatters it."""
    for gate in _limits(options):
        remedy = f"Give labelled data to `{gate.option}`."
        if model.training is None:
            if gate.key in ("log_loss", "auc"):
                raise OptionError(f"A hand-written model has no held-out {gate.noun}.", remedy)
        elif rule.given:
            raise OptionError("The stored held-out figures hold only for the stored priors and costs.", remedy)
        elif model.training.leave_one_out is None:
            raise OptionError("The model was trained on too few rows or groups to have held-out figures.", remedy)
        elif getattr(model.training.leave_one_out, gate.key) is None:
            raise OptionError(f"The model file has no held-out {gate.noun}.", remedy)
        elif gate.key == "auc" and options.classes and len(model.classes) > 2:
            raise OptionError("The stored AUC is that of all the classes, and not of one pair.", remedy)


def check_gates(report: ErrorReport, options: ErrorOptions, rule: RuleOptions, listener: Listener) -> None:
    source, figures = _gated_figures(report, rule)
    failures = {}
    for gate, limit in _limits(options).items():
        value = figures[gate.key]
        if value is None:
            failures[f"`{gate.option}`"] = f"There is no {gate.noun}, as the rows do not have two classes."
            continue
        figure = f"The {source} {gate.noun}, {value:.6g},"
        bound = f"the {'minimum' if gate.is_minimum else 'maximum'} of {limit:g}"
        excess = limit - value if gate.is_minimum else value - limit
        if excess > TIE * abs(limit):
            failures[f"`{gate.option}`"] = f"{figure} is {'under' if gate.is_minimum else 'over'} {bound}."
        else:
            listener.notify(Notice(f"{figure} {'reaches' if gate.is_minimum else 'is within'} {bound}."))
    if failures:
        raise GateError(" ".join(failures.values()), f"That fails {' and '.join(failures)}.")


def _limits(options: ErrorOptions) -> dict[Gate, float]:
    return {gate: limit for gate in GATES if (limit := getattr(options, gate.option)) is not None}


def _gated_figures(report: ErrorReport, rule: RuleOptions) -> tuple[str, dict[str, Any]]:
    """Return where the best evidence comes from, and its figures."""
    model = report.model
    if observed := report.observed:
        # Unless the user chose the priors, they are only a guess at the mix of classes that these rows show.
        chose_priors = rule.priors is not None or (model.counts is not None and not model.has_training_priors)
        risk = observed.risk if chose_priors else max(observed.risk, observed.mean_cost)
        return f"observed ({observed.method})", vars(observed) | {"risk": risk}
    if stored := model.training and model.training.leave_one_out:
        return f"stored held-out ({stored.method})", vars(stored)
    return "theoretical", vars(report.theoretical)
