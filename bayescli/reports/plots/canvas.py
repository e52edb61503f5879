"""What all plots share: their style, and their bytes."""

import io
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayescli.errors import Listener
from bayescli.names import shortened
from bayescli.options import PlotOptions
from bayescli.paths import extension
from bayescli.reports.escaping import shown

Legend = list[tuple[Artist, str]]

INK = "#222222"
GREY = "#555555"
DASHES = (0, (4, 2))
CURVES_ASPECT = 0.68  # height over width, for densities along a line
LEGEND_ENTRIES = 23  # so many would be taller than the axes, and start another column
CAPTION_LETTERS = 84  # a line of them is as wide as the axes

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names are text, whatever dollar signs they hold
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.titlepad": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,  # TrueType, which publishers accept
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "bayescli",  # or the ids would be random
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MISSING_LETTER = "missing from font"  # as Matplotlib's warning has it


def label(name: str, most: int = 48) -> str:
    """Make a user's name safe and short enough to draw."""
    return shortened(shown(name), most)


def add_legend(axes: Axes, legend: Legend) -> None:
    """Put the legend beside the axes, where it hides nothing."""
    handles, names = zip(*legend, strict=True)
    columns = 1 + len(names) // LEGEND_ENTRIES
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0, ncols=columns)


def add_caption(axes: Axes, text: str) -> None:
    """Put small text under the title of the horizontal axis."""
    place: dict[str, Any] = {"xycoords": ("axes fraction", axes.xaxis.label), "textcoords": "offset points"}
    axes.annotate(textwrap.fill(text, CAPTION_LETTERS), (0, 0), (0, -8), va="top", size=8, color=GREY, **place)


def picture(draw: Callable[[Axes], None], options: PlotOptions, listener: Listener) -> bytes:
    """Return the content of the plot's file, which is the same for the same input."""
    file_format = extension(options.plot or "").removeprefix(".")
    with matplotlib.rc_context(), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", f".*{_MISSING_LETTER}")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        figure = Figure(figsize=(6.2, 5))
        axes = figure.add_subplot()
        draw(axes)
        if options.title is not None:
            axes.set_title(shown(options.title))
        content = io.BytesIO()
        figure.savefig(content, format=file_format, dpi=200, bbox_inches="tight", metadata=_NO_DATE.get(file_format))
    if file_format != "svg" and any(_MISSING_LETTER in str(warning.message) for warning in caught):
        listener.warn(f"The font lacks some letters in {options.plot}. An SVG plot leaves them to the viewer's fonts.")
    return content.getvalue()
