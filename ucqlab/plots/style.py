"""The one style: colour-blind-safe colours (Okabe and Ito), with one colour for each method."""

from functools import lru_cache
from typing import Any

import holoviews.plotting.bokeh
import holoviews.plotting.mpl  # each registers its backend's options

type Plot = Any
"""A HoloViews element, overlay or layout."""

COLOURS = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "yellow": "#F0E442",
    "black": "#000000",
    "grey": "#7F7F7F",
    "white": "#FFFFFF",
}

METHODS = {
    "exact": "black",
    "published": "grey",
    "Monte Carlo": "blue",
    "subset simulation": "red",
    "Metropolis-Hastings": "orange",
    "Gibbs": "green",
    "componentwise": "purple",
    "modified Metropolis": "sky",
    "importance sampling": "green",
    "FORM": "purple",
    "polynomial chaos": "yellow",
    "surrogate": "orange",
    "multi-fidelity": "sky",
    "control variates": "purple",
}

MATPLOTLIB: Any = {
    "font.size": 11,
    "axes.titlesize": 12,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 9.5,
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
    "pdf.fonttype": 42,
}


def colour_of(name: str) -> str:
    """The colour of a method in `METHODS` or a name in `COLOURS`; anything else as it is."""
    name = METHODS.get(name, name)
    return COLOURS.get(name, name)


def literal(text: str) -> str:
    """Text for Matplotlib, which would read what lies between two prices as maths."""
    return text.replace("$", r"\$")


@lru_cache(maxsize=500)
def _keeper(_options: str) -> Plot:
    """HoloViews is slow to file options, and keeps them under an id while anything bears it."""
    return holoviews.Element(None)


def styled(plot: Plot, *, matplotlib: dict[str, Any], bokeh: dict[str, Any], **both: Any) -> Plot:
    """Attach options for the static and the interactive backend, which spell them differently."""
    keeper = _keeper(repr((type(plot), matplotlib, bokeh, both)))
    if keeper.id is None:
        both["framewise"] = True  # in an explorer, the axes follow the data
        plot = plot.options(backend="matplotlib", clone=False, **both, **matplotlib)
        keeper.id = plot.options(backend="bokeh", clone=False, default_tools=[], **both, **bokeh).id
    plot.id = keeper.id
    return plot
