"""Checks for Markov chains and tempering."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab import chains, gibbs
from ucqlab.course.exercises import close, exercise, require


@exercise
def well_ratio(ratio: float) -> str:
    """The Bird's upper well over its lower one."""
    upper, lower = gibbs.examples.bird().energy(np.array([math.pi, -math.pi]), -math.pi / 2)
    require(not close(ratio, upper - lower, rel=0.02), "That is the gap in energy. Use exp(-H).")
    require(close(ratio, math.exp(lower - upper), rel=0.1), "Which term of H differs between them?")
    return "A gap of 20 in energy, hardly visible in the picture, is a factor of 400 million."


@exercise
def r_hat(function: Callable[[Any], Any]) -> str:
    """Gelman and Rubin's diagnostic."""
    traces = np.random.default_rng(0).standard_normal((5000, 4)) + np.array([0, 0, 0, 6])
    given, exact = function(traces), chains.r_hat(traces)
    require(not close(given, exact**2, rel=0.15), "Take the square root.")
    require(close(given, exact, rel=0.1), "A chain is a column, so its variance is along axis 0.")
    return "The package also splits each chain in two, which catches one that is still drifting."


@exercise
def snapping_arch(problem: gibbs.Problem) -> str:
    """The Gibbs measure of a shallow arch."""
    require(isinstance(problem, gibbs.Problem), "Pass the gibbs.Problem itself.")
    y, x, load = np.array([0.3, -1.2]), np.array([0.7, -0.4]), problem.input.distribution
    require(
        close(problem.energy(y, x), 10 * ((y**2 - 1) ** 2 - x * y), rel=1e-9),
        "The residual takes y first and then x, and beta is 10.",
    )
    require(close([load.mean(), load.std()], [-0.5, 0.2], rel=1e-6), "Check the load's numbers.")
    require(problem.normalise == "each", "The load should keep its distribution.")
    exact = gibbs.quadrature(problem, above=0)
    return f"P = {exact:.4f}. The forward method counts only reversed loads: {load.sf(0):.4f}."
