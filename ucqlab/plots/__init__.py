"""Figures in one style, as HoloViews objects that draw alike as images and in explorers.

Marks (`line`, `band`, `cells`, ...) go into a `chart`; charts go into `panels`; `show` makes a
static image. A problem's own figures are in a module of their own, such as `plots.footing`.
"""

from ucqlab.plots.charts import chart, panels
from ucqlab.plots.export import render, show
from ucqlab.plots.marks import (
    band,
    bars,
    cells,
    error_bars,
    histogram,
    image,
    line,
    outlines,
    points,
    rule,
    segments,
    text,
)
from ucqlab.plots.style import COLOURS, METHODS

__all__ = [
    "COLOURS",
    "METHODS",
    "band",
    "bars",
    "cells",
    "chart",
    "error_bars",
    "histogram",
    "image",
    "line",
    "outlines",
    "panels",
    "points",
    "render",
    "rule",
    "segments",
    "show",
    "text",
]
