"""Pictures of a multi-fidelity fit and its answers. Bands run between the 1% and 99% quantiles."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.arguments import Floats
from ucqlab.estimate import Estimate
from ucqlab.plots import marks
from ucqlab.plots.charts import chart, panels
from ucqlab.plots.style import Plot

if TYPE_CHECKING:
    from ucqlab.multifidelity.fitting import MultifidelityFit
    from ucqlab.multifidelity.results import MultifidelityEstimate

Limits = tuple[float, float]
_CHEAP, _EXACT = "Cheap output x", "Expensive output y"
_POINTS = 80


def _padded(values: ArrayLike, share: float = 0.1) -> Limits:
    numbers = np.asarray(values, dtype=float)
    low, high = float(numbers.min()), float(numbers.max())
    return low - share * (high - low), high + share * (high - low)


def _grid(fit: "MultifidelityFit", xlim: Limits | None) -> Floats:
    return np.linspace(*(xlim or _padded(fit.cheap, 0.2)), _POINTS)


def _ribbon(x: Floats, draws: Floats, label: str, middle: Floats | None = None) -> list[Plot]:
    low, median, high = np.quantile(draws, [0.01, 0.5, 0.99], axis=0)
    return [
        marks.band(x, low, high, colour="multi-fidelity", alpha=0.45),
        marks.line(x, median if middle is None else middle, label, colour="blue"),
    ]


def data(cheap: ArrayLike, exact: ArrayLike, population: ArrayLike, unit: str = "") -> Plot:
    """Pairs of runs beside the line y = x, and the cheap model's own distribution."""
    limits = _padded(np.append(cheap, exact))
    pairs = chart(
        marks.line(limits, limits, "y = x", colour="grey", dash="dashed", width=1),
        marks.points(cheap, exact, colour="black", size=4),
        x=_CHEAP + unit,
        y=_EXACT + unit,
        title=f"{np.size(exact)} inputs, run through both models",
        legend="bottom_right",
    )
    density = chart(
        marks.histogram(population, bins=60),
        x=_CHEAP + unit,
        y="Probability density",
        title=f"{np.size(population):,} runs of the cheap model",
    )
    return panels(pairs, density)


def regression(
    fit: "MultifidelityFit",
    *,
    threshold: float | None = None,
    xlim: Limits | None = None,
    ylim: Limits | None = None,
    unit: str = "",
) -> Plot:
    """The posterior of f(x) with the runs. With several cheap models, each run against its f."""
    if fit.cheap.shape[1] == 1:
        grid, label = _grid(fit, xlim), _CHEAP + unit
        drawn, x = _ribbon(grid, fit.predict(grid)[0], "f(x), 1% to 99%"), fit.cheap[:, 0]
    else:
        low, x, high = np.quantile(fit.predict(fit.cheap)[0], [0.01, 0.5, 0.99], axis=0)
        order, label = np.argsort(x), "Prediction f(x)" + unit
        drawn = _ribbon(x[order], np.array([low, x, high])[:, order], "f(x), 1% to 99%")
    drawn.append(marks.points(x, fit.exact, "runs", colour="black", size=4))
    if threshold is not None:
        drawn.append(marks.rule(y=threshold, colour="red"))
    return chart(
        *drawn,
        x=label,
        y=_EXACT + unit,
        title=f"The regression after {len(x)} runs",
        xlim=xlim,
        ylim=ylim or _padded([*fit.exact, fit.exact[0] if threshold is None else threshold], 0.25),
        legend="bottom_right",
    )


def surface(fit: "MultifidelityFit", x: str, y: str) -> Plot:
    """The posterior median of f over two cheap outputs, with the runs."""
    (left, right), (bottom, top) = (_padded(column) for column in fit.cheap.T)
    middles = (np.arange(40) + 0.5) / 40
    axes = np.meshgrid(
        left + (right - left) * middles, bottom + (top - bottom) * middles, indexing="ij"
    )
    median = np.median(fit.predict(np.reshape(axes, (2, -1)).T)[0], axis=0).reshape(40, 40)
    return chart(
        marks.image(median, (left, right, bottom, top), "f(x₁, x₂)"),
        marks.points(fit.cheap[:, 0], fit.cheap[:, 1], colour="white", size=4),
        x=x,
        y=y,
        title=f"The regression after {len(fit.exact)} runs",
    )


