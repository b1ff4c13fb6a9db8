import numpy as np
import pytest
import skfem
from scipy import stats
from skfem.helpers import dot, grad
from skfem.models.poisson import mass

import ucqlab as uq
from ucqlab.mechanics import diffusion
from ucqlab.mechanics.diffusion import Heat, Poisson

MESHES = {
    "thesis": None,
    "line": skfem.MeshLine().refined(3),
    "disk": skfem.MeshTri.init_circle(2),
    "quadratic disk": skfem.MeshTri2.init_circle(1),
    "quadrilaterals": skfem.MeshQuad().refined(2),
    "tetrahedra": skfem.MeshTet().refined(2),
    "bricks": skfem.MeshHex().refined(2),
}
every_mesh = pytest.mark.parametrize("mesh", MESHES.values(), ids=MESHES)


def square(kind, cells):
    return kind.init_tensor(*2 * [np.linspace(0, 1, cells + 1)])


def rough_fields(body, samples):
    g, f, start = np.random.default_rng(0).normal(size=(3, samples, len(body.nodes)))
    return np.exp(0.25 * g), f, start


def thesis_fields(body, samples):
    kernel, rng = uq.SquaredExponential(0.5), np.random.default_rng(0)
    normal = uq.RandomField(kernel, body.nodes)
    g = uq.RandomField(kernel, body.nodes, stats.lognorm(0.25)).sample(samples, rng)
    return g, normal.sample(samples, rng), normal.sample(samples, rng)


def manufactured(nodes, nonlinear):
    """u = sin πx sin πy and g = 1 + x, with the source that makes them a steady state."""
    (sx, sy), (cx, cy) = np.sin(np.pi * nodes.T), np.cos(np.pi * nodes.T)
    u, ux, uy, g = sx * sy, np.pi * cx * sy, np.pi * sx * cy, 1 + nodes[:, 0]
    f = (1 + nonlinear * u**2) * (2 * np.pi**2 * g * u - ux)
    return u, g[None], (f - nonlinear * 2 * g * u * (ux**2 + uy**2))[None]


@pytest.mark.parametrize("kind", [skfem.MeshTri, skfem.MeshQuad])
@pytest.mark.parametrize("nonlinear", [False, True])
def test_the_error_falls_as_the_square_of_the_element_size(kind, nonlinear):
    errors = []
    for cells in (8, 16, 32):
        mesh = square(kind, cells)
        body = Heat(mesh, duration=100, steps=5) if nonlinear else Poisson(mesh)
        exact, *fields = manufactured(body.nodes, nonlinear)
        errors.append(abs(body.solve(*fields, *[0] * nonlinear)[0] - exact).max())
    assert np.log2(errors[:-1]) - np.log2(errors[1:]) == pytest.approx([2, 2], abs=0.15)


def test_the_error_falls_as_the_time_step():
    mesh, errors = skfem.MeshLine().refined(8), []
    for steps in (20, 40, 80):
        rod = Heat(mesh, duration=0.1, steps=steps)
        faint = rod.at_centre(1, 0, 1e-6 * np.sin(np.pi * rod.nodes.T))[0]
        errors.append(abs(1e6 * faint - np.exp(-(np.pi**2) * rod.times)).max())
    assert np.log2(errors[:-1]) - np.log2(errors[1:]) == pytest.approx([1, 1], abs=0.03)


@every_mesh
@pytest.mark.parametrize("widest", [60, 0], ids=["lanes", "wide"])
def test_poisson_agrees_with_scikit_fem(mesh, widest, monkeypatch):
    monkeypatch.setattr(diffusion, "_WIDEST_FOR_LANES", widest)
    body = Poisson(mesh)
    g, f, _ = rough_fields(body, 9)
    stiffness = skfem.BilinearForm(lambda u, v, w: w.g * dot(grad(u), grad(v)))
    system = stiffness.assemble(body.basis, g=g[8]), mass.assemble(body.basis) @ f[8]
    expected = skfem.solve(*skfem.condense(*system, D=body.basis.get_dofs()))
    assert body.solve(g, f)[8] == pytest.approx(expected, abs=1e-13)
    assert body.at_centre(g, f)[8] == pytest.approx(expected[body.centre], abs=1e-13)


@every_mesh
def test_each_heat_step_satisfies_the_weak_form(mesh):
    first, second = Heat(mesh, duration=0.02, steps=1), Heat(mesh, duration=0.04, steps=2)
    g, f, start = rough_fields(first, 9)
    states = [2 * start[8], first.solve(g, f, 2 * start)[8], second.solve(g, f, 2 * start)[8]]

    @skfem.LinearForm
    def residual(v, w):
        return ((w.u - w.before) / 0.02 - w.f) * v + w.g * (1 + w.u**2) * dot(grad(w.u), grad(v))

    for before, u in [states[:2], states[1:]]:
        left = residual.assemble(first.basis, u=u, before=before, f=f[8], g=g[8])
        assert abs(np.delete(left, first.basis.get_dofs().all())).max() < 1e-6
    history = second.at_centre(g, f, 2 * start)[8]
    assert history == pytest.approx([each[first.centre] for each in states])


def test_the_spreads_are_those_of_a_separate_program():
    plate = Poisson()
    assert plate.at_centre(*thesis_fields(plate, 40_000)[:2]).std() == pytest.approx(0.0578, 0.017)
    spreads = Heat().at_centre(*thesis_fields(plate, 3000)).std(axis=0)
    assert spreads[[1, 5, 10, 50]] == pytest.approx([0.67, 0.19, 0.069, 0.057], rel=0.08)


def test_it_converges_when_the_conductivity_varies_a_hundredfold():
    plate = Heat()
    g, f, start = thesis_fields(plate, 16)
    assert np.isfinite(plate.solve(g, 100 * f, 10 * start)).all()


@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf])
def test_a_bad_sample_is_nan_and_leaves_the_others_alone(bad):
    for body, count in [(Poisson(), 2), (Heat(steps=3), 3)]:
        fields = thesis_fields(body, 10)[:count]
        clean = body.solve(*fields)
        fields[0][3, 40] = bad
        fields[1][5, 40] = np.nan
        spoilt = body.solve(*fields)
        assert np.isnan(spoilt[[3, 5], 40]).all()
        assert np.delete(spoilt, [3, 5], 0) == pytest.approx(np.delete(clean, [3, 5], 0), abs=1e-7)


def test_threads_do_not_change_the_result():
    plate = Heat()
    fields = thesis_fields(plate, 200)
    with uq.threads(1):
        alone = plate.at_centre(*fields)
    with uq.threads(3):
        assert np.array_equal(plate.at_centre(*fields), alone)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Poisson().solve(np.ones(81), 1), r"coefficient\[None\]"),
        (lambda: Poisson().solve(np.ones((2, 81)), np.ones((3, 81))), "same number of samples"),
        (lambda: Poisson(np.zeros((81, 2))), "scikit-fem mesh"),
        (lambda: Heat(steps=0), "steps"),
        (lambda: Heat(duration=-1), "duration"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
