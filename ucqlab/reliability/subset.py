"""Subset simulation (Au and Beck 2001; Green 2018, chapter 4): the estimate and its interval."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.estimate import Estimate, binomial_interval, log_interval
from ucqlab.evaluation import Event, Invalid, LimitState
from ucqlab.model import Model, batch_size
from ucqlab.progress import progress
from ucqlab.reliability.genealogy import effective_ancestors, genealogy_error, has_few_chains
from ucqlab.reliability.levels import Level, subset_levels
from ucqlab.reliability.product_of_normals import ProductOfNormals
from ucqlab.reliability.samplers import Sampler
from ucqlab.reliability.walks import Count, Step, Walker

if TYPE_CHECKING:
    import pandas as pd

_FEW_ANCESTORS = 3
# Measured: on the benchmark problems, with seeds 1000 to 1399, 1 covers 96.3% and 3 covers 94.6%.
_FREEDOM_PER_ANCESTOR = 1.5


class WeightedSamples(NamedTuple):
    """Normals `z` `(n, d)` and their `response` `(n,)`, with `weights` that add up to 1."""

    z: Floats
    response: Floats
    weights: Floats


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubsetEstimate(Estimate):
    """A product of level probabilities.

    Attributes:
        levels: Each level's samples and diagnostics.
        ancestors: The effective number of first-level samples that the failures descend from.
        freedom: The degrees of freedom of `cov`, for Student's quantile.
        failure: The event, whose `sign` turns a level's scores into responses.
    """

    levels: tuple[Level, ...]
    ancestors: float
    freedom: float
    failure: Event

    @property
    def thresholds(self) -> Floats:
        """The response that each level had to pass; the last is the failure threshold."""
        limits = np.array([level.limit for level in self.levels])
        return limits if self.failure.sign > 0 else 0.0 - np.nextafter(limits, np.inf)

    def _interval(self, level: float) -> tuple[float, float]:
        *earlier, last = self.levels
        if not earlier:
            return binomial_interval(int(last.passed.sum()), len(last.score), level)
        if self.probability == 0:
            # Failure lies inside the last region reached, so it is no likelier than that region.
            return 0.0, _product(earlier, self.failure, judge=False).interval(level)[1]
        return log_interval(self.probability, self.cov, level, self.freedom)

    def thesis_interval(self, level: float = 0.95) -> tuple[float, float]:
        """The interval of Green (2018, section 4.2.7), which covers less often than it claims.

        It takes the levels' fractions to be independent and normal, with Geyer's variances.
        """
        if self.probability == 0:
            return self.interval(level)
        fractions, errors = zip(*[(e.fraction, e.error) for e in self.levels], strict=True)
        low, high = ProductOfNormals(fractions, errors).interval(level)
        return max(low, 0.0), min(high, 1.0)

    def at(self, threshold: float) -> SubsetEstimate:
        """The estimate for another threshold, from the levels up to it and at their cost."""
        event = _moved(self.failure, arguments.number("threshold", threshold))
        short = sum(level.limit < event.limit for level in self.levels[:-1])
        return _product(self.levels[: short + 1], event)

    def after(self, calls: int, *, first: int | None = None) -> SubsetEstimate:
        """The estimate from only the first `calls` model runs of each level, to show convergence.

        `first` gives the first level a number of its own.
        """
        calls = arguments.count("calls", calls)
        levels = [self.levels[0].after(calls if first is None else arguments.count("first", first))]
        for level in self.levels[1:]:
            if not levels[-1].fraction:
                break
            mass = levels[-1].mass * levels[-1].fraction
            levels.append(dataclasses.replace(level.after(calls), mass=mass))
        return _product(levels, self.failure)

    def _weights(self) -> list[Floats]:
        """For each level, the probability that each distinct state stands for."""
        weights: list[Floats] = []
        for level in self.levels:
            stays = level.walk.visits[slice(None) if level is self.levels[-1] else ~level.passed]
            visits = np.bincount(stays, minlength=len(level.walk.scores))
            weights.append(visits.astype(float) * (level.mass / len(level.score)))
        return weights

    def weighted_samples(self) -> WeightedSamples:
        """The whole distribution, tail included: Σ weights · f(z) estimates the mean of any f.

        Each level stands for the band between its threshold and the next.
        """
        parts = [
            (level.walk.states[weight > 0], level.walk.scores[weight > 0], weight[weight > 0])
            for level, weight in zip(self.levels, self._weights(), strict=True)
        ]
        z, score, weights = map(np.concatenate, zip(*parts, strict=True))
        return WeightedSamples(z, self.failure.sign * score, weights)

    def exceedance(self, thresholds: ArrayLike) -> Floats:
        """The probability of failure at each of the thresholds. `at` gives one its interval."""
        values = arguments.finite("thresholds", thresholds)
        score = np.concatenate([level.walk.scores for level in self.levels])
        order = np.argsort(score)
        beyond = np.append(np.cumsum(np.concatenate(self._weights())[order][::-1])[::-1], 0.0)
        sign = self.failure.sign
        first = score[order].searchsorted(sign * values, "right" if sign > 0 else "left")
        return np.asarray(np.minimum(beyond[first], 1.0))

    def level_table(self) -> "pd.DataFrame":
        """A row for each level: its threshold, the share that passed it, and its chains' health."""
        import pandas as pd

        rows = [
            {
                "threshold": threshold,
                "fraction": level.fraction,
                "error": level.error,
                "probability": level.mass * level.fraction,
                "calls": level.calls,
                "states": len(level.score),
                "chains": level.chains,
                "step": level.step,
                "acceptance": level.acceptance,
                "effective_samples": level.effective_samples,
                "ancestors": effective_ancestors(level),
            }
            for level, threshold in zip(self.levels, self.thresholds, strict=True)
        ]
        return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1, name="level"))

    def details(self) -> dict[str, float | int | str | bool]:
        return {
            "levels": len(self.levels),
            "ancestors": self.ancestors,
            "lowest_acceptance": min(level.acceptance for level in self.levels),
        }

    def charts(self) -> list[Any]:
        from ucqlab.plots import subset

        return [subset.exceedance_curve(self), subset.diagnostics(self)]


