"""Checks for fitting a field to site data."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import ucqlab as uq
from ucqlab.course.exercises import close, exercise, require


@exercise
def correlation_between_soundings(correlation: float) -> str:
    """The exponential correlation 100 m apart, for a scale of fluctuation of 30 m."""
    require(
        not close(correlation, np.exp(-100 / 30), rel=0.05),
        "30 m is the scale of fluctuation. For this kernel the length θ is half of that.",
    )
    require(close(correlation, np.exp(-100 / 15), rel=0.05), "The correlation is exp(-Δ / θ).")
    return "No number of readings could tell 0.001 from 0, so such soundings give only a bound."


@exercise
def semivariance(function: Callable[[Any, int], Any]) -> str:
    """Half the mean squared difference of readings `steps` apart."""
    values = np.array([1.0, 4, 2, 8, 5, 7, 3, 9])
    for steps in (1, 3):
        expected, given = (
            np.mean((values[steps:] - values[:-steps]) ** 2) / 2,
            function(values, steps),
        )
        require(not close(given, 2 * expected, rel=1e-6), "The 'semi' means half.")
        require(
            close(given, expected, rel=1e-6),
            "Subtract values[:-steps] from values[steps:], square, average and halve.",
        )
    return "It levels off at the variance, and most of the way there within two or three lengths."


@exercise
def log_likelihood(function: Callable[[Any, Any], Any]) -> str:
    """The log density of zero-mean residuals with a given covariance."""
    residuals = np.array([0.3, -0.2, 0.5, 0.1])
    covariance = 0.2 * uq.Exponential(0.8)([0, 0.5, 0.7, 2])
    given = function(residuals, covariance)
    expected = stats.multivariate_normal(cov=covariance).logpdf(residuals)
    volume = np.linalg.slogdet(covariance)[1] / 2
    require(not close(given, expected + volume, rel=1e-6), "The determinant's term is missing.")
    require(
        not close(given, expected + 2 * np.log(2 * np.pi), rel=1e-6),
        "Only the constant, -n/2 × ln(2π), is missing.",
    )
    require(close(given, expected, rel=1e-6), "Follow the formula of section 3, term by term.")
    return "Without the determinant, the best model would always be the vaguest one."


@exercise
def layout(distances: Any) -> str:
    """Five places, over 100 m, of which two are close enough to be correlated."""
    places = np.sort(np.asarray(distances, dtype=float))
    require(places.shape == (5,), "Give five distances.")
    require(close(places[[0, -1]], [0, 100]), "Start at 0 and end at 100, to span the site.")
    gaps = np.diff(places)
    require(gaps.min() > 0, "Two soundings are in the same place.")
    require(gaps.min() <= 5, "The closest pair is too far apart to be alike if θx is 5 m.")
    require(gaps.max() <= 50, "That leaves over 50 m with no sounding. Spread the others out.")
    return "A close pair tells the length, and the others tell the mean and cover the site."
