"""Checks for the cohesive interface."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.mechanics.cohesive import CohesiveInterface


@exercise
def one_element(work: float) -> str:
    """The work done on an element with Tc = 1 and Gc = 0.001."""
    require(not close(work, 1e-3, rel=0.01), "That would break it; it opens only part of the way.")
    require(not close(work, 0.5e-3, rel=0.01), "The traction falls as the element opens.")
    exact = CohesiveInterface(1).energy([[1.0]], [[1e-3]])
    require(close(work, exact, rel=0.002), "Find the last traction, then the area under the line.")
    return "That is near the mean for the whole joint, since the work is almost linear in Tc."


@exercise
def exceedance(function: Callable[..., Any]) -> str:
    """The mean over x of Φ((a + b x - y₀) / σ)."""
    x = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    exact = stats.norm(1, np.hypot(2, 1.5)).sf(5)
    found = answered(function(x, 1.0, 2.0, 1.5, 5.0))
    require(np.ndim(found) == 0, "That is the chance at each x. Average it over the samples.")
    require(not close(found, 1 - exact, rel=0.01), "That is the chance of the opposite.")
    require(not close(found, np.mean(x > 2), rel=0.02), "The noise can carry y over the threshold.")
    require(close(found, exact, rel=0.02), "At each x, y is normal about a + b x. Use stats.norm.")
    return "Each cheap sample adds a chance, not a 0 or 1, so the average is smoother than a count."


@exercise
def ignoring_noise(factor: float) -> str:
    """P(0.8 x + 0.6 z > 3) over P(0.8 x > 3)."""
    exact = stats.norm.sf(3) / stats.norm.sf(3 / 0.8)
    require(not close(factor, 1 / exact, rel=0.03), "Give the true probability over the other.")
    require(close(factor, exact, rel=0.03), "How large must x be for 0.8 x to exceed 3?")
    return "A corrected cheap model varies less than the truth, so it always has too thin a tail."
