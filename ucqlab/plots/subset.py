"""Pictures of subset simulation: its curve, levels, chains and families, and repeated runs."""

from typing import Any

import numpy as np
import pandas as pd

from ucqlab.arguments import Floats
from ucqlab.model import Model
from ucqlab.plots import exceedance, marks
from ucqlab.plots.charts import chart
from ucqlab.plots.estimates import region
from ucqlab.plots.style import Plot
from ucqlab.reliability.subset import SubsetEstimate

LEVEL_COLOURS = ("grey", "sky", "green", "orange", "purple", "blue", "red")
_MOST_POINTS = 600


def _colour(depth: int) -> str:
    return LEVEL_COLOURS[depth % len(LEVEL_COLOURS)]


def sampler_colour(method: str) -> str:
    """A sampler's colour; the default sampler has that of subset simulation itself."""
    return "subset simulation" if method == "conditional" else method


def exceedance_curve(estimate: SubsetEstimate, *under: Plot, **options: Any) -> Plot:
    """The probability of failure against the threshold, with its band and the levels' limits."""
    sign = estimate.failure.sign
    scores = np.concatenate([level.walk.scores for level in estimate.levels])
    scores = scores[np.isfinite(scores)]
    end = estimate.failure.limit if estimate.probability or not scores.size else scores.max()
    start = min(np.quantile(estimate.levels[0].score, 0.2, method="lower"), end)
    start = max(start, scores.min(initial=end))
    thresholds = sign * np.linspace(start, end, 40)
    curve = [estimate.at(threshold) for threshold in thresholds]
    reached = np.array([level.mass * level.fraction or np.nan for level in estimate.levels])
    floor = min([1, *(each.probability for each in curve if each.probability)]) / 10
    defaults: dict[str, Any] = {
        "x": "Threshold t",
        "y": "P(y > t)" if sign > 0 else "P(y ≤ t)",
        "title": "The whole curve, with its 95% interval",
        "ylim": (floor, 1.5),
        "legend": "bottom_left" if sign > 0 else "bottom_right",
    }
    return chart(
        *exceedance.curve(thresholds, curve, colour="subset simulation", floor=floor),
        *under,
        marks.points(estimate.thresholds, reached, "levels", colour="subset simulation"),
        log="y",
        **(defaults | options),
    )


