from itertools import permutations

import numpy as np
import pytest
import skfem
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from ucqlab.mechanics import elements
from ucqlab.mechanics.body import Body

NU, COUNT = 0.3, 600
SOILS = [(30, 30), (30, 5), (25, 0), (0, 0)]


def body_of(mesh, dilation, b_bar=False, held=()):
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementQuad1()), intorder=2)
    free = ~np.isin(np.arange(basis.N), held)
    return Body(basis, np.where(free, free.cumsum() - 1, -1), NU, dilation, b_bar)


def respond(body, friction, u, before=None, viscosity=0.0):
    """Forces, stresses and tangents, with E = 1 and a strength of 1."""
    n, one = len(u), np.ones((len(u), 1, 1))
    properties = body.properties(one, one, one * np.sin(np.radians(friction)))
    stress = body.stress_array(n)
    before = body.stress_array(n) if before is None else before
    tangent = elements.point_array(*stress.shape[:3], 9)
    state = body.elements, properties, before, np.full(n, viscosity)
    return elements.respond(*state, np.arange(n), u, stress, tangent), stress, tangent


def at_a_point(friction, dilation, strain, before, viscosity=0.0):
    """The stresses and tangents after `(n, 3)` uniform strains of one element."""
    mesh = skfem.MeshQuad()
    body, (x, y) = body_of(mesh, dilation), mesh.p
    u = np.zeros((len(strain), 9))
    u[:, 0:8:2] = strain[:, [0]] * x + strain[:, [2]] * y
    u[:, 1:8:2] = strain[:, [1]] * y
    start = body.stress_array(len(u))
    start[:] = before[:, None, None, :, None]
    _, stress, tangent = respond(body, friction, u, start, viscosity)
    return stress[:, 0, 0, :, 0], 4 * tangent[:, 0, 0, :, 0].reshape(-1, 3, 3)


def tensor(stress):
    xx, yy, xy, zz = stress
    return np.array([[xx, xy, 0], [xy, yy, 0], [0, 0, zz]])


def compliance(stress):
    return (1 + NU) * stress - NU * np.trace(stress) * np.eye(3)


def planes(angle):
    sine = np.sin(np.radians(angle))
    return np.array(list(permutations([1 + sine, 0, sine - 1])))


@pytest.fixture
def trials():
    return np.random.default_rng(0).normal(0, 1, (COUNT, 4)) + np.outer(
        np.linspace(-2, 2, COUNT), [1, 1, 0, 1]
    )


@pytest.mark.parametrize(("friction", "dilation"), SOILS)
def test_mohr_coulomb_obeys_koiters_rule_on_faces_edges_and_apex(trials, friction, dilation):
    returned, _ = at_a_point(friction, dilation, np.zeros((COUNT, 3)), trials)
    seen = set()
    for trial, stress in zip(map(tensor, trials), map(tensor, returned), strict=True):
        axes = np.linalg.eigh(trial).eigenvectors
        principal, plastic = axes.T @ stress @ axes, axes.T @ compliance(trial - stress) @ axes
        np.testing.assert_allclose(principal, np.diag(np.diag(principal)), atol=1e-9)
        excess = planes(friction) @ np.diag(principal) - 1
        assert excess.max() < 1e-12
        active = excess > -1e-9
        seen.add(int(active.sum()))
        if not active.any():
            np.testing.assert_allclose(stress, trial, atol=1e-12)
        elif dilation > 0 or not active.all():  # no flow without dilation leads to the apex
            assert nnls(planes(dilation)[active].T, np.diag(plastic))[1] < 1e-9
    assert seen == ({0, 1, 2, 6} if friction else {0, 1, 2})


