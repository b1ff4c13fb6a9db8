"""Marginal distributions, and the map x = F⁻¹(Φ(z)) from a standard normal score to each."""

import math
from typing import Any, TypeAlias

import numpy as np
from scipy import special, stats

from ucqlab import arguments
from ucqlab.arguments import Floats

Distribution: TypeAlias = Any
"""A frozen `scipy.stats` distribution."""


def _standard_deviation(mean: float, std: float | None, cov: float | None) -> float:
    if (std is None) == (cov is None):
        raise TypeError("Give exactly one of std= and cov= (standard deviation over mean).")
    if cov is None:
        return arguments.positive("std", std)
    if mean == 0:
        raise ValueError("cov is undefined when the mean is zero; give std= instead.")
    return arguments.positive("cov", cov) * abs(mean)


def normal(mean: float, std: float | None = None, *, cov: float | None = None) -> Distribution:
    """The normal distribution with this mean and either `std` or `cov` = std / mean."""
    mean = arguments.number("mean", mean)
    return stats.norm(mean, _standard_deviation(mean, std, cov))


def lognormal(mean: float, std: float | None = None, *, cov: float | None = None) -> Distribution:
    """The lognormal distribution with this mean and `std` or `cov`, in physical units.

    Its logarithm has variance s² = ln(1 + cov²) and mean ln(mean) - s²/2.
    """
    mean = arguments.positive("mean", mean)
    log_variance = math.log1p((_standard_deviation(mean, std, cov) / mean) ** 2)
    return stats.lognorm(math.sqrt(log_variance), scale=mean * math.exp(-log_variance / 2))


def is_distribution(value: object) -> bool:
    """Whether `value` is a `scipy.stats` distribution, frozen or not."""
    return hasattr(value, "ppf") and hasattr(value, "isf")


class Marginal:
    """The increasing map between standard normal scores and values of a distribution."""

    def __init__(self, distribution: Distribution, name: str = "marginal") -> None:
        if not is_distribution(distribution) or not hasattr(distribution, "dist"):
            raise TypeError(
                f"{name} must be uq.normal(...), uq.lognormal(...) or a scipy.stats distribution "
                f"with its parameters, such as stats.gamma(2, scale=3); got {distribution!r}."
            )
        self.distribution = distribution
        self.median = np.asarray(distribution.median(), dtype=float)
        if np.isnan(self.median).any():
            raise ValueError(
                f"{name} has parameters that are not valid for {distribution.dist.name}."
            )
        self._family = distribution.dist.name
        if self._family == "norm":
            self.spread = distribution.std()
        elif self._family == "lognorm":
            self._lowest = distribution.support()[0]
            self.spread = distribution.args[0] if distribution.args else distribution.kwds["s"]

    def from_score(self, score: Floats) -> Floats:
        """F⁻¹(Φ(score)), element by element."""
        if self._family == "norm":
            values = score * self.spread
            values += self.median
        elif self._family == "lognorm":
            values = np.exp(score * self.spread)
            values *= self.median - self._lowest
            values += self._lowest
        else:
            # Φ rounds to 1 beyond a score of 8, so each tail is measured from its own end.
            tail = special.ndtr(-np.abs(score))
            values = np.where(score > 0, self.distribution.isf(tail), self.distribution.ppf(tail))
        return np.asarray(values)

    def to_score(self, values: Floats) -> Floats:
        """Φ⁻¹(F(values)), element by element: infinite at or beyond an end of the support."""
        if self._family == "norm":
            return np.asarray((values - self.median) / self.spread)
        if self._family == "lognorm":
            with np.errstate(divide="ignore"):
                ratio = np.maximum(values - self._lowest, 0) / (self.median - self._lowest)
                return np.asarray(np.log(ratio) / self.spread)
        below, above = self.distribution.cdf(values), self.distribution.sf(values)
        return np.where(below < above, special.ndtri(below), -special.ndtri(above))
