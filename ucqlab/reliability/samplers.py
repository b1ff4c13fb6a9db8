"""Markov moves that leave the standard normal distribution unchanged.

A sampler proposes; subset simulation then keeps the move only if the model stays in the level.
"""

import math

import numpy as np

from ucqlab.arguments import Floats


def conditional_sampling(z: Floats, step: float, rng: np.random.Generator) -> Floats:
    """z' = √(1 - step²) z + step ξ for `(chains, d)` states, with ξ standard normal.

    It needs no acceptance test in any dimension (Papaioannou, Betz, Zwirglmaier and Straub 2015).
    """
    moved = rng.standard_normal(z.shape)
    moved *= step
    moved += math.sqrt(1 - step**2) * z
    return moved