def diagnostics(estimate: SubsetEstimate) -> Plot:
    """For each level, its samples, their worth as independent ones, and the passes' ancestors."""
    table = estimate.level_table()
    series = [
        ("states", "samples", "grey"),
        ("effective_samples", "worth as independent samples", "blue"),
        ("ancestors", "ancestors of those that pass", "red"),
    ]
    drawn = []
    for column, label, colour in series:
        values = table[column].where(table[column] > 0)
        drawn += [
            marks.line(table.index, values, label, colour=colour),
            marks.points(table.index, values, colour=colour),
        ]
    return chart(
        *drawn,
        x="Level",
        y="Number",
        title="What each level's samples are worth",
        log="y",
        xlim=(0.7, len(table) + 0.3),
        ylim=(0.1, 2 * table["states"].max()),
        xticks={level: str(level) for level in table.index[:: 1 + len(table) // 10].tolist()},
        legend="bottom_left",
    )


def failure_region(model: Model, *, above: float, reach: float = 6) -> Plot:
    """A mark that shades where a model of two normals exceeds `above`."""
    return region(lambda grid: model.evaluate(grid) > above, reach, "Reds")


def plane(*drawn: Plot, title: str = "", reach: float = 6) -> Plot:
    """Marks on the plane of the first two normals."""
    limits = (-reach, reach)
    return chart(
        *drawn,
        x="z₁",
        y="z₂",
        title=title,
        xlim=limits,
        ylim=limits,
        to_scale=True,
        legend="bottom_left",
    )


def clouds(levels: list[Floats]) -> list[Plot]:
    """A mark for each level's `(n, d)` samples, thinned, on their first two coordinates."""
    return [
        marks.points(
            z[:: 1 + len(z) // _MOST_POINTS, 0],
            z[:: 1 + len(z) // _MOST_POINTS, 1],
            f"level {depth + 1}",
            colour=_colour(depth),
            size=3,
        )
        for depth, z in enumerate(levels)
    ]


def traces(estimate: SubsetEstimate, **options: Any) -> Plot:
    """The response along each level's chains, laid end to end, with the thresholds."""
    drawn, count = [], len(estimate.levels)
    for depth, level in enumerate(estimate.levels):
        response = estimate.failure.sign * level.by_chain(level.score).T.ravel()[:_MOST_POINTS]
        place = depth + np.linspace(0.52, 1.48, len(response))
        drawn.append(marks.line(place, response, colour=_colour(depth), width=0.8))
    ends, heights = np.arange(count)[:, None] + [0.5, 2.5], np.tile(estimate.thresholds, (2, 1)).T
    drawn.append(marks.line(ends, heights, colour="black", dash="dashed", width=1))
    defaults: dict[str, Any] = {"y": "Response y", "title": "The chains, laid end to end"}
    return chart(
        *drawn,
        x="Level",
        xlim=(0.5, count + 0.5),
        xticks={level: str(level) for level in range(1, count + 1)},
        **(defaults | options),
    )


def families(estimate: SubsetEstimate) -> Plot:
    """Each first-level sample's share of the passes on each level, as stacked bands."""
    founders = len(estimate.levels[0].score)
    counts = np.array(
        [np.bincount(each.ancestor[each.passed], minlength=founders) for each in estimate.levels]
    )
    shares = counts[:, counts[0] > 0] / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    tops, depths = shares.cumsum(axis=1).T, np.arange(1, len(shares) + 1)
    largest = np.sort(np.argsort(-shares[-1])[:12])
    bands = [
        marks.band(
            depths,
            tops[family] - shares[:, family],
            tops[family],
            colour=LEVEL_COLOURS[1 + place % 6],
            alpha=0.8,
        )
        for place, family in enumerate(largest[shares[-1, largest] > 0])
    ]
    return chart(
        *bands,
        marks.line(depths, tops, colour="grey", width=0.4),
        x="Level",
        y="Share of the samples that pass",
        title="Families, with the largest survivors coloured",
        xlim=(1, len(depths)),
        ylim=(0, 1),
        xticks={depth: str(depth) for depth in depths.tolist()},
    )


def coverage(ratios: Floats, intervals: Floats, title: str) -> Plot:
    """Repeated estimates `(n,)` and their intervals `(n, 2)`, all divided by the exact answer."""
    order = np.argsort(ratios)
    place, (low, high) = np.arange(1, len(order) + 1), np.maximum(intervals[order].T, 1e-3)
    misses = (low > 1) | (high < 1)
    return chart(
        marks.error_bars(place, np.where(misses, np.nan, low), high, colour="sky"),
        marks.error_bars(place, np.where(misses, low, np.nan), high, colour="red"),
        marks.points(place, ratios[order], colour="black", size=2.5),
        marks.rule(y=1),
        x="Run",
        y="Estimate / exact",
        title=f"{title}: {misses.sum()} of {len(misses)} miss",
        log="y",
        xlim=(0, len(place) + 1),
        ylim=(0.005, 50),
    )


def scatter(runs: pd.DataFrame, exact: float, title: str) -> Plot:
    """A row of dots for each `method`: its runs' `probability` over the exact answer."""
    drawn, ticks = [marks.rule(x=1)], {}
    for place, (method, rows) in enumerate(runs.groupby("method", sort=False)):
        ratio = np.maximum(rows.probability / exact, 0.011)
        height = np.linspace(-0.25, 0.25, len(rows)) - place
        drawn.append(marks.points(ratio, height, colour=sampler_colour(method), size=4))
        ticks[float(-place)] = method
    return chart(
        *drawn, x="Estimate / reference", y=" ", title=title, log="x", xlim=(0.01, 30), yticks=ticks
    )
