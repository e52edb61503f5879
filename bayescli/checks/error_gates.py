"""The gates of `error-rate`: which figure they judge, and whether it passes."""

from bayescli.errors import GateError, Listener, Notice, OptionError
from bayescli.model.model import Model
from bayescli.model.preferences import RuleOptions
from bayescli.model.rule import TIE
from bayescli.options import ErrorOptions
from bayescli.results import ErrorReport


def check_can_be_gated(model: Model, options: ErrorOptions, rule: RuleOptions) -> None:
    """Without rows, a trained model is gated on its stored figures. It never is on theory, which flatters it."""
    if model.training is None or (options.max_error is None and options.max_risk is None):
        return
    remedy = "Give labelled data to `max_error` and `max_risk`."
    if rule.given:
        raise OptionError("The stored held-out figures hold only for the stored priors and costs.", remedy)
    if model.training.leave_one_out is None:
        raise OptionError("The model was trained on too few rows to have held-out figures.", remedy)


def check_gates(report: ErrorReport, options: ErrorOptions, rule: RuleOptions, listener: Listener) -> None:
    source, error, risk = _gated_figures(report, rule)
    failures = {}
    for noun, value, most in (("error", error, options.max_error), ("risk", risk, options.max_risk)):
        if most is None:
            continue
        if value > most + TIE * abs(most):
            failures[f"`max_{noun}`"] = f"The {source} {noun}, {value:.6g}, is over the maximum of {most:g}."
        else:
            listener.notify(Notice(f"The {source} {noun}, {value:.6g}, is within the maximum of {most:g}."))
    if failures:
        raise GateError(" ".join(failures.values()), f"That fails {' and '.join(failures)}.")


def _gated_figures(report: ErrorReport, rule: RuleOptions) -> tuple[str, float, float]:
    """Return where the best evidence comes from, and its error and risk."""
    model = report.model
    if observed := report.observed:
        # Unless the user chose the priors, they are only a guess at the mix of classes that these rows show.
        chose_priors = rule.priors is not None or (model.counts is not None and not model.has_training_priors)
        risk = observed.risk if chose_priors else max(observed.risk, observed.mean_cost)
        return f"observed ({observed.method})", observed.error_rate, risk
    if stored := model.training and model.training.leave_one_out:
        return f"stored held-out ({stored.method})", stored.error_rate, stored.risk
    return "theoretical", report.theoretical.error_rate, report.theoretical.risk
