"""Choosing a footing's width by expected cost, and what more information would save."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.site.foundation import Worlds


@dataclass(frozen=True)
class Design:
    """What is asked of the footing, and what things cost, in any one currency.

    Attributes:
        load: In N a metre of strip.
        limit: The settlement, in metres, above which the footing has failed.
        scatter: The cov of the true modulus about the one that the cone resistance suggests. It
            is lognormal with a median of 1, and one value for the whole site.
        width_cost: The cost of each metre of width.
        failure_cost: The cost of a failure.
    """

    load: float = 150e3
    limit: float = 0.05
    scatter: float = 0.3
    width_cost: float = 5000.0
    failure_cost: float = 200_000.0

    def __post_init__(self) -> None:
        for name in ("load", "limit", "width_cost", "failure_cost"):
            arguments.positive(name, getattr(self, name))
        if arguments.number("scatter", self.scatter) < 0:
            raise ValueError(f"scatter is a cov, so it cannot be {self.scatter}.")

    @property
    def log_scatter(self) -> float:
        """The standard deviation of the logarithm of the modulus's error."""
        return math.sqrt(math.log1p(self.scatter**2))

    def failure_chances(self, worlds: Worlds) -> Floats:
        """`(n, widths)` chances of failure. The scatter divides a settlement, so this is exact."""
        excess = np.log(self.load * worlds.flexibility / self.limit)
        return np.asarray(
            special.ndtr(excess / self.log_scatter) if self.scatter else excess > 0, float
        )

    def costs(self, worlds: Worlds) -> Floats:
        """`(n, widths)` expected costs: that of building, plus that of failure times its chance."""
        return self.width_cost * worlds.widths + self.failure_cost * self.failure_chances(worlds)


def value_of_information(costs: Floats, signal: Floats, bins: int = 20) -> tuple[float, float]:
    """The mean saving from seeing a `signal` before choosing, and its standard error.

    The `n` worlds are sorted into `bins` by their `(n,)` signal, and each bin takes the choice
    with the lowest mean of the `(n, choices)` costs. A choice made and scored on the same worlds
    would flatter even a useless signal, so each half of them chooses for the other. The result
    errs low, since a bin tells less than the signal itself.
    """
    costs, signal = arguments.finite("costs", costs), arguments.finite("signal", signal)
    bins = arguments.count("bins", bins)
    if costs.ndim != 2 or signal.shape != costs.shape[:1] or len(signal) < 10 * bins:
        raise ValueError(
            f"Give (n, choices) costs and an (n,) signal, with n at least {10 * bins} for "
            f"{bins} bins; got {costs.shape} and {signal.shape}."
        )
    group = np.searchsorted(np.quantile(signal, np.arange(1, bins) / bins), signal)
    worlds = np.arange(len(signal))
    half, totals = worlds % 2, np.zeros((2, bins, costs.shape[1]))
    np.add.at(totals, (half, group), costs)
    informed = totals.argmin(axis=2)[1 - half, group]
    savings = costs[:, costs.mean(axis=0).argmin()] - costs[worlds, informed]
    # Neighbouring worlds share their parameters, so the error comes from the means of long runs.
    means = [run.mean() for run in np.array_split(savings, 10)]
    return float(savings.mean()), float(np.std(means, ddof=1) / math.sqrt(len(means)))
