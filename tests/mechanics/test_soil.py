import numpy as np
import pytest
import skfem

from ucqlab.mechanics.soil import SoilSolver

KINDS = ["plain", "b-bar", "three-node triangles", "six-node triangles"]


def patch(kind, *, confined, pressure=1.0, **settings):
    """A unit square of distorted elements on rollers, pressed from above."""
    regular = skfem.MeshQuad().refined(2)
    inside = np.isin(np.arange(25), regular.interior_nodes())
    nudges = np.random.default_rng(0).uniform(-0.08, 0.08, (2, 25))
    mesh, element = skfem.MeshQuad(regular.p + inside * nudges, regular.t), skfem.ElementQuad1()
    if "triangles" in kind:
        mesh = mesh.to_meshtri()
        element = skfem.ElementTriP2() if "six" in kind else skfem.ElementTriP1()
    basis = skfem.Basis(mesh, skfem.ElementVector(element), intorder=2)
    sides = basis.get_dofs(lambda at: (at[0] == 0) | (confined & (at[0] == 1)))
    fixed = np.concatenate([sides.all("u^1"), basis.get_dofs(lambda at: at[1] == 0).all("u^2")])
    top = basis.boundary(mesh.facets_satisfying(lambda at: at[1] == 1))
    load = skfem.LinearForm(lambda v, _: -pressure * v[1]).assemble(top)
    return SoilSolver(basis, fixed, load, b_bar=kind == "b-bar", **settings), basis


@pytest.mark.parametrize("kind", KINDS)
def test_an_elastic_patch_has_uniform_stress(kind):
    solver, basis = patch(kind, confined=False)
    state = solver.solve(100, 10, 20)
    np.testing.assert_allclose(state.stress[0] - [0, -1, 0, -0.3], 0, atol=1e-12)
    strain = np.array([[0.3 * 1.3], [0.3**2 - 1]]) / 100
    np.testing.assert_allclose(
        state.displacement[0, basis.nodal_dofs], strain * basis.mesh.p, atol=1e-13
    )
    assert not state.plastic_strain.any()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dilation", [0, 8, 20])
def test_a_confined_patch_yields_along_an_edge_of_the_pyramid(kind, dilation):
    nu, cohesion = 0.1, 0.05
    solver, basis = patch(kind, confined=True, poisson_ratio=nu, dilation_angle=dilation)
    state = solver.solve(100, cohesion, 20)
    active, flow = (np.tan(np.radians(45 - angle / 2)) ** 2 for angle in (20, dilation))
    sideways = active - 2 * cohesion * np.sqrt(active)
    np.testing.assert_allclose(state.stress[0] + [sideways, 1, 0, sideways], 0, atol=1e-6)
    # The elastic and plastic strains cancel sideways, and the flow rule gives the vertical one.
    spread = (sideways - nu * (1 + sideways)) / 100
    shortening = (1 - 2 * nu * sideways) / 100 + 2 * flow * spread
    moved = state.displacement[0, basis.nodal_dofs[1]]
    np.testing.assert_allclose(moved, -shortening * basis.mesh.p[1], atol=1e-7)
    np.testing.assert_allclose(
        state.plastic_strain, spread * (1 + 2 * flow) * 2 / 3**0.5, rtol=1e-4
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("pressure", [1, -1])
def test_a_free_patch_collapses_at_its_unconfined_strength(kind, pressure):
    solver, _ = patch(kind, confined=False, pressure=pressure, dilation_angle=30)
    strength = 2 * 0.4 * np.tan(np.radians(45 + pressure * 15))
    assert solver.collapse_factor(100, 0.4, 30, most=10) == pytest.approx([strength], rel=1e-5)
    assert solver.collapse_factor(100, 0.4, 30, most=0.9995 * strength) == [np.inf]


@pytest.mark.parametrize(("poisson_ratio", "ratio"), [(0.4, 2 / 3), (0.1, 1 / 3)])
def test_sand_under_its_own_weight_is_at_rest_or_in_rankines_active_state(poisson_ratio, ratio):
    settings = {"unit_weight": 5.0, "poisson_ratio": poisson_ratio}
    solver, _ = patch("six-node triangles", confined=True, **settings)
    vertical = 1 + 5 * (1 - solver.points[:, 1])
    expected = -vertical[:, None] * [ratio, 1, 0, ratio]
    np.testing.assert_allclose(solver.solve(100, 0, 30).stress[0], expected, atol=1e-5)


def test_a_bank_that_cannot_stand_collapses_before_any_load():
    solver, _ = patch("b-bar", confined=False, unit_weight=10.0)
    state = solver.solve(100, [[1], [50]], 0)
    assert state.collapsed.tolist() == [True, False]
    assert state.load_factor.tolist() == [0, 1]
