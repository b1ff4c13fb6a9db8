"""What every sample of a plane elastic-plastic problem shares: its mesh, supports and law."""

import math
from functools import cached_property

import numpy as np
import skfem

from ucqlab.arguments import Floats, Integers
from ucqlab.mechanics import elements, lanes
from ucqlab.mechanics.lanes import WIDTH
from ucqlab.mechanics.tangent import TangentSolver

_POINTS_PER_CHUNK = 2**17


class Body:
    """A mesh of Mohr-Coulomb soil in plane strain, or of von Mises metal in plane stress.

    Args:
        basis: A scikit-fem basis of plane displacements.
        unknown: The unknown that moves each degree of freedom, or -1 where it is held. Degrees of
            freedom that share an unknown move together.
        dilation_angle: In degrees, for soil. `None` means metal.
        b_bar: Give each element one change of area and one pressure.

    Attributes:
        unknowns: Those of the nodes, followed by the elements' pressure modes.
    """

    def __init__(
        self,
        basis: skfem.CellBasis,
        unknown: Integers,
        poisson_ratio: float,
        dilation_angle: float | None,
        b_bar: bool = False,
    ) -> None:
        self.element_count, self.points = basis.dx.shape
        self.chunk = max(1, _POINTS_PER_CHUNK // basis.dx.size)
        self._basis, self._nodal = basis, int(unknown.max()) + 1
        strain, modes = elements.strain_matrices(basis, b_bar=b_bar), b_bar * (self.points - 1)
        if b_bar:
            strain = np.concatenate([strain, elements.pressure_modes(basis.dx)], axis=-1)
        self.unknowns = self._nodal + modes * self.element_count
        self.unknown = np.where(unknown < 0, self.unknowns, unknown)
        of_modes = np.arange(self._nodal, self.unknowns).reshape(self.element_count, modes)
        by_element = np.hstack([self.unknown[basis.element_dofs.T], of_modes])
        shear = 1 / (2 + 2 * poisson_ratio)
        is_metal = dilation_angle is None
        self.elements = elements.Elements(
            strain=_aligned(lanes.grouped(strain)),
            weight=lanes.grouped(basis.dx),
            unknown=lanes.grouped(by_element, self.unknowns).astype(np.uint32),
            modes=modes,
            bulk=1 / (2 - 2 * poisson_ratio) if is_metal else shear / (1 - 2 * poisson_ratio),
            shear=shear,
            sin_dilation=math.sin(math.radians(dilation_angle or 0)),
            plane_stress=is_metal,
        )

    @cached_property
    def solver(self) -> TangentSolver:
        """Built when a sample first yields."""
        mesh = self._basis.mesh
        centres = mesh.p[:, mesh.t].mean(axis=1).T
        unknown = np.minimum(self.unknown[self._basis.element_dofs.T], self._nodal)
        return TangentSolver(self.elements, unknown, centres, self._nodal)

    def widened(self, values: Floats) -> Floats:
        """Values `(..., unknowns + 1)` from those of the nodes, with zeros for the rest."""
        wide = np.zeros((*values.shape[:-1], self.unknowns + 1))
        wide[..., : self._nodal] = values[..., : self._nodal]
        return wide

    def properties(self, modulus: Floats, strength: Floats, sin_friction: Floats) -> Floats:
        """Lay out arrays of `(n, elements, points)`, or 1 in place of any of those, for kernels."""
        given = modulus, strength, sin_friction
        n, points = max(len(each) for each in given), max(each.shape[2] for each in given)
        packed = np.empty((n, 3, points, len(self.elements.weight) * WIDTH))
        for index, each in enumerate(given):
            packed[:, index, :, : self.element_count] = each.mT
        packed[..., self.element_count :] = 1.0
        return packed.reshape(n, 3, points, -1, WIDTH)

    def stress_array(self, n: int) -> Floats:
        """Zero stresses for `n` samples, laid out for kernels."""
        stress = elements.point_array(n, len(self.elements.weight), self.points, 4)
        stress.fill(0)
        return stress

    def elastic_stress(self, properties: Floats, u: Floats) -> Floats:
        """The stresses that displacements `(n, unknowns + 1)` would cause if nothing yielded."""
        n, stress = len(u), self.stress_array(len(u))
        tangent = elements.point_array(*stress.shape[:3], 9)
        elements.respond(
            self.elements, properties, stress, np.ones(n), np.arange(n), u, stress, tangent
        )
        return stress

    def by_point(self, values: Floats) -> Floats:
        """Kernels' values as `(n, elements, points, components)`."""
        n, groups, points, components, _ = values.shape
        spread = np.moveaxis(values, -1, 2).reshape(n, groups * WIDTH, points, components)
        return spread[:, : self.element_count]


def _aligned(values: Floats) -> Floats:
    array = elements.point_array(*values.shape[:-1])
    array[:] = values
    return array
