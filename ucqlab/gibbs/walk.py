"""A random walk on the joint space, by Metropolis-Hastings (Green 2018, section 6.5.3.3)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab import chains as diagnostics
from ucqlab.arguments import Booleans, Floats, Seed
from ucqlab.evaluation import Event
from ucqlab.gibbs.draws import FEWEST_EFFECTIVE, Draws, sample_count
from ucqlab.gibbs.problem import Problem
from ucqlab.progress import progress


def walk(
    problem: Problem,
    state: Floats,
    jump: Floats,
    box: Floats,
    rng: np.random.Generator,
    power: float = 1,
) -> Booleans:
    """Offer each column of `state` a `jump`, in place; return which moved.

    The rows of `state` are z, y and ln P. The target is P to the `power`, within `box`
    `(2, 2, 1)`. A walker that is refused stays, and counts again.
    """
    offered = state[:2] + jump
    inside = np.minimum(np.maximum(offered, box[0]), box[1])
    log_density = problem.log_density(inside[0], inside[1])
    moves = diagnostics.metropolis_accept(power * (log_density - state[2]), rng)
    moves &= (inside == offered).all(axis=0)
    np.copyto(state[:2], offered, where=moves)
    np.copyto(state[2], log_density, where=moves)
    return moves


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ChainDraws(Draws):
    """The states of `groups` chains, and the share of moves that they accepted."""

    acceptance: float

    @property
    def traces(self) -> Floats:
        """y as `(steps, chains)`."""
        return self.y.reshape(-1, self.groups)

    @cached_property
    def r_hat(self) -> float:
        """The worse R̂ of x and y. Over 1.01, the chains do not agree."""
        return max(diagnostics.r_hat(each.reshape(-1, self.groups)) for each in (self.x, self.y))

    @cached_property
    def effective_size(self) -> float:
        """How many independent samples would give as good a mean of y."""
        return diagnostics.effective_sample_size(self.traces)

    def _mean(self, psi: Floats) -> tuple[float, float]:
        variance = diagnostics.chain_variance(psi.reshape(-1, self.groups))
        return float(psi.mean()), math.sqrt(variance / len(psi))

    def _freedom(self) -> float:
        return self.effective_size

    def _doubts(self, event: Event, cov: float) -> list[str]:
        if self.r_hat > 1.01:
            return [
                f"The chains disagree (R̂ = {self.r_hat:.3g}, over 1.01): they are trapped in "
                "different wells, or too short. Use tempering, or more or longer steps."
            ]
        if self.effective_size < FEWEST_EFFECTIVE:
            return [f"The chains are worth only {self.effective_size:.3g} independent samples."]
        if self.groups == 1:
            return ["One chain cannot show that it is trapped in a well. Run several."]
        return []


def metropolis_hastings(
    problem: Problem,
    steps: int,
    *,
    step: float | tuple[float, float],
    chains: int = 16,
    start: ArrayLike | None = None,
    rng: Seed = None,
) -> ChainDraws:
    """Run `chains` random walks, and keep `steps` states of each after a tenth as many more.

    Args:
        step: The standard deviation of a jump in x and y, or one for each. The walk is in the
            input's normal score, so the jump in x is exactly this only for a normal input.
        start: One (x, y) for all, or one a chain. By default they start far apart, which is what
            lets R̂ see a trap.
    """
    steps = arguments.count("steps", steps, least=4)
    chains = arguments.count("chains", chains)
    sample_count(steps * chains)
    rng, before = arguments.generator(rng), problem.calls
    if np.shape(step) not in ((), (2,)):
        raise ValueError(f"step must be one number, or one each for x and y; got {step}.")
    spread = np.array([[arguments.positive("step", each)] for each in np.broadcast_to(step, 2)])
    spread[0] /= np.diff(problem.input.from_score(np.array([-1.0, 1.0]))) / 2

    state = np.empty((3, chains))
    state[:2] = _starts(problem, start, chains, rng)
    state[2] = np.maximum(problem.log_density(state[0], state[1]), -1e300)
    kept, box, accepted = np.empty((steps, 3, chains)), problem.box[..., None], 0
    warm_up = steps // 10
    with progress("Walking", warm_up + steps, "steps") as bar:
        for first in range(-warm_up, steps, 1000):
            jumps = spread * rng.standard_normal((min(1000, steps - first), 2, chains))
            for index, jump in enumerate(jumps, first):
                accepted += int(np.count_nonzero(walk(problem, state, jump, box, rng)))
                kept[max(index, 0)] = state
            bar.update(len(jumps))
    if kept[0, 2].min() == -1e300:
        raise ValueError("A chain began where the residual is infinite, and stayed. Give a start.")
    return ChainDraws(
        problem=problem,
        x=problem.input.from_score(kept[:, 0].ravel()),
        y=kept[:, 1].ravel(),
        weights=np.ones(steps * chains),
        groups=chains,
        method="Metropolis-Hastings",
        calls=problem.calls - before,
        acceptance=accepted / (chains * (warm_up + steps)),
    )


def _starts(
    problem: Problem, start: ArrayLike | None, chains: int, rng: np.random.Generator
) -> Floats:
    """Rows of z and y."""
    if start is None:
        low, high = problem.bounds
        y = low + (high - low) * (np.arange(chains) + rng.random(chains)) / chains
        return np.array([problem.score(problem.draw_inputs(chains, rng)), y])
    given = arguments.finite("start", start)
    if given.shape not in ((2,), (chains, 2)):
        raise ValueError(f"start must have shape (2,) or ({chains}, 2); got {given.shape}.")
    x, y = np.broadcast_to(given, (chains, 2)).T
    scored = np.column_stack([problem.score(x), y])
    if (scored.clip(*problem.box) != scored).any():
        raise ValueError(f"start must lie within the bounds of x and y; got {given.tolist()}.")
    return scored.T
