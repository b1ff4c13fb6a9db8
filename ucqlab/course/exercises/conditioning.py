"""Checks for conditioning a field on readings."""

import math

import numpy as np
from numpy.typing import ArrayLike

import ucqlab as uq
from ucqlab.course.exercises import close, exercise, require


@exercise
def one_reading(mean: float, std: float) -> str:
    """The posterior 2 m from a reading of 40, for N(60, 15²) and a length of 4 m."""
    rho = math.exp(-0.5)
    require(close(mean, 60 - 20 * rho, rel=0.005), "Scale the reading's gap from the mean by ρ.")
    require(
        close(std, 15 * math.sqrt(1 - rho**2), rel=0.01),
        "It is the variance that is multiplied by 1 - ρ².",
    )
    return "Only half a length away, 80% of the standard deviation remains."


@exercise
def screening(correlation: float) -> str:
    """The correlation across an exact reading of an exponential field."""
    require(
        close(correlation, 0, error=1e-3),
        "Their covariance is now ρ(0.4) - ρ(0.2) ρ(0.2). Work that out for exp(-r).",
    )
    return "A reading screens what lies behind it."


@exercise
def plan(places: ArrayLike) -> str:
    """Three places on 100 m that leave a standard deviation under 0.77 everywhere."""
    require(np.shape(places) == (3,), "Give a list of three places.")
    x = np.linspace(0, 100, 201)
    std = uq.RandomField(uq.Matern(length=20), x).condition(places, np.zeros(3)).std()
    require(std.max() < 0.77, f"It is still {std.max():.3f} at {x[std.argmax()]:g} m.")
    return "You planned that without a single reading."
