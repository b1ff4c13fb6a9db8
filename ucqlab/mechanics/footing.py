"""A strip footing on a layer of soil (Green 2018, section 4.3.2), in SI units."""

from dataclasses import dataclass

import numpy as np
import skfem
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats
from ucqlab.mechanics import footing_mesh
from ucqlab.mechanics.soil import SoilSolver, State

_HIGHEST_PRESSURE = 1e10


@dataclass(frozen=True)
class FootingState:
    """Footings under load: one a row, or one load step a row.

    One that collapsed is shown at its last step. One with no answer has NaN throughout.

    Attributes:
        pressure: `(n,)` in Pa; on collapse, the most that was carried.
        settlement: `(n,)` in metres; infinite on collapse.
        displacement: `(n, nodes, 2)` in metres, along x and y, without that under self-weight.
        stress: `(n, points, 4)` σxx, σyy, σxy and σzz in Pa, tension positive.
        plastic_strain: `(n, points)` the size of the permanent shear strain.
    """

    pressure: Floats
    settlement: Floats
    displacement: Floats
    stress: Floats
    plastic_strain: Floats

    @property
    def plastic(self) -> Booleans:
        """`(n, points)`: the plastic zone, where the soil has yielded."""
        return self.plastic_strain > 0


class Footing:
    """A flexible strip footing on a layer of soil, in plane strain.

    `Footing()` is the thesis's: 200 kPa on a width of 10 m, on weightless soil 120 m wide and 30 m
    deep, of which one half is meshed with 80 plain bilinear quadrilaterals. x runs from the
    footing's axis and y up from the base. The base is held vertically and both sides horizontally.

    Soil properties are one number, `(n, 1)` for uniform soils, `(n, elements)` with a value at each
    of `centres`, or `(n, points)` at each of `points`. A soil has no answer, and gives NaN, if
    anywhere its modulus is not positive, its cohesion is negative, or its friction angle lies
    outside [0°, 90°).

    Args:
        width: Of the footing, in metres. With this, `depth` or `extent`, the mesh is a graded one
            of about 200 elements.
        depth, extent: The soil layer's depth and whole width; by default 3 and 12 footing widths.
        pressure: The load on the footing, in Pa.
        unit_weight: The soil's, in N/m³. It acts before the load, and only matters to yielding.
        surcharge: A pressure in Pa on the whole surface, before the load. For a footing founded
            below ground, it is the weight of the soil above: unit weight × founding depth.
        refine: Splits each element into `refine` × `refine`.
        both_halves: Mesh the soil on both sides of the axis, so that it need not be symmetric.
        mesh: Your own scikit-fem mesh of quadrilaterals or triangles, in place of `depth`,
            `extent`, `refine` and `both_halves`.
            Its top needs nodes on the axis and at the footing's edges.
        poisson_ratio: The thesis's tables say 0.2, but its 54.2 mm settlement needs 0.3.
        dilation_angle: In degrees. Where the friction angle is smaller that is used, so 90 gives
            associated flow.
        element: "plain" locks: it can carry far more than the soil would. "b-bar" does not, and is
            the default as soon as the load or the layout is not the thesis's. A mesh of triangles
            gets plain six-node ones, which do not lock.

    Attributes:
        centres: `(elements, 2)` element centres, in metres.
        points: `(points, 2)` integration points, element by element.
        mesh, basis, fixed, load: The scikit-fem model; `centre_dof` is the one that settles.
        solver: The `BatchedSolver` of the elastic problem.
    """

    def __init__(
        self,
        *,
        width: float | None = None,
        depth: float | None = None,
        extent: float | None = None,
        pressure: float | None = None,
        unit_weight: float | None = None,
        surcharge: float | None = None,
        refine: int | None = None,
        both_halves: bool = False,
        mesh: skfem.Mesh | None = None,
        poisson_ratio: float = 0.3,
        dilation_angle: float = 1.0,
        element: str | None = None,
    ) -> None:
        shaped = both_halves or any(each is not None for each in (depth, extent, refine))
        laid_out = any(each is not None for each in (width, pressure, unit_weight, surcharge, mesh))
        if element is None and not (shaped or laid_out):
            element = "plain"
        arguments.choice("element", element, [None, "plain", "b-bar"])
        self.width = arguments.positive(
            "width", footing_mesh.THESIS_WIDTH if width is None else width
        )
        self.pressure = arguments.positive("pressure", 200e3 if pressure is None else pressure)
        if surcharge is not None and arguments.number("surcharge", surcharge) < 0:
            raise ValueError(f"surcharge must not be negative; got {surcharge}.")
        if mesh is None:
            mesh = footing_mesh.graded(width, depth, extent, refine, both_halves)
        elif shaped:
            raise ValueError("mesh already sets depth, extent, refine and both_halves; omit those.")
        self.mesh = mesh
        self.basis, self.fixed, unit_load, cover, self.centre_dof = footing_mesh.model(
            mesh, self.width
        )
        self.load: Floats = self.pressure * unit_load
        self.depth = float(np.ptp(mesh.p[1]))
        self.centres: Floats = mesh.p[:, mesh.t].mean(axis=1).T
        self._soil = SoilSolver(
            self.basis,
            self.fixed,
            self.load,
            poisson_ratio=poisson_ratio,
            dilation_angle=dilation_angle,
            unit_weight=0.0 if unit_weight is None else unit_weight,
            preload=cover * (surcharge or 0),
            b_bar=None if element is None else element == "b-bar",
        )
        self.element = "b-bar" if self._soil.b_bar else "plain"
        self.poisson_ratio, self.dilation_angle = float(poisson_ratio), float(dilation_angle)
        self.points, self.solver = self._soil.points, self._soil.linear

    def settlement(
        self,
        modulus: ArrayLike,
        cohesion: ArrayLike | None = None,
        friction_angle: ArrayLike | None = None,
    ) -> Floats:
        """The settlement `(n,)` at the footing's centre, in metres, positive downwards.

        With Young's `modulus` alone, in Pa, the soil is elastic. With a `cohesion` in Pa and a
        `friction_angle` in degrees it is Mohr-Coulomb. Then collapse, a pressure that rises by
        under 0.1% while the mean settlement doubles, gives infinity. A solve that cannot converge
        gives NaN.
        """
        if cohesion is None and friction_angle is None:
            return -self._soil.elastic(modulus, dofs=self.centre_dof)[:, 0]
        if cohesion is None or friction_angle is None:
            raise ValueError(
                "Give both cohesion and friction_angle, or neither. Undrained clay has "
                "friction_angle=0, and clean sand cohesion=0."
            )
        rise, collapsed = self._soil.displacement(
            modulus, cohesion, friction_angle, dof=self.centre_dof
        )
        return np.where(collapsed, np.inf, -rise)

    def displacement(self, modulus: ArrayLike) -> Floats:
        """The elastic displacements `(n, nodes, 2)` of the mesh's nodes, in metres."""
        return self._soil.elastic(modulus)[:, self.basis.nodal_dofs.T]

    def solve(
        self, modulus: ArrayLike, cohesion: ArrayLike, friction_angle: ArrayLike
    ) -> FootingState:
        """The displacements, stresses and plastic zones of Mohr-Coulomb soils under the load."""
        return self._describe(self._soil.solve(modulus, cohesion, friction_angle))

    def load_path(
        self, modulus: ArrayLike, cohesion: ArrayLike, friction_angle: ArrayLike
    ) -> FootingState:
        """One soil after each load step, from its first yield to the full load or to collapse."""
        return self._describe(self._soil.path(modulus, cohesion, friction_angle))

    def collapse_pressure(
        self, modulus: ArrayLike, cohesion: ArrayLike, friction_angle: ArrayLike
    ) -> Floats:
        """The bearing capacities `(n,)` in Pa; infinite where a mesh locks and carries 10 GPa."""
        most = _HIGHEST_PRESSURE / self.pressure
        soils = modulus, cohesion, friction_angle
        return self.pressure * self._soil.collapse_factor(*soils, most=most)

    def _describe(self, state: State) -> FootingState:
        return FootingState(
            self.pressure * state.load_factor,
            np.where(state.collapsed, np.inf, -state.displacement[:, self.centre_dof]),
            state.displacement[:, self.basis.nodal_dofs.T],
            state.stress,
            state.plastic_strain,
        )
