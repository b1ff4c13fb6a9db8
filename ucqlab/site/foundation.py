"""Strip footings of several widths at one place on a section, in elastic ground."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import skfem
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.fields.layered import LayeredField
from ucqlab.mechanics import footing_mesh
from ucqlab.mechanics.footing import Footing
from ucqlab.site.columns import same_unit
from ucqlab.site.ground import Ground

WIDTHS = (1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0)
_HARDEST = 150  # MPa, beyond what a cone can measure
_GROWTH = 1.5  # of the columns, away from the footing


@dataclass(frozen=True)
class Worlds:
    """Equally likely versions of the ground, each of which agrees with the soundings.

    Attributes:
        widths: `(w,)` in metres.
        flexibility: `(n, w)` settlement under 1 N a metre of strip, in metres.
        offsets: `(k,)` distances from the footing's axis at which a new sounding could go.
        forecasts: `(n, k)` the flexibility that each new sounding would suggest by itself.
    """

    widths: Floats
    flexibility: Floats
    offsets: Floats
    forecasts: Floats


class Foundation:
    """One finite element mesh that serves every width, and the ground at its elements.

    Args:
        ground: Fitted to cone resistance in MPa, over distance and depth in metres. Its last
            limit is taken as a smooth, rigid base.
        position: The distance of the footing's axis along the section.
        factors: Young's modulus over cone resistance: one number, or one for each layer.
        widths: Those to compare.
        refine: Splits each element into `refine` × `refine`.

    Attributes:
        points: `(elements, 2)` distance and depth of each element's centre.
        factors: `(elements,)` modulus over cone resistance.
    """

    def __init__(
        self,
        ground: Ground,
        position: float,
        factors: ArrayLike,
        widths: ArrayLike = WIDTHS,
        refine: int = 1,
    ) -> None:
        self.ground, self.position = ground, arguments.number("position", position)
        self.widths = np.unique(arguments.finite("widths", widths))
        by_layer = arguments.finite("factors", factors).ravel()
        if len(by_layer) not in (1, len(ground.layers)) or by_layer.min() <= 0:
            raise ValueError(
                f"factors must be above zero: one number, or one for each of the "
                f"{len(ground.layers)} layers; got {by_layer}."
            )
        if not 0 < len(self.widths) <= 50 or self.widths[0] <= 0:
            raise ValueError(f"widths must be from 1 to 50 numbers above zero; got {self.widths}.")
        _require_cone_section(ground)
        refine = arguments.count("refine", refine, most=8)

        self.depth = ground.limits[-1]
        across, down = (_split(nodes, refine) for nodes in (self._columns(), self._rows()))
        self.mesh = skfem.MeshQuad.init_tensor(across, self.depth - down[::-1])
        self._footing = Footing(width=self.widths[0], mesh=self.mesh, element="plain")
        x, y = self._footing.centres.T
        self.points = np.column_stack([self.position + x, self.depth - y])
        self._layer = ground.layer_at(self.points[:, 1])
        self.factors = np.resize(by_layer, len(ground.layers))[self._layer]

        loads = np.array([footing_mesh.model(self.mesh, width)[2] / width for width in self.widths])
        self._surface = np.flatnonzero(loads.any(axis=0))
        self._loads = loads[:, self._surface]
        self._by_column = np.lexsort([-y.round(9), x.round(9)]).reshape(len(across) - 1, -1)
        self._influence = _strip_influence(down, float(np.median(self.widths)))

    def _columns(self) -> Floats:
        half = [0, *self.widths / 2]
        step = self.widths[-1] / 9
        while half[-1] < max(1.5 * self.depth, 3 * self.widths[-1]):
            step *= _GROWTH
            half.append(half[-1] + step)
        return np.unique([*half, *np.negative(half)])

    def _rows(self) -> Floats:
        """Depths that follow the layers. Rows start thin, and thicken as the stress fades."""
        scale = 1.5 * self.widths[0]
        limits = np.log1p(np.unique(np.maximum([0, *self.ground.limits[1:]], 0)) / scale)
        spans = [np.linspace(a, b, math.ceil((b - a) / 0.09) + 1)[1:] for a, b in pairwise(limits)]
        return np.asarray(scale * np.expm1(np.concatenate([[0], *spans])))

    def flexibility(self, cone: ArrayLike) -> Floats:
        """The settlement `(n, widths)` under 1 N/m, for `(n, elements)` cone resistances in MPa.

        By reciprocity, one solve with a point load at the centre gives it for every width.
        """
        moduli = 1e6 * self.factors * arguments.batch("cone", cone, len(self.points))
        point_load = np.zeros(len(self._footing.load))
        point_load[self._footing.centre_dof] = -1
        moved: Floats = self._footing.solver.solve(moduli, point_load, dofs=self._surface)
        return np.asarray(moved @ self._loads.T)

    def simulate(self, grounds: Sequence[Ground], samples: int, rng: Seed = None) -> Worlds:
        """Draw `samples` worlds, in equal shares from the `grounds`, and solve each."""
        rng = arguments.generator(rng)
        samples = arguments.count("samples", samples, least=len(grounds), most=10**7)
        solved, forecasts = [], []
        for ground, rows in zip(
            grounds, np.array_split(np.arange(samples), len(grounds)), strict=True
        ):
            field = ground.field(self.points)
            noise = np.array([layer.noise for layer in ground.layers])[self._layer]
            for batch in np.array_split(rows, 1 + len(rows) // 2000):
                cone = field.sample(len(batch), rng)
                solved.append(self.flexibility(cone))
                read = 1e6 * self.factors * cone * np.exp(noise * rng.standard_normal(cone.shape))
                forecasts.append(1 / read[:, self._by_column] @ self._influence)
        offsets = self.points[self._by_column[:, 0], 0] - self.position
        return Worlds(self.widths, np.concatenate(solved), offsets, np.concatenate(forecasts))

    def cone_input(self, grounds: Sequence[Ground]) -> Mixture:
        """The cone resistance at `points` as a `Model` input, from any of the `grounds`."""
        return Mixture([ground.field(self.points) for ground in grounds])


class Mixture:
    """A `Model` input: one of several equally likely fields, picked by its first normal."""

    def __init__(self, fields: Sequence[LayeredField]) -> None:
        self._fields = fields
        self.dimension = 1 + max(field.dimension for field in fields)

    def from_normal(self, z: ArrayLike) -> Floats:
        normals, count = arguments.batch("z", z, self.dimension), len(self._fields)
        picked = np.minimum(special.ndtr(normals[:, 0]) * count, count - 1).astype(int)
        values = np.empty((len(normals), *self._fields[0].shape))
        for index in np.unique(picked):
            field, rows = self._fields[index], picked == index
            values[rows] = field.from_normal(normals[rows, 1 : 1 + field.dimension])
        return values


def _require_cone_section(ground: Ground) -> None:
    readings, base = ground.readings, ground.limits[-1]
    if len(readings.coords) != 2 or readings.coords[1] == "elevation":
        raise ValueError(
            f"The ground must be fitted over distance and depth, not {readings.coords}: "
            "cut a section."
        )
    if not 0 < base <= 200 or not same_unit(readings.length_unit, "m"):
        raise ValueError(
            "Depths must be in metres, positive downwards, and the last limit at most 200; it is "
            f"{base:g} {readings.length_unit}."
        )
    if np.median(readings.values) > _HARDEST or not same_unit(readings.unit, "MPa"):
        raise ValueError(
            "Cone resistance must be in MPa, and the median reading is "
            f"{np.median(readings.values):g} {readings.unit}. Convert it."
        )


def _split(nodes: Floats, parts: int) -> Floats:
    steps = np.arange((len(nodes) - 1) * parts + 1) / parts
    return np.asarray(np.interp(steps, np.arange(len(nodes)), nodes))


def _strip_influence(depths: Floats, width: float) -> Floats:
    """Each row's thickness times its vertical stress under the middle of 1 N/m (Boussinesq)."""
    angle = 2 * np.arctan(width / (depths[1:] + depths[:-1]))
    return np.asarray(np.diff(depths) * (angle + np.sin(angle)) / (np.pi * width))
