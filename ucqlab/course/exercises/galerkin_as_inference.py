"""Checks for the Galerkin method and its statistical tools."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from ucqlab import galerkin
from ucqlab.course.exercises import close, exercise, require


@exercise
def one_sine(weight: float) -> str:
    """The cable's weight on sin πx."""
    exact = galerkin.solve(galerkin.PROBLEMS["thesis"], galerkin.bases.sines(1))([0.5])
    require(
        not close(weight, exact / math.sqrt(2), rel=0.005),
        "That is the weight of √2 sin πx, which the package uses.",
    )
    require(close(weight, exact, rel=0.005), "Integrate φ'² for K and φ for F. Then W = F / K.")
    return "One well-chosen function is within 3% at mid-span."


@exercise
def normal_divergence(function: Callable[..., Any]) -> str:
    """KL(P ‖ Q) for two normals."""
    x = np.linspace(-20, 20, 2001)
    p, q = stats.norm.pdf(x, 1, 0.7), stats.norm.pdf(x, -0.5, 2)
    given = function(1, 0.7, -0.5, 2)
    require(not close(given, stats.entropy(q, p), rel=1e-3), "That is KL(Q ‖ P): average over P.")
    require(
        close(given, stats.entropy(p, q), rel=1e-3),
        "Write out ln P - ln Q. Over P, the mean of (x - m)² is std_p² + (mean_p - m)².",
    )
    return "A model that is too narrow costs far more than one that is too wide."


@exercise
def sunken_support(solution: Any) -> str:
    """The cable with a rising load and a sunken end."""
    x = np.linspace(0, 1, 11)
    require(close(solution([0, 1]), [0, 0.2], error=1e-4), "The ends should be at 0 and 0.2.")
    require(
        close(solution(x), (x - x**3) / 6 + 0.2 * x, error=1e-4),
        "The source should be x, and the basis rich enough for a cubic.",
    )
    return "The multipliers are the reactions: the sunken support sheds load to the other."
