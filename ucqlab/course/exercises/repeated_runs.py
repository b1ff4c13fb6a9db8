"""Checks for the lesson on repeated runs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import ucqlab as uq
from ucqlab.arguments import Floats
from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.reliability.problems import PROBLEMS


@exercise
def coverage_error(deviation: float) -> str:
    """The standard deviation of a coverage of 95% measured from 60 runs."""
    variance = 0.95 * 0.05 / 60
    require(not close(deviation, variance, rel=0.05), "That is the variance; take its root.")
    require(
        close(deviation, math.sqrt(variance), rel=0.025),
        "The number of runs that cover is binomial. Give the answer as a fraction.",
    )
    return "So 60 runs can hardly tell 90% from 95%. With 300 the deviation is 1.3%."


@exercise
def cost(function: Callable[[Floats, Floats, float], Any]) -> str:
    """The mean squared relative error times the mean calls."""
    estimates, calls, exact = np.array([1e-4, 3e-4, 5e-4]), np.array([900.0, 1000, 1400]), 2e-4
    score = answered(function(estimates.copy(), calls.copy(), exact))
    errors = estimates / exact - 1
    require(
        not close(score, errors.var() * calls.mean(), rel=1e-3),
        "Measure from the exact answer, not from the estimates' mean, so that bias counts.",
    )
    require(
        close(score, np.mean(errors**2) * calls.mean(), rel=1e-3),
        "Square estimates / exact - 1, take its mean, and multiply by the mean of the calls.",
    )
    return "It is the number of calls for a cov of 1. Multiply by 100 for a cov of 10%."


@exercise
def better_g(function: Callable[[Floats], Any]) -> str:
    """A function with the misleading problem's failures, that subset simulation can follow."""
    problem, z = PROBLEMS["misleading"], np.random.default_rng(0).uniform(-7, 7, (20_000, 2))
    values = np.asarray(answered(function(z.copy())))
    require(values.shape == (len(z),), "Return one value for each row of z.")
    require(
        ((values <= 0) == (problem.model.evaluate(z) <= 0)).all(),
        "Your g must be at most 0 exactly where z₁ ≥ 4 or z₂ ≥ 5.",
    )
    model = uq.Model(lambda z: function(z), z=uq.StandardNormal(2))
    found = np.array([uq.subset_simulation(model, below=0, rng=k).probability for k in range(20)])
    good = int(np.sum((found > problem.exact / 3) & (found < 3 * problem.exact)))
    require(
        good >= 17,
        f"Only {good} of 20 runs came near. Make g fall steadily towards the nearer boundary.",
    )
    return f"{good} of 20 runs come within a factor of 3. The choice of g is part of the method."
