import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special
from sklearn.gaussian_process import kernels as sklearn

import ucqlab as uq

POINTS = np.random.default_rng(0).uniform(0, 4, (30, 3))
SHAPES = [
    (uq.Exponential, {}),
    (uq.SeparableExponential, {}),
    (uq.SquaredExponential, {}),
    (uq.Linear, {}),
    *[(uq.Matern, {"nu": nu}) for nu in (0.2, 0.5, 1.5, 2.5, 4, 30)],
    *[(uq.RationalQuadratic, {"alpha": alpha}) for alpha in (1, 3, 1000)],
]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (uq.Exponential((1, 2, 3)), sklearn.Matern((1, 2, 3), nu=0.5)),
        (uq.SquaredExponential(2), sklearn.RBF(2**0.5)),
        (uq.RationalQuadratic(2, alpha=0.7), sklearn.RationalQuadratic(2**0.5, alpha=0.7)),
        (
            uq.Exponential(2, nugget=0.25),
            0.75 * sklearn.Matern(2, nu=0.5) + sklearn.WhiteKernel(0.25),
        ),
        *[(uq.Matern(2, nu), sklearn.Matern(2, nu=nu)) for nu in (0.5, 0.8, 1.5, 2.5, 4)],
    ],
)
def test_kernels_equal_scikit_learns(ours, theirs):
    np.testing.assert_allclose(ours(POINTS), theirs(POINTS), atol=1e-12)


@pytest.mark.parametrize(("kind", "options"), SHAPES)
def test_the_scale_of_fluctuation_is_the_area_under_the_kernel(kind, options):
    kernel = kind.from_scale_of_fluctuation(3, **options)
    pieces = [(0, kernel.length), (kernel.length, np.inf)]
    area = sum(integrate.quad(lambda gap: kernel([0], [gap]).item(), *ends)[0] for ends in pieces)
    assert (2 * area, kernel.scale_of_fluctuation) == pytest.approx((3, 3))


@pytest.mark.parametrize(("kind", "options"), SHAPES)
def test_a_sum_of_gaussians_gives_the_kernel_back(kind, options):
    kernel, r = kind(1, **options), np.geomspace(1e-6, 50, 60)
    if kind in (uq.SeparableExponential, uq.Linear):
        assert kernel.gaussians() is None
    else:
        weights, rates = kernel.gaussians()
        np.testing.assert_allclose(
            np.exp(-np.outer(r**2, rates)) @ weights, kernel.profile(r), atol=1e-11
        )


@given(st.floats(0.1, 30))
def test_the_matern_table_is_the_bessel_function(nu):
    s = np.geomspace(1e-8, 600, 2000)
    exact = 2 / special.gamma(nu) * (s / 2) ** nu * special.kv(nu, s)
    np.testing.assert_allclose(uq.Matern(1, nu).profile(s / (2 * nu) ** 0.5), exact, 0, 2e-13)


@given(
    shape=st.sampled_from([each for each in SHAPES if each[0] is not uq.Linear]),
    length=st.tuples(*[st.floats(1e-3, 1e3) | st.just(np.inf)] * 3),
    angle=st.tuples(*[st.floats(-360, 360)] * 3),
    nugget=st.floats(0, 1),
    shift=st.floats(-1e5, 1e5),
    unit=st.floats(1e-3, 1e3),
)
def test_any_kernel_is_a_correlation_whatever_the_origin_and_unit(
    shape, length, angle, nugget, shift, unit
):
    kind, options = shape[0], shape[1] | {"angle": angle, "nugget": nugget}
    matrix = kind(length, **options)(POINTS)
    assert (matrix == matrix.T).all()
    assert (matrix.diagonal() == 1).all()
    assert np.linalg.eigvalsh(matrix).min() > -1e-11
    moved = kind(np.multiply(length, unit), **options)(unit * (POINTS + shift))
    np.testing.assert_allclose(moved, matrix, atol=1e-7)


def test_an_angle_turns_the_first_length_anticlockwise():
    along, across = [[np.sqrt(3) / 2, 0.5]], [[-0.5, np.sqrt(3) / 2]]
    kernel = uq.Exponential((5, 2), angle=30)
    np.testing.assert_allclose(kernel([[0, 0]], along + across), np.exp([[-1 / 5, -1 / 2]]))
    upright = uq.Exponential((5, 2, 1), angle=(90, 90, 0))
    np.testing.assert_allclose(upright(POINTS), uq.Exponential((2, 1, 5))(POINTS))


def test_a_grids_points_are_its_cell_centres():
    grid = uq.Grid((2, 3), size=(4, 3), origin=(10, -3))
    assert grid.points[[0, 1, -1]].tolist() == [[11, -2.5], [11, -1.5], [13, -0.5]]
    assert grid.nearest([[10.1, -1.1], [99, 99]]).tolist() == [1, 5]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: uq.Linear(1)(POINTS), "one dimension only"),
        (lambda: uq.Exponential(1, angle=30)([0, 1]), "cannot turn"),
        (lambda: uq.Exponential(1, nugget=2), "nugget"),
        (lambda: uq.Exponential(lenght=1), "lenght"),
        (lambda: uq.Matern(1, nu=0), "nu"),
        (lambda: uq.RationalQuadratic.from_scale_of_fluctuation(1, alpha=0.5), "too slowly"),
        (lambda: uq.Grid((10, 0.5)), "shape"),
        (lambda: uq.Grid((10, 5), size=(1, 2, 3)), "size"),
        (lambda: uq.Grid((10**5, 10**5)), "GB"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises((TypeError, ValueError, MemoryError), match=message):
        build()
