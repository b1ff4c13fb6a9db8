"""Pictures of a residual: its energy surfaces, and an estimate as its samples accumulate."""

from typing import Literal

import numpy as np

from ucqlab.estimate import binomial_interval
from ucqlab.gibbs.draws import Draws
from ucqlab.gibbs.problem import Bounds, Problem
from ucqlab.plots import marks
from ucqlab.plots.charts import chart
from ucqlab.plots.style import Plot

_PIXELS = 160


def surface(
    problem: Problem,
    *on_top: Plot,
    x: Bounds,
    y: Bounds | None = None,
    show: Literal["residual", "joint energy", "density"] = "density",
    span: float | None = None,
    title: str = "",
) -> Plot:
    """β H, or -ln P(x, y) above its least value, or P(x, y) over its greatest, under some marks.

    An energy more than `span` above the least has the last colour.
    """
    y = y or problem.bounds
    across, up = (low + (high - low) * (np.arange(_PIXELS) + 0.5) / _PIXELS for low, high in (x, y))
    inputs = across[:, None]
    if show == "residual":
        values, quantity = problem.energy(up, inputs), "β H(y|x)"
    else:
        values = -problem.log_likelihood(up, inputs) - problem.input.distribution.logpdf(inputs)
        values, quantity = values - values.min(), "Joint energy, above its least"
    if show == "density":
        values, quantity = np.exp(-values), "P(x, y), over its peak"
    limits = None if span is None else (values.min(), values.min() + span)
    palette = "Blues" if show == "density" else "Blues_r"
    return chart(
        marks.image(values, (*x, *y), quantity, limits=limits, palette=palette),
        *on_top,
        x=f"Input {problem.names[0]}",
        y=f"Output {problem.names[1]}",
        title=title,
        xlim=x,
        ylim=y,
        aspect=1.1,
    )


def running(
    draws: Draws, above: float, label: str, *, colour: str, band: bool = True
) -> list[Plot]:
    """The marks for P(y > above) against the number of independent samples, with a 95% band."""
    counts = np.unique(np.geomspace(10, len(draws.y), 60).round().astype(int))
    sums = [
        each.cumsum()[counts - 1]
        for each in (draws.weights * (draws.y > above), draws.weights, draws.weights**2)
    ]
    share, sizes = sums[0] / sums[1], sums[1] ** 2 / sums[2]
    line = marks.line(
        counts,
        np.where(share, share, np.nan),
        label,
        colour=colour,
        dash="solid" if band else "dotted",
    )
    if not band:
        return [line]
    low, high = np.transpose(
        [binomial_interval(p * n, n) for p, n in zip(share, sizes, strict=True)]
    )
    return [marks.band(counts, np.maximum(low, 1e-12), high, colour=colour), line]
