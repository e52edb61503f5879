"""What is said where the held-out figures of training are poor, or may be too good."""

from bayescli.errors import Listener
from bayescli.model.model import Model
from bayescli.model.training import Training

ROWS_TO_JUDGE = 20  # fewer show nothing clearly, however good the model is
GOOD_AUC = 0.8  # a model that ranks rows so well has a poor log loss only by being too sure
MANY_COMPONENTS = 12
SMALL_COMPONENT_ROWS = 50  # on average
SUSPICIOUS_RATIO = 3  # of one Gaussian's error to a mixture's; real shapes seldom gain so much,
SUSPICIOUS_GAIN = 0.1  # and this many points too


def warn_if_no_better_than_priors(model: Model, training: Training, listener: Listener) -> None:
    figures = training.leave_one_out
    if figures is None or figures.beats_priors or figures.rows < ROWS_TO_JUDGE:
        return
    losses = f"its held-out log loss is {figures.log_loss:.3g}, and theirs is {model.rule.log_loss_of_priors():.3g}"
    remedy = "It needs more rows, or columns that tell more of the class."
    if (figures.auc or 0) > GOOD_AUC and training.covariance != "auto" and not model.calibration:
        remedy = "It is too sure of some mistakes. Use `covariance=auto`, or add `calibrate`."
    listener.warn(f"The model is not clearly better than the priors alone: {losses}.", remedy)


def warn_of_near_copies(model: Model, training: Training, rows: int, listener: Listener) -> None:
    """Nothing in a file tells unnamed subjects from true subtypes, so both errors are given."""
    figures = training.leave_one_out
    single = (training.compared or {}).get("blend")
    gaussians = int(model.densities.sizes.sum())
    are_many_and_small = gaussians >= max(MANY_COMPONENTS, rows / SMALL_COMPONENT_ROWS)
    if not (figures and single and model.densities.is_mixture and are_many_and_small):
        return
    if single.error_rate > max(SUSPICIOUS_RATIO * figures.error_rate, figures.error_rate + SUSPICIOUS_GAIN):
        listener.warn(
            f"The rows lie in many small clusters. If new rows will fall in these same clusters, expect an error of "
            f"{figures.error_rate:.1%}. If each cluster is one subject that was measured several times, expect "
            f"{single.error_rate:.1%} or more for new subjects, which is the error with one Gaussian for each class.",
            "Name the column of subjects with `groups`, or use `groups=none` if the rows are independent.",
        )
