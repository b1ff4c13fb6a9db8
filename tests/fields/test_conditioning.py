import numpy as np
import pytest
from field_covariance import pushed_covariance
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

import ucqlab as uq

GRID = uq.Grid((12, 7), (4, 2))
RNG = np.random.default_rng(0)
# Between the centres, on two of them, just outside the grid, and far from it.
PLACES = np.vstack([RNG.uniform(0, (4, 2), (6, 2)), GRID.points[[3, 40]], [[-0.5, 2.2]]])
VALUES = RNG.standard_normal(len(PLACES))


def posterior(kernel, points, places, values, noise):
    cross = kernel(points, places)
    weights = np.linalg.solve(kernel(places) + np.eye(len(places)) * noise**2, cross.T).T
    return weights @ values, kernel(points) - weights @ cross.T


def assert_posterior(field, mean, covariance):
    centre = field.from_normal(np.zeros((1, field.dimension)))
    np.testing.assert_allclose([centre.ravel(), field.mean().ravel()], [mean, mean], 0, 1e-8)
    np.testing.assert_allclose(pushed_covariance(field), covariance, rtol=0, atol=1e-10)
    np.testing.assert_allclose(field.std().ravel() ** 2, covariance.diagonal(), rtol=0, atol=1e-10)


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize(
    ("method", "kernel", "theirs"),
    [
        ("auto", uq.Matern(1.5), Matern(1.5)),
        ("cholesky", uq.Matern(1.5), Matern(1.5)),
        ("eigen", uq.Matern(1.5), Matern(1.5)),
        ("circulant", uq.Exponential((2, 1)), Matern((2, 1), nu=0.5)),
        ("circulant", uq.Matern(0.7, 2.5), Matern(0.7, nu=2.5)),
        ("circulant", uq.SquaredExponential(0.8), RBF(0.8 / 2**0.5)),
        ("kronecker", uq.SquaredExponential(0.8), RBF(0.8 / 2**0.5)),
        ("two_scale", uq.Exponential(30), Matern(30, nu=0.5)),
    ],
)
def test_the_posterior_equals_scikit_learns(method, kernel, theirs, noise):
    fit = GaussianProcessRegressor(theirs, alpha=noise**2, optimizer=None).fit(PLACES, VALUES)
    field = uq.RandomField(kernel, GRID, method=method).condition(PLACES, VALUES, noise)
    assert_posterior(field, *fit.predict(GRID.points, return_cov=True))


@pytest.mark.parametrize(
    ("method", "kernel"),
    [
        ("kronecker", uq.SeparableExponential((3, 1))),
        ("kronecker", uq.SeparableExponential((np.inf, 1))),
        ("markov", uq.Exponential((np.inf, 1), angle=10)),
        ("circulant", uq.Exponential((np.inf, 1))),
        ("circulant", uq.Exponential((1, 0.5), angle=30, nugget=0.3)),
    ],
)
def test_the_posterior_is_exact_with_mixed_noise_and_a_distant_reading(method, kernel):
    places, values = np.vstack([PLACES, [[300, 1]]]), np.append(VALUES, 1)
    noise = np.linspace(0, 0.5, len(values))
    field = uq.RandomField(kernel, GRID, method=method).condition(places, values, noise)
    assert_posterior(field, *posterior(kernel, GRID.points, places, values, noise))


def test_conditioning_twice_is_conditioning_on_both_and_leaves_the_prior():
    prior = uq.RandomField(uq.Exponential(1), GRID)
    before = prior.sample(1, rng=0)
    field = prior.condition(PLACES[:4], VALUES[:4], 0.1).condition(PLACES[4:], VALUES[4:], 0.1)
    assert_posterior(field, *posterior(prior.kernel, GRID.points, PLACES, VALUES, 0.1))
    np.testing.assert_array_equal(prior.sample(1, rng=0), before)


@pytest.mark.parametrize("marginal", [uq.lognormal(5, cov=0.5), stats.gamma(2), stats.skewnorm(4)])
def test_a_large_skewed_field_honours_its_readings(marginal):
    grid, cells = uq.Grid((128, 128), 1), [5, 4000, 9000]
    values = marginal.ppf([0.001, 0.5, 0.99])
    field = uq.RandomField(uq.Exponential(0.1), grid, marginal).condition(
        grid.points[cells], values
    )
    assert field.method == "circulant"
    np.testing.assert_allclose(field.sample(2, rng=0).reshape(2, -1)[:, cells], [values] * 2, 1e-8)
    far = field.mean()[-1, -1], field.std()[-1, -1], field.quantile(0.9)[-1, -1]
    assert far == pytest.approx((marginal.mean(), marginal.std(), marginal.ppf(0.9)), rel=0.01)


