"""Markov moves that leave the standard normal distribution unchanged (Green 2018, section 4.2.5).

A sampler is a function `(z, step, rng) -> z'` on `(chains, d)` states. Subset simulation keeps a
move only if the model stays in the level, and never runs the model on a row that has not moved.
Any function with this signature will do, if its move is as likely as the way back: if
φ(z) q(z → z') = φ(z') q(z' → z), where φ is the standard normal density.
"""

import math
from collections.abc import Callable

import numpy as np

from ucqlab.arguments import Floats, Integers
from ucqlab.chains import metropolis_accept
from ucqlab.normals import standard_normal

type Sampler = Callable[[Floats, float, np.random.Generator], Floats]


def conditional_sampling(z: Floats, step: float, rng: np.random.Generator) -> Floats:
    """z' = √(1 - step²) z + step ξ, with ξ standard normal and `step` at most 1.

    It needs no acceptance test in any dimension (Papaioannou, Betz, Zwirglmaier and Straub 2015).
    """
    moved = standard_normal(rng, z.shape)
    moved *= step
    moved += math.sqrt(1 - step**2) * z
    return moved


def metropolis_hastings(z: Floats, step: float, rng: np.random.Generator) -> Floats:
    """z' = z + step ξ, accepted or refused as a whole (eqs. 4.14 and 4.15).

    About 2 Φ(-step √d / 2) of the moves are accepted, so the step must shrink as d grows.
    """
    moved = step * standard_normal(rng, z.shape)
    moved += z
    log_ratio = (np.vecdot(z, z) - np.vecdot(moved, moved)) / 2
    return np.where(metropolis_accept(log_ratio, rng)[:, None], moved, z)


def modified_metropolis(z: Floats, step: float, rng: np.random.Generator) -> Floats:
    """z' = z + step ξ, with each coordinate accepted or refused alone (Au and Beck 2001)."""
    moved = step * standard_normal(rng, z.shape)
    moved += z
    return np.where(metropolis_accept((z * z - moved * moved) / 2, rng), moved, z)


def _one_in_each_row(z: Floats, rng: np.random.Generator) -> Integers:
    """Flat indices. A random coordinate, unlike each in turn, keeps the chain reversible."""
    rows, dimension = z.shape
    chosen: Integers = (dimension * rng.random(rows)).astype(np.intp)
    return chosen + np.arange(0, z.size, dimension)


def gibbs(z: Floats, step: float, rng: np.random.Generator) -> Floats:
    """Draw one coordinate afresh. It has no use for `step`."""
    moved = z.copy()
    moved.put(_one_in_each_row(z, rng), rng.standard_normal(len(z)))
    return moved


def componentwise(z: Floats, step: float, rng: np.random.Generator) -> Floats:
    """The thesis's componentwise sampler: a Metropolis move of one coordinate."""
    moved, chosen = z.copy(), _one_in_each_row(z, rng)
    moved.put(chosen, modified_metropolis(z.take(chosen), step, rng))
    return moved


SAMPLERS: dict[str, Sampler] = {
    "conditional": conditional_sampling,
    "metropolis_hastings": metropolis_hastings,
    "gibbs": gibbs,
    "componentwise": componentwise,
    "modified_metropolis": modified_metropolis,
}

FIXED_STEPS: dict[Sampler, float] = {
    metropolis_hastings: 0.25,
    gibbs: 1.0,
    componentwise: 0.25,
    modified_metropolis: 1.0,
}
"""The steps that the thesis's samplers, and Au and Beck's, take by default. Any other adapts."""
