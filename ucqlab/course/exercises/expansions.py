"""Checks for expansions, singular matrices and local averages."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def terms_needed(function: Callable[[Any, float], Any]) -> str:
    """The fewest terms that keep a share of the variance."""
    values = np.array([0.5, 0.25, 0.15, 0.1])
    for given, hint in [
        (values, "Count terms from 1: with shares 0.5, 0.25, 0.15 and 0.1, keeping 0.8 takes 3."),
        (20 * values, "Divide by the sum of the eigenvalues."),
        (values[::-1], "Take the largest eigenvalues first."),
    ]:
        require([answered(function(given.copy(), s)) for s in (0.4, 0.8)] == [1, 3], hint)
    return "The eigenvalues are variances, so they add."


@exercise
def rank_of_layers(rank: int) -> str:
    """The rank for 30 × 12 cells with an infinite horizontal length."""
    require(rank != 30, "An infinite horizontal length makes the cells in each row equal.")
    require(rank == 12, "How many different values can one realisation have?")
    return "Twelve numbers make all 360 cells, exactly."


@exercise
def pile(std: float) -> str:
    """The standard deviation of a 12 m average, for 20 kPa at a point and a length of 1 m."""
    reduction = 2 * (12 - 1 + math.exp(-12)) / 12**2
    require(not close(std, 20 * reduction, rel=0.03), "That factor scales the variance.")
    require(
        close(std, 20 * math.sqrt(reduction), rel=0.02),
        "Take the mean of the kernel's matrix for a few hundred points along the shaft.",
    )
    return "The pile feels under half of the scatter that the tests show."
