"""Checks for the tour. A ratio of lognormals is lognormal, so each has an exact answer."""

import math

import numpy as np
from scipy import stats

import ucqlab as uq
from ucqlab.course.exercises import close, exercise, require
from ucqlab.marginals import Distribution

_INERTIA, _LIMIT = 2.25e-4, 0.04


def _sag(load_cov: float = 0.15, modulus_cov: float = 0.12) -> Distribution:
    load, modulus = uq.lognormal(4e3, cov=load_cov), uq.lognormal(11e9, cov=modulus_cov)
    median = 5 * load.median() * 6**4 / (384 * modulus.median() * _INERTIA)
    return stats.lognorm(math.hypot(load.args[0], modulus.args[0]), scale=median)


@exercise
def halved_cov(probability: float) -> str:
    """The chance of exceeding the limit, with the better of two covs halved."""
    load, modulus = _sag(load_cov=0.075).sf(_LIMIT), _sag(modulus_cov=0.06).sf(_LIMIT)
    require(not close(probability, modulus, rel=0.15), "That halves the modulus's. Try the load's.")
    require(close(probability, load, rel=0.25), "Change one cov, and use 100,000 samples or more.")
    return f"Knowing the load better gives {load:.4f}; knowing the modulus better, {modulus:.4f}."


@exercise
def needed_inertia(inertia: float) -> str:
    """The section for a 1 in 1,000 chance of exceeding the limit."""
    exact = _INERTIA * _sag().isf(1e-3) / _LIMIT
    require(inertia > _INERTIA, "The beam fails too often now, so it needs a larger I.")
    require(close(inertia, exact, rel=0.03), "Scale I until the 0.999 quantile of sag is 40 mm.")
    return f"A section {exact / _INERTIA - 1:.0%} stiffer fails about twenty times less often."


@exercise
def tie_bar(model: uq.Model) -> str:
    """The margin of a tie bar, in any unit of force."""
    require(isinstance(model, uq.Model), "Pass the uq.Model itself.")
    require(model.dimension == 2, "It should have two random inputs.")
    margins = model.sample(10**5, rng=0)
    require(margins.mean() > 0, "Return the strength minus the load, in that order.")
    require(close(margins.std() / margins.mean(), 0.5, rel=0.02), "Check the means and the covs.")
    return f"A factor of 1.5 on the means still fails {np.mean(margins <= 0):.1%} of the time."
