"""Checks for your own problem."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import ucqlab as uq
from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def index_by_hand(index: float) -> str:
    """β for a normal strength (300, 30) against a normal load (150, 40)."""
    require(not close(index, 150 / 70, rel=0.01), "Add the variances, not the standard deviations.")
    require(not close(index, stats.norm.sf(3), rel=0.05), "That is the probability; give β.")
    require(close(index, 3, rel=0.005), "Divide the margin's mean by its standard deviation.")
    return "The boundary is a plane, so FORM is exact: p = Φ(-3) = 0.00135."


@exercise
def weights(function: Callable[..., Any]) -> str:
    """The weights of `(n, d)` runs drawn round a centre."""
    centre = np.array([1.5, -0.5, 2.0])
    z = centre + np.random.default_rng(0).standard_normal((5, 3))
    exact, given = np.exp(centre @ centre / 2 - z @ centre), answered(function(z, centre))
    require(not close(given, 1 / exact, rel=1e-6), "That is upside down: the weight is φ / q.")
    require(close(given, exact, rel=1e-6), "Divide exp(-|z|²/2) by exp(-|z - centre|²/2).")
    return "Only the distance along the centre's direction enters, however many inputs there are."


@exercise
def all_four_regions(estimate: uq.Estimate) -> str:
    """Importance sampling of 12.5 - |z₁ z₂|."""
    from ucqlab.reliability.problems import PROBLEMS

    require(isinstance(estimate, uq.Estimate), "Pass the estimate itself.")
    share = estimate.probability / PROBLEMS["hyperbola"].exact
    require(share > 0.65, "Some regions are missing. Give centre= a row for each of the four.")
    require(
        estimate.cov < 0.08, "The cov is high. Centre on the points of |z₁ z₂| = 12.5 nearest 0."
    )
    require(abs(math.log(share)) < 5 * estimate.cov, "Use the hyperbola's model, with below=0.")
    return "The interval was narrow before, too. It measures noise, and never what was left out."