def noise(fit: "MultifidelityFit", *, most: float | None = None, unit: str = "") -> Plot:
    """The posterior of σ at the middle run, from 0 to `most`."""
    draws = fit.predict(np.median(fit.cheap, axis=0, keepdims=True))[1][:, 0]
    most = most or 1.5 * float(np.quantile(draws, 0.98))
    counts, edges = np.histogram(draws, np.linspace(0, most, 61))
    return chart(
        marks.bars(edges, counts / (len(draws) * edges[1]), colour="multi-fidelity", alpha=0.8),
        x="Noise σ" + unit,
        y="Posterior density",
        title=f"The noise after {len(fit.exact)} runs",
        xlim=(0, most),
    )


def noise_profile(
    fit: "MultifidelityFit", *others: Plot, xlim: Limits | None = None, **axes: Any
) -> Plot:
    """The posterior of σ(x) for one cheap model, under any other marks."""
    grid = _grid(fit, xlim)
    draws = fit.predict(grid)[1]
    axes = {"x": _CHEAP, "y": "Noise σ", "ylim": (0, 2.5 * float(np.median(draws)))} | axes
    return chart(*_ribbon(grid, draws, "σ(x), 1% to 99%"), *others, **axes)


def kernel_counts(fit: "MultifidelityFit") -> Plot:
    """The posterior of the number of kernels."""
    shares = np.bincount(fit.kernel_counts) / len(fit.kernel_counts)
    return chart(
        marks.bars(np.arange(len(shares) + 1) - 0.5, shares, colour="multi-fidelity", alpha=0.8),
        x="Number of kernels k",
        y="Posterior probability",
        title=f"The model's size after {len(fit.exact)} runs",
    )


def conditional(
    fit: "MultifidelityFit", above: float, *, xlim: Limits | None = None, unit: str = ""
) -> Plot:
    """The posterior of P(y > above | x), for one cheap model."""
    grid = _grid(fit, xlim)
    draws = fit.conditional(grid, above=above)
    return chart(
        *_ribbon(grid, draws, "mean, 1% to 99%", draws.mean(axis=0)),
        x=_CHEAP + unit,
        y=f"P(y > {above:.4g} | x)",
        title=f"After {len(fit.exact)} runs",
        ylim=(-0.02, 1.02),
        legend="top_left",
    )


def probability(estimate: "MultifidelityEstimate") -> Plot:
    """The posterior of the probability's logarithm."""
    exponents = np.log10(estimate.draws + 1e-300)
    low, high = np.quantile(exponents, [0.005, 0.995])
    edges = np.linspace(max(low, high - 6) - 0.1, high + 0.1, 41)
    return chart(
        marks.histogram(exponents, bins=edges, colour="multi-fidelity", alpha=0.8),
        x="log₁₀ of the probability",
        y="Posterior density",
        title=f"P({estimate.event})",
    )


def curve(
    estimates: "Sequence[MultifidelityEstimate]", *others: Plot, title: str = "", unit: str = ""
) -> Plot:
    """The exceedance curve, under any other marks."""
    thresholds = [each.failure.threshold for each in estimates]
    low, high = np.maximum(np.transpose([each.interval(0.98) for each in estimates]), 1e-12)
    mean = [each.probability or np.nan for each in estimates]
    return chart(
        marks.band(thresholds, low, high, colour="multi-fidelity", alpha=0.45),
        marks.line(thresholds, mean, "posterior mean, 1% to 99%", colour="blue"),
        *others,
        x="Threshold y₀" + unit,
        y="P(y > y₀)" if estimates[0].failure.sign > 0 else "P(y ≤ y₀)",
        title=title,
        log="y",
        ylim=(1e-5, 1.5),
        legend="bottom_left",
    )


def narrowing(histories: Mapping[str, Sequence[Estimate]], truth: float | None = None) -> Plot:
    """Named series of estimates against their expensive runs."""
    drawn = [] if truth is None else [marks.rule(y=truth)]
    for (name, estimates), colour in zip(
        histories.items(), ("blue", "orange", "green"), strict=False
    ):
        runs = [each.calls for each in estimates]
        low, high = np.maximum(np.transpose([each.interval(0.98) for each in estimates]), 1e-12)
        means = [each.probability for each in estimates]
        drawn.append(marks.band(runs, low, high, colour=colour))
        drawn.append(marks.line(runs, means, name, colour=colour))
        drawn.append(marks.points(runs, means, colour=colour, size=4))
    middle = truth or means[-1] or 1e-12
    return chart(
        *drawn,
        x="Expensive runs",
        y="Probability",
        title="The estimate, 1% to 99%",
        log="y",
        ylim=(middle / 30, min(middle * 100, 1.5)),
    )
