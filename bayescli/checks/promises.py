"""What is said where the held-out figures of training are poor, or may be too good."""

from bayescli.errors import Listener
from bayescli.model.model import Model
from bayescli.model.training import Training

ROWS_TO_JUDGE = 20  # fewer show nothing clearly, however good the model is
GOOD_AUC = 0.8  # a model that ranks rows so well has a poor log loss only by being too sure


def warn_if_no_better_than_priors(model: Model, training: Training, listener: Listener) -> None:
    figures = training.leave_one_out
    if figures is None or figures.beats_priors or figures.rows < ROWS_TO_JUDGE:
        return
    losses = f"its held-out log loss is {figures.log_loss:.3g}, and theirs is {model.rule.log_loss_of_priors():.3g}"
    remedy = "It needs more rows, or columns that tell more of the class."
    if (figures.auc or 0) > GOOD_AUC and training.covariance != "auto" and not model.calibration:
        remedy = "It is too sure of some mistakes. Use `covariance=auto`, or add `calibrate`."
    listener.warn(f"The model is not clearly better than the priors alone: {losses}.", remedy)
