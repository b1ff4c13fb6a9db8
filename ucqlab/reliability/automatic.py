"""The default estimator: explore, learn where the model fails, and then sample there.

1. A short subset simulation finds some failures.
2. A mixture of normal densities is fitted to them, and improved by pilot runs.
3. Scouts look for failures that the mixture does not cover.
4. Fresh runs from the final mixture give the estimate, so the learning cannot bias it. If the
   mixture cannot be trusted to cover every failure, a second subset simulation counts the rest.
"""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.estimate import Estimate
from ucqlab.evaluation import Event, Invalid
from ucqlab.model import Model
from ucqlab.progress import progress
from ucqlab.reliability.direct import monte_carlo
from ucqlab.reliability.learning import Learner, Recorder, scouting_cost
from ucqlab.reliability.levels import subset_levels
from ucqlab.reliability.subset import SubsetEstimate, subset_estimate
from ucqlab.reliability.weighted import FEW_FAILURES, WeightedEstimate, WeightedTally

_COMMON = 0.3
_ROUNDS = 4
_CAP = 40.0
"""Subset simulation counts the part of a weight above this many times the probability."""
_SECOND_FRACTION = 0.2
_MOST_HELD = 2**26  # numbers


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AutomaticEstimate(Estimate):
    """The result of `failure_probability`. Its `notes` say what it did.

    Attributes:
        stages: The model runs spent on each stage, by name.
        explored: The first, short subset simulation.
        final: The estimate of the last stage, with that method's own diagnostics.
    """

    stages: dict[str, int]
    explored: SubsetEstimate
    final: Estimate

    def _interval(self, level: float) -> tuple[float, float]:
        return self.final.interval(level)

    def details(self) -> dict[str, float | int | str | bool]:
        return self.final.details()

    def charts(self) -> list[Any]:
        """Where the runs went, and the last stage's own charts."""
        from ucqlab.plots import estimates

        return [
            estimates.amounts(self.stages, "Model runs", "Where the runs went"),
            *self.final.charts(),
        ]


