"""Checks for bases trained on the energy."""

import dataclasses
from typing import Any

import numpy as np
from scipy import special

from ucqlab import galerkin
from ucqlab.course.exercises import close, exercise, require

_LAYER = galerkin.PROBLEMS["boundary layer"]


@exercise
def exact_energy(energy: float) -> str:
    """The least energy of the boundary layer problem."""
    exact = galerkin.solve(_LAYER, galerkin.bases.polynomials(60)).energy
    require(not close(energy, exact - 0.005, rel=0.002), "There is a layer at each end.")
    require(close(energy, exact, rel=0.002), "Find the area under u, and multiply by -½.")
    return "No basis can go lower, so the gap to this is a measure of its error."


@exercise
def fewest_polynomials(size: int) -> str:
    """The smallest polynomial basis that resolves the layers."""

    def error(size: int) -> float:
        return float(
            _LAYER.error(galerkin.solve(_LAYER, galerkin.bases.polynomials(size)), 1001) ** 0.5
        )

    require(error(size) < 1e-3, f"With {size} the error is {error(size):.1e}.")
    require(error(size - 1) > 1e-3, "That works, but fewer would too.")
    return "A good fixed basis needs more functions than the learned one, and no training."


@exercise
def inner_layer(solution: Any) -> str:
    """A learned solution with a layer in the middle."""
    require(isinstance(solution, galerkin.Solution), "Pass the last iteration's .solution.")
    require(len(solution.weights) <= 10, "Use ten functions at most.")
    problem = dataclasses.replace(_LAYER, source=lambda x: special.expit(200 * (0.5 - x)))
    x = np.linspace(0, 1, 1001)
    gap = np.sqrt(np.mean((solution(x) - galerkin.finite_elements(problem, 1000)(x)) ** 2))
    require(gap < 0.01, f"The error is {gap:.2g}. Check a = ε² and c = 1, and minimise the energy.")
    return f"The error is {gap:.0e}. The basis found a layer that is not at a boundary."
