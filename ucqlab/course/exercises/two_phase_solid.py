"""Checks for the two-phase solid."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def log_average(yield_stress: float) -> str:
    """The log-average of 65% at 1 and 35% at 0.1."""
    require(not close(yield_stress, 0.685, rel=0.01), "That is the plain average.")
    require(not close(yield_stress, 0.1**0.65, rel=0.01), "The soft metal is the 35%.")
    require(close(yield_stress, 0.1**0.35, rel=0.01), "Average the logarithms, then undo the log.")
    return "That is a third below the plain average, and still above the real strength."


@exercise
def noise_left(function: Callable[[float], Any]) -> str:
    """σ over the standard deviation of y, for a correlation ρ."""
    for rho in (0.955, 0.7, -0.5):
        share = answered(function(rho))
        require(not close(share, 1 - rho**2, rel=0.001), "That is the share of the variance.")
        require(
            close(share, math.sqrt(1 - rho**2), rel=0.001),
            f"For ρ = {rho} you gave {share}. The regression explains ρ² of the variance.",
        )
    return "A correlation of 0.7 sounds useful, and removes under a third of the scatter."


@exercise
def weakest_line(function: Callable[[Any], Any]) -> str:
    """The least, over ix, of the mean yield stress over iy."""
    fields = np.random.default_rng(0).uniform(0.1, 1, (5, 6, 6))
    strength = answered(function(fields.copy()))
    require(
        not close(strength, fields.mean(axis=1).min(axis=1), rel=1e-9),
        "Those lines are horizontal. A vertical line has one ix and every iy.",
    )
    require(
        close(strength, fields.mean(axis=2).min(axis=1), rel=1e-9),
        "Take the mean along each line first, and then the least of the lines.",
    )
    return (
        "Any quick guess at the physics can serve as a cheap model; the regression calibrates it."
    )
