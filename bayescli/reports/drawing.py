"""What the plots and the terminal's map share: the classes' colours and markers, and the caption."""

from bayescli.model.model import Model
from bayescli.reports.numbers import percent
from bayescli.theory.view import View

# Colour-blind readers can tell these apart. They are Okabe and Ito's, and then some of Paul Tol's.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#777777", "#DDCC77", "#117733"),
)
MARKERS = "os^Dv<>"  # their number is coprime with that of the colours, so that no pair of the two repeats early


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def marker(k: int) -> str:
    return MARKERS[k % len(MARKERS)]


def view_caption(view: View, whole: Model) -> str:
    """Say what a picture of the regions leaves out of the whole model, and how often that errs on new rows."""
    sentences = []
    if view.loses_features:
        axes = "this axis" if len(view.titles) == 1 else "these two axes"
        sentences.append(f"The regions use {axes} alone.")
        sentences.append(f"With all {len(whole.features)} features, a row may go elsewhere.")
    if len(view.model.classes) < len(whole.classes):
        sentences.append(f"Only {len(view.model.classes)} of the {len(whole.classes)} classes compete here.")
    if held_out := whole.training and whole.training.leave_one_out:
        sentences.append(f"In training, the model erred on {percent(held_out.error_rate)} of held-out rows.")
    return " ".join(sentences)
