"""Checks for networks and backpropagation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.arguments import Floats
from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.surrogates.architecture import Architecture


@exercise
def count(parameters: int) -> str:
    """The size of a small network."""
    design = Architecture("D(2*I,R)^2, D(O,L)")
    wanted, biases = design.parameter_count(5, 2), sum(design.widths(5, 2)[1:])
    require(
        not close(parameters, wanted - biases), "Those are the weights. Each unit has a bias too."
    )
    require(close(parameters, wanted), "The widths are 5, 10, 10 and 2. Count each layer's arrows.")
    return "The count grows as the square of the width, and only in proportion to the depth."


@exercise
def elu_slope(function: Callable[[Floats], Any]) -> str:
    """The ELU's slope, from its output."""
    sums = np.array([-3, -1, -0.2, 0.5, 2])
    outputs = np.where(sums < 0, np.expm1(sums), sums)
    given = answered(function(outputs.copy()))
    require(
        not close(given, np.exp(np.minimum(outputs, 0)), rel=1e-6),
        "The slope is eˣ, but you are given a = eˣ - 1, not x.",
    )
    require(close(given, np.exp(np.minimum(sums, 0)), rel=1e-6), "Differentiate each side apart.")
    return "Unlike the ReLU's, it is never quite zero, so a unit that is off can still learn."


@exercise
def plastic_bar(w: ArrayLike, b: ArrayLike, v: ArrayLike, c: float) -> str:
    """Two ReLU units that make an elastic, perfectly plastic law."""
    require(np.shape(w) == np.shape(b) == np.shape(v) == (2,), "w, b and v need two numbers each.")
    strain = np.linspace(-3, 3, 25)
    stress = np.maximum(np.outer(strain, np.asarray(w)) + np.asarray(b), 0) @ np.asarray(v) + c
    gap = stress - strain.clip(-1, 1)
    require(np.ptp(gap) < 1e-6, "Put one unit's kink at x = -1 and the other's at x = 1.")
    require(abs(gap[0]) < 1e-6, "The shape is right. Now move it up or down with c.")
    return "A ReLU network is a piecewise linear function, and training moves its kinks."
