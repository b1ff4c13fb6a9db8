"""Learning where a model fails: from the levels of a subset run, from pilot runs, and from scouts.

Nothing here enters an estimate. It only shapes the proposal, and judges whether it can be trusted.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ucqlab.arguments import Booleans, Floats
from ucqlab.chains import effective_count
from ucqlab.evaluation import Event, Invalid, LimitState
from ucqlab.model import Model
from ucqlab.normals import standard_normal
from ucqlab.parallel import threads
from ucqlab.reliability.guides import Planes, Ridges
from ucqlab.reliability.mixture import FIRST_BLEND, Mixture, fit_mixture
from ucqlab.reliability.samplers import conditional_sampling
from ucqlab.reliability.subset import SubsetEstimate

_WALK = 16
_FEW_DIMENSIONS = 8
_MOST_FITTED = 600
_MOST_RECORDED = 2**23  # numbers
_NEGLIGIBLE = 1e-3


class Recorder(LimitState):
    """A limit state with a budget, which remembers its runs, rejected moves included."""

    def __init__(
        self,
        model: Model,
        event: Event,
        invalid: Invalid,
        budget: int,
        tick: Callable[[int], object],
    ) -> None:
        super().__init__(model, event, invalid)
        self.budget, self._tick = budget, tick
        self.runs: list[tuple[Floats, Floats]] = []
        self.stages: Counter[str] = Counter()
        self.begin("exploration")

    @property
    def left(self) -> int:
        """The runs that remain."""
        return self.budget - self.calls

    def begin(self, stage: str, *, recording: bool = True) -> None:
        """Put the runs that follow down to this stage."""
        self._stage, self._recording = stage, recording

    def score(self, z: Floats, excused: Booleans | bool = False) -> Floats:
        has_room = self.calls * z.shape[1] < _MOST_RECORDED
        score = super().score(z, excused)
        self.stages[self._stage] += len(z)
        self._tick(len(z))
        if self._recording and has_room:
            self.runs.append((z[~np.isnan(score)], score[~np.isnan(score)]))
        return score

    def weighted(self, z: Floats, weights: Floats, total: float) -> Floats:
        """Score weighted runs, excusing a NaN whose weight is nothing beside the `total`
        expected of all the failures."""
        return self.score(z, weights < _NEGLIGIBLE * total)


@dataclass(frozen=True)
class _Failures:
    """Failures `(n, d)` with weights that add up to 1, `worth` so many independent ones."""

    z: Floats
    weights: Floats
    worth: float
    is_fair: bool = True


def _walkers(scouts: int) -> int:
    return min(max(4, scouts // 40), 1 + scouts // 25)


def scouting_cost(scouts: int) -> int:
    """The most model runs that `Learner.scout` makes."""
    return scouts + _WALK * _walkers(scouts)


class Learner:
    """What is known so far of the failure region, and the `proposal` fitted to it."""

    def __init__(self, state: Recorder, explored: SubsetEstimate, rng: np.random.Generator) -> None:
        self.state, self.rng = state, rng
        self.proposal: Mixture | None = None
        self.probability = explored.probability or explored.interval()[1]
        self.reach = 0.0  # the probability that the last pilot found
        self._found: list[_Failures] = []
        self._explored, self._blend = explored, FIRST_BLEND
        dimension = state.model.dimension
        self._ridges = Ridges(dimension, rng) if dimension > _FEW_DIMENSIONS else None
        self._planes: Planes | None = None
        self._is_stale = True
        last = explored.levels[-1]
        if explored.probability:
            states, visits = np.unique(last.walk.visits[last.passed], return_counts=True)
            worth = min(len(states), 2 * explored.ancestors + len(states) / 8)
            self._found.append(_Failures(last.walk.states[states], visits / visits.sum(), worth))

    def _heights(self, score: Floats) -> Floats:
        """Scores as reliability indices, in which a rising function of a plane is the plane."""
        _, response, weights = self._explored.weighted_samples()
        values, places = np.unique(self.state.event.sign * response, return_inverse=True)
        masses = np.bincount(places, weights)
        beyond = np.cumsum(masses[::-1])[::-1] - masses / 2
        indices = -special.ndtri(np.minimum(beyond, 0.5))
        top = indices[-1] if self._explored.probability else indices[-1] + 3
        ranks = values.searchsorted(score)
        heights = indices[np.minimum(ranks, len(values) - 1)]
        heights[(ranks == len(values)) & self.state.event.occurs(score)] = top
        return np.asarray(heights)

    def expect_several_regions(self) -> None:
        """From now on, also fit a plane to each way of failing."""
        self._planes = self._planes or Planes(self.state.model.dimension, self.rng)

    def _guidance(self, z: Floats, weights: Floats) -> tuple[Floats, tuple[Floats, Floats]]:
        """The directions that matter, and any design points."""
        basis, points = np.eye(0 if self._ridges else z.shape[1]), (z[:0], weights[:0])
        if self._ridges or self._planes:
            runs, score = map(np.concatenate, zip(*self.state.runs, strict=True))
            heights = self._heights(score).astype(np.float32)
        if self._ridges:
            self._ridges.fit(runs, heights, 40 if self.proposal else 70)
            basis = self._ridges.directions(z, weights)
        if self._planes:
            self._planes.fit(runs, heights, int(np.clip(2e7 / runs.size, 36, 75)))
            limit = float(heights[self.state.event.occurs(score)].min(initial=heights.max()))
            points = self._planes.design_points(limit, limit - 0.5)
        return basis, points

    def fit(self) -> Mixture:
        """Fit the proposal to every failure so far."""
        if self.proposal and not self._is_stale:
            return self.proposal
        self._is_stale = False
        z = np.concatenate([each.z for each in self._found])
        weights = np.concatenate([each.worth * each.weights for each in self._found])
        is_fair = np.concatenate([[each.is_fair] * len(each.z) for each in self._found])
        worth = float(weights.sum())
        if len(z) > _MOST_FITTED:
            chance = np.minimum(1, np.sqrt(weights) * _MOST_FITTED / np.sqrt(weights).sum())
            kept = self.rng.random(len(z)) < chance
            z, weights, is_fair = z[kept], weights[kept] / chance[kept], is_fair[kept]
        weights /= weights.sum()
        # On one thread, since a fit would magnify the rounding that differs between thread counts.
        with threads(1):
            basis, points = self._guidance(z, weights)
            spread = _spread(z, weights * is_fair, basis, worth)
            self.proposal = fit_mixture(
                z,
                weights,
                worth,
                basis=basis,
                spread=spread,
                blend=self._blend,
                design_points=points,
                rng=self.rng,
            )
        return self.proposal

    def pilot(self, samples: int) -> tuple[float, float]:
        """Try the proposal, and learn from it. Returns the probability that it finds, and the
        effective number of failures."""
        proposal = self.fit()
        self.state.begin("pilot runs")
        z = proposal.draw(samples, self.rng)
        weights = proposal.weights(z)
        failed = self.state.event.occurs(
            self.state.weighted(z, weights, samples * self.probability)
        )
        if not weights[failed].any():
            return 0.0, 0.0
        weights = weights[failed]
        tamed = np.minimum(weights, weights.sum() / math.sqrt(len(weights)))
        worth = effective_count(tamed)
        self._is_stale = True
        self._found.append(_Failures(z[failed], tamed / tamed.sum(), worth))
        self._blend = (self._blend + 2 * proposal.better_blend(z[failed], tamed)) / 3
        found = float(weights.sum() / samples)
        self.reach = float(tamed.sum() / samples)
        if worth > 10 or not self._explored.probability:
            self.probability = found
        return found, worth

    def scout(self, samples: int, spread: float | None = None) -> float:
        """Look for failures that the proposal does not cover, and return their share.

        Scouts are drawn with a wider spread, so they reach a region whether or not a slope leads
        there. Those that fail away from the known regions then walk towards likelier failures.
        """
        rng, dimension = self.rng, self.state.model.dimension
        self.state.begin("scouts")
        index = -special.ndtri(min(self.probability, 0.01))
        spread = spread or index / 1.65
        z = spread * standard_normal(rng, (samples, dimension))
        squares = np.einsum("ij,ij->i", z, z)
        weights = np.exp(dimension * math.log(spread) - squares / 2 * (1 - spread**-2))
        z = z[self.state.event.occurs(self.state.weighted(z, weights, samples * self.probability))]
        strangeness = self._strangeness(z)
        strange = int((strangeness > 0).sum())
        failed, walkers = len(z), min(strange, _walkers(samples))
        z = z[np.argsort(-strangeness)[:walkers]]
        for step in range(_WALK):
            z = z[self._strangeness(z) > 0]
            if not len(z):
                return 0
            moved = conditional_sampling(z, 0.55, rng)
            if step % 2:  # drawing a few inputs afresh is quicker where the others cause failure
                moved = np.where(rng.random(z.shape) < 0.35, standard_normal(rng, z.shape), z)
            z = np.where(self.state.event.occurs(self.state.score(moved, True))[:, None], moved, z)
        if self.proposal:
            z = self._settled(z)
            # A failure is covered if the last stage would meet its like, or subset simulation
            # would count it at no less cost.
            covered = min(200, self.state.budget / 30) * self.probability
            z = z[self.proposal.weights(z) > covered]
            if len(z):
                self._blend = (
                    2 * self._blend + self.proposal.better_blend(z, 1 / self.proposal.weights(z))
                ) / 3
        if len(z):
            self._is_stale = True
            worth = max(len(z), 0.15 * sum(each.worth for each in self._found))
            self._found.append(_Failures(z, np.full(len(z), 1 / len(z)), worth, is_fair=False))
        return len(z) / walkers * strange / (failed + 1)

    def _strangeness(self, z: Floats) -> Floats:
        """How far each point falls short of the planes through the known regions."""
        if self.proposal is None:
            return np.asarray(1 / np.linalg.norm(z, axis=1))
        return self.proposal.shortfall(z) - 0.7

    def _settled(self, z: Floats) -> Floats:
        """Scouts, with what is left of their wide spread taken out of the lesser directions."""
        assert self.proposal
        basis = self.proposal.basis
        if not (lesser := len(basis) - basis.shape[1]):
            return z
        inside = z @ basis @ basis.T
        size = np.linalg.norm(z - inside, axis=1, keepdims=True) / math.sqrt(lesser)
        return np.asarray(inside + (z - inside) * self.proposal.spread / size)


def _spread(z: Floats, weights: Floats, basis: Floats, worth: float) -> float:
    """The failures' standard deviation outside the basis, drawn towards 1 by its own noise."""
    lesser = len(basis) - basis.shape[1]
    if not lesser or not weights.any():
        return 1.0
    squares = (z**2).sum(axis=1) - ((z @ basis) ** 2).sum(axis=1)
    excess = np.average(squares, weights=weights) / lesser - 1
    noise = 2 / (lesser * worth)
    return math.sqrt(1 + excess * excess**2 / (excess**2 + noise))
