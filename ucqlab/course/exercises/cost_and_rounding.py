"""Checks for the cost and rounding error of a random field."""

from collections.abc import Callable
from typing import Any

import numpy as np

import ucqlab as uq
from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def memory(gigabytes: float) -> str:
    """The size of the correlation matrix of 50³ elements."""
    require(
        close(gigabytes, 8 * 50**6 / 1e9, rel=0.01),
        "There are 50³ elements, and the matrix has an entry for every pair of them.",
    )
    return "On a uq.Grid the same field needs some tens of megabytes."


@exercise
def total_time(seconds: float) -> str:
    """The time for 1,000 samples with ten times the points."""
    factor, samples = 0.1 * 10**3, 1000 * 5.1e-3 * 10**2
    require(not close(seconds, samples, rel=0.03), "Add the factor, which grows as n³.")
    require(
        close(seconds, factor + samples, rel=0.005),
        "Scale each part by its own power of 10, then add: factor + N (draw + solve).",
    )
    return "About ten minutes, most of it in the solver."


@exercise
def covariance_error(function: Callable[[Any], Any]) -> str:
    """The largest error in a generator's covariance."""
    given = uq.Exponential(1), np.linspace(0, 3, 20)
    require(
        answered(function(uq.RandomField(*given))) < 1e-10,
        "An exact field should show no error. from_normal(np.eye(...)) is the transpose of G.",
    )
    short = uq.RandomField(*given, method="karhunen_loeve", terms=4)
    require(
        close(function(short), short.error, rel=1e-6),
        "For a truncated field, give the largest absolute entry of G Gᵀ - C.",
    )
    return "The package's own tests check every generator in this way."