@given(
    trial=st.tuples(*[st.floats(-1e3, 1e3) | st.sampled_from([0.0, 1.0, -5.0])] * 4),
    friction=st.floats(0, 60),
    dilation=st.floats(0, 90) | st.none(),
    turn=st.floats(0, 2 * np.pi),
)
def test_any_return_is_admissible_and_final_and_turns_with_the_axes(
    trial, friction, dilation, turn
):
    """Stresses that tie, which random ones never do, fall on the surface's edges."""
    rotation = np.eye(3)
    rotation[:2, :2] = [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]

    def returned(stress):
        flat = stress[[0, 1, 0, 2], [0, 1, 1, 2]]
        return tensor(at_a_point(friction, dilation, np.zeros((1, 3)), flat[None])[0][0])

    stress = returned(tensor(trial))
    principal = np.linalg.eigvalsh(stress)
    if dilation is None:
        assert np.sqrt(4.5 * principal.var()) < 1 + 1e-9
    else:
        assert (planes(friction) @ principal).max() < 1 + 1e-9
    np.testing.assert_allclose(returned(stress), stress, atol=1e-8)
    turned = returned(rotation @ tensor(trial) @ rotation.T)
    np.testing.assert_allclose(turned, rotation @ stress @ rotation.T, atol=1e-7)


def test_von_mises_returns_along_the_normal_of_its_ellipse(trials):
    trials *= np.geomspace(0.1, 1e4, COUNT)[:, None] * [1, 1, 1, 0]
    returned, _ = at_a_point(0, None, np.zeros((COUNT, 3)), trials)
    for trial, stress in zip(map(tensor, trials), map(tensor, returned), strict=True):
        deviator = stress - np.trace(stress) / 3 * np.eye(3)
        demand, plastic = (
            np.sqrt(1.5) * np.linalg.norm(deviator),
            compliance(trial - stress)[:2, :2],
        )
        assert demand < 1 + 1e-10
        normal = deviator[:2, :2] / np.linalg.norm(deviator[:2, :2]) * (demand > 1 - 1e-10)
        np.testing.assert_allclose(plastic, np.linalg.norm(plastic) * normal, atol=1e-6)


@pytest.mark.parametrize("viscosity", [0, 0.2])
@pytest.mark.parametrize(("friction", "dilation"), [*SOILS, (0, None)])
def test_the_tangent_is_the_derivative_of_the_stress(trials, friction, dilation, viscosity):
    strain = np.random.default_rng(1).normal(0, 0.3, (COUNT, 3))

    def at(change):
        return at_a_point(friction, dilation, strain + change, trials, viscosity)

    slopes = [(at(step)[0] - at(-step)[0])[:, :3] / 2e-6 for step in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(at(0)[1], np.stack(slopes, axis=-1), atol=1e-5)


@pytest.mark.parametrize("b_bar", [False, True])
@pytest.mark.parametrize("dilation", [None, 5])
@pytest.mark.parametrize(("cells", "samples"), [((3, 5), 11), ((3, 5), 1), ((37, 30), 2)])
def test_the_assembled_tangent_inverts_the_change_of_force(cells, samples, dilation, b_bar):
    rng = np.random.default_rng(0)
    mesh = skfem.MeshQuad.init_tensor(*(rng.uniform(0.5, 2, n + 1).cumsum() for n in cells))
    base = np.flatnonzero(mesh.p[1] == mesh.p[1].min())
    body = body_of(mesh, dilation, b_bar, held=[2 * base, 2 * base + 1])
    u, wanted = rng.normal(size=(2, samples, body.unknowns + 1))
    load = body.widened(wanted[0])
    tangent = respond(body, 20, u, viscosity=0.3)[2]
    workspace = body.solver.workspace(samples)
    steps = body.solver.solve(workspace, tangent, np.arange(samples), wanted, load)
    for step, force in zip(steps.swapaxes(0, 1), (wanted, load), strict=True):
        ahead, behind = (respond(body, 20, u + h * step, viscosity=0.3)[0] for h in (1e-8, -1e-8))
        np.testing.assert_allclose(((ahead - behind) / 2e-8 - force)[:, :-1], 0, atol=1e-4)
