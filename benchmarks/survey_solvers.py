"""The survey's finite element cases. Each gives our call and the other's, set-up excluded."""

from functools import partial

import numpy as np
import skfem
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu
from scipy.spatial import Delaunay
from skfem.helpers import dot, grad
from skfem.models.elasticity import linear_elasticity
from skfem.models.poisson import laplace, mass

import ucqlab as uq
from ucqlab.mechanics.diffusion import Heat, Poisson

RNG = np.random.default_rng(1)


def unstructured(points):
    side = np.linspace(0, 1, round(points**0.5))
    edge = np.unique([(a, b) for s in side for e in (0, 1) for a, b in [(s, e), (e, s)]], axis=0)
    nodes = np.vstack([edge, RNG.uniform(side[1] / 2, 1 - side[1] / 2, (points - len(edge), 2))])
    return skfem.MeshTri(nodes.T.copy(), Delaunay(nodes).simplices.T.copy())


def box(kind, *cells):
    return kind.init_tensor(*(np.linspace(0, 1, count + 1) for count in cells))


def scipy_solver(basis, form, fixed, banded):
    """Element matrices made once; then a sparse product and a factorisation for each sample."""
    local, dofs = form.elemental(basis).tolocal(), basis.element_dofs.T
    free = basis.complement_dofs(fixed)
    free = free[reverse_cuthill_mckee(form.assemble(basis)[free][:, free].tocsr(), True)]
    rank = np.full(basis.N, -1)
    rank[free] = np.arange(len(free))
    rows, columns = np.broadcast_arrays(rank[dofs][:, :, None], rank[dofs][:, None])
    kept = (columns >= 0) & (rows >= (columns if banded else 0))
    keys, entry = np.unique(columns[kept] * len(free) + rows[kept], return_inverse=True)
    weights = sparse.csr_array((local[kept], (entry, kept.nonzero()[0])))
    columns, rows = np.divmod(keys, len(free))
    starts, width = columns.searchsorted(np.arange(len(free) + 1)), (rows - columns).max() + 1

    def solve(coefficients, load):
        if banded:
            band = np.zeros((width, len(free)), order="F")
            band[rows - columns, columns] = weights @ coefficients
            return solveh_banded(band, load[free], True, lower=True, check_finite=False)
        matrix = sparse.csc_array((weights @ coefficients, rows, starts))
        return splu(matrix, "MMD_AT_PLUS_A", options={"SymmetricMode": True}).solve(load[free])

    return solve


def batched(mesh, element, samples, banded):
    basis = skfem.Basis(mesh(), element)
    form = linear_elasticity() if isinstance(element, skfem.ElementVector) else laplace
    fixed = basis.get_dofs(lambda x: x[0] == 0)
    ours, theirs = uq.BatchedSolver(basis, form, fixed), scipy_solver(basis, form, fixed, banded)
    coefficients, load = RNG.lognormal(0, 0.3, (samples, basis.nelems)), basis.ones()
    return lambda: ours.solve(coefficients, load), lambda: [theirs(c, load) for c in coefficients]


def set_up():
    basis = skfem.Basis(unstructured(2600), skfem.ElementVector(skfem.ElementTriP2()))
    given = basis, linear_elasticity(), basis.get_dofs(lambda x: x[0] == 0)
    ones = np.ones(basis.nelems), basis.ones()
    return (
        lambda: uq.BatchedSolver(*given).solve(ones[0][None], ones[1]),
        lambda: scipy_solver(*given, banded=False)(*ones),
    )


def footing(samples, **layout):
    ours = uq.Footing(**layout)
    theirs = scipy_solver(ours.basis, linear_elasticity(), ours.fixed, banded=True)
    soils = RNG.lognormal(17, 0.3, (samples, len(ours.centres)))
    return lambda: ours.settlement(soils), lambda: [theirs(each, ours.load) for each in soils]


@skfem.BilinearForm
def conduction(u, v, w):
    return w.g * (1 + w.u**2) * dot(grad(u), grad(v))


def diffusion(mesh, samples, steps=0):
    body = Heat(mesh(), duration=steps / 50, steps=steps) if steps else Poisson(mesh())
    basis, fixed = body.basis, body.basis.get_dofs()
    inertia = mass.assemble(basis)
    fields = RNG.lognormal(0, 0.2, (3 if steps else 2, samples, len(body.nodes)))

    def solve(g, u, load, shift):
        matrix = conduction.assemble(basis, g=g, u=u) + shift * inertia
        return skfem.solve(*skfem.condense(matrix, inertia @ load, D=fixed))

    def picard(g, f, u):
        for _ in range(steps):
            load, change = 50 * u + f, np.inf
            while change > 1e-8 * np.linalg.norm(u):
                change = np.linalg.norm(u - (u := solve(g, u, load, 50)))

    theirs = picard if steps else lambda g, f: solve(g, 0 * g, f, 0)
    return lambda: body.solve(*fields), lambda: list(map(theirs, *fields, strict=True))


vector = skfem.ElementVector
TRIANGLES = partial(unstructured, 2600)
PROBLEMS = {
    "130 unstructured triangles": (partial(unstructured, 80), skfem.ElementTriP1(), 2000, True),
    "5,000 unstructured triangles": (TRIANGLES, skfem.ElementTriP1(), 64, True),
    "5,000 quadratic triangles, elastic": (TRIANGLES, vector(skfem.ElementTriP2()), 8, False),
    "71 × 71 quadrilaterals, elastic": (
        partial(box, skfem.MeshQuad, 71, 71),
        vector(skfem.ElementQuad1()),
        16,
        True,
    ),
    "23 × 19 nine-node quadrilaterals": (
        partial(box, skfem.MeshQuad, 23, 19),
        vector(skfem.ElementQuad2()),
        32,
        True,
    ),
    "251 × 251 quadrilaterals": (
        partial(box, skfem.MeshQuad, 251, 251),
        skfem.ElementQuad1(),
        4,
        False,
    ),
    "17 × 17 × 17 bricks": (partial(box, skfem.MeshHex, 17, 17, 17), skfem.ElementHex1(), 16, True),
    "5,000 tetrahedra, elastic": (
        partial(box, skfem.MeshTet, 13, 9, 7),
        vector(skfem.ElementTetP1()),
        16,
        True,
    ),
}
CASES = {}
for name, (mesh, element, samples, banded) in PROBLEMS.items():
    for count in (samples, 1):
        case = f"`BatchedSolver`, {name}, batch of {count:,}", "LAPACK" if banded else "SuperLU"
        CASES[case] = partial(batched, mesh, element, count, banded)
CASES |= {
    ("`BatchedSolver`, 5,000 quadratic triangles, set-up and one solve", "SuperLU"): set_up,
    ("`Footing`, batch of 1", "LAPACK"): partial(footing, 1),
    ("`Footing`, 5,120 elements, batch of 16", "LAPACK"): partial(footing, 16, refine=8),
    ("`Poisson`, 5,000 triangles, batch of 32", "scikit-fem"): partial(diffusion, TRIANGLES, 32),
    ("`Poisson`, 5,000 triangles, batch of 1", "scikit-fem"): partial(diffusion, TRIANGLES, 1),
    ("`Heat`, 5,000 triangles, batch of 8", "scikit-fem"): partial(diffusion, TRIANGLES, 8, 3),
    ("`Heat`, 5,000 triangles, batch of 1", "scikit-fem"): partial(diffusion, TRIANGLES, 1, 3),
    ("`Heat`, 20,000 triangles, batch of 1", "scikit-fem"): partial(
        diffusion, partial(unstructured, 10_000), 1, 2
    ),
}
