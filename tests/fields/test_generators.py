import pickle

import numpy as np
import pytest
from field_covariance import pushed_covariance
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, optimize

import ucqlab as uq

LINE, PLANE, BLOCK = uq.Grid(40, 4), uq.Grid((12, 7), (4, 2), (1e5, 5)), uq.Grid((5, 4, 3), 2)
SCATTER = np.random.default_rng(0).uniform(0, 3, (60, 2))
CASES = [
    ("cholesky", uq.Matern(1, 0.8), SCATTER),
    ("cholesky", uq.Exponential(1), uq.Grid((20, 12))),
    ("pivoted_cholesky", uq.SquaredExponential(5), SCATTER),
    ("eigen", uq.SquaredExponential(5), SCATTER),
    ("eigen", uq.Exponential(1), uq.Grid((6, 6))),
    ("markov", uq.Exponential(2), np.append(SCATTER[:, 0], SCATTER[:5, 0])),
    ("markov", uq.Exponential((np.inf, 2), angle=20), PLANE),
    ("kronecker", uq.SeparableExponential((3, 1)), PLANE),
    ("kronecker", uq.SeparableExponential((np.inf, 1)), PLANE),
    ("kronecker", uq.SeparableExponential((30, 1)), uq.Grid((210, 2))),
    ("kronecker", uq.SquaredExponential((3, 1, 9)), BLOCK),
    ("circulant", uq.Linear(1.3), LINE),
    ("circulant", uq.Exponential(0.02), LINE),
    ("circulant", uq.Exponential((3, 1)), PLANE),
    ("circulant", uq.Exponential((np.inf, 1)), PLANE),
    ("circulant", uq.Matern((1, np.inf)), PLANE),
    ("circulant", uq.Exponential(1), uq.Grid((9, 1))),
    ("circulant", uq.SquaredExponential((2, 0.5), angle=30), PLANE),
    ("circulant", uq.SeparableExponential((2, 0.5), angle=-40, nugget=0.2), PLANE),
    ("circulant", uq.Exponential((1, 0.5, 0.7), angle=(10, 20, 30)), BLOCK),
    ("two_scale", uq.Exponential(1000), uq.Grid(300, 1)),
    ("two_scale", uq.RationalQuadratic(0.3, 0.1), uq.Grid(300, 1)),
    ("two_scale", uq.Exponential((50, 9), angle=30, nugget=0.1), PLANE),
    ("two_scale", uq.Matern((30, 2), 2.5), uq.Grid((70, 4), (4, 2))),
    ("two_scale", uq.SquaredExponential((30, 2), angle=5), uq.Grid((70, 4), (4, 2))),
    ("two_scale", uq.Exponential(40), BLOCK),
]


@pytest.mark.parametrize(("method", "kernel", "where"), CASES)
def test_each_generator_has_the_kernels_covariance(method, kernel, where):
    field = uq.RandomField(kernel, where, method=method)
    assert (field.method, field.error < 1e-10) == (method, True)
    np.testing.assert_allclose(pushed_covariance(field), kernel(field.points), rtol=0, atol=1e-10)
    copy = pickle.loads(pickle.dumps(field))
    np.testing.assert_allclose(copy.sample(3, rng=1)[:2], field.sample(2, rng=1), atol=1e-12)


@given(st.floats(0.01, 1.5), st.floats(0.01, 1.5), st.floats(-90, 90), st.sampled_from([0.5, 1.5]))
def test_an_embedding_is_padded_until_it_is_exact(along, across, angle, nu):
    kernel = uq.Matern((along, across), nu, angle=angle)
    field = uq.RandomField(kernel, uq.Grid((4, 3), 2), method="circulant")
    np.testing.assert_allclose(pushed_covariance(field), kernel(field.points), rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    ("kernel", "where", "method"),
    [
        (uq.Exponential(1), SCATTER, "cholesky"),
        (uq.SquaredExponential(9), SCATTER, "pivoted_cholesky"),
        (uq.SquaredExponential(9), np.tile(SCATTER, (1000, 1)), "pivoted_cholesky"),
        (uq.Exponential(1), np.arange(10**5), "markov"),
        (uq.SquaredExponential(9), uq.Grid((200, 100)), "kronecker"),
        (uq.Exponential(9), uq.Grid((200, 100)), "circulant"),
        (uq.Exponential(9000), uq.Grid((200, 100)), "two_scale"),
    ],
)
def test_the_default_uses_the_structure(kernel, where, method):
    field = uq.RandomField(kernel, where)
    assert (field.method, field.error < 1e-10) == (method, True)


