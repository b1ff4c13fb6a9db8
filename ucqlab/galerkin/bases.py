"""Fixed bases on the unit interval, and the projection of a function onto any basis."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.galerkin.rules import Rule, gauss_panels, integration_rule

type Basis = Callable[[Floats], tuple[Floats, Floats]]
"""From `(n, d)` points to values `(n, size)` and gradients `(d, n, size)`."""

MOST_FUNCTIONS = 1000


def _column(x: ArrayLike) -> Floats:
    return arguments.batch("The points of a basis on the interval", arguments.points("x", x), 1)


def sines(size: int) -> Basis:
    """√2 sin(kπx) for k = 1…size: orthonormal, and zero at both ends."""
    waves = np.pi * np.arange(1, arguments.count("size", size, most=MOST_FUNCTIONS) + 1)

    def basis(x: Floats) -> tuple[Floats, Floats]:
        angles = _column(x) * waves
        return 2**0.5 * np.sin(angles), 2**0.5 * waves * np.cos(angles)[None]

    return basis


def polynomials(size: int) -> Basis:
    """The orthonormal (Legendre) polynomials of degrees 0 to size - 1."""
    size = arguments.count("size", size, most=MOST_FUNCTIONS)
    series = np.diag(np.sqrt(2 * np.arange(size) + 1))
    slopes = legendre.legder(series, scl=2)

    def basis(x: Floats) -> tuple[Floats, Floats]:
        terms = legendre.legvander(2 * _column(x)[:, 0] - 1, size - 1)
        return terms @ series, np.array([terms[:, : len(slopes)] @ slopes], dtype=float)

    return basis


@dataclass(frozen=True)
class _Hats:
    cells: int

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        place, nodes = self.cells * _column(x), np.arange(self.cells + 1)
        left = np.minimum(np.floor(place), self.cells - 1)
        slopes = self.cells * (1.0 * (nodes == left + 1) - (nodes == left))
        return np.maximum(1 - abs(place - nodes), 0), slopes[None]


def hats(size: int) -> Basis:
    """The tents of linear finite elements, on `size` evenly spaced nodes."""
    return _Hats(arguments.count("size", size, least=2, most=MOST_FUNCTIONS) - 1)


def rule_for(basis: Basis, dimension: int = 1) -> Rule:
    """Gauss points enough for products of the functions, and between the kinks of `hats`."""
    if isinstance(basis, _Hats):
        return gauss_panels(basis.cells, max(3, 1000 // basis.cells))
    size = basis(np.full((1, dimension), 0.5))[0].shape[1]
    return integration_rule("Gauss", max(1000, 2 * size) if dimension == 1 else 3600, dimension)


def project(function: Callable[[Floats], ArrayLike], basis: Basis) -> Floats:
    """The weights w that minimise ∫ (function - Σ wₖ φₖ)² dx over the unit interval."""
    points, weights = rule_for(basis)
    root = np.sqrt(weights)
    target = root * arguments.finite("function", function(points[:, 0]))
    return np.asarray(np.linalg.lstsq(root[:, None] * basis(points)[0], target)[0], dtype=float)
