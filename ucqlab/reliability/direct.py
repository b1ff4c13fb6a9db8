"""Direct Monte Carlo (Green 2018, section 4.2.3): draw, run, count.

Of N independent runs, the number that fail is binomial. The estimate has cov √((1 - p) / (N p))
in any dimension, so a 10% error needs about 100 failures.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers, Seed
from ucqlab.estimate import Estimate, binomial_interval
from ucqlab.evaluation import Event, Invalid, LimitState, events
from ucqlab.model import Model, batch_size
from ucqlab.normals import standard_normal
from ucqlab.progress import progress

_KEPT_FAILURES = 100
_MARKS = np.logspace(1, 12, 111).round().astype(np.intp)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MonteCarloEstimate(Estimate):
    """A count of failures, with the exact binomial interval.

    Attributes:
        failure_count: How many runs failed.
        samples: How many runs were counted: all but the discarded ones.
        history: `(m, 2)` running totals of (counted runs, failures), ten rows a decade.
    """

    failure_count: int
    samples: int
    history: Integers

    def _interval(self, level: float) -> tuple[float, float]:
        return binomial_interval(self.failure_count, self.samples, level)

    def details(self) -> dict[str, float | int | str | bool]:
        return {"failures": self.failure_count}

    def charts(self) -> list[Any]:
        """The estimate and its interval as the runs went on."""
        from ucqlab.plots import estimates

        runs, failures = self.history.T
        limits = [binomial_interval(k, n) for n, k in self.history]
        return [estimates.convergence(runs, failures / runs, limits, colour="Monte Carlo")]


class _Tally:
    """The running counts for one event, in memory that does not grow with the runs."""

    def __init__(self, event: Event, dimension: int) -> None:
        self.event = event
        self.samples = self.failures = 0
        self.history: dict[int, int] = {}
        self.z, self.score = np.empty((0, dimension)), np.empty(0)
        self.room = min(_KEPT_FAILURES, batch_size(dimension))

    def add(self, z: Floats, score: Floats) -> None:
        """Count a batch of valid runs, noting the totals at any of the `_MARKS` that it passes."""
        failed = np.flatnonzero(self.event.occurs(score))
        marks = _MARKS[
            slice(*_MARKS.searchsorted([self.samples, self.samples + len(score)], "right"))
        ]
        totals = self.failures + failed.searchsorted(marks - self.samples)
        self.history.update(zip(marks.tolist(), totals.tolist(), strict=True))
        self.samples += len(score)
        self.failures += len(failed)
        if len(kept := failed[: self.room - len(self.score)]):
            self.z, self.score = np.vstack([self.z, z[kept]]), np.append(self.score, score[kept])

    def estimate(self, state: LimitState) -> MonteCarloEstimate:
        state.require_valid(self.samples)
        probability = self.failures / self.samples
        return MonteCarloEstimate(
            probability=probability,
            cov=math.sqrt((1 - probability) / self.failures) if self.failures else math.inf,
            calls=state.calls,
            method="Monte Carlo",
            event=str(self.event),
            invalid=state.invalid,
            notes=state.notes(),
            failures=state.samples(self.z, self.score),
            failure_count=self.failures,
            samples=self.samples,
            history=np.array(list((self.history | {self.samples: self.failures}).items())),
        )


@overload
def monte_carlo(
    model: Model,
    *,
    above: float | None = None,
    below: float | None = None,
    samples: int,
    rng: Seed = None,
    invalid: Invalid = "raise",
) -> MonteCarloEstimate: ...
@overload
def monte_carlo(
    model: Model,
    *,
    above: Sequence[float] | Floats | None = None,
    below: Sequence[float] | Floats | None = None,
    samples: int,
    rng: Seed = None,
    invalid: Invalid = "raise",
) -> list[MonteCarloEstimate]: ...
def monte_carlo(
    model: Model,
    *,
    above: float | Sequence[float] | Floats | None = None,
    below: float | Sequence[float] | Floats | None = None,
    samples: int,
    rng: Seed = None,
    invalid: Invalid = "raise",
) -> MonteCarloEstimate | list[MonteCarloEstimate]:
    """Estimate P(y > above) or P(y ≤ below) from `samples` independent runs.

    The runs are streamed, so memory does not grow with `samples`. A list of thresholds gives a
    list of estimates from the same runs. `invalid` says what a NaN response means: "raise",
    "count_as_failure", or "discard", which estimates the probability among the valid runs.
    """
    failures, is_list = events(above, below)
    state = LimitState(model, failures[0], invalid)
    samples, rng = arguments.count("samples", samples), arguments.generator(rng)

    tallies = [_Tally(event, model.dimension) for event in failures]
    with progress("Monte Carlo", samples) as bar:
        try:
            for size in model.batches(samples):
                z = standard_normal(rng, (size, model.dimension))
                score = state.score(z)
                if (missing := np.isnan(score)).any():
                    z, score = z[~missing], score[~missing]
                for tally in tallies:
                    tally.add(z, score)
                bar.update(size)
        except KeyboardInterrupt as interrupt:
            for tally in tallies:
                interrupt.add_note(
                    f"Stopped with {tally.event} in {tally.failures:,} of {tally.samples:,} runs."
                )
            raise
    estimates = [tally.estimate(state) for tally in tallies]
    return estimates if is_list else estimates[0]
