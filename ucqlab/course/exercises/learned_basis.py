"""Checks for the thesis's learned basis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab import galerkin
from ucqlab.course.exercises import answered, close, exercise, require


@exercise
def bite(shortfall: float) -> str:
    """What the Laplace prior takes from the output."""
    require(not close(shortfall, 0.01 / 0.3, rel=0.02), "The square's derivative has a factor 2.")
    require(close(shortfall, 0.01 / 0.6, rel=0.03), "Set the derivative in φ to zero.")
    return "The bite does not depend on û, so it hurts a small solution most."


@exercise
def stiffness(function: Callable[[Any], Any]) -> str:
    """K from the slopes at random points."""
    points = galerkin.integration_rule("Monte Carlo", 4000, rng=0).points
    given = answered(function(galerkin.bases.sines(3)(points)[1][0]))
    exact = np.diag((np.pi * np.arange(1, 4)) ** 2)
    require(not close(given, 4000 * exact, error=4000), "That is a sum. The integral is the mean.")
    require(close(given, exact, error=1), "Multiply column j by column k, and average the rows.")
    return "For sines the exact K is diagonal, so everything off the diagonal is noise."


@exercise
def points_needed(points: float) -> str:
    """The random points for a mean square error of 1e-12."""
    require(not close(points, 1e16, rel=0.1), "This error is already squared: it falls as 1/N.")
    require(close(points, 1e10, rel=0.1), "By what factor must it fall? N must grow by the same.")
    return "Ten billion random points, for what a thousand Gauss points can do."