def test_two_scales_are_exact_where_the_smooth_part_is_interpolated_along_both_axes():
    kernel = uq.Exponential((900, 300), angle=25)
    field = uq.RandomField(kernel, uq.Grid((120, 90)), method="two_scale")
    narrow, smooth = field.generator._narrow, field.generator._at_nodes
    rows = field.from_normal(np.eye(smooth.dimension, field.dimension, narrow.dimension))
    covariance = (
        np.tensordot(rows[:, 0, 0], rows, 1) + fft.fftn(narrow.amplitude**2).real[:120, :90]
    )
    np.testing.assert_allclose(
        covariance.ravel(), kernel(field.points[:1], field.points)[0], 0, 1e-10
    )


def test_a_long_length_on_a_long_grid_does_not_wrap_round():
    kernel = uq.Exponential((1000, 8))
    field = uq.RandomField(kernel, uq.Grid((1024, 128)))
    # The corner cell's row of G is the torus's amplitudes, so G applied to it is a row of G Gᵀ.
    covariance = field.from_normal(field.generator.amplitude.reshape(1, -1)).ravel()
    np.testing.assert_allclose(covariance, kernel(field.points[:1], field.points)[0], 0, 1e-10)


@pytest.mark.parametrize("points", [SCATTER, np.linspace(0, 30, 300)])
def test_a_well_conditioned_field_on_points_uses_choleskys_factor(points):
    kernel, z = uq.Exponential(2), np.random.default_rng(0).standard_normal((3, len(points)))
    expected = z @ np.linalg.cholesky(kernel(points)).T
    np.testing.assert_allclose(uq.RandomField(kernel, points).from_normal(z), expected, atol=1e-10)


def exponential_eigenvalues(count, length):
    """On a unit interval: 2θ / (1 + θ²ω²), where ω + 2 atan(θω) is a multiple of π."""
    roots = [
        optimize.brentq(lambda w, k=k: w + 2 * np.arctan(length * w) - k * np.pi, 0, k * np.pi)
        for k in range(1, count + 1)
    ]
    return 2 * length / (1 + (length * np.array(roots)) ** 2)


def expansion(kernel, where, terms, **options):
    return uq.RandomField(kernel, where, method="karhunen_loeve", terms=terms, **options)


def test_eigenvalues_converge_at_second_order_on_graded_cells():
    exact, errors = exponential_eigenvalues(5, 0.3), []
    for cells in (40, 80, 160):
        edges = np.linspace(0, 1, cells + 1) ** 2
        field = expansion(
            uq.Exponential(0.3), (edges[1:] + edges[:-1]) / 2, 5, weights=np.diff(edges)
        )
        errors.append(abs(field.generator.eigenvalues - exact).max())
    np.testing.assert_allclose(np.log2(np.divide(errors[:-1], errors[1:])), 2, atol=0.05)
    assert field.variance_lost == pytest.approx(1 - exact.sum(), abs=1e-3)


def test_a_truncated_expansion_reports_its_error():
    kernel = uq.Exponential(2)
    field = expansion(kernel, PLANE, 6)
    left = kernel(field.points) - pushed_covariance(field)
    assert field.dimension == 6
    assert (field.error, field.variance_lost) == pytest.approx(
        (abs(left).max(), left.diagonal().mean())
    )
    np.testing.assert_allclose(field.std().ravel() ** 2, 1 - left.diagonal())


def test_tied_modes_are_the_same_by_any_route():
    grid, kernel = uq.Grid((24, 24), 1), uq.Exponential(0.4)
    by_transform = expansion(kernel, grid, 7).generator.root
    for other in expansion(kernel, grid.points, 7), expansion(kernel, grid, 100):
        np.testing.assert_allclose(other.generator.root[:, :7], by_transform, atol=1e-8)


@pytest.mark.parametrize(
    ("kernel", "where", "options", "message"),
    [
        (uq.SquaredExponential(9), SCATTER, {"method": "cholesky"}, "pivoted_cholesky"),
        (uq.Exponential(1), SCATTER, {"method": "circulant"}, "needs a uq.Grid"),
        (uq.Exponential(1), PLANE, {"method": "kronecker"}, "SeparableExponential"),
        (uq.Exponential(1), PLANE, {"method": "markov"}, "one axis"),
        (uq.Exponential(1), PLANE, {"method": "fft"}, "method must be one of"),
        (uq.Exponential(1), PLANE, {"terms": 5}, "karhunen_loeve"),
        (uq.Exponential(1), PLANE, {"method": "karhunen_loeve"}, "terms"),
        (uq.Exponential(1), PLANE, {"methods": "eigen"}, "methods"),
        (uq.Exponential(1), np.ones((10**5, 2)), {}, "240.0 GB.*uq.Grid"),
        (uq.Matern((np.inf, 1), angle=9), uq.Grid((400, 400)), {}, "GB.*coarser grid"),
    ],
)
def test_a_method_that_cannot_work_is_refused_with_a_way_out(kernel, where, options, message):
    with pytest.raises((TypeError, ValueError, MemoryError), match=message):
        uq.RandomField(kernel, where, **options).sample(1)
