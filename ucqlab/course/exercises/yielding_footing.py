"""Checks for the yielding footing."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def moved_threshold(below: float) -> str:
    """The value of 120 mm / u at u = 96 mm."""
    require(not close(below, 96 / 120, rel=0.01), "The settlement is underneath: limit / u.")
    require(close(below, 120 / 96, rel=0.002), "Put u = 96 mm into the output.")
    return "A transform that only rises or only falls keeps every probability as it was."


@exercise
def hidden_mechanism(runs: float) -> str:
    """The runs that meet a 1% event with a chance of 95%."""
    require(
        not close(runs, 97.5, rel=0.03), "That many runs miss it more than a third of the time."
    )
    exact = math.log(0.05) / math.log(0.99)
    require(
        close(runs, exact, rel=0.01), "N runs all miss it with a chance of 0.99 to the power N."
    )
    return "That is about 3 / p, whatever the cheap model, if it cannot see the mechanism."


@exercise
def mean_cohesion(function: Callable[..., Any]) -> str:
    """The mean over the chosen elements, for each sample."""
    cohesion = np.random.default_rng(0).uniform(20e3, 60e3, (3, 8))
    near = np.arange(8) % 2 == 0
    found = answered(function(cohesion.copy(), near))
    require(np.shape(found) == (3,), "Return one number for each soil: average along axis 1.")
    require(
        close(found, cohesion[:, near].mean(axis=1), rel=1e-9), "Use only the elements in near."
    )
    return "Any number that is cheap and bears on the answer can be a cheap model."
