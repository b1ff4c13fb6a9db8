"""Markov chains that stay above a limit (Green 2018, section 4.2.6): propose, run, keep or stay."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.reliability.samplers import FIXED_STEPS, SAMPLERS, Sampler, conditional_sampling

type Count = Literal["states", "calls"]
type Step = float | Literal["adaptive"] | None

MOST_STATES_PER_CALL = 100
_FIRST_STEP = 0.6
_TARGET_ACCEPTANCE = 0.44


class Walk(NamedTuple):
    """Chains in step order: entry `t * chains + c` is chain c after t steps.

    Attributes:
        states: `(m, d)` the distinct states, the seeds first.
        scores: `(m,)` their scores.
        visits: `(n,)` the row of `states` at each entry.
        spent: `(n,)` the model calls made up to each entry.
    """

    states: Floats
    scores: Floats
    visits: Integers
    spent: Integers


def _guarded(sampler: Sampler) -> Sampler:
    """A user's sampler, kept from changing its input, and checked."""

    def move(z: Floats, step: float, rng: np.random.Generator) -> Floats:
        moved = arguments.finite("The sampler's result", sampler(z.copy(), step, rng))
        if moved.shape != z.shape:
            raise ValueError(f"sampler must return the shape of z, {z.shape}; got {moved.shape}.")
        return moved

    return move


class Walker:
    """Grows the chains of each level, carrying its step from one to the next.

    The arguments are those of `subset_simulation`.
    """

    def __init__(
        self,
        sampler: str | Sampler = "conditional",
        step: Step = None,
        chains: int | None = None,
        count: Count = "states",
    ) -> None:
        if not callable(sampler):
            arguments.choice("sampler", sampler, SAMPLERS)
            sampler = SAMPLERS[sampler]
        arguments.choice("count", count, Count)
        if step is None:
            step = FIXED_STEPS.get(sampler, "adaptive")
        if isinstance(step, str):
            arguments.choice("step", step, ["adaptive"])
        self.adapts = isinstance(step, str)
        self.step = _FIRST_STEP if self.adapts else arguments.positive("step", step)
        if sampler is conditional_sampling and self.step > 1:
            raise ValueError(f"step must be at most 1 for conditional sampling, not {self.step:g}.")
        self.move = sampler if sampler in SAMPLERS.values() else _guarded(sampler)
        self.chains = None if chains is None else arguments.count("chains", chains)
        self.count = count

    def walk(
        self,
        seeds: Floats,
        seed_scores: Floats,
        score: Callable[[Floats], Floats],
        limit: float,
        size: int,
        rng: np.random.Generator,
    ) -> Walk:
        """Grow a chain from each seed, keeping `score` above `limit`, to `size` states or calls."""
        chains, dimension = seeds.shape
        # A sampler that hardly ever moves must still come to an end.
        length = size * (MOST_STATES_PER_CALL if self.count == "calls" else 1)
        states, scores = np.empty((chains + size, dimension)), np.empty(chains + size)
        states[:chains], scores[:chains] = seeds, seed_scores
        if chains == 1:
            visits, spent = self._alone(states, scores, score, limit, length, rng)
        else:
            visits, spent = self._together(states, scores, score, limit, length, chains, rng)
        distinct = visits.max() + 1
        return Walk(states[:distinct], scores[:distinct], visits, spent)

    def _adapt(self, kept: int, tried: int, steps: int) -> None:
        """Lengthen the step if most moves are kept, and shorten it if not, by less each time."""
        if self.adapts:
            gain = min(1.0, tried / 20) / math.sqrt(steps)
            self.step = min(1.0, self.step * math.exp(gain * (kept / tried - _TARGET_ACCEPTANCE)))

    def _together(
        self,
        states: Floats,
        scores: Floats,
        score: Callable[[Floats], Floats],
        limit: float,
        length: int,
        chains: int,
        rng: np.random.Generator,
    ) -> tuple[Integers, Integers]:
        """Step all the chains at once, with one batch of model runs a step."""
        visits, spent = [np.arange(chains)], [0]
        distinct, most_calls = chains, len(states) - chains
        while (room := length - chains * len(visits)) > 0 and spent[-1] < most_calls:
            at = visits[-1][:room].copy()
            z = states.take(at, axis=0)
            proposed = self.move(z, self.step, rng)
            differs = proposed[:, 0] != z[:, 0]  # usually enough, and far quicker
            moved = (differs if differs.all() else (proposed != z).any(axis=1)).nonzero()[0]
            if len(moved) > (calls_left := most_calls - spent[-1]):
                at, moved = at[: moved[calls_left]], moved[:calls_left]
            if len(moved) < len(proposed):
                proposed = proposed[moved]
            found = score(proposed) if len(moved) else np.empty(0)
            kept = (found > limit).nonzero()[0]
            new = slice(distinct, distinct := distinct + len(kept))
            at[moved[kept]], scores[new] = np.arange(new.start, new.stop), found[kept]
            proposed.take(kept, axis=0, out=states[new], mode="clip")
            self._adapt(len(kept), len(at), len(visits))
            visits.append(at)
            spent.append(spent[-1] + len(moved))
        return np.concatenate(visits), np.repeat(spent, list(map(len, visits)))

    def _alone(
        self,
        states: Floats,
        scores: Floats,
        score: Callable[[Floats], Floats],
        limit: float,
        length: int,
        rng: np.random.Generator,
    ) -> tuple[Integers, Integers]:
        """Step one chain. A refused move leaves the state as it was, so a sampler that mostly
        refuses is asked for several moves at once, and the first that goes anywhere is taken."""
        stays, visited = [1], [0]  # for the start and each call: the entries until the next call
        at, steps, most_calls = 0, 1, len(states) - 1
        while steps < length and len(stays) <= most_calls:
            z = states[at : at + 1]
            tries = 1 if self.adapts else min(steps // (2 * len(stays)) + 1, length - steps, 256)
            proposed = self.move(z if tries == 1 else z.repeat(tries, axis=0), self.step, rng)
            differs = (proposed != z).ravel()
            first = int(differs.argmax())
            refused = first // z.size if differs[first] else tries
            stays[-1] += refused
            steps += refused
            kept = False
            if refused < tries:
                found = score(proposed[refused : refused + 1])[0]
                if kept := bool(found > limit):
                    at += 1
                    states[at], scores[at] = proposed[refused], found
                stays.append(1)
                visited.append(at)
                steps += 1
            self._adapt(kept, 1, steps)
        return np.repeat(visited, stays), np.repeat(np.arange(len(stays)), stays)
