"""Active learning: run the expensive model where its result should narrow the answer most.

A run at x would give some y, which would reweight the particles and so move the mean of ln p.
The variance of that mean, over the y that the particles expect, is the fall in the variance of
ln p that the run is expected to bring.
"""

import numpy as np
from scipy import special

from ucqlab.arguments import Floats

_OUTCOMES = 12


def expected_gain(probability: Floats, mean: Floats, noise: Floats) -> Floats:
    """`(n,)` the share of the variance of ln p that a run at each of n points should remove.

    `probability` is `(m,)`, one for each particle; `mean` and `noise` are their `(m, n)` f and σ.
    """
    # A particle that puts p next to zero must not outweigh the rest.
    target = np.log(np.maximum(probability, max(np.quantile(probability, 0.99) * 1e-3, 1e-300)))
    target = (target - target.mean()) / (target.std() or 1)
    scores = special.ndtri((np.arange(len(mean)) + 0.5) / len(mean))
    # A fixed shuffle pairs each particle with a normal score.
    outcomes = mean + noise * np.random.default_rng(0).permutation(scores)[:, None]
    gain = np.zeros(mean.shape[1])
    log_noise = np.log(noise)
    for y in np.quantile(outcomes, (np.arange(_OUTCOMES) + 0.5) / _OUTCOMES, axis=0):
        weights = special.softmax(-0.5 * ((y - mean) / noise) ** 2 - log_noise, axis=0)
        # The second term is what a finite number of particles would show by chance.
        gain += (target @ weights) ** 2 - target**2 @ (weights - 1 / len(mean)) ** 2
    return gain / _OUTCOMES
