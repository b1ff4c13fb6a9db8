import numpy as np
import pytest
import skfem
from scipy.spatial import Delaunay
from skfem.models.elasticity import linear_elasticity
from skfem.models.poisson import laplace, mass, unit_load

import ucqlab as uq
from ucqlab.mechanics import solver as module

RNG = np.random.default_rng(0)
GRID = np.linspace(0, 1, 7)


def unstructured():
    frame = skfem.MeshQuad.init_tensor(GRID, GRID)
    points = np.vstack([frame.p.T[frame.boundary_nodes()], RNG.uniform(0.08, 0.92, (60, 2))])
    return skfem.MeshTri(points.T.copy(), Delaunay(points).simplices.T.copy())


QUADS = skfem.MeshQuad.init_tensor(GRID**2, GRID[:5])
ELASTIC = linear_elasticity(1.5, 1)
PROBLEMS = {
    "quadrilaterals": (QUADS, skfem.ElementVector(skfem.ElementQuad1()), ELASTIC),
    "triangles": (unstructured(), skfem.ElementVector(skfem.ElementTriP1()), ELASTIC),
    "quadratic": (unstructured(), skfem.ElementTriP2(), laplace),
    "tetrahedra": (skfem.MeshTet().refined(2), skfem.ElementTetP1(), laplace),
    "one unknown": (skfem.MeshLine(np.array([0.0, 1.0])), skfem.ElementLineP1(), laplace),
}


def left_edge(basis):
    return basis.get_dofs(lambda x: x[0] == 0)


def assembled(form, basis, coefficients):
    weighted = skfem.BilinearForm(lambda u, v, w: w.c * form.form(u, v, w))
    return weighted.assemble(basis, c=coefficients[:, None])


@pytest.fixture(params=["lanes", "LAPACK", "dissection"])
def route(request, monkeypatch):
    monkeypatch.setattr(uq.BatchedSolver, "_suits_lanes", lambda *_: request.param == "lanes")
    if request.param == "dissection":
        monkeypatch.setattr(module, "_LEAST_WORK_TO_DISSECT", -1)
        monkeypatch.setattr(module, "_GAIN_TO_DISSECT", -1)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("name", PROBLEMS)
def test_it_equals_scikit_fem(name):
    mesh, element, form = PROBLEMS[name]
    basis, rng = skfem.Basis(mesh, element), np.random.default_rng(1)
    coefficients, loads = rng.lognormal(size=(11, basis.nelems)), rng.normal(size=(11, basis.N))
    held = rng.normal(size=basis.N)
    solver = uq.BatchedSolver(basis, form, left_edge(basis))
    for c, f, ours in zip(
        coefficients, loads, solver.solve(coefficients, loads, prescribed=held), strict=True
    ):
        system = skfem.condense(assembled(form, basis, c), f, x=held, D=left_edge(basis))
        theirs = skfem.solve(*system)
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-10 * abs(theirs).max())


@pytest.mark.usefixtures("route")
def test_each_form_has_its_own_coefficients():
    basis = skfem.Basis(QUADS, skfem.ElementQuad2())
    coefficients = np.random.default_rng(2).lognormal(size=(9, 2, basis.nelems))
    load = unit_load.assemble(basis)
    ours = uq.BatchedSolver(basis, [laplace, mass], []).solve(coefficients.reshape(9, -1), load)
    matrix = assembled(laplace, basis, coefficients[8, 0]) + assembled(
        mass, basis, coefficients[8, 1]
    )
    np.testing.assert_allclose(ours[8], skfem.solve(matrix, load), rtol=1e-10)


def test_the_error_falls_with_the_square_of_the_element_size():
    errors = []
    for refinements in (3, 4):
        basis = skfem.Basis(skfem.MeshQuad().refined(refinements), skfem.ElementQuad1())
        exact = np.sin(np.pi * basis.doflocs).prod(axis=0)
        load = mass.assemble(basis) @ (3 * 2 * np.pi**2 * exact)
        solver = uq.BatchedSolver(basis, laplace, basis.get_dofs())
        errors.append(abs(solver.solve(np.full((8, basis.nelems), 3), load) - exact).max())
    assert np.log2(errors[0] / errors[1]) == pytest.approx(2, abs=0.05)


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("bad", [0, -1e-9, -5, np.nan, np.inf])
def test_a_bad_coefficient_spoils_its_own_sample_alone(bad):
    basis = skfem.Basis(QUADS, skfem.ElementQuad1())
    solver, coefficients = uq.BatchedSolver(basis, laplace, left_edge(basis)), np.ones((10, 24))
    good = solver.solve(coefficients, basis.ones())
    coefficients[3, 7], good[3] = bad, np.nan
    np.testing.assert_array_equal(solver.solve(coefficients, basis.ones()), good)


def test_it_renumbers_a_shuffled_mesh():
    mesh = skfem.MeshQuad.init_tensor(np.arange(6.0), np.arange(40.0))
    order = np.random.default_rng(3).permutation(mesh.nvertices)
    basis = skfem.Basis(
        skfem.MeshQuad(mesh.p[:, order], order.argsort()[mesh.t]), skfem.ElementQuad1()
    )
    assert uq.BatchedSolver(basis, mass, []).bandwidth == 7


def test_bad_input_is_named():
    basis = skfem.Basis(QUADS, skfem.ElementQuad1())
    with pytest.raises(ValueError, match="singular"):
        uq.BatchedSolver(basis, laplace, [])
    with pytest.raises(ValueError, match="symmetric"):
        uq.BatchedSolver(basis, skfem.BilinearForm(lambda u, v, _: u.grad[0] * v), [0])
    with pytest.raises(ValueError, match="fixed must list"):
        uq.BatchedSolver(basis, laplace, [basis.N])
    solver = uq.BatchedSolver(basis, laplace, [0])
    with pytest.raises(ValueError, match=r"coefficients .*\(n, 24\)"):
        solver.solve(np.ones(24), basis.ones())
    with pytest.raises(ValueError, match="load must have shape"):
        solver.solve(np.ones((2, 24)), np.ones(3))
    assert solver.solve(np.ones((0, 24)), basis.ones()).shape == (0, basis.N)
