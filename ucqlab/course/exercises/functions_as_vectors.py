"""Checks for inner products and projection."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.galerkin import bases


@exercise
def angle(degrees: float) -> str:
    """The angle between 1 and x."""
    exact = math.acos(0.5 / math.sqrt(1 / 3))
    require(not close(degrees, exact, rel=0.01), "That is in radians.")
    require(close(degrees, math.degrees(exact), rel=0.01), "Divide ⟨1, x⟩ by both lengths.")
    return "Higher powers of x are closer still to one another, which makes them a poor basis."


@exercise
def closest_line(line: Any) -> str:
    """The projection of x² on the straight lines."""
    left, right = bases.project(np.square, bases.hats(2))
    require(
        not close(line, [0, 1], error=0.002), "That joins the ends. The closest line cuts across."
    )
    require(
        close(line, [left, right - left], error=0.002),
        "Make the error orthogonal to both 1 and x: two equations.",
    )
    return "It crosses the curve twice, at the two points of Gauss's integration rule."


@exercise
def orthogonal_part(function: Callable[..., Any]) -> str:
    """One step of Gram-Schmidt."""
    x = (np.arange(2000) + 0.5) / 2000
    given = answered(function(x**2, 3 * x))
    require(close(np.mean(given * x), 0, error=1e-4), "Not yet orthogonal: g is not of length 1.")
    require(close(given, x**2 - 0.75 * x, error=1e-4), "Subtract a multiple of g from f, no more.")
    return "What you took away is the projection of f on g."
