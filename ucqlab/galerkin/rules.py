"""Rules that turn an integral over the unit interval or square into a weighted sum."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.galerkin.problems import lattice

type Kind = Literal["Monte Carlo", "midpoint", "Gauss"]
_gauss = lru_cache(special.roots_sh_legendre)


class Rule(NamedTuple):
    """∫ f ≈ Σ `weights` f(`points`), with shapes `(n,)` and `(n, dimension)`."""

    points: Floats
    weights: Floats


def integration_rule(kind: Kind, points: int, dimension: int = 1, rng: Seed = None) -> Rule:
    """A rule with about this many points in all. Over 2,000 a side, Gauss's is used in panels."""
    arguments.choice("The rule", kind, Kind)
    arguments.choice("dimension", dimension, (1, 2))
    points = arguments.count("points", points, most=10**7)
    if kind == "Monte Carlo":
        return Rule(
            arguments.generator(rng).random((points, dimension)), np.full(points, 1 / points)
        )
    side = round(points ** (1 / dimension))
    panels = side if kind == "midpoint" else -(-side // 2000)
    return gauss_panels(panels, side // panels, dimension)


def gauss_panels(panels: int, points: int, dimension: int = 1) -> Rule:
    """Gauss's rule with this many `points` in each of some equal `panels` along a side."""
    nodes, weights = _gauss(points)
    axis = (np.arange(panels)[:, None] + nodes).ravel() / panels
    weights = np.tile(weights / panels, panels)
    return Rule(lattice(axis, dimension), lattice(weights, dimension).prod(axis=1))


def boundary_rule(dimension: int) -> Rule:
    """The interval's two ends, or Gauss points on the square's four sides."""
    if dimension == 1:
        return Rule(np.array([[0.0], [1.0]]), np.ones(2))
    along, weights = integration_rule("Gauss", 50)
    sides = np.vstack([np.insert(along, 1, end, axis=1) for end in (0, 1)])
    return Rule(np.vstack([sides, sides[:, ::-1]]), np.tile(weights, 4))