def _moved(event: Event, threshold: float) -> Event:
    return Event(above=threshold) if event.sign > 0 else Event(below=threshold)


def _product(levels: Sequence[Level], event: Event, *, judge: bool = True) -> SubsetEstimate:
    """The estimate from these levels. With `judge`, the last must pass the event's own limit."""
    last = levels[-1]
    if judge and last.limit != event.limit:
        last = dataclasses.replace(last, limit=event.limit)
    levels = (*levels[:-1], last)
    probability = last.mass * last.fraction
    cov, ancestors = genealogy_error(levels) if probability else (math.inf, 0.0)
    few_chains = has_few_chains(levels)
    passes = min(level.effective_samples * level.fraction for level in levels)
    reliable = len(levels) == 1 or not probability or ancestors >= _FEW_ANCESTORS
    advice = (
        "The interval holds only if each chain has explored its whole level. Run more chains."
        if few_chains
        else "Raise samples_per_level."
    )
    warning = f"The failures descend from about {ancestors:.1f} independent samples. {advice}"
    return SubsetEstimate(
        probability=probability,
        cov=cov,
        calls=sum(level.calls for level in levels),
        method="Subset simulation",
        event=str(event),
        reliable=reliable,
        notes=() if reliable else (warning,),
        levels=levels,
        ancestors=ancestors,
        freedom=max(passes if few_chains else _FREEDOM_PER_ANCESTOR * ancestors, 2),
        failure=event,
    )


