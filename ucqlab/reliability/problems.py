"""Rare events with known probabilities, to test an estimator on. Failure is g ≤ 0.

The problems are from the RPrepo collection, as listed in otbenchmark. Each probability is from
a closed form or quadrature.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from ucqlab.arguments import Floats
from ucqlab.marginals import normal
from ucqlab.model import Model, StandardNormal


@dataclass(frozen=True)
class Problem:
    """A `model` of g, the `exact` value of P(g ≤ 0), and what makes it hard."""

    model: Model
    exact: float
    description: str


def _standard(function: Callable[[Floats], Floats], dimension: int) -> Model:
    return Model(function, z=StandardNormal(dimension))


def _four_branch(z: Floats) -> Floats:
    along, across = z[:, 0] + z[:, 1], z[:, 0] - z[:, 1]
    curved = 3 + 0.1 * across**2 - np.abs(along) / math.sqrt(2)
    return np.asarray(np.minimum(curved, 7 / math.sqrt(2) - np.abs(across)))


def _convex(z: Floats) -> Floats:
    return 2.5 - (z[:, 0] + z[:, 1]) / math.sqrt(2) + 0.1 * (z[:, 0] - z[:, 1]) ** 2


def _corner(z: Floats) -> Floats:
    return np.maximum(z[:, 0] ** 2 - 8 * z[:, 1] + 16, -16 * z[:, 0] + z[:, 1] + 32)


def _misleading(z: Floats) -> Floats:
    first = np.where(z[:, 0] <= 3.5, 0.85 - 0.1 * z[:, 0], 4 - z[:, 0])
    second = np.where(z[:, 1] <= 2, 2.3 - z[:, 1], 0.5 - 0.1 * z[:, 1])
    return np.asarray(np.minimum(first, second))


PROBLEMS = {
    "linear-100": Problem(
        _standard(lambda z: 4.7534 - z.sum(axis=1) / 10, 100),
        float(special.ndtr(-4.7534)),
        "A plane in 100 dimensions",
    ),
    "linear-10": Problem(
        _standard(lambda z: 5 * math.sqrt(10) - z.sum(axis=1), 10),
        float(special.ndtr(-5)),
        "A plane in 10 dimensions",
    ),
    "four-branch": Problem(_standard(_four_branch, 2), 2.222795e-3, "Four separate ways to fail"),
    "convex": Problem(_standard(_convex, 2), 4.207306e-3, "One curved boundary"),
    "corner": Problem(_standard(_corner, 2), 4.148566e-5, "Two conditions that must both hold"),
    "product": Problem(
        Model(lambda a, b: a * b - 146.14, a=normal(78064, 11710), b=normal(0.0104, 0.00156)),
        1.453295e-7,
        "A region that splits in two as it recedes",
    ),
    "exponentials-20": Problem(
        Model(lambda x: x.sum(axis=1) - 8.951, x=stats.expon(scale=np.ones(20))),
        float(special.gammainc(20, 8.951)),
        "Twenty inputs that are far from normal",
    ),
    "paraboloid-100": Problem(
        _standard(lambda z: 0.1 * (z[:, 1:] ** 2).sum(axis=1) - z[:, 0] - 4.5, 100),
        3.769436e-4,
        "A boundary curved in 99 directions",
    ),
    "discontinuous": Problem(
        Model(
            lambda a, b, c: np.where(c <= 5, a - b - c, c - b),
            a=normal(10, 0.5),
            b=normal(0, 1),
            c=normal(4, 1),
        ),
        2.690844e-7,
        "A response that jumps",
    ),
    "hyperbola": Problem(
        _standard(lambda z: 12.5 - np.abs(z[:, 0] * z[:, 1]), 2),
        8.035086e-7,
        "Four equally likely regions, far apart",
    ),
    "misleading": Problem(
        _standard(_misleading, 2), 3.195788e-5, "A slope that leads away from the likely failure"
    ),
}


def two_layers(z: Floats) -> Floats:
    """The settlement in mm of sand over clay, from the first two of `(n, d)` normals."""
    return np.asarray(30 * np.exp(0.25 * z[:, 0]) + 20 * np.exp(0.35 * z[:, 1]))


def two_layers_exact(threshold: float) -> float:
    """P(`two_layers` > threshold): for each z₁, the normal tail in z₂, by quadrature."""
    first = np.linspace(-9, 9, 4001)
    left = np.maximum(threshold - 30 * np.exp(0.25 * first), 1e-300)
    return float(
        np.trapezoid(stats.norm.pdf(first) * special.ndtr(np.log(20 / left) / 0.35), first)
    )
