"""Checks for skewed fields, inclusions and joints."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def lognormal_parameters(m: float, s: float) -> str:
    """The mean and standard deviation of the logarithm, for a mean of 50 and a cov of 0.5."""
    variance = math.log(1.25)
    require(close(s, math.sqrt(variance), rel=0.005), "Solve cov² = exp(s²) - 1 for s, not s².")
    require(not close(m, math.log(50), rel=0.002), "exp(m) is the median; the mean is larger.")
    require(close(m, math.log(50) - variance / 2, rel=0.002), "Solve 50 = exp(m + s² / 2) for m.")
    return "uq.lognormal(mean=50, cov=0.5) does this for you."


@exercise
def copula_map(function: Callable[[Any, Any], Any]) -> str:
    """F⁻¹(Φ(score)), accurate in both tails."""
    scores = np.array([-1, 0.3, 2, -9, 9])
    values, exact = answered(function(scores, stats.expon())), -special.log_ndtr(-scores)
    require(close(values[:3], exact[:3], rel=1e-6), "Apply stats.norm.cdf, then distribution.ppf.")
    require(close(values[4], exact[4], rel=1e-6), "Φ(9) rounds to 1. Use sf and isf above zero.")
    require(close(values[3], exact[3], rel=1e-6), "sf(-9) rounds to 1. Use cdf and ppf below zero.")
    return "A probability near 0 keeps its digits, and one near 1 does not."


@exercise
def covered_share(share: float) -> str:
    """The share that 100 Poisson disks of radius 0.4 cover, of an area of 50."""
    mean = 100 * math.pi * 0.4**2 / 50
    require(not close(share, mean, rel=0.02), "That counts the overlaps more than once.")
    require(not close(share, math.exp(-mean), rel=0.02), "That is the share left uncovered.")
    require(
        close(share, 1 - math.exp(-mean), rel=0.02),
        "How many centres lie within 0.4 m of a given point, on average? How often are there none?",
    )
    return "Overlaps waste over a third of the disks' area."
