"""Ground in layers, each with a model of its own."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.fields.domain import Domain, Where
from ucqlab.fields.field import Field, as_field
from ucqlab.fields.grid import Grid
from ucqlab.fields.random_field import observed_points, per_point
from ucqlab.marginals import is_distribution


def _slab(grid: Grid, axis: int, cells: Integers) -> Grid:
    """The part of the grid that these cells fill, between two levels."""
    levels = np.unravel_index(cells[[0, -1]], grid.shape)[axis]
    shape, origin = np.array(grid.shape), np.array(grid.origin)
    shape[axis] = levels[1] - levels[0] + 1
    origin[axis] += levels[0] * grid.spacing[axis]
    return Grid(shape, shape * grid.spacing, origin)


class LayeredField(Field):
    """Independent `layers`, in order of increasing coordinate along `axis`.

    Each of `boundaries` is the coordinate between two layers, or a function that gives it at
    `(n, d)` points. A point on a boundary is in the later layer. Each layer is a function from
    points to a field, such as `lambda at: uq.RandomField(kernel, at)`, or a number, or a
    distribution for one value throughout. `layer` holds each point's number.
    """

    def __init__(
        self, points: Where, boundaries: Sequence[Any], layers: Sequence[Any], axis: int = -1
    ) -> None:
        if np.ndim(boundaries) != 1 or len(layers) != len(boundaries) + 1:
            raise ValueError(
                f"boundaries must list the {len(layers) - 1} levels between {len(layers)} layers."
            )
        domain = Domain(points)
        self.shape, self.points, self._boundaries = domain.shape, domain.points, list(boundaries)
        self._axis = arguments.count("axis", axis, least=-domain.axes, most=domain.axes - 1)
        levels = [arguments.number("boundaries", at) for at in boundaries if not callable(at)]
        if (np.diff(levels) <= 0).any():
            raise ValueError(f"boundaries must increase, with the layers in that order: {levels}.")
        self.layer = self._layer_of(self.points).reshape(self.shape)
        self._cells = {int(n): np.flatnonzero(self.layer == n) for n in np.unique(self.layer)}
        self._fields = {}
        for number, cells in self._cells.items():
            model = layers[number]
            where: Where = self.points[cells]
            if domain.grid and len(levels) == len(boundaries):
                where = _slab(domain.grid, self._axis, cells)
            if callable(model) and not is_distribution(model):
                model = model(where)
            self._fields[number] = as_field(model, Domain(where).shape, f"layers[{number}]")

    def _layer_of(self, points: Floats) -> Integers:
        layer = np.zeros(len(points), dtype=np.intp)
        for number, boundary in enumerate(self._boundaries, start=1):
            level = boundary(points.copy()) if callable(boundary) else boundary
            level = per_point(f"boundaries[{number - 1}]", level, len(points))
            layer[points[:, self._axis] >= level] = number
        return layer

    @property
    def dimension(self) -> int:
        return sum(int(field.dimension) for field in self._fields.values())

    def _values(self, normals: Floats) -> Floats:
        values, start = np.empty((len(normals), len(self.points))), 0
        for number, field in self._fields.items():
            cells, own = self._cells[number], normals[:, start : start + field.dimension]
            values[:, cells] = field.from_normal(own).reshape(len(normals), len(cells))
            start += field.dimension
        return values

    def condition(self, points: ArrayLike, values: ArrayLike, noise: ArrayLike = 0.0) -> Self:
        """The field with each layer given the observations in it, as `RandomField.condition`."""
        places = observed_points(points, self.points.shape[1])
        readings = per_point("values", values, len(places)), per_point("noise", noise, len(places))
        layer, field = self._layer_of(places), copy.copy(self)
        field._fields = dict(self._fields)
        for number in set(layer.tolist()) & set(self._fields):
            if not hasattr(self._fields[number], "condition"):
                raise ValueError(f"layers[{number}] has observations, but is not a RandomField.")
            own = (column[layer == number] for column in (places, *readings))
            field._fields[number] = self._fields[number].condition(*own)
        return field

    def _summary(self, of: Callable[[Any], ArrayLike]) -> Floats:
        values = np.empty(len(self.points))
        for number, field in self._fields.items():
            values[self._cells[number]] = np.ravel(of(field))
        return values.reshape(self.shape)

    def mean(self) -> Floats:
        """The mean at each point, without sampling."""
        return self._summary(lambda field: field.mean())

    def std(self) -> Floats:
        """The standard deviation at each point, without sampling."""
        return self._summary(lambda field: field.std())

    def quantile(self, p: float) -> Floats:
        """The value that each point is below with probability `p`."""
        return self._summary(lambda field: field.quantile(p))
