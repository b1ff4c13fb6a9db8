"""Checks for the recurrent surrogate."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit

from ucqlab.arguments import Floats
from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.surrogates.architecture import Architecture


@exercise
def memory(held: float) -> str:
    """What a cell keeps after 50 times."""
    require(not close(held, expit(3), rel=0.01), "That is after one time. It happens 50 times.")
    require(close(held, expit(3) ** 50, rel=0.03), "Each time multiplies the cell by the gate.")
    return "A keep gate near 1 is a slow exponential decay, much like the plate's own."


@exercise
def lstm_parameters(function: Callable[[int, int], Any]) -> str:
    """The size of an LSTM layer."""
    for inputs, units in [(3, 2), (243, 1215)]:
        given = answered(function(inputs, units))
        wanted = Architecture("M(O)").parameter_count(inputs, units)
        require(not close(given, wanted / 4), "That is one set. There are three gates, and new.")
        require(close(given, wanted), "Add up the sizes of W, U and b.")
    return f"The thesis's first memory layer alone has {wanted:,}, for 1,000 samples."


@exercise
def counting_error(function: Callable[[Floats, int], Any]) -> str:
    """The expected summed squared error of a histogram's shares."""
    for p, samples in [(np.array([0.46, 0.08, 0.46]), 1000), (np.full(200, 0.005), 10_000)]:
        given, counts = answered(function(p, samples)), stats.binom(samples, p).var().sum()
        require(
            not close(given, counts, rel=1e-3), "That is for the counts. A share is a count / N."
        )
        require(
            close(given, counts / samples**2, rel=1e-3), "Each count is binomial. Sum over bins."
        )
    return "It is at most 1/N, however many bins there are."
