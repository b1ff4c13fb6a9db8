"""Checks for the capstone."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from ucqlab.course.exercises import close, exercise, require


@exercise
def chance_by_hand(probability: float) -> str:
    """P(u > 50 mm) for a median of 25 mm, with log standard deviations of 0.12 and 0.29."""

    def chance(spread: float) -> float:
        return float(stats.norm.sf(math.log(2) / spread))

    require(not close(probability, chance(0.41), rel=0.03), "Variances add, not their roots.")
    require(not close(probability, chance(0.29), rel=0.03), "That leaves out the ground's share.")
    require(
        close(probability, chance(math.hypot(0.12, 0.29)), rel=0.03),
        "ln u is normal, with mean ln 25. How many standard deviations away is ln 50?",
    )
    return "The scatter makes 85% of the variance, and no cone sounding can reduce it."


@exercise
def perfect_information(function: Callable[[Any], Any]) -> str:
    """The saving from knowing the world before choosing."""
    costs = np.array([[1.0, 5, 8], [20, 6, 8], [30, 22, 9], [1, 5, 8]])
    given = function(costs)
    require(not close(given, -4, rel=1e-9), "The sign is wrong: information never costs.")
    require(not close(given, 4.25, rel=1e-9), "That is the cost with it. What does it save?")
    require(
        close(given, 4, rel=1e-9),
        "Now you average over worlds, then choose. With it you choose in each, then average.",
    )
    return "No investigation of the same unknowns can be worth more than this."


@exercise
def load_test(function: Callable[[Any, Any], Any]) -> str:
    """Which `(n, widths)` footings fail, once each world's modulus error is known."""
    settlements, errors = np.array([[0.06, 0.04], [0.045, 0.03]]), np.array([1.5, 0.8])
    given, fails = function(settlements, errors), [[0, 0], [1, 0]]
    require(not close(given, [[1, 1], [0, 0]]), "A stiffer soil settles less: divide by the error.")
    require(close(given, fails), "Divide each row by its error, then compare with 0.05 m.")
    return "An investigation is worth most when it measures what you know least."
