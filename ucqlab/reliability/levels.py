"""The levels of subset simulation (Green 2018, sections 4.2.4 and 4.2.6), one at a time.

A rare event is the last of a nest of likelier ones, so P(T) = P(T₁) Π P(Tᵢ₊₁ | Tᵢ). The runs of
one level that reach the next threshold start the Markov chains that fill the next level.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ucqlab.arguments import Booleans, Floats, Integers
from ucqlab.evaluation import LimitState
from ucqlab.reliability.samplers import conditional_sampling

_TARGET_ACCEPTANCE = 0.44
_MOST_REFILLS = 4
_SMALLEST_PROBABILITY = 1e-24
_MOST_LEVELS = 100


@dataclass(frozen=True, eq=False)
class Level:
    """Samples of the inputs, given that the score is above the previous level's `limit`.

    Attributes:
        z: `(n, d)` standard normal coordinates. A repeated state appears each time.
        score: `(n,)` scores, which rise towards failure.
        ancestor: `(n,)` the first-level sample that each descends from.
        mass: The estimated probability of the region that this level samples.
        limit: The score to exceed to pass on; on the last level, the failure event's.
        acceptance: The share of proposed moves that were kept; 1 on the first level.
    """

    z: Floats
    score: Floats
    ancestor: Integers
    mass: float
    limit: float
    acceptance: float

    @property
    def passed(self) -> Booleans:
        """Which samples exceed `limit`."""
        return self.score > self.limit

    @property
    def fraction(self) -> float:
        """The estimate of P(score > limit) within this level."""
        return float(self.passed.mean())


def next_limit(score: Floats, fraction: float) -> float | None:
    """The limit that about `fraction` of the scores exceed; None if all are equal.

    Tied scores stay on one side, so the share that passes is counted, never assumed.
    """
    values, counts = np.unique(score, return_counts=True)
    if len(values) == 1:
        return None
    passing = 1 - np.cumsum(counts[:-1]) / len(score)
    return float(values[np.abs(np.log(passing / fraction)).argmin()])


def _run_chains(
    state: LimitState, level: Level, samples: int, step: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Integers, float, float]:
    """Grow a chain from each passing sample, to `samples` states in all.

    Returns their normals, scores and ancestors, the acceptance rate and the adapted step.
    """
    seeds = rng.permutation(np.flatnonzero(level.passed))[: samples // 2]
    chains = len(seeds)
    z, score = np.empty((samples, level.z.shape[1])), np.empty(samples)
    z[:chains], score[:chains] = level.z[seeds], level.score[seeds]
    accepted = 0
    for start in range(chains, samples, chains):
        new = slice(start, min(start + chains, samples))
        old = slice(new.start - chains, new.stop - chains)
        z[new] = conditional_sampling(z[old], step, rng)
        score[new] = state.score(z[new])
        stays = ~(score[new] > level.limit)
        z[new][stays], score[new][stays] = z[old][stays], score[old][stays]
        accepted += int((~stays).sum())
        gain = min(1.0, len(stays) / 20) / math.sqrt(start // chains)
        step = min(1.0, step * math.exp(gain * (1 - stays.mean() - _TARGET_ACCEPTANCE)))
    return z, score, np.resize(level.ancestor[seeds], samples), accepted / (samples - chains), step


def subset_levels(
    state: LimitState, samples: int, fraction: float, rng: np.random.Generator
) -> Iterator[Level]:
    """Yield each level of `samples` states, passing on about `fraction` of each.

    It ends at the failure event, or where no sample can rise further.
    """
    level: Level | None = None
    step, acceptance = 0.6, 1.0
    for depth in range(1, _MOST_LEVELS + 1):
        mass = 1.0 if level is None else level.mass * level.fraction
        # On a plateau nothing points the way, so look again with twice the samples.
        for refill in range(_MOST_REFILLS + 1):
            size = samples * 2**refill
            if level is None:
                z = rng.standard_normal((size, state.model.dimension))
                score = state.score(z)
                z, score = z[~np.isnan(score)], score[~np.isnan(score)]
                state.require_valid(len(score))
                ancestor = np.arange(len(score))
            else:
                z, score, ancestor, acceptance, step = _run_chains(state, level, size, step, rng)
            limit = next_limit(score, fraction)
            if limit is not None or state.event.occurs(score).any():
                break
        too_deep = mass < _SMALLEST_PROBABILITY or depth == _MOST_LEVELS
        if limit is None or too_deep or state.event.occurs(score).sum() >= (score > limit).sum():
            yield Level(z, score, ancestor, mass, state.event.limit, acceptance)
            return
        level = Level(z, score, ancestor, mass, limit, acceptance)
        yield level
