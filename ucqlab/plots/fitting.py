"""Charts of soundings, and of the checks on a fitted field."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from scipy import stats

from ucqlab.plots import marks
from ucqlab.plots.charts import chart
from ucqlab.plots.style import Plot

if TYPE_CHECKING:
    from ucqlab.fields.validation import CrossValidation
    from ucqlab.fields.variogram import Variogram
    from ucqlab.site.selection import Readings

_SOUNDING_COLOURS = ("blue", "red", "green", "orange", "purple", "sky")


def depth_ticks(deepest: float) -> dict[float, str]:
    """Ticks for an axis that plots minus the depth, so that down is down."""
    step = next((size for size in (1, 2, 5, 10, 20) if deepest <= 6 * size), 50)
    return {-depth: f"{depth:g}" for depth in np.arange(0, deepest + 1e-9, step).tolist()}


def profiles(
    readings: "Readings", quantity: str, limits: Sequence[float] = (), *, log: bool = True
) -> Plot:
    """Each sounding against depth or elevation, with dashed lines at the layers' `limits`."""
    downwards = readings.coords[-1] != "elevation"
    sign, lines = -1 if downwards else 1, []
    for name, colour in zip(dict.fromkeys(readings.soundings), cycle(_SOUNDING_COLOURS)):
        one = readings.where(readings.soundings == name)
        order = np.argsort(one.points[:, -1])
        heights = sign * one.points[order, -1]
        lines.append(marks.line(one.values[order], heights, colour=colour, width=0.8))
    return chart(
        *lines,
        *[marks.rule(y=sign * limit) for limit in limits],
        x=quantity,
        y=f"{readings.coords[-1].capitalize()} ({readings.length_unit or 'm'})",
        log="x" if log else "",
        yticks=depth_ticks(readings.points[:, -1].max()) if downwards else None,
        aspect=0.9,
    )


def variogram(found: "Variogram", lag: str = "Lag", title: str = "") -> Plot:
    """The empirical variogram, without its thinly filled bins, and the fitted one."""
    kept = found.pairs >= 0.1 * np.median(found.pairs)
    drawn = [marks.points(found.lag[kept], found.semivariance[kept], "readings", colour="black")]
    highest = found.semivariance[kept].max(initial=0)
    if found.fitted is not None:
        lags = np.linspace(0, 1.1 * found.lag.max(initial=1), 200)
        drawn.insert(0, marks.line(lags, found.fitted(lags), "fit"))
        highest = max(highest, found.fitted(lags)[-1])
    return chart(
        *drawn,
        x=lag,
        y="Semivariance γ",
        title=title,
        ylim=(0, 1.15 * highest),
        legend="bottom_right",
    )


def scores(validation: "CrossValidation") -> Plot:
    """The cross-validation errors, beside the standard normal that they should follow."""
    z = np.linspace(-4, 4, 161)
    return chart(
        marks.histogram(np.clip(validation.scores, -4, 4), bins=np.linspace(-4, 4, 25)),
        marks.line(z, stats.norm.pdf(z), colour="black"),
        x="Error / predicted std",
        y="Probability density",
        title=f"Leaving out each {validation.left_out}",
    )


def diagnostics(
    variograms: "Mapping[str, Variogram]", validation: "CrossValidation", title: str = ""
) -> list[Plot]:
    """A chart for each variogram, then the cross-validation."""
    lags = {name: "Lag" if name == "length" else f"{name.capitalize()} lag" for name in variograms}
    charts = [variogram(found, lags[name], title) for name, found in variograms.items()]
    return [*charts, scores(validation)]
