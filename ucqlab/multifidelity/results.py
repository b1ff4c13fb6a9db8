"""What a multi-fidelity fit answers with: posterior draws of a probability or an expectation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.estimate import Estimate, binomial_interval
from ucqlab.evaluation import Event

if TYPE_CHECKING:
    from ucqlab.multifidelity.fitting import MultifidelityFit

_LAST_RESOLVED = 0.005


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MultifidelityEstimate(Estimate):
    """The posterior mean of a probability. `calls` counts the expensive runs only.

    Attributes:
        draws: One value of the probability for each particle.
        fit: The regression, which holds the runs and can answer other questions.
        failure: The event.
        cheap_calls: The number of cheap runs or samples.
        explained: The share of the expensive output's variance that the cheap ones explain.
        informative: False if that may be next to nothing. The interval then also spans the
            binomial one from counting failures among the runs.
        extrapolated: Whether failure lies far beyond the runs.
        unseen: If the cheap samples stop short of failure, the weight of the last one; else 0.
            The interval allows that everything beyond it fails.
    """

    draws: Floats
    fit: "MultifidelityFit"
    failure: Event
    cheap_calls: int
    explained: float
    informative: bool
    extrapolated: bool
    unseen: float

    def quantile(self, q: ArrayLike) -> Floats:
        """Quantiles of the posterior draws; the slides report 0.01 and 0.99."""
        return np.asarray(np.quantile(self.draws, arguments.finite("q", q)))

    def _interval(self, level: float) -> tuple[float, float]:
        tail = (1 - level) / 2
        # The draws cannot place a smaller tail, so go on from there as a lognormal would.
        resolved = max(tail, _LAST_RESOLVED)
        low, median, high = np.log(self.quantile([resolved, 0.5, 1 - resolved]) + 1e-300)
        stretch = special.ndtri(tail) / special.ndtri(resolved)
        low, high = np.exp(np.minimum(median + stretch * (np.array([low, high]) - median), 0))
        high -= np.log(tail) * self.unseen
        if not self.informative:
            failures = int(self.failure.occurs(self.failure.sign * self.fit.exact).sum())
            counted = binomial_interval(failures, len(self.fit.exact), level)
            low, high = min(low, counted[0]), max(high, counted[1])
        return float(low if low > 1e-299 else 0), float(min(high, 1))

    def details(self) -> dict[str, float | int | str | bool]:
        names = ("cheap_calls", "explained", "informative", "extrapolated")
        return {name: getattr(self, name) for name in names}

    def charts(self) -> list[Any]:
        from ucqlab.plots import multifidelity as pictures

        return [
            pictures.regression(self.fit, threshold=self.failure.threshold),
            pictures.noise(self.fit),
            pictures.probability(self),
        ]


@dataclass(frozen=True, repr=False, eq=False)
class Expectation:
    """The posterior of E[h(y)], as one value in `draws` for each particle."""

    draws: Floats

    @property
    def mean(self) -> float:
        """The posterior mean."""
        return float(self.draws.mean())

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The central posterior interval `(low, high)`."""
        tail = (1 - arguments.between("level", level, 0, 1)) / 2
        low, high = np.quantile(self.draws, [tail, 1 - tail])
        return float(low), float(high)

    def __repr__(self) -> str:
        low, high = self.interval()
        return f"Expectation {self.mean:.5g}, 95% interval [{low:.5g}, {high:.5g}]"
