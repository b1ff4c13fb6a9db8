"""A strip footing on a layer of soil (Green 2018, section 4.3.2), in SI units."""

import numpy as np
import skfem
from numpy.typing import ArrayLike
from skfem.models.elasticity import lame_parameters, linear_elasticity

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.mechanics.solver import BatchedSolver

# The thesis gives the size of its mesh and no coordinates; these are our reconstruction.
_THESIS_X = (0, 2.5, 5, 7.5, 10, 15, 20, 30, 40, 50, 60)
_THESIS_Y = (0, 5, 10, 15, 20, 22.5, 25, 27.5, 30)


class Footing:
    """The thesis's flexible footing: 10 m wide, on soil 120 m wide and 30 m deep, in plane strain.

    One half is meshed with 80 bilinear quadrilaterals; x runs from the footing's axis and y up
    from the base. The base is held vertically and both sides horizontally.

    Args:
        pressure: The load on the footing, in Pa.
        poisson_ratio: The thesis's tables say 0.2, but its 54.2 mm settlement needs 0.3.

    Attributes:
        mesh: The scikit-fem mesh.
        centres: `(elements, 2)` element centres in metres, where soil properties are given.
    """

    def __init__(self, *, pressure: float = 200e3, poisson_ratio: float = 0.3) -> None:
        self.pressure = arguments.positive("pressure", pressure)
        self.poisson_ratio = arguments.between("poisson_ratio", poisson_ratio, -1, 0.5)
        self.width = 10.0
        self.mesh = skfem.MeshQuad.init_tensor(np.array(_THESIS_X), np.array(_THESIS_Y))
        self.centres: Floats = self.mesh.p[:, self.mesh.t].mean(axis=1).T
        self.basis = skfem.Basis(self.mesh, skfem.ElementVector(skfem.ElementQuad1()), intorder=2)

        x, y = self.mesh.p
        across, up = self.basis.nodal_dofs
        self.fixed = np.concatenate([across[(x == 0) | (x == x.max())], up[y == 0]])
        under_footing = self.mesh.facets_satisfying(
            lambda at: (at[1] == y.max()) & (at[0] < self.width / 2)
        )
        self.load: Floats = skfem.LinearForm(lambda v, _: -self.pressure * v[1]).assemble(
            self.basis.boundary(under_footing)
        )
        self._centre_dof = up[(x == 0) & (y == y.max())]
        unit_stiffness = linear_elasticity(*lame_parameters(1.0, self.poisson_ratio))
        self._solver = BatchedSolver(self.basis, unit_stiffness, self.fixed)

    def _per_element(self, name: str, value: ArrayLike) -> Floats:
        array, elements = arguments.floats(name, value), len(self.centres)
        if array.ndim == 0:
            return np.full((1, elements), array)
        if array.ndim != 2 or array.shape[1] not in (1, elements):
            raise ValueError(
                f"{name} must be one number, (n, {elements}) with a value for each element, or "
                f"(n, 1) for n uniform soils; got shape {array.shape}. Use {name}[None] for one "
                f"sample, or {name}[:, None] for uniform soils."
            )
        return np.broadcast_to(array, (len(array), elements))

    def settlement(self, modulus: ArrayLike) -> Floats:
        """The settlement `(n,)` at the footing's centre, in metres, positive downwards.

        `modulus` is Young's modulus in Pa: `(n, elements)`, `(n, 1)` for uniform soils, or one
        number. A sample with a modulus that is not positive has no answer and gives NaN.
        """
        moduli = self._per_element("modulus", modulus)
        return -self._solver.solve(moduli, self.load, dofs=self._centre_dof)[:, 0]

    def displacement(self, modulus: ArrayLike) -> Floats:
        """The displacements `(n, nodes, 2)` of the mesh's nodes, in metres, along x and y."""
        solution = self._solver.solve(self._per_element("modulus", modulus), self.load)
        return solution[:, self.basis.nodal_dofs.T]
