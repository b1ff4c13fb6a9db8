"""Charts for choosing a footing's width."""

from collections.abc import Mapping

import numpy as np

from ucqlab.arguments import Floats
from ucqlab.plots import marks
from ucqlab.plots.charts import chart
from ucqlab.plots.style import Plot
from ucqlab.site.design import Design, value_of_information
from ucqlab.site.foundation import Worlds

_WIDTH = "Footing width B (m)"


def chances(widths: Floats, curves: Mapping[str, Floats]) -> Plot:
    """Each named failure probability against width; the last is drawn in black."""
    colours = [*("sky", "green", "orange", "purple")[: len(curves) - 1], "black"]
    drawn = [
        marks.line(widths, np.maximum(p, 1e-9), name, colour=colour)
        for (name, p), colour in zip(curves.items(), colours, strict=True)
    ]
    return chart(*drawn, x=_WIDTH, y="Failure probability", log="y", ylim=(1e-5, 1.5))


def costs(worlds: Worlds, design: Design) -> Plot:
    """The cost of building, and the expected total, with its lowest point marked."""
    total = design.costs(worlds).mean(axis=0) / 1e3
    building, best = design.width_cost * worlds.widths / 1e3, total.argmin()
    return chart(
        marks.line(worlds.widths, building, "building", colour="grey", dash="dashed"),
        marks.line(worlds.widths, total, "building + risk", colour="black"),
        marks.points(worlds.widths[best], total[best], "cheapest", colour="red", size=9),
        x=_WIDTH,
        y="Expected cost (£1,000)",
        ylim=(0, 1.1 * total.max()),
        legend="bottom_right",
    )


def sounding_values(worlds: Worlds, design: Design) -> Plot:
    """What one more sounding saves at each place, below what knowing all the ground would."""
    each = design.costs(worlds)
    value, error = np.transpose([value_of_information(each, s) for s in worlds.forecasts.T])
    perfect = float(each.mean(axis=0).min() - each.min(axis=1).mean())
    return chart(
        marks.band(worlds.offsets, value - 2 * error, value + 2 * error),
        marks.line(worlds.offsets, value, "one sounding"),
        marks.line(
            worlds.offsets[[0, -1]], perfect, "qc known everywhere", colour="black", dash="dashed"
        ),
        x="Distance from the footing's axis (m)",
        y="Expected saving (£)",
        ylim=(0, 1.45 * max(perfect, 10)),
    )
