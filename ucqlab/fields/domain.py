"""Where a field has its values: at points, on a grid, or on the elements of a mesh."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.fields.averages import element_rule
from ucqlab.fields.grid import Grid

type Where = Any
"""`(n, d)` points, a `Grid`, or a scikit-fem mesh."""


class Domain:
    """The `points` `(n, d)` of a field, and the `shape` of one sample.

    A mesh's points are the centroids of its elements.
    """

    def __init__(self, where: Where) -> None:
        self.grid = where if isinstance(where, Grid) else None
        self.mesh = where if hasattr(where, "nelements") else None
        if self.grid:
            self.shape, self.axes = self.grid.shape, len(self.grid.shape)
        else:
            self._given = where if self.mesh else arguments.points("points", where).copy()
            self.shape, self.axes = self.points.shape[:1], self.points.shape[1]
        self.size = math.prod(self.shape)

    @cached_property
    def points(self) -> Floats:
        """The coordinates `(n, d)`, in the order of a flattened sample."""
        if self.mesh:
            nodes, weights = element_rule(self.mesh, 2)
            return np.asarray(np.einsum("eqd,eq->ed", nodes, weights / self.sizes[:, None]))
        return self.grid.points if self.grid else self._given

    @cached_property
    def sizes(self) -> Floats:
        """The length, area or volume that each point stands for; 1 for bare points."""
        if self.mesh:
            return np.asarray(element_rule(self.mesh, 2)[1].sum(axis=1))
        return np.full(self.size, self.grid.spacing.prod() if self.grid else 1.0)

    @property
    def box(self) -> tuple[Floats, Floats]:
        """The lowest and highest corners of the box that holds it."""
        if self.grid:
            return np.array(self.grid.origin), np.add(self.grid.origin, self.grid.size)
        corners = self.mesh.p.T if self.mesh else self.points
        return corners.min(axis=0), corners.max(axis=0)

    def require_grid(self, method: str) -> Grid:
        """The grid, for a method that needs one."""
        if not self.grid:
            raise ValueError(f"method={method!r} needs a uq.Grid in place of points.")
        return self.grid
