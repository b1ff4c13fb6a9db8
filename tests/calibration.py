"""Simulation-based calibration of the multi-fidelity sampler, for a test and for a benchmark.

Draw a regression from the prior and runs from it. If the sampler is right, the true value of
anything has a uniform rank among its posterior draws.
"""

import numpy as np

from ucqlab.multifidelity.prior import Prior
from ucqlab.multifidelity.smc import Posterior

BOX = np.array([[-3.0], [3.0]])
QUANTITIES = ["Number of kernels", "f(0.5)", "f(3)", "σ(-1)", "σ(2)", "σₐ²"]


def true_quantities(prior, x, rng):
    """Runs and quantities from one prior draw, computed without the package's compiled code."""
    one = prior.draw(1, BOX, rng)
    count, spread = one.count[0], np.exp(one.log_amplitude[0] / 2)
    heights = spread * rng.standard_normal(count)
    level, slope = rng.normal(0, [prior.trend or spread, prior.trend])

    def mean(at):
        gaps = np.subtract.outer(at, one.centres[0, :count, 0])
        return (
            level + slope * at + np.exp(-np.exp(one.log_sharpness[0, :count]) * gaps**2) @ heights
        )

    def noise(at):
        return np.exp(np.polyval(one.log_noise[0, ::-1], np.arcsinh(at)) / 2)

    y = rng.normal(mean(x), noise(x))
    return y, [count, mean(0.5), mean(3.0), noise(-1.0), noise(2.0), one.log_amplitude[0]]


def ranks(repeats, *, runs, particles, seed, **settings):
    """`(repeats, quantities)` ranks from 0 to 1. The runs arrive in two batches."""
    prior = Prior(amplitude=(2, 2), noise=(2, 0.1), **settings)
    rng, found = np.random.default_rng(seed), []
    for _ in range(repeats):
        x = rng.standard_normal(runs)
        y, truth = true_quantities(prior, x, rng)
        posterior = Posterior.before_any_run(prior, BOX, particles, rng)
        for part in np.array_split(np.arange(runs), 2):
            posterior = posterior.given(x[part, None], y[part], rng)
        each = posterior.regressions(rng)
        means, noises = each.mean(np.array([[0.5], [3.0]])), each.noise(np.array([[-1.0], [2.0]]))
        draws = np.column_stack([each.particles.count, means, noises, each.particles.log_amplitude])
        ties = (draws == truth).mean(axis=0) * rng.random(len(truth))
        found.append((draws < truth).mean(axis=0) + ties)
    return np.array(found)
