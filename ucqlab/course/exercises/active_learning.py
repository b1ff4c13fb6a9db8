"""Checks for active learning."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def where_to_run(x: float) -> str:
    """E[x | y = 3] for standard normals with correlation 0.9."""
    require(
        not close(x, 3 / 0.9, rel=0.01),
        "There half the runs fail, but few inputs get so far. Regress x on y, not y on x.",
    )
    require(close(x, 2.7, rel=0.01), "x and y are standard normals with a correlation of 0.9.")
    return "The poorer the cheap model, the nearer the middle its failures lie."


@exercise
def reweight(function: Callable[..., Any]) -> str:
    """Normalised normal likelihoods."""
    f, sigma = np.array([0.0, 1.0, 2.0, 1.0]), np.array([1.0, 0.5, 1.0, 3.0])
    weights = answered(function(f.copy(), sigma.copy(), 1.2))
    density = stats.norm(f, sigma).pdf(1.2)
    require(close(np.sum(weights), 1, rel=1e-6), "Divide the weights by their sum.")
    require(
        not close(weights, density * sigma / (density @ sigma), rel=1e-6),
        "The normal density has a factor 1/σ. Without it a vague particle always wins.",
    )
    require(close(weights, density / density.sum(), rel=1e-6), "Use the normal density at y.")
    return "That is Bayes's rule, and the first step of sequential Monte Carlo."


@exercise
def controlled_mean(function: Callable[..., Any]) -> str:
    """The control variate estimate of a mean."""
    x = np.array([1.0, 2.0, 4.0, 5.0])
    found = answered(function(x, 1 + 2 * x, np.arange(5.0)))
    require(
        not close(found, 7, rel=1e-6), "That is the plain mean. Correct it with the population."
    )
    require(not close(found, 9, rel=1e-6), "Check the sign: lucky pairs must be corrected down.")
    require(close(found, 5, rel=1e-6), "If y = 1 + 2 x exactly, you should get 1 + 2 μ.")
    return "The variance falls by the factor 1 - ρ²: about eleven times for the interface."
