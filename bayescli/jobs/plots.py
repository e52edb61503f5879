"""Writing a plot to its file."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from bayescli.errors import Listener
from bayescli.options import PlotOptions
from bayescli.paths import extension
from bayescli.storage.output import write_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def write_plot(options: PlotOptions, draw: Callable[[Axes], None], listener: Listener) -> None:
    from bayescli.reports.plots.canvas import plotted

    assert options.plot is not None
    content, lacks_letters = plotted(draw, extension(options.plot)[1:], options.title)
    write_file(options.plot, content)
    if lacks_letters:
        listener.warn(f"The font lacks some letters in {options.plot}. An SVG plot leaves them to the viewer's fonts.")
