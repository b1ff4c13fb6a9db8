"""Boundary value problems on the unit interval or square: -∇·(a ∇u) + c u = f, u = g around it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats

type Term = float | Callable[..., ArrayLike]
"""A number, or a function of arrays: of x on the interval, and of x and y on the square."""


def lattice(axis: Floats, dimension: int) -> Floats:
    """Every point whose coordinates are all in `axis`, `(len(axis) ** dimension, dimension)`."""
    return np.stack(np.meshgrid(*[axis] * dimension, indexing="ij"), -1).reshape(-1, dimension)


def inside(points: ArrayLike, dimension: int) -> Floats:
    """`(n, dimension)` points of the unit interval or square."""
    where = arguments.batch("points", arguments.points("points", points), dimension)
    if abs(where - 0.5).max() > 0.5 + 1e-9:
        raise ValueError(
            f"points must lie from 0 to 1; they span {where.min():g} to {where.max():g}."
        )
    return where.clip(0, 1)


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The terms f, a, c and g, and the `exact` u if it is known. Only `error` reads that."""

    source: Term
    coefficient: Term = 1.0
    reaction: Term = 0.0
    boundary: Term = 0.0
    dimension: int = 1
    exact: Term | None = None

    def __post_init__(self) -> None:
        arguments.choice("dimension", self.dimension, (1, 2))

    def at(
        self, name: Literal["source", "coefficient", "reaction", "boundary", "exact"], points: Any
    ) -> Floats:
        """A term's values `(...)` at `(..., dimension)` points."""
        term = getattr(self, name)
        values = arguments.finite(
            name, term(*np.moveaxis(points, -1, 0)) if callable(term) else term
        )
        if values.shape not in ((), points.shape[:-1]):
            raise ValueError(
                f"{name} must give one value a point, {points.shape[:-1]}; got {values.shape}."
            )
        if (name == "coefficient" and values.min() <= 0) or (
            name == "reaction" and values.min() < 0
        ):
            raise ValueError(f"{name} falls to {values.min():g}, so the energy has no minimum.")
        return np.broadcast_to(values, points.shape[:-1])

    def error(self, solution: Callable[[Floats], ArrayLike], points: int = 100) -> float:
        """The mean square error on `points` evenly spaced points a side (eq. 7.100)."""
        if self.exact is None:
            raise ValueError("This problem has no exact solution to compare with; give exact=.")
        side = arguments.count("points", points, least=2, most=round(1e6 ** (1 / self.dimension)))
        where = lattice(np.linspace(0, 1, side), self.dimension)
        return float(np.mean(np.subtract(solution(where), self.at("exact", where)) ** 2))


def _layered_rod(x: Floats) -> Any:
    """u for a = 1 / (1.2 + cos kx), from a u' = ½ - x, which holds by symmetry."""
    k = 6 * np.pi
    return 0.6 * x * (1 - x) + (0.5 - x) * np.sin(k * x) / k + (1 - np.cos(k * x)) / k**2


def _hot_spot(x: Floats, y: Floats) -> Any:
    return np.exp(-40 * ((x - 0.4) ** 2 + (y - 0.6) ** 2))


PROBLEMS = {
    "thesis": Problem(source=1.0, exact=lambda x: x * (1 - x) / 2),
    "variable coefficient": Problem(
        source=1.0, coefficient=lambda x: 1 / (1.2 + np.cos(6 * np.pi * x)), exact=_layered_rod
    ),
    "boundary values": Problem(
        source=lambda x: 25 * np.pi**2 * np.sin(5 * np.pi * x),
        boundary=lambda x: 1 + 2 * x,
        exact=lambda x: 1 + 2 * x + np.sin(5 * np.pi * x),
    ),
    "boundary layer": Problem(
        source=1.0,
        coefficient=0.01**2,
        reaction=1.0,
        exact=lambda x: 1 - np.cosh((x - 0.5) / 0.01) / np.cosh(0.5 / 0.01),
    ),
    "hot spot": Problem(
        source=lambda x, y: (160 - 6400 * ((x - 0.4) ** 2 + (y - 0.6) ** 2)) * _hot_spot(x, y),
        boundary=_hot_spot,
        dimension=2,
        exact=_hot_spot,
    ),
}
"""The thesis's problem (eq. 7.95), and four that an untrained basis cannot solve."""
