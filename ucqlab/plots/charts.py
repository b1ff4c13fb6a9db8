"""Axes around marks, and several charts side by side."""

from collections.abc import Mapping
from typing import Any, Literal

import holoviews as hv
import numpy as np

from ucqlab.plots.style import Plot, literal, styled

Corner = Literal["top_right", "top_left", "bottom_right", "bottom_left"]
_FRAME_WIDTH = 340


def _span(marks: tuple[Plot, ...], axis: int) -> tuple[float, float]:
    """The least and greatest coordinate along an axis. A rectangle has two columns for each."""
    ends = [
        mark.range(column)
        for mark in marks
        for column in ([axis, axis + 2] if isinstance(mark, hv.Rectangles) else [axis])
    ]
    return float(np.nanmin(np.array(ends, float))), float(np.nanmax(np.array(ends, float)))


def chart(
    *marks: Plot,
    x: str,
    y: str,
    title: str = "",
    log: Literal["", "x", "y", "xy"] = "",
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    xticks: Mapping[float, str] | None = None,
    yticks: Mapping[float, str] | None = None,
    aspect: float = 1.35,
    to_scale: bool = False,
    legend: Corner = "top_right",
) -> Plot:
    """Marks on one pair of axes, the first at the back.

    Args:
        x, y: The axis labels, with units. A diagram has "" for both, and no axes.
        log: Which axes are logarithmic.
        xticks, yticks: Labels by position, in place of the usual numbers.
        aspect: The frame's width over its height.
        to_scale: Draw a unit the same length on both axes, as a map needs; overrides `aspect`.
    """
    overlay = hv.Overlay(list(marks))
    limits = {"xlim": xlim, "ylim": ylim}
    options: dict[str, Any] = {
        name: tuple(each) for name, each in limits.items() if each is not None
    }
    if to_scale:
        for index, name in enumerate(limits):
            if name not in options:
                options[name] = _span(marks, index)
        aspect = float(np.diff(options["xlim"])[0] / np.diff(options["ylim"])[0])
    ticks = {name: each for name, each in {"xticks": xticks, "yticks": yticks}.items() if each}
    if not x and not y:
        options |= {"xaxis": None, "yaxis": None}
    return styled(
        overlay,
        # HoloViews passes a title through str.format.
        title=title.replace("{", "{{").replace("}", "}}"),
        xlabel=x,
        ylabel=y,
        logx="x" in log,
        logy="y" in log,
        legend_position=legend,
        show_legend=any(mark.label for mark in marks),
        **options,
        matplotlib={"aspect": abs(aspect), "show_frame": False}
        | {
            name: [(place, literal(str(text))) for place, text in each.items()]
            for name, each in ticks.items()
        },
        bokeh={
            **{name: list(each.items()) for name, each in ticks.items()},
            "frame_width": _FRAME_WIDTH,
            "frame_height": round(_FRAME_WIDTH / abs(aspect)),
            "toolbar": None,
            "active_tools": [],
            # WebGL gains nothing on so few points, and is slow with no graphics card.
            "backend_opts": {"plot.output_backend": "canvas"},
            "fontsize": {"title": "10pt", "legend": "8pt"},
            "legend_opts": {"background_fill_alpha": 0.7, "spacing": 0, "padding": 4},
        },
    )


def panels(*charts: Plot, columns: int | None = None) -> Plot:
    """Charts side by side, in rows of `columns`: all in one row by default."""
    return hv.Layout(list(charts)).cols(columns or len(charts))
