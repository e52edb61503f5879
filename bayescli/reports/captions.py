"""What a picture of the regions leaves out, if it leaves out anything."""

from bayescli.model.model import Model
from bayescli.theory.view import View


def view_caption(view: View, whole: Model) -> str:
    sentences = []
    if view.loses_features:
        axes = "this axis" if len(view.titles) == 1 else "these two axes"
        sentences.append(
            f"The regions use {axes} alone. With all {len(whole.features)} features, a row may go elsewhere."
        )
    if len(view.model.classes) < len(whole.classes):
        sentences.append(f"Only {len(view.model.classes)} of the {len(whole.classes)} classes compete here.")
    return " ".join(sentences)