def test_a_lognormal_field_is_conditioned_in_its_logarithm_about_its_trend():
    def trend(points):
        return 1 + 0.5 * points[:, 1]

    kernel = uq.Exponential(1)
    prior = uq.RandomField(kernel, GRID, stats.lognorm(0.4), trend=trend)
    field = prior.condition(PLACES, np.exp(trend(PLACES) + 0.4 * VALUES), noise=0.1)
    mean, covariance = posterior(kernel, GRID.points, PLACES, VALUES, 0.1 / 0.4)
    exact = stats.lognorm(
        0.4 * covariance.diagonal() ** 0.5, scale=np.exp(trend(GRID.points) + 0.4 * mean)
    )
    np.testing.assert_allclose(field.mean().ravel(), exact.mean())
    np.testing.assert_allclose(field.std().ravel(), exact.std())
    np.testing.assert_allclose(field.from_normal(np.zeros((1, len(GRID)))).ravel(), exact.median())


def test_small_noise_is_in_physical_units_for_any_marginal():
    field = uq.RandomField(uq.Exponential(1), [0, 1], stats.gamma(4, scale=10)).condition(
        0, 55, 0.2
    )
    assert field.std()[0] == pytest.approx(0.2, rel=1e-3)


def test_a_truncated_expansion_of_the_posterior_is_the_same_on_a_grid_and_its_points():
    grid = uq.Grid((30, 20), (4, 2))
    first, second = (
        uq.RandomField(uq.Exponential(1), where, method="karhunen_loeve", terms=5)
        .condition(PLACES, VALUES)
        .sample(2, rng=0)
        for where in (grid, grid.points)
    )
    np.testing.assert_allclose(first.reshape(2, -1), second, atol=1e-8)


def test_an_exact_reading_makes_the_two_sides_of_a_markov_field_independent():
    field = uq.RandomField(uq.Exponential(1), [-0.2, 0.2]).condition([0], [1])
    np.testing.assert_allclose(pushed_covariance(field), (1 - np.exp(-0.4)) * np.eye(2), atol=1e-10)


def test_equal_duplicates_are_accepted_and_unequal_ones_named():
    field = uq.RandomField(uq.Exponential(1), [0, 1])
    np.testing.assert_allclose(field.condition([0, 0], [1, 1]).mean(), [1, np.exp(-1)])
    assert field.condition([0, 0], [1, 3], noise=1).mean()[0] == pytest.approx(4 / 3)
    with pytest.raises(ValueError, match=r"rows 0 and 2 .*noise="):
        field.condition([0, 5, 0], [1, 2, 3])


@pytest.mark.parametrize("method", ["auto", "kronecker", "circulant"])
def test_a_singular_kernel_honours_its_own_field_and_refuses_rough_data(method):
    prior = uq.RandomField(uq.SquaredExponential(1), uq.Grid(200, 1), method=method)
    truth = prior.sample(1, rng=0)[0]
    np.testing.assert_allclose(
        prior.condition(prior.points, truth).sample(2, 1), [truth] * 2, 0, 1e-5
    )
    with pytest.raises(ValueError, match=r"cannot fit .*noise="):
        prior.condition(prior.points, np.random.default_rng(0).standard_normal(200))


@pytest.mark.parametrize("method", ["pivoted_cholesky", "kronecker", "circulant"])
def test_close_exact_readings_of_a_smooth_field_leave_the_right_variance(method):
    places = np.linspace(0.013, 1.5, 40)
    prior = uq.RandomField(uq.SquaredExponential(1), uq.Grid(60, 6), method=method)
    field = prior.condition(places, np.sin(places))
    np.testing.assert_allclose(pushed_covariance(field), field.covariance(), rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    ("marginal", "readings", "message"),
    [
        (None, ([[0, 0, 0]], [1]), r"shape \(m, 2\)"),
        (None, (PLACES, VALUES[:3]), "values must have one value for each of 9"),
        (None, (PLACES[:2], [1, np.nan]), r"values\[1\] is nan"),
        (None, (PLACES, VALUES, -1), "noise"),
        (uq.lognormal(1, 1), (PLACES[:2], [1, -2]), r"values\[1\] is -2"),
        (stats.poisson(3), (PLACES[:1], [1]), "continuous"),
    ],
)
def test_bad_readings_are_named(marginal, readings, message):
    with pytest.raises(ValueError, match=message):
        uq.RandomField(uq.Exponential(1), GRID, marginal).condition(*readings)


def test_too_many_readings_to_sample_are_refused_with_a_way_out():
    places = np.random.default_rng(0).random((1500, 2))
    prior = uq.RandomField(uq.Exponential(0.1), uq.Grid((600, 600), 1))
    with pytest.raises(MemoryError, match=r"1,500 observations .* GB.*coarser grid"):
        prior.condition(places, np.zeros(1500)).sample(1)
