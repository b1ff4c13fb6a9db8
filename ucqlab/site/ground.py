"""A site as level layers, each with its own fitted field."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.fields.domain import Where
from ucqlab.fields.fit import FieldFit, FieldModel
from ucqlab.fields.fitting import fit_field
from ucqlab.fields.layered import LayeredField
from ucqlab.site.selection import Readings


@dataclass(frozen=True)
class Ground:
    """One model in `layers` between each pair of increasing `limits`. Layers are independent."""

    readings: Readings
    limits: tuple[float, ...]
    layers: tuple[FieldModel, ...]

    def field(self, points: Where) -> LayeredField:
        """The field at these points, conditioned on the readings. The outer layers run on."""
        return LayeredField(points, self.limits[1:-1], [layer.field for layer in self.layers])

    def layer_at(self, heights: Floats) -> arguments.Integers:
        """The number of the layer at each depth or elevation."""
        return np.searchsorted(self.limits[1:-1], heights, side="right")

    def draw(self, count: int, rng: Seed = None) -> list[Ground]:
        """Grounds whose layers have parameters from `FieldFit.draw`."""
        rng, drawn = arguments.generator(rng), []
        for layer in self.layers:
            if not isinstance(layer, FieldFit):
                raise ValueError("This ground is itself a draw. Draw from the fitted one.")
            drawn.append(layer.draw(count, rng))
        return [replace(self, layers=layers) for layers in zip(*drawn, strict=True)]


def fit_ground(readings: Readings, limits: Sequence[float], **options: Any) -> Ground:
    """Fit the readings between each pair of `limits`, with the `options` of `uq.fit_field`.

    The marginal is lognormal unless they say otherwise.
    """
    levels = tuple(np.unique(arguments.finite("limits", limits)).tolist())
    if len(levels) < 2:
        raise ValueError(f"limits must hold the top and the bottom at least; got {limits}.")
    fits = []
    for low, high in pairwise(levels):
        layer = readings.layer(low, high)
        settings: dict[str, Any] = {"marginal": "lognormal", "groups": layer.groups} | options
        try:
            fits.append(fit_field(layer.points, layer.values, **settings))
        except ValueError as error:
            raise ValueError(f"In the layer from {low:g} to {high:g}: {error}") from None
    return Ground(readings, levels, tuple(fits))
