"""The levels of subset simulation (Green 2018, sections 4.2.4 and 4.2.6), one at a time.

A rare event is the last of a nest of likelier ones, so P(T) = P(T₁) Π P(Tᵢ₊₁ | Tᵢ). The runs of
one level that reach the next threshold start the Markov chains that fill the next level.
"""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats, Integers
from ucqlab.chains import effective_sample_size
from ucqlab.evaluation import Event, LimitState
from ucqlab.model import batch_size
from ucqlab.normals import standard_normal
from ucqlab.reliability.walks import Walk, Walker

_PLATEAU_EXITS = 20
_LARGEST_REFILL = 30
_SMALLEST_PROBABILITY = 1e-24
_MOST_LEVELS = 200


@dataclass(frozen=True, eq=False)
class Level:
    """Samples of the inputs, given that the score is above the previous level's `limit`.

    Attributes:
        walk: The chains. On the first level, each is one independent sample.
        founders: `(chains,)` the first-level sample that each chain descends from.
        mass: The estimated probability of the region that this level samples.
        limit: The score to exceed to pass on; on the last level, the failure event's.
        calls: The model runs spent on this level.
        seconds: The wall time that they took, with the chains' own work.
        step: The sampler's step at the level's end; NaN on the first level.
    """

    walk: Walk
    founders: Integers
    mass: float
    limit: float
    calls: int
    seconds: float
    step: float

    @property
    def chains(self) -> int:
        """The number of chains."""
        return len(self.founders)

    @property
    def z(self) -> Floats:
        """`(n, d)` standard normal coordinates. A repeated state appears each time."""
        return self.walk.states[self.walk.visits]

    @cached_property
    def score(self) -> Floats:
        """`(n,)` scores, which rise towards failure."""
        return self.walk.scores[self.walk.visits]

    @property
    def ancestor(self) -> Integers:
        """`(n,)` the first-level sample that each descends from."""
        return self.founders[np.arange(len(self.score)) % self.chains]

    @property
    def passed(self) -> Booleans:
        """Which samples exceed `limit`."""
        return self.score > self.limit

    @cached_property
    def fraction(self) -> float:
        """The estimate of P(score > limit) within this level."""
        return float(self.passed.mean())

    @property
    def acceptance(self) -> float:
        """The share of steps that moved a chain; 1 on the first level."""
        steps = len(self.score) - self.chains
        return float(self.walk.visits.max() + 1 - self.chains) / steps if steps else 1.0

    @cached_property
    def effective_samples(self) -> float:
        """How many independent samples would estimate `fraction` as well, by Geyer's variance."""
        if len(self.score) == self.chains:
            return float(self.chains)
        whole_steps = self.by_chain(self.passed)
        size = effective_sample_size(whole_steps) * len(self.score) / whole_steps.size
        return max(size, float(self.chains))

    @property
    def error(self) -> float:
        """The standard error of `fraction`, counting the correlation within chains (eq. 4.9)."""
        return math.sqrt(self.fraction * (1 - self.fraction) / self.effective_samples)

    def by_chain(self, values: Floats | Booleans) -> Floats:
        """Arrange `(n, ...)` values as `(steps, chains, ...)`, without an unfinished last step."""
        steps = len(values) // self.chains
        whole = np.asarray(values[: steps * self.chains], dtype=float)
        return whole.reshape(steps, self.chains, *values.shape[1:])

    def after(self, calls: int) -> Level:
        """The level as it stood after its first `calls` model runs."""
        states, scores, visits, spent = self.walk
        end = max(1, int(spent.searchsorted(calls, side="right")))
        walk = Walk(states, scores, visits[:end], spent[:end])
        calls = min(calls, self.calls)
        seconds = self.seconds * calls / max(self.calls, 1)
        return dataclasses.replace(
            self, walk=walk, founders=self.founders[:end], calls=calls, seconds=seconds
        )


def next_limit(score: Floats, fraction: float) -> float | None:
    """The limit that about `fraction` of the scores exceed; None if all are equal.

    Tied scores stay on one side, so the share that passes is counted, never assumed.
    """
    values, counts = np.unique(score, return_counts=True)
    if len(values) == 1:
        return None
    passing = 1 - np.cumsum(counts[:-1]) / len(score)
    return float(values[np.abs(np.log(passing / fraction)).argmin()])


