"""Tempering: reach a density with separate wells by cooling towards it slowly.

Walkers start spread evenly, where P⁰ is flat. The power of P then rises to 1 in stages. At each,
walkers are copied or dropped by the factor that their density gained, and take a few Metropolis
steps. The mean factors multiply to the region's total probability (sequential Monte Carlo).
"""

import math

import numpy as np
from scipy import optimize, special

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.chains import effective_count, resample
from ucqlab.gibbs.draws import Draws, sample_count
from ucqlab.gibbs.problem import Problem
from ucqlab.gibbs.walk import walk

_POPULATIONS = 20
_KEPT_SHARE = 0.7


def _next_rise(log_density: Floats, most: float) -> float:
    """The rise in power after which the weights are worth `_KEPT_SHARE` of equal ones."""
    gaps = log_density[np.isfinite(log_density)] - log_density.max()

    def excess(log_rise: float) -> float:
        return effective_count(np.exp(math.exp(log_rise) * gaps)) / len(gaps) - _KEPT_SHARE

    if excess(math.log(most)) >= 0:
        return most
    return math.exp(
        optimize.brentq(excess, -math.log(-100 * gaps.min()), math.log(most), xtol=0.01)
    )


def _cool(
    problem: Problem, box: Floats, size: int, moves: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Rows of z and y, and of each walker's log weight, for populations of `size` in a box."""
    state = np.empty((3, size * _POPULATIONS))
    state[:2] = rng.uniform(box[0], box[1], (size * _POPULATIONS, 2)).T
    state[2] = problem.log_density(state[0], state[1])
    log_mass = np.full(_POPULATIONS, math.log((box[1] - box[0]).prod()))
    has_life = np.isfinite(state[2]).reshape(size, -1).any(axis=0)
    if not has_life.any():
        return state[:2], np.full(state.shape[1], -np.inf)
    if not has_life.all():
        raise ValueError("The residual is infinite almost everywhere. Narrow the bounds.")

    remaining, scale = 1.0, 0.3
    while remaining:
        rise = _next_rise(state[2], remaining)
        remaining -= rise
        gain = rise * state[2].reshape(size, -1)
        log_mass += special.logsumexp(gain, axis=0) - math.log(size)
        # Within each population, so that they stay independent.
        rows = np.column_stack([resample(each, rng) for each in gain.T])
        state = state[:, (rows * _POPULATIONS + np.arange(_POPULATIONS)).ravel()]
        spread = state[:2].std(axis=1, keepdims=True)
        for _ in range(moves):
            # Jumps of mixed lengths suit wells of different widths.
            jump = rng.standard_normal(state[:2].shape) * np.exp(
                rng.uniform(-1.5, 1.5, state[:2].shape)
            )
            moved = walk(problem, state, scale * spread * jump, box[..., None], rng, 1 - remaining)
            scale *= math.exp(moved.mean() - 0.35)
    return state[:2], np.tile(log_mass, size)


def tempering(
    problem: Problem,
    samples: int = 10_000,
    *,
    split: float | None = None,
    moves: int = 10,
    rng: Seed = None,
) -> Draws:
    """About `samples` weighted samples, from 20 independent populations whose spread is the error.

    Args:
        split: A value of y. Each side of it gets half of the walkers, so the probability of
            either is found to the same relative error however small it is. Give the threshold.
        moves: The Metropolis steps at each stage.
    """
    samples, rng, before = sample_count(samples, 2000), arguments.generator(rng), problem.calls
    moves = arguments.count("moves", moves, most=10**4)
    boxes = [problem.box]
    if split is not None:
        boxes = [problem.box.copy(), problem.box.copy()]
        boxes[0][1, 1] = boxes[1][0, 1] = arguments.between("split", split, *problem.bounds)
    size = samples // (_POPULATIONS * len(boxes))
    cooled = [_cool(problem, box, size, moves, rng) for box in boxes]
    (z, y), log_weights = (np.hstack(each) for each in zip(*cooled, strict=True))
    if np.isinf(log_weights.max()):
        raise ValueError("The residual is infinite throughout the bounds.")
    return Draws(
        problem=problem,
        x=problem.input.from_score(z),
        y=y,
        weights=np.exp(log_weights - log_weights.max()),
        groups=_POPULATIONS,
        method="tempering",
        calls=problem.calls - before,
    )
