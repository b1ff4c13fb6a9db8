"""An estimate from weighted runs, which both kinds of importance sampling give.

Runs drawn from a density q in place of the inputs' own density φ carry the weights w = φ / q, and
the mean of w over all runs, counting 0 for a survivor, estimates the probability without bias.
"""

import math
from array import array
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ucqlab.arguments import Floats
from ucqlab.chains import effective_count
from ucqlab.estimate import Estimate, binomial_interval, log_interval
from ucqlab.evaluation import LimitState
from ucqlab.model import batch_size

FEW_FAILURES = 20
"""With fewer effective failures than this, the weights say too little about their own spread."""
_KEPT_FAILURES = 1000


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WeightedEstimate(Estimate):
    """A mean of weights.

    Attributes:
        weights: The weight of each failure. Those of `failures` come first.
        history: `(m, 3)` rows of (weighted runs, their estimate, its cov).
        plain: Failures and runs among the samples that were drawn without weights. They give the
            interval if no run failed, or if no run had a weight.
        freedom: The degrees of freedom of `cov`, for Student's quantile.
    """

    freedom: float
    weights: Floats = field(default_factory=lambda: np.empty(0))
    history: Floats = field(default_factory=lambda: np.empty((0, 3)))
    plain: tuple[int, int] = (0, 0)

    @property
    def effective_failures(self) -> float:
        """How many failures of equal weight would give the same cov."""
        return effective_count(self.weights)

    def _interval(self, level: float) -> tuple[float, float]:
        if self.probability == self.plain[0] / max(self.plain[1], 1):
            return binomial_interval(*self.plain, level)
        return log_interval(self.probability, self.cov, level, self.freedom)

    def details(self) -> dict[str, float | int | str | bool]:
        return {"effective_failures": self.effective_failures} if len(self.weights) else {}

    def charts(self) -> list[Any]:
        """The weighted estimate as it settled, and how evenly its failures share it."""
        from ucqlab.plots import estimates

        if not self.weights.any():
            return super().charts()
        found = self.history[self.history[:, 1] > 0]
        limits = [log_interval(probability, cov, 0.95) for _, probability, cov in found]
        return [
            estimates.convergence(found[:, 0], found[:, 1], limits, colour="importance sampling"),
            estimates.weight_shares(self.weights),
        ]


class WeightedTally:
    """The failures among independent weighted runs."""

    def __init__(self, state: LimitState) -> None:
        self.state, self.runs = state, 0
        self._weights, self._numbers = array("d"), array("q")  # these grow in place
        self._z, self._score = np.empty((0, state.model.dimension)), np.empty(0)

    @property
    def weights(self) -> Floats:
        """The weight of each failure so far."""
        return np.array(self._weights)

    def add(self, z: Floats, score: Floats, weights: Floats) -> None:
        """Count a batch."""
        failed = np.flatnonzero(self.state.event.occurs(score))
        self._weights.frombytes(weights[failed].tobytes())
        self._numbers.frombytes((self.runs + failed).astype(np.int64).tobytes())
        self.runs += len(z)
        room = min(_KEPT_FAILURES, batch_size(z.shape[1])) - len(self._score)
        if len(kept := failed[:room]):
            self._z, self._score = (
                np.vstack([self._z, z[kept]]),
                np.append(self._score, score[kept]),
            )

    def result(self, runs: int | None = None) -> tuple[float, float]:
        """The probability and its cov, from the first `runs` runs."""
        runs = runs or self.runs
        weights = np.array(self._weights[: bisect_left(self._numbers, runs)])
        if not weights.any():
            return 0.0, math.inf
        return float(weights.sum() / runs), math.sqrt(
            max(1 / effective_count(weights) - 1 / runs, 0)
        )

    def estimate(self, plain: tuple[int, int], discarded: int) -> WeightedEstimate:
        """The estimate, given the failures and valid runs among samples that were drawn without
        weights, and how many more of those were `discarded`."""
        state, (probability, cov) = self.state, self.result()
        if state.policy == "discard" and state.invalid:
            # As in Monte Carlo, it is the probability among the valid runs.
            state.require_valid(valid := plain[1])
            probability *= (valid + discarded) / valid
            if len(self.weights) == plain[0] and valid + discarded == self.runs:
                probability = plain[0] / valid
            cov = math.sqrt(cov**2 + (discarded + 0.5) / (valid * (valid + discarded)))
        worth = effective_count(self.weights)
        reliable = not probability or worth >= FEW_FAILURES or (self.weights == 1).all()
        warning = f"It rests on about {worth:.0f} failures of equal weight."
        marks = np.unique(np.geomspace(min(10, self.runs), self.runs, 30).round().astype(int))
        return WeightedEstimate(
            probability=min(probability, 1.0),
            cov=cov,
            calls=state.calls,
            method="Importance sampling",
            event=str(state.event),
            invalid=state.invalid,
            reliable=bool(reliable),
            notes=state.notes() + (() if reliable else (warning,)),
            failures=state.samples(self._z, self._score),
            freedom=max(_freedom(self.weights), 2),
            plain=plain,
            weights=self.weights,
            history=np.array([(runs, *self.result(runs)) for runs in marks]),
        )


def _freedom(weights: Floats) -> float:
    """The degrees of freedom of Σw², which are few when a few large weights make it up."""
    return 2 * effective_count((weights / weights.max()) ** 2) if weights.any() else 0.0
