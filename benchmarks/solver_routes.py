"""The batched solver's three routes as the mesh grows, which sets where it changes between them."""

from unittest import mock

import numpy as np
import skfem
from skfem.models.elasticity import linear_elasticity
from timing import describe_machine, duration, seconds, table

import ucqlab as uq
from ucqlab.mechanics import solver as module


def row(mesh, element):
    basis = skfem.Basis(mesh, skfem.ElementVector(element), intorder=2)
    with mock.patch.multiple(module, _LEAST_WORK_TO_DISSECT=0, _GAIN_TO_DISSECT=0):
        solver = uq.BatchedSolver(basis, linear_elasticity(), basis.get_dofs("left"))
    coefficients, load = np.random.default_rng(0).uniform(1, 2, (8, basis.nelems)), basis.ones()

    def timed(samples, plan=None):
        with mock.patch.multiple(solver, _suits_lanes=lambda n: n > 1, _dissection=plan):
            some = coefficients[:samples]
            return duration(seconds(lambda: solver.solve(some, load), repeats=2) / samples)

    name = f"{basis.nelems:,} in {mesh.dim()}-D"
    return name, solver.bandwidth, timed(8), timed(1), timed(1, solver._dissection)


def main():
    describe_machine()
    cases = [
        (skfem.MeshQuad.init_tensor(*[np.linspace(0, 1, n + 1)] * 2), skfem.ElementQuad1())
        for n in (8, 16, 32, 48, 64, 96, 128, 192)
    ]
    cases += [(skfem.MeshHex.init_tensor(*[np.linspace(0, 1, 17)] * 3), skfem.ElementHex1())]
    with uq.threads(1):
        rows = [row(mesh.with_defaults(), element) for mesh, element in cases]
    table(["Elements", "Bandwidth", "Lanes, a sample", "LAPACK", "Nested dissection"], rows)


if __name__ == "__main__":
    main()
