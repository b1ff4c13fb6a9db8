"""Checks for the first lesson on random fields."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import ucqlab as uq
from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def from_a_table(correlation: float) -> str:
    """The correlation 0.5 m apart, for a scale of fluctuation of 1.2 m."""
    require(
        not close(correlation, math.exp(-0.5 / 1.2), rel=0.01),
        "The scale of fluctuation is not the length. What is the area under exp(-|Δ| / θ)?",
    )
    require(close(correlation, math.exp(-0.5 / 0.6), rel=0.015), "Find θ, then exp(-Δ / θ).")
    return "Mistaking the scale for the length would give 0.66, not 0.43."


@exercise
def exponential_path(function: Callable[[Any, float, float], Any]) -> str:
    """The exact recursion for an exponential field on a line."""
    root = np.array([answered(function(row, 0.5, 2.0)) for row in np.eye(6)])
    require(root.shape == (6, 6), "Return one value for each entry of z.")
    covariance = root.T @ root
    require(close(covariance[0, 0], 1, rel=1e-6), "The first value needs variance 1: use z[0].")
    require(
        close(covariance[0, 1], math.exp(-0.25), rel=1e-6),
        "Neighbours should have a correlation of exp(-spacing / length).",
    )
    require(
        close(covariance, uq.Exponential(2)(0.5 * np.arange(6)), rel=1e-6),
        "The variance drifts from 1. The old value brings ρ² of it; how much must the noise add?",
    )
    return "That is Cholesky's factor, applied in n steps and not n²."


@exercise
def linear_kernel(smallest: float) -> str:
    """The smallest eigenvalue of the linear kernel's matrix on an 8 × 8 lattice, 0.5 apart."""
    exact = 1 - 2 * math.cos(math.pi / 9)  # only the four neighbours are correlated, by a half
    require(
        close(smallest, exact, rel=0.01),
        "Add |Δx| and |Δy| for every pair, subtract from 1, and set the negative entries to 0.",
    )
    return "A chequerboard sum of these values would have a negative variance."