def _plateau_factor(walk: Walk, event: Event) -> float:
    """How many times larger a level must be, if most of it is tied and few samples rise above."""
    middle = np.partition(walk.scores, len(walk.scores) // 2)[len(walk.scores) // 2]
    if 2 * np.count_nonzero(walk.scores == middle) <= len(walk.scores) or middle > event.limit:
        return 1
    exits = np.count_nonzero(walk.scores > middle)
    return min(_LARGEST_REFILL, _PLATEAU_EXITS / (exits + 0.5))


def _independent(
    score: Callable[[Floats], Floats], size: int, dimension: int, rng: np.random.Generator
) -> Walk:
    """The first level, without its discarded runs."""
    z, rows = standard_normal(rng, (size, dimension)), batch_size(dimension)
    scores = np.concatenate([score(z[start : start + rows]) for start in range(0, size, rows)])
    valid = np.flatnonzero(~np.isnan(scores))
    if len(valid) < size:
        z, scores = z[valid], scores[valid]
    return Walk(z, scores, np.arange(len(valid)), valid + 1)


def subset_levels(
    state: LimitState,
    samples: int | Sequence[int],
    fraction: float,
    rng: np.random.Generator,
    *,
    limits: Sequence[float] | None = None,
    walker: Walker | None = None,
    budget: float = math.inf,
    tick: Callable[[int], object] = lambda calls: None,
) -> Iterator[Level]:
    """Yield each level, ending at the failure event or where no sample can rise further.

    Args:
        samples: The size of a level, or of each in turn, the last repeating.
        fraction: The share of each level to pass on, roughly.
        limits: Rising scores short of failure, to pass in turn in place of `fraction`.
        walker: How to grow the chains; by adaptive conditional sampling if None.
        budget: End, rather than start work that could take `state.calls` past this.
        tick: Told the size of each batch of model runs.
    """
    walker = walker or Walker()
    sizes, dimension = np.atleast_1d(samples).tolist(), state.model.dimension
    level: Level | None = None
    held = 0

    def score(z: Floats) -> Floats:
        found = state.score(z)
        tick(len(z))
        return found

    def fill(size: int) -> tuple[Walk, Integers]:
        arguments.require_memory(
            f"Keeping {held + size:,} samples in {dimension:,} dimensions",
            doubles=float(held + size) * (dimension + 4),
            fix="Lower samples_per_level.",
        )
        if level is None:
            walk = _independent(score, size, dimension, rng)
            state.require_valid(len(walk.scores))
            return walk, walk.visits
        chosen = rng.permutation(np.flatnonzero(level.passed))[: walker.chains][: size // 2]
        states, scores, visits, _ = level.walk
        seeds = visits[chosen]
        walk = walker.walk(states[seeds], scores[seeds], score, level.limit, size, rng)
        return walk, level.founders[chosen % level.chains]

    for depth in range(_MOST_LEVELS):
        size, before = sizes[min(depth, len(sizes) - 1)], state.calls
        if state.calls + size > budget:
            return
        started = time.perf_counter()
        mass = 1.0 if level is None else level.mass * level.fraction
        walk, founders = fill(size)
        if limits is None:
            larger = int(min(size * _plateau_factor(walk, state.event), budget - state.calls))
            if larger > size:
                # Afresh, and kept whatever it finds: to stop on a lucky draw would bias the share.
                walk, founders = fill(larger)
        found = walk.scores[walk.visits]
        failures = state.event.occurs(found).sum()
        if limits is None:
            limit = next_limit(found, fraction)
        else:
            limit = limits[depth] if depth < len(limits) else None
        passing = 0 if limit is None else (found > limit).sum()
        is_last = (
            passing <= (failures if limits is None else 0)
            or mass < _SMALLEST_PROBABILITY
            or depth + 1 == _MOST_LEVELS
        )
        level = Level(
            walk,
            founders,
            mass,
            state.event.limit if is_last or limit is None else limit,
            state.calls - before,
            time.perf_counter() - started,
            walker.step if depth else math.nan,
        )
        held += len(walk.states)
        yield level
        if is_last:
            return
