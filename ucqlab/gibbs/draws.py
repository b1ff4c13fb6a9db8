"""What every method returns: weighted points (x, y), from which probabilities are estimated."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike
from scipy import linalg, special

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.chains import effective_count
from ucqlab.estimate import Estimate, binomial_interval
from ucqlab.evaluation import Event
from ucqlab.gibbs.problem import Problem

FEWEST_EFFECTIVE = 100


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GibbsEstimate(Estimate):
    """A probability, with the binomial interval of an `equivalent` number of independent samples.

    That number gives the same variance, which is known to `freedom` degrees of freedom.
    """

    equivalent: float
    freedom: float

    def _interval(self, level: float) -> tuple[float, float]:
        tail = (1 + level) / 2
        size = self.equivalent * (special.ndtri(tail) / special.stdtrit(self.freedom, tail)) ** 2
        return binomial_interval(min(self.probability, 1) * size, size, level)


def sample_count(samples: object, least: int = 2) -> int:
    """A number of samples that there is room to keep."""
    count = arguments.count("samples", samples, least=least)
    arguments.require_memory(
        f"Keeping {count:,} samples", doubles=20.0 * count, fix="Average several smaller runs."
    )
    return count


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Draws:
    """Samples of a problem.

    Attributes:
        x, y: `(n,)` inputs and outputs.
        weights: `(n,)`; averages divide by their sum (eq. 6.75).
        groups: How many independent groups they form: sample i is in group i mod `groups`.
        method: Its name.
        calls: How many values of the residual it computed.
    """

    problem: Problem
    x: Floats
    y: Floats
    weights: Floats
    groups: int
    method: str
    calls: int

    @property
    def effective_size(self) -> float:
        """(Σw)² / Σw²: how many equal weights would be as good."""
        return effective_count(self.weights)

    def mean(self, values: ArrayLike) -> tuple[float, float]:
        """The weighted mean of `(n,)` values, such as `draws.y**2`, and its standard error."""
        psi = arguments.finite("values", values)
        if psi.shape != self.y.shape:
            raise ValueError(f"values must have shape {self.y.shape}; got {psi.shape}.")
        return self._mean(psi)

    def _mean(self, psi: Floats) -> tuple[float, float]:
        total = self.weights.sum()
        mean = (self.weights * psi).sum() / total
        by_group = (self.weights * (psi - mean)).reshape(-1, self.groups).sum(axis=0) / total
        return float(mean), float(linalg.norm(by_group))

    def _freedom(self) -> float:
        return self.groups - 1

    def _doubts(self, event: Event, cov: float) -> list[str]:
        """Reasons not to trust an estimate of this event."""
        if self.effective_size >= min(FEWEST_EFFECTIVE, len(self.y) / 2):
            return []
        return [
            f"A few weights dominate: the {len(self.y):,} samples are worth "
            f"{self.effective_size:.3g} equal ones."
        ]

    def estimate(self, *, above: float | None = None, below: float | None = None) -> GibbsEstimate:
        """P(y > above) or P(y ≤ below)."""
        event = Event(above, below)
        p, error = self._mean(event.occurs(event.sign * self.y).astype(float))
        cov = error / p if p else math.inf
        is_uncertain = 0 < p < 1 and cov > 0
        doubts = self._doubts(event, cov)
        return GibbsEstimate(
            probability=p,
            cov=cov,
            calls=self.calls,
            method=self.method,
            event=self.problem.names[1] + str(event)[1:],
            reliable=not doubts,
            notes=tuple(doubts),
            equivalent=min((1 - p) / p / cov**2, 1e300) if is_uncertain else self.effective_size,
            freedom=self._freedom(),
        )

    def resample(self, samples: int, rng: Seed = None) -> tuple[Floats, Floats]:
        """The x and y of some samples, each picked in proportion to its weight."""
        chances = self.weights / self.weights.sum()
        picked = arguments.generator(rng).choice(len(chances), sample_count(samples, 1), p=chances)
        return self.x[picked], self.y[picked]

    def __repr__(self) -> str:
        return f"{self.method}: {len(self.y):,} samples, worth {self.effective_size:,.0f}"
