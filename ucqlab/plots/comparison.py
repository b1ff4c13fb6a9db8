"""The figures of Green (2018, section 4.3), from the tables of `reliability.comparison`.

Thresholds are settlements, given in metres and drawn in millimetres.
"""

from typing import Any

import numpy as np
import pandas as pd

from ucqlab.plots import marks
from ucqlab.plots.charts import chart, panels
from ucqlab.plots.style import Plot
from ucqlab.plots.subset import sampler_colour
from ucqlab.reliability.comparison import THESIS_SAMPLERS, final_rows

_THRESHOLD = "Threshold u₀ (mm)"


def _found(values: pd.Series) -> pd.Series:
    """Without what a logarithmic axis cannot show."""
    return values.where((values > 0) & (values < np.inf))


def _ticks(table: pd.DataFrame) -> dict[float, str]:
    return {1e3 * value: f"{1e3 * value:g}" for value in table.threshold.unique().tolist()}


def probabilities(table: pd.DataFrame, *others: Plot, title: str = "", floor: float = 1e-7) -> Plot:
    """Each method's final 95% interval at each threshold, side by side.

    Monte Carlo is also drawn as two bands: after a tenth of its runs, and after all of them.
    """
    direct, final = table[table.method == "Monte Carlo"], final_rows(table)
    drawn = []
    for share, alpha in [(0.1, 0.15), (1, 0.4)]:
        runs = direct.calls.iloc[np.abs(direct.calls - share * direct.calls.max()).argmin()]
        rows = direct[direct.calls == runs]
        label = f"{float(f'{runs:.2g}'):,.0f} direct"
        low = rows.low.clip(lower=floor)
        drawn.append(marks.band(1e3 * rows.threshold, low, rows.high, label, alpha=alpha))
    methods = [method for method in table.method.unique() if method != "Monte Carlo"]
    for place, method in enumerate(methods):
        rows, colour = final.loc[method], sampler_colour(method)
        x = 1e3 * rows.index + 1.5 * (place - (len(methods) - 1) / 2)
        drawn.append(marks.error_bars(x, rows.low.clip(lower=floor), rows.high, colour=colour))
        drawn.append(marks.points(x, _found(rows.probability), method, colour=colour, size=4.5))
    return chart(
        *drawn,
        *others,
        x=_THRESHOLD,
        y="P(u > u₀)",
        title=title,
        log="y",
        ylim=(floor, 1.5),
        xlim=(1e3 * table.threshold.min() - 7, 1e3 * table.threshold.max() + 7),
        xticks=_ticks(table),
        aspect=1.1,
        legend="bottom_left",
    )


def _convergence_at(rows: pd.DataFrame, threshold: float, with_legend: bool) -> Plot:
    drawn: list[Plot] = []
    chains = rows[rows.method != "Monte Carlo"]
    fewest = max(chains.calls.min(), chains.calls.max() / 25)
    for method, each in rows[rows.calls >= fewest / 1.5].groupby("method", sort=False):
        # A chain that has not yet passed its threshold has no estimate.
        x, drawable = -(each.calls**-0.5), (each.probability > 0) | (method == "Monte Carlo")
        low, high, middle = (each[name].where(drawable) for name in ("low", "high", "probability"))
        drawn.append(marks.band(x, low, high, colour=method, alpha=0.18))
        drawn.append(marks.line(x, middle, method if with_legend else "", colour=method))
    final = final_rows(rows)
    found = final.probability[final.probability > 0]
    top = 3.5 * found.median() if len(found) else final.high.min()
    first = float(f"{1.3 * fewest:.1g}")
    return chart(
        *drawn,
        x="Solves N, spaced as 1/√N",
        y="Probability",
        title=f"P(u > {1e3 * threshold:g} mm)",
        xlim=(-(fewest**-0.5), 0),
        ylim=(0, top),
        xticks={-(n**-0.5): f"{n:,.0f}" for n in (first, 4 * first, 20 * first)} | {0: "∞"},
    )


def convergence(table: pd.DataFrame) -> Plot:
    """For each threshold past the first, the thesis's methods against their total solves N.

    The axis runs as 1/√N, on which a 95% band narrows along straight lines.
    """
    shown = table[table.method.isin(["Monte Carlo", *THESIS_SAMPLERS])]
    charts = [
        _convergence_at(shown[shown.threshold == threshold], threshold, place == 0)
        for place, threshold in enumerate(table.threshold.unique()[1:])
    ]
    return panels(*charts, columns=2)


def efficiency(table: pd.DataFrame) -> list[Plot]:
    """The price of each method's accuracy, in three measures; lower is better.

    The first is the thesis's, half the interval's width times the time, where 10⁵ direct runs take
    one unit. The second has solves for time. The third does not depend on the length of the run.
    """
    final = final_rows(table)
    direct = final.loc["Monte Carlo"].iloc[0]
    half = ((final.high - final.low) / 2).where(final.probability > 0)
    measures: dict[tuple[str, str], Any] = {
        ("By time, as in the thesis", "Half-width × time"): (
            half * final.seconds / (1e5 * direct.seconds / direct.calls)
        ),
        ("By solves", "Half-width × solves / 10⁵"): half * final.calls / 1e5,
        ("Solves for a cov of 10%", "Solves"): final.calls * (final["cov"] / 0.1) ** 2,
    }
    charts: list[Plot] = []
    for (title, label), measure in measures.items():
        drawn, values, is_last = [], _found(measure), len(charts) == len(measures) - 1
        for method in table.method.unique():
            x, y, colour = 1e3 * values[method].index, values[method], sampler_colour(method)
            drawn.append(marks.line(x, y, method if is_last else "", colour=colour))
            drawn.append(marks.points(x, y, colour=colour))
        charts.append(
            chart(
                *drawn,
                x=_THRESHOLD,
                y=label,
                title=title,
                log="y",
                ylim=(values.min() / (8 if is_last else 2), 2 * values.max()),
                xticks=_ticks(table),
                aspect=1,
                legend="bottom_right",
            )
        )
    return charts
