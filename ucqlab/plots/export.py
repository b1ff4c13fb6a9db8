"""Static images of charts. Unlike a live plot, they show in any saved notebook and in print."""

import io
from pathlib import Path
from typing import Any

import holoviews as hv
import matplotlib as mpl
from IPython.display import Image, display
from matplotlib.axis import Tick
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from ucqlab.plots.style import MATPLOTLIB, Plot, literal

_SCREEN_DPI, _PRINT_DPI = 100, 160


def _draw(chart: Plot, axes: Any) -> None:
    renderer = hv.Store.renderers["matplotlib"]
    plot = renderer.get_plot(chart, fig=axes.figure, axis=axes)
    axes.set_aspect("auto")
    axes.set_box_aspect(1 / plot.aspect)
    for words in axes.texts:  # HoloViews leaves them behind later marks
        words.set_zorder(1000)
    # HoloViews places its own colour bars by hand, which the constrained layout would ignore.
    for layer in plot.subplots.values():
        mark = layer.current_frame
        if isinstance(mark, hv.Image | hv.Polygons | hv.Rectangles) and mark.vdims[0].label.strip():
            beside = axes.inset_axes((1.03, 0, 0.04 / max(plot.aspect / 1.35, 1), 1))
            axes.figure.colorbar(layer.handles["artist"], cax=beside, label=mark.vdims[0].label)
            break


def render(plot: Plot, note: str = "") -> Figure:
    """A chart or panels as a Matplotlib figure, with a `note` in small print beneath."""
    charts = list(plot) if isinstance(plot, hv.Layout) else [plot]
    if not all(isinstance(each, hv.Overlay) for each in charts):
        raise TypeError('Put marks in a chart first: plots.chart(mark, x="...", y="...").')
    rows, columns = plot.shape if isinstance(plot, hv.Layout) else (1, 1)
    aspects = [each.opts.get("plot", backend="matplotlib").kwargs["aspect"] for each in charts]
    width = {1: min(4.6 * max(aspects), 8.0), 2: 5.2}.get(columns, 11.5 / columns)
    heights = [(width - 1) / min(aspects[row * columns :][:columns]) + 1 for row in range(rows)]
    with mpl.rc_context(MATPLOTLIB):
        figure = Figure((width * columns, sum(heights) + 0.25 * bool(note)))
        FigureCanvasAgg(figure)
        grid = figure.add_gridspec(rows, columns, height_ratios=[each - 1 for each in heights])
        for index, each in enumerate(charts):
            _draw(each, figure.add_subplot(grid[divmod(index, columns)]))
        if note:
            figure.supxlabel(note, fontsize=9, color="#555555", wrap=True)
        ticks = {words for tick in figure.findobj(Tick) for words in tick.findobj(Text)}
        for words in set(figure.findobj(Text)) - ticks:
            words.set_text(literal(words.get_text()))
        figure.set_layout_engine("constrained")
    return figure


def save(figure: Figure, target: Path | io.BytesIO, dpi: int = _PRINT_DPI) -> None:
    """Write a figure in the format of the file's suffix; PNG for a buffer."""
    with mpl.rc_context(MATPLOTLIB):
        figure.savefig(target, dpi=dpi, bbox_inches="tight")


def show(plot: Plot | Figure, note: str = "", *, alt: str = "Figure") -> None:
    """Display a chart or panels in a notebook, as a static image."""
    buffer = io.BytesIO()
    save(plot if isinstance(plot, Figure) else render(plot, note), buffer, _SCREEN_DPI)
    display(Image(buffer.getvalue(), alt=alt))
