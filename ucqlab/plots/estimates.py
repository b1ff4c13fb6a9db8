"""Charts of estimates: several side by side, and one as its runs go on."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ucqlab.arguments import Floats
from ucqlab.model import Model
from ucqlab.plots import export, marks
from ucqlab.plots.charts import chart, panels
from ucqlab.plots.style import METHODS, Plot

if TYPE_CHECKING:
    from ucqlab.estimate import Estimate

_COLOURS = {name.lower(): name for name in METHODS}


def figure(charts: Sequence[Plot], note: str = "") -> Figure:
    """Charts as a figure that a notebook shows with no Matplotlib set-up."""
    drawn = export.render(panels(*charts, columns=min(len(charts), 3)), note)

    def png() -> bytes:
        export.save(drawn, buffer := io.BytesIO(), dpi=100)
        return buffer.getvalue()

    vars(drawn)["_repr_png_"] = png
    return drawn


def _log_limits(values: ArrayLike) -> tuple[float, float]:
    """Limits for a logarithmic axis that hold every positive value."""
    shown = np.asarray(values, dtype=float)
    shown = shown[shown > 0]
    if not shown.size:
        return 1e-12, 1.5
    # Two decades at least, so that the axis has two round numbers to label.
    margin = max(2, (100 * shown.min() / shown.max()) ** 0.5)
    ceiling = min(shown.max() * margin, 1.5)
    return min(shown.min() / margin, ceiling / 100), ceiling


def _decades(low: float, high: float) -> dict[float, str]:
    """At most five powers of ten, since Bokeh crowds a short logarithmic axis with its own."""
    powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
    raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    return {10.0**k: "10" + str(k).translate(raised) for k in powers[:: 1 + len(powers) // 6]}


def comparison(
    estimates: "Mapping[str, Estimate]", exact: float | None = None, title: str = ""
) -> Plot:
    """Each named estimate with its 95% interval. One that found no failure is a bar alone."""
    rows = np.array([(each.probability, *each.interval()) for each in estimates.values()])
    rows[[np.isnan(each.cov) for each in estimates.values()], 1:] = np.nan  # FORM has no interval
    floor, ceiling = _log_limits([*rows.ravel(), exact or 0])
    drawn = [] if exact is None else [marks.rule(x=exact)]
    for place, (each, (probability, low, high)) in enumerate(
        zip(estimates.values(), rows, strict=True)
    ):
        colour = _COLOURS.get(each.method.lower(), "green")
        drawn.append(marks.line([max(low, floor), high], -place, colour=colour, width=3))
        drawn.append(marks.points(probability or np.nan, -place, colour=colour, size=9))
    return chart(
        *drawn,
        x="Probability, with its 95% interval",
        y=" ",
        title=title,
        log="x",
        xlim=(floor, ceiling),
        xticks=_decades(floor, ceiling),
        ylim=(0.4 - len(rows), 0.6),
        yticks={-place: name for place, name in enumerate(estimates)},
        aspect=1.35 if len(rows) > 2 else 3,
    )


def convergence(runs: ArrayLike, probability: ArrayLike, limits: ArrayLike, *, colour: str) -> Plot:
    """An estimate against the model runs so far, with its `(n, 2)` interval `limits`."""
    low, high = np.transpose(limits)
    floor, ceiling = _log_limits([*np.ravel(probability), *high, *low[-1:]])
    return chart(
        marks.band(runs, np.maximum(low, floor), high, colour=colour),
        marks.line(runs, np.where(np.greater(probability, 0), probability, np.nan), colour=colour),
        x="Model runs",
        y="Probability",
        title="The estimate and its 95% interval",
        log="xy",
        ylim=(floor, ceiling),
    )


def weight_shares(weights: ArrayLike) -> Plot:
    """How much of a weighted estimate its heaviest failures carry. Equal weights give a line."""
    totals = np.append(0, np.cumsum(np.sort(np.ravel(weights))[::-1]))
    shown = np.unique(np.linspace(0, len(totals) - 1, 400).astype(int))
    return chart(
        marks.line([0, 1], [0, 1], "equal weights", colour="grey", dash="dashed"),
        marks.line(shown / shown[-1], totals[shown] / totals[-1], colour="importance sampling"),
        x="Share of the failures, heaviest first",
        y="Share of the estimate",
        title="How even the weights are",
        legend="bottom_right",
    )


def amounts(values: Mapping[str, float], quantity: str, title: str = "") -> Plot:
    """A horizontal bar for each name, the first on top."""
    return chart(
        *[
            marks.band([0, value], -place - 0.3, -place + 0.3, alpha=0.8)
            for place, value in enumerate(values.values())
        ],
        x=quantity,
        y=" ",
        title=title,
        xlim=(0, 1.05 * max(values.values()) or 1),
        ylim=(0.4 - len(values), 0.6),
        yticks={-place: name for place, name in enumerate(values)},
    )


def region(holds: Callable[[Floats], ArrayLike], reach: float, palette: str) -> Plot:
    """A mark that lightly shades the `(n, 2)` points for which something `holds`."""
    axis = reach * (2 * (np.arange(200) + 0.5) / 200 - 1)
    grid = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2)
    shaded = np.where(holds(grid), 1, np.nan).reshape(200, 200)
    return marks.image(shaded, (-reach, reach, -reach, reach), limits=(0, 5), palette=palette)


def runs_on_plane(model: Model, z: Floats, title: str = "", reach: float = 7) -> Plot:
    """Some of the `(n, 2)` runs of a model of two inputs, over the region where y ≤ 0."""
    shown = z[:: 1 + len(z) // 1500]
    failed, size = model.evaluate(shown) <= 0, 2.5 if len(z) > 400 else 5
    return chart(
        region(lambda grid: model.evaluate(grid) <= 0, reach, "Greys"),
        marks.points(*shown[~failed].T, colour="blue", size=size, alpha=0.6),
        marks.points(*shown[failed].T, colour="red", size=size, alpha=0.6),
        x="z₁",
        y="z₂",
        title=title,
        xlim=(-reach, reach),
        ylim=(-reach, reach),
        to_scale=True,
    )
