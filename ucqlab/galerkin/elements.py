"""The same problems by scikit-fem's finite elements, for comparison."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import skfem
from numpy.typing import ArrayLike
from skfem.helpers import dot, grad

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.galerkin.problems import Problem, inside


@dataclass(frozen=True, repr=False, eq=False)
class ElementSolution:
    """Nodal `weights` on a scikit-fem `basis`. Call it on points, as for a `Solution`."""

    basis: Any
    weights: Floats

    def __call__(self, points: ArrayLike) -> Floats:
        where = inside(points, self.basis.mesh.dim())
        # In parts, since scikit-fem's search can compare every point with every element.
        parts = np.array_split(where, 1 + len(where) // 500)
        return np.concatenate([self.basis.probes(part.T) @ self.weights for part in parts])


def finite_elements(problem: Problem, elements: int) -> ElementSolution:
    """The solution on a uniform mesh of quadratic elements, with this many along a side."""
    most = 10**5 if problem.dimension == 1 else 300
    nodes = np.linspace(0, 1, arguments.count("elements", elements, most=most) + 1)
    if problem.dimension == 1:
        basis = skfem.Basis(skfem.MeshLine(nodes), skfem.ElementLineP2(), intorder=16)
    else:
        basis = skfem.Basis(
            skfem.MeshTri.init_tensor(nodes, nodes), skfem.ElementTriP2(), intorder=8
        )
    points = np.moveaxis(np.asarray(basis.global_coordinates()), 0, -1)
    a, c, f = (problem.at(name, points) for name in ("coefficient", "reaction", "source"))
    stiffness = skfem.BilinearForm(lambda u, v, _: a * dot(grad(u), grad(v)) + c * u * v)
    load = skfem.LinearForm(lambda v, _: f * v)
    fixed, weights = basis.get_dofs().all(), basis.zeros()
    weights[fixed] = problem.at("boundary", basis.doflocs.T[fixed])
    system = skfem.condense(stiffness.assemble(basis), load.assemble(basis), x=weights, D=fixed)
    return ElementSolution(basis, skfem.solve(*system))