def subset_estimate(state: LimitState, levels: Sequence[Level]) -> SubsetEstimate:
    """The estimate from the levels that `subset_levels` has yielded so far."""
    estimate = _product(levels, state.event)
    last, notes = estimate.levels[-1], state.notes() + estimate.notes
    if not estimate.probability:
        furthest = state.event.sign * last.score.max()
        notes += (f"The nearest run to failure had y = {furthest:.6g}, on level {len(levels)}.",)
    failing = np.flatnonzero(last.passed)
    # Evenly along the chains, so that they stay a fair sample of the failures.
    kept = last.walk.visits[failing[:: 1 + len(failing) // batch_size(state.model.dimension)]]
    return dataclasses.replace(
        estimate,
        calls=state.calls,
        invalid=state.invalid,
        notes=notes,
        failures=state.samples(last.walk.states[kept], last.walk.scores[kept]),
    )


def _limits(thresholds: ArrayLike, event: Event) -> list[float]:
    """The scores to pass on the way to the event."""
    values = np.atleast_1d(arguments.finite("thresholds", thresholds))
    scores = np.append(event.sign * values, event.sign * event.threshold)
    if values.ndim > 1 or (np.diff(scores[:-1]) <= 0).any() or (scores > scores[-1]).any():
        raise ValueError(
            f"thresholds must be a flat list that {'rises' if event.sign > 0 else 'falls'} towards "
            f"the failure threshold, {event.threshold:g}, in its units; got {values.tolist()}."
        )
    return [_moved(event, value).limit for value in values if value != event.threshold]


def subset_simulation(
    model: Model,
    *,
    above: float | None = None,
    below: float | None = None,
    samples_per_level: int | Sequence[int] = 1000,
    level_probability: float = 0.1,
    thresholds: ArrayLike | None = None,
    sampler: str | Sampler = "conditional",
    step: Step = None,
    chains: int | None = None,
    count: Count = "states",
    rng: Seed = None,
    invalid: Invalid = "raise",
) -> SubsetEstimate:
    """Estimate a small P(y > above) or P(y ≤ below) as a product of larger probabilities.

    Args:
        samples_per_level: One size, or a list with one for each level, the last repeating.
        level_probability: Each threshold is placed so that about this share of a level passes.
        thresholds: Your own thresholds instead, in order towards failure, in the units of y.
        sampler: "conditional"; the thesis's "metropolis_hastings", "gibbs" or "componentwise";
            Au and Beck's "modified_metropolis"; or a function `(z, step, rng) -> z'`.
        step: The size of a move, in standard deviations, or "adaptive". By default conditional
            sampling and your own function adapt, and the others take their authors' steps.
        chains: The most chains to run on a level; the thesis runs 1. By default every sample
            that passes starts a chain, and the model gets a batch at each step.
        count: What `samples_per_level` counts: the chains' "states", or model "calls" as in the
            thesis. They differ since a move that the sampler refuses costs no call.
        invalid: What a NaN response means, as for `monte_carlo`.
    """
    state = LimitState(model, Event(above, below), invalid)
    sizes = [
        arguments.count("samples_per_level", size, least=10)
        for size in np.atleast_1d(np.asarray(samples_per_level, dtype=object)).tolist() or [None]
    ]
    fraction = arguments.between("level_probability", level_probability, 0, 0.9)
    limits = None if thresholds is None else _limits(thresholds, state.event)
    walker = Walker(sampler, step, chains, count)
    depth = 10 if limits is None else len(limits) + 1
    arguments.require_memory(
        f"Keeping {depth} levels of {max(sizes):,} samples in {model.dimension:,} dimensions",
        doubles=float(depth) * max(sizes) * model.dimension,
        fix="Lower samples_per_level.",
    )
    levels: list[Level] = []
    rng = arguments.generator(rng)
    with progress("Subset simulation", None) as bar:
        try:
            levels.extend(
                subset_levels(
                    state, sizes, fraction, rng, limits=limits, walker=walker, tick=bar.update
                )
            )
        except KeyboardInterrupt as interrupt:
            if levels:
                reached = levels[-1].mass * levels[-1].fraction
                threshold = state.event.sign * levels[-1].limit
                interrupt.add_note(
                    f"Stopped after level {len(levels)}, at y = {threshold:g}, "
                    f"which is passed with probability {reached:.3g}."
                )
            raise
    return subset_estimate(state, levels)