class _Run:
    """One call of `failure_probability`."""

    def __init__(self, state: Recorder, target: float | None, rng: np.random.Generator) -> None:
        self.state, self.target, self.rng = state, target, rng
        self.story: list[str] = []
        # Every stage but the last is a few of these. A target must not wait on a large budget.
        budget = state.budget
        self.unit = min(max(budget // 20, min(50, budget // 5)), 300 if target else 2000)
        self.explored = self._explore()

    def _subset(self, size: int, fraction: float, budget: float) -> SubsetEstimate:
        levels = subset_levels(self.state, size, fraction, self.rng, budget=budget)
        return subset_estimate(self.state, list(levels))

    def _explore(self) -> SubsetEstimate:
        # Scouts see well in few dimensions. In many, the guides need more runs than inputs.
        dimension, budget = self.state.model.dimension, self.state.budget
        size = max(self.unit * 2 // 3, min(self.unit, 50)) if dimension <= 3 else self.unit
        size = max(size, min(dimension, 2 * self.unit, budget // 10))
        return self._subset(size, 0.1, 0.6 * budget)

    def finish(self) -> Estimate:
        """Choose the method, and spend the rest of the budget on it."""
        if self.explored.probability > _COMMON:
            return self._count()
        if self.explored.probability and self.state.model.dimension > self.state.budget / 4:
            self.story.append("There are too few runs to learn how so many inputs act.")
            return self._split(None)
        learner = Learner(self.state, self.explored, self.rng)
        if not self.explored.probability and not self._search(learner):
            return self.explored
        doubt = self._learn(learner)
        if doubt:
            self.story.append(doubt)
        # Subset simulation is no refuge if it has already missed most of the probability.
        is_refuge = self.explored.probability and learner.reach < 2 * self.explored.interval()[1]
        if doubt and is_refuge and self._second_size(self.state.left - self.unit) > 30:
            return self._split(learner)
        final = self._weigh(learner, self.state.left)
        where = "a mixture fitted to the failures"
        if (rank := learner.fit().basis.shape[1]) < self.state.model.dimension:
            where += f", along {rank} direction{'s' * (rank > 1)} among the inputs"
        self.story.append(
            f"The estimate is from {self.state.stages['sampling']:,} fresh runs of {where}."
        )
        if not final.probability and self.explored.probability:
            self.story.append("None of them failed, so the exploration's estimate is given.")
            return self.explored
        return dataclasses.replace(final, reliable=final.reliable and not doubt)

    def _count(self) -> Estimate:
        state, samples = self.state, self.state.left
        if self.target:
            low = self.explored.interval()[0]
            samples = min(samples, max(self.unit, math.ceil((1 - low) / low / self.target**2)))
        self.story.append("Failure is common, so plain counting serves best.")
        side: dict[str, Any] = {"above" if state.event.sign > 0 else "below": state.event.threshold}
        final: Estimate = monte_carlo(
            state.model, samples=samples, rng=self.rng, invalid=state.policy, **side
        )
        state.calls, state.invalid = state.calls + final.calls, state.invalid + final.invalid
        state.stages["sampling"] = final.calls
        return final

    def _search(self, learner: Learner) -> bool:
        """Whether scouts find the failures that no slope led to."""
        for spread in (2, 3, 4):
            if self.state.left < scouting_cost(self.unit) + self.unit:
                self.story.append("The budget ran out before a failure was found.")
                return False
            if learner.scout(self.unit, spread):
                self.story.append(f"Scouts with {spread} times the inputs' spread found some.")
                return True
        self.story.append("Nor did scouts with up to four times the inputs' spread.")
        return False

    def _learn(self, learner: Learner) -> str:
        """Improve the proposal until it passes its checks; if it does not, say why."""
        unit, doubt = self.unit, "The budget left too few runs to check the mixture."
        scouts = max(unit, min(150, self.state.budget // 8))
        lowest = self.explored.interval(0.995)[0]
        for attempt in range(_ROUNDS):
            if self.state.left < scouting_cost(scouts) + (3.6 if attempt else 2.6) * unit:
                break
            found, worth = learner.pilot(unit)
            is_sound = worth > (0.03 if attempt else 0.05) * unit and found > lowest
            if worth < 0.08 * unit or not is_sound:
                learner.expect_several_regions()
            regions = learner.fit().regions()
            missed = learner.scout(scouts)
            if missed:
                learner.expect_several_regions()
                doubt = "Scouts kept finding failures that the fitted mixture does not cover."
            elif not is_sound:
                doubt = "Pilot runs showed that the fitted mixture follows the failures poorly."
            else:
                if attempt:
                    self.story.append(f"The mixture passed its checks in round {attempt + 1}.")
                if worth < 0.2 * unit and self.state.left > 4 * unit:
                    learner.pilot(unit)
                return ""
            # Each region takes a few runs for each input to learn.
            unknowns = self.state.model.dimension * regions / (1 - missed)
            too_many = regions >= 3 and unknowns > self.state.budget / 9
            if too_many and missed > (0.2 if attempt else 0.35):
                break
            if attempt and not missed and worth < 0.01 * unit:
                break
        return doubt

    def _weigh(self, learner: Learner, samples: int, cap: float = math.inf) -> WeightedEstimate:
        proposal, tally = learner.fit(), WeightedTally(self.state)
        self.state.begin("sampling", recording=False)
        while tally.runs < samples:
            z = proposal.draw(min(self.unit, samples - tally.runs), self.rng)
            weights = proposal.weights(z)
            score = self.state.weighted(
                z, weights, min(samples, 20 * self.unit) * learner.probability
            )
            tally.add(z, score, np.minimum(weights, cap))
            if self.target and tally.result()[1] <= min(self.target, (3 * FEW_FAILURES) ** -0.5):
                break
        first = self.explored.levels[0]
        # If the weighted runs find nothing, the first level's plain samples still give a bound.
        plain = int(self.state.event.occurs(first.score).sum()), len(first.score)
        return tally.estimate(plain, int(first.walk.spent[-1]) - len(first.score))

    def _second_size(self, runs: float) -> int:
        """The level size at which a second subset simulation takes `runs`, with a level spare."""
        depth = math.log(self.explored.probability) / math.log(_SECOND_FRACTION)
        size = runs / (0.9 + (1 - _SECOND_FRACTION) * depth)
        return int(min(size, _MOST_HELD / (depth + 2) / self.state.model.dimension))

    def _split(self, learner: Learner | None) -> Estimate:
        """Weighted runs for the part of the probability that the proposal covers, and a fresh
        subset simulation for the rest: E[min(w, cap)] + p · E[max(0, 1 - cap / w) | failure]."""
        state, covered, error, cap = self.state, 0.0, 0.0, 0.0
        if learner and learner.reach > 0.1 * self.explored.probability:
            cap = _CAP * max(learner.reach, self.explored.probability)
            weighed = self._weigh(learner, max(self.unit, state.left // 12), cap)
            covered = weighed.probability
            error = covered and covered * weighed.cov
        runs: float = state.left
        if self.target:
            runs = min(runs, 2 * self.explored.calls * max(self.explored.cov / self.target, 1) ** 2)
        state.begin("second subset run", recording=False)
        second = self._subset(self._second_size(runs), _SECOND_FRACTION, state.budget)
        if not second.probability:
            self.story.append("A second subset run found no failure; the first gives the estimate.")
            return self.explored
        last = second.levels[-1]
        uncovered: Floats = np.ones(last.passed.sum())
        if learner and cap:
            uncovered = np.maximum(0, 1 - cap / learner.fit().weights(last.z[last.passed]))
        rest, rest_error, freedom = _pooled(self.explored, second, uncovered)
        probability, variance = covered + rest, error**2 + rest_error**2
        self.story.append(
            f"So subset simulation counts {rest / probability:.0%} of the probability, and "
            "importance sampling the remainder."
            if covered
            else "So it stayed with subset simulation."
        )
        return WeightedEstimate(
            probability=min(probability, 1),
            cov=math.sqrt(variance) / probability,
            calls=state.calls,
            method="Subset simulation" + " with importance sampling" * bool(covered),
            event=second.event,
            reliable=second.reliable,
            failures=second.failures,
            freedom=freedom * (variance / rest_error**2) ** 2,
        )


def _pooled(
    first: SubsetEstimate, second: SubsetEstimate, parts: Floats
) -> tuple[float, float, float]:
    """Both runs' probability times the mean of `parts`, one for each of the second's failures.

    Returns that, its standard error and the error's degrees of freedom. As in `genealogy_error`,
    each first-level ancestor's descendants are one independent contribution.
    """
    last = second.levels[-1]
    ancestor = last.ancestor[last.passed]
    lean = 0.8 * first.calls / (first.calls + second.calls)  # a short run is less precise a call
    whole = lean * first.probability + (1 - lean) * second.probability
    shares, own = np.bincount(ancestor) / len(parts), np.bincount(ancestor, parts) / len(parts)
    part = float(own.sum())
    squares = (own - lean * part * shares) ** 2
    variance = squares.sum() * second.cov**2 / (shares @ shares) + (lean * part * first.cov) ** 2
    # The next ancestor might have led somewhere uncovered, even if none of these did.
    unseen = (1 - part) * (0.5 / second.ancestors) ** 2
    ancestors = part**2 / float(own @ own) if part else 0
    return whole * part, whole * math.sqrt(variance + unseen), 4 + 2 * ancestors


def failure_probability(
    model: Model,
    *,
    above: float | None = None,
    below: float | None = None,
    budget: int = 6000,
    target_cov: float | None = None,
    rng: Seed = None,
    invalid: Invalid = "raise",
) -> AutomaticEstimate:
    """Estimate P(y > above) or P(y ≤ below), choosing the method as it learns the model.

    Args:
        budget: The most model runs to make.
        target_cov: Stop early once the estimate's cov is this small.
        invalid: What a NaN response means, as for `monte_carlo`. A NaN too far out in the tails
            to change the estimate does not raise.
    """
    event, budget = Event(above, below), arguments.count("budget", budget, least=100, most=10**8)
    target = None if target_cov is None else arguments.between("target_cov", target_cov, 0, 1)
    rng = arguments.generator(rng)
    with progress("Failure probability", budget) as bar:
        state = Recorder(model, event, invalid, budget, bar.update)
        run = _Run(state, target, rng)
        final = run.finish()
    explored, notes = run.explored, run.story
    found = f"about {explored.probability:.1g}" if explored.probability else "no failure"
    notes.insert(0, f"A short subset simulation of {explored.calls:,} runs found {found}.")
    if explored.probability and final.interval()[0] > 3 * explored.interval()[1]:
        notes.append("The likeliest failures lay where the subset simulation had not gone.")
    if target and final.cov > target:
        notes.append(f"The target cov of {target:g} was not reached.")
    if not final.reliable:
        notes.append("Raise the budget.")
    return AutomaticEstimate(
        probability=final.probability,
        cov=final.cov,
        calls=state.calls,
        method=final.method,
        event=str(event),
        invalid=state.invalid,
        reliable=final.reliable,
        notes=(*notes, *state.notes()),
        failures=final.failures,
        stages=dict(state.stages),
        explored=explored,
        final=final,
    )
