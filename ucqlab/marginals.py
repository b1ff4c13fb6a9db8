"""Marginal distributions, and the map x = F⁻¹(Φ(z)) from a standard normal score to each."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.quantiles import QuantileTable, quantiles, step_quantiles

type Distribution = Any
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
    return hasattr(value, "isf") or hasattr(value, "iccdf")


def _frozen(variable: Any, name: str) -> Distribution:
    """One of SciPy's newer random variables, such as `stats.Normal()`, in the older form."""
    if np.ndim(median := variable.median()) or not np.isfinite(variable.logpdf(median)):
        raise TypeError(f"{name} is discrete or an array; give it as stats.binom(...) or the like.")
    methods = {"_pdf": "pdf", "_logpdf": "logpdf", "_cdf": "cdf", "_sf": "ccdf"}
    methods |= {"_ppf": "icdf", "_isf": "iccdf"}

    def forwarded(method: str) -> Callable[[Any, Floats], Any]:
        return lambda _, x: getattr(variable, method)(x)

    body = {old: forwarded(new) for old, new in methods.items()}
    low, high = variable.support()
    family = type("Frozen", (stats.rv_continuous,), body)
    return family(a=low, b=high, name=type(variable).__name__).freeze()


class Marginal:
    """The increasing map between standard normal scores and values of a distribution.

    `spread` is the standard deviation of a normal distribution, or of a lognormal's logarithm.
    For any other it is `None`.
    """

    def __init__(self, distribution: Distribution, name: str = "marginal") -> None:
        if isinstance(distribution, stats.rv_histogram):  # it has no parameters to give
            distribution = distribution.freeze()
        elif hasattr(distribution, "iccdf") and not isinstance(distribution, type):
            distribution = _frozen(distribution, name)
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
        self.continuous = hasattr(distribution.dist, "pdf")
        self.spread: Any = None
        self._family = distribution.dist.name
        self._quantiles: Callable[[Floats], Floats] = partial(quantiles, distribution)
        if self._family == "norm":
            self.spread = distribution.std()
        elif self._family == "lognorm":
            self._lowest = distribution.support()[0]
            shape = distribution.args[0] if distribution.args else distribution.kwds["s"]
            self.spread = np.asarray(shape, dtype=float)[()]
        elif not self.median.ndim:
            steps = partial(step_quantiles, distribution)
            self._quantiles = QuantileTable(distribution) if self.continuous else steps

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
            values = self._quantiles(np.asarray(score, dtype=float))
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
        return np.asarray(np.where(below < above, special.ndtri(below), -special.ndtri(above)))

    def score_noise(self, values: Floats, noise: Floats) -> Floats:
        """The standard deviation in score of readings whose own is `noise`.

        For a lognormal, `noise` is of the logarithm. Unless the distribution is normal or
        lognormal, the map is taken as straight at each reading.
        """
        if self.spread is not None:
            return np.asarray(noise / self.spread)
        slope = np.exp(self.distribution.logpdf(values) - stats.norm.logpdf(self.to_score(values)))
        return np.asarray(noise * slope)

    def moments(self, centre: Floats, std: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the value, if its score is N(centre, std²)."""
        if self._family == "norm":
            return self.from_score(centre), std * self.spread
        if self._family == "lognorm":
            mean = self.from_score(centre + self.spread * std**2 / 2)
            return mean, (mean - self._lowest) * np.sqrt(np.expm1((self.spread * std) ** 2))
        median = self.from_score(centre)
        first = second = np.zeros_like(median)
        for score, weight in zip(*self.quadrature(), strict=True):
            gap = self.from_score(centre + std * score) - median
            first, second = first + weight * gap, second + weight * gap**2
        return median + first, np.sqrt(np.maximum(second - first**2, 0))

    def quadrature(self) -> tuple[Floats, Floats]:
        """Scores and weights for averaging a function of the value over a standard normal."""
        scores = np.linspace(-8, 8, 129 if self.continuous else 2049)
        if self._family == "lognorm":  # whose tail carries the variance
            scores = np.linspace(-16, 16, 257)
        weights = np.exp(-(scores**2) / 2)
        return scores, weights / weights.sum()
