import math

import numpy as np
import pytest
import real_soundings
from scipy import optimize, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk

import ucqlab as uq
from ucqlab.fields.fitting import compare_kernels
from ucqlab.fields.variogram import variogram


def soundings(distances, depths):
    return np.array([(x, depth) for x in distances for depth in depths], dtype=float)


def readings(kernel, points, seed, noise=0.2):
    rng = np.random.default_rng(seed)
    root = np.linalg.cholesky(kernel(points) + max(noise**2, 1e-10) * np.eye(len(points)))
    return 3 + root @ rng.standard_normal(len(points))


POINTS = soundings([0, 3, 8, 20], np.arange(0, 6, 0.2))
VALUES = readings(uq.Exponential((6, 0.7)), POINTS, 0)


@pytest.fixture(scope="module")
def fit():
    return uq.fit_field(POINTS, VALUES)


def scikit_learn(fit, correlation, optimizer=None):
    kernel = sk.ConstantKernel(fit.std**2) * correlation + sk.WhiteKernel(fit.noise**2 + 1e-30)
    model = GaussianProcessRegressor(kernel, alpha=0, optimizer=optimizer)
    values = np.log(fit.values) if fit.marginal == "lognormal" else fit.values
    return model.fit(fit.points, values - fit.trend(fit.points))


@pytest.mark.parametrize(
    ("kernel", "theirs"),
    [
        (uq.Exponential, lambda length: sk.Matern(length, nu=0.5)),
        (uq.Matern(1, nu=2.5), lambda length: sk.Matern(length, nu=2.5)),
        (uq.SquaredExponential, lambda length: sk.RBF(length / 2**0.5)),
    ],
)
@pytest.mark.filterwarnings("ignore:The optimal value found")
def test_the_likelihood_is_scikit_learns_and_it_finds_no_better(kernel, theirs):
    fit = uq.fit_field(POINTS, VALUES, kernel, trend="vertical")
    correlation = theirs(np.array(fit.kernel.length))
    same = scikit_learn(fit, correlation).log_marginal_likelihood_value_
    best = scikit_learn(fit, correlation, "fmin_l_bfgs_b").log_marginal_likelihood_value_
    assert fit.log_likelihood == pytest.approx(same, abs=1e-6)
    assert best < fit.log_likelihood + 1e-4


def test_the_field_is_scikit_learns_posterior_with_the_trend():
    fit = uq.fit_field(POINTS, np.exp(VALUES + POINTS[:, 1]), marginal="lognormal", trend="linear")
    others = np.array([[1, 1.1], [14, 3], [500, 9]])
    peer = scikit_learn(fit, sk.Matern(fit.kernel.length, nu=0.5))
    mean, std = peer.predict(others, return_std=True)
    field = fit.field(others)
    np.testing.assert_allclose(np.log(field.quantile(0.5)), mean + fit.trend(others), atol=1e-7)
    spread = np.log(field.quantile(stats.norm.cdf(1)) / field.quantile(0.5))
    np.testing.assert_allclose(spread**2, std**2 - fit.noise**2, atol=1e-7)
    jacobian = np.log(fit.values).sum()
    assert fit.log_likelihood == pytest.approx(peer.log_marginal_likelihood_value_ - jacobian)


def restricted_deviance(points, values, length, std, noise):
    """From the density of successive differences, which does not involve the mean."""
    covariance = std**2 * uq.Exponential(length)(points) + noise**2 * np.eye(len(points))
    covariance = np.diff(np.diff(covariance, axis=0), axis=1)
    steps = np.diff(values)
    return np.linalg.slogdet(covariance)[1] + steps @ np.linalg.solve(covariance, steps)


@pytest.mark.parametrize(("index", "name"), list(enumerate(["horizontal", "vertical", "std"])))
def test_an_interval_ends_where_the_profile_has_risen_by_chi_squared(fit, index, name):
    def least(held=None):
        def deviance(x):
            full = np.exp(x) if held is None else np.insert(np.exp(x), index, held)
            return restricted_deviance(POINTS, VALUES, tuple(full[:2]), *full[2:])

        start = np.log([*fit.kernel.length, fit.std, max(fit.noise, 0.1)])
        return optimize.minimize(deviance, start if held is None else np.delete(start, index)).fun

    rises = np.array([least(end) for end in fit.interval(name, 0.8)]) - least()
    np.testing.assert_allclose(rises, stats.chi2(1).ppf(0.8), atol=0.06)
    np.testing.assert_allclose(fit.profile(name, fit.interval(name, 0.8)), -rises / 2, atol=0.01)


def test_intervals_cover_the_truth_at_their_rate():
    points, runs = soundings([0, 4, 10], np.arange(0, 5, 0.25)), 50
    truth, covered = {"horizontal": 5, "vertical": 0.5}, np.zeros(2)
    for seed in range(runs):
        fit = uq.fit_field(points, readings(uq.Exponential((5, 0.5)), points, seed, 0), noise=0)
        ends = np.array([fit.interval(name, 0.7) for name in truth])
        covered += (ends[:, 0] <= [*truth.values()]) & (ends[:, 1] >= [*truth.values()])
    assert (abs(covered / runs - 0.7) < 3 * math.sqrt(0.7 * 0.3 / runs)).all()


def test_distant_soundings_give_only_a_bound():
    points = soundings([0, 100, 200, 300], np.arange(0, 10, 0.2))
    fit = uq.fit_field(points, readings(uq.Exponential((5, 0.5)), points, 1))
    low, high = fit.interval("horizontal")
    assert low == 0
    assert 5 < high < 150
    assert "cannot tell the horizontal length, only that it is under" in repr(fit)
    assert len(fit.notes) == 1


def test_one_sounding_gives_no_field_beside_it_until_a_length_is_given():
    fit = uq.fit_field(POINTS[:30], VALUES[:30])
    assert fit.interval("horizontal") == (0, math.inf)
    with pytest.raises(ValueError, match="say nothing of the horizontal length"):
        fit.field([[5, 1]])
    held = uq.fit_field(POINTS[:30], VALUES[:30], lengths={"horizontal": 2})
    assert held.field([[500, 1]]).std()[0] == pytest.approx(fit.std, rel=1e-2)


def test_the_fit_follows_units_position_order_and_repeats(fit):
    order = np.random.default_rng(0).permutation(np.append(np.arange(len(POINTS)), [3, 4]))
    moved = uq.fit_field(100 * POINTS[order] + [4.4e7, 0], 1e6 * VALUES[order])
    np.testing.assert_allclose(moved.kernel.length, 100 * np.array(fit.kernel.length), rtol=2e-3)
    assert moved.std == pytest.approx(1e6 * fit.std, rel=2e-3)


def test_holding_the_noise_at_its_best_value_changes_nothing(fit):
    held = uq.fit_field(POINTS, VALUES, noise=fit.noise)
    assert held.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-4)
    assert held.aic == pytest.approx(fit.aic - 2, abs=1e-3)


def test_groups_are_like_soundings_infinitely_far_apart():
    apart = uq.fit_field(POINTS, VALUES, lengths={"horizontal": 1e-3})
    for method in ("exact", "vecchia"):
        grouped = uq.fit_field(POINTS[:, 1], VALUES, groups=POINTS[:, 0], method=method)
        assert grouped.log_likelihood == pytest.approx(apart.log_likelihood, abs=0.01)


def test_a_smooth_field_with_no_noise_is_fitted_and_honoured():
    points = np.linspace(0, 10, 40)
    values = readings(uq.SquaredExponential(1.5), points, 0, noise=0)
    fit = uq.fit_field(points, values, uq.SquaredExponential)
    assert fit.kernel.length == pytest.approx(1.5, rel=0.05)
    np.testing.assert_allclose(fit.field(points).mean(), values, atol=1e-4)


def test_vecchia_is_exact_when_every_reading_is_a_neighbour():
    fit = uq.fit_field(POINTS[::4], VALUES[::4], trend="linear", method="vecchia")
    assert fit.log_likelihood == pytest.approx(fit.exact_log_likelihood(), abs=1e-8)


@pytest.mark.parametrize("kernel", [uq.Exponential((8, 0.5)), uq.Matern((8, 0.3))])
def test_vecchia_finds_the_exact_peak_on_dense_soundings(kernel):
    points = soundings([0, 4, 12], np.arange(0, 6, 0.04))
    values = readings(kernel, points, 2, noise=0.1)
    quick, exact = (uq.fit_field(points, values, kernel, method=m) for m in ("auto", "exact"))
    assert quick.method == "vecchia"
    assert 0 <= exact.log_likelihood - quick.exact_log_likelihood() + 1e-4 < 0.2
    assert quick.log_likelihood == pytest.approx(exact.log_likelihood, abs=2)


def test_draws_follow_the_posterior_found_by_quadrature():
    points = np.arange(0, 10, 0.25)[:, None]
    values = readings(uq.Exponential(0.6), points, 3, noise=0)
    lengths, stds = np.geomspace(0.025, 500, 50), np.geomspace(0.3, 40, 50)
    deviance = np.array(
        [[restricted_deviance(points, values, a, b, 0) for b in stds] for a in lengths]
    )
    weights = np.exp((deviance.min() - deviance) / 2) / (1 + lengths / 9.75)[:, None]
    draws = uq.fit_field(points, values, noise=0).draw(1500, rng=0)
    for name, grid, axis in (("length", lengths, 1), ("std", stds, 0)):
        logs, share = np.log(grid), weights.sum(axis=axis) / weights.sum()
        mean, drawn = share @ logs, np.log([draw.parameters[name] for draw in draws])
        spread = math.sqrt(share @ (logs - mean) ** 2)
        assert drawn.mean() == pytest.approx(mean, abs=0.15 * spread)
        assert drawn.std() == pytest.approx(spread, rel=0.2)
    scores = []
    for draw in draws[:400]:
        weights = np.linalg.solve(draw.kernel(points), np.ones(len(points)))
        best = weights @ values / weights.sum()
        scores.append((draw.trend.level - best) * math.sqrt(weights.sum()) / draw.std)
    assert stats.kstest(scores, "norm").pvalue > 1e-3


@pytest.mark.parametrize(("leave_out", "rows"), [("sounding", slice(30)), ("reading", slice(1))])
def test_cross_validation_equals_kriging_without_the_fold(fit, leave_out, rows):
    covariance = fit.std**2 * fit.kernel(POINTS) + fit.noise**2 * np.eye(len(POINTS))
    covariance += 1e6  # an unknown mean
    rest = slice(rows.stop, None)
    gain = np.linalg.solve(covariance[rest, rest], covariance[rest, rows]).T
    variance = np.diag(covariance[rows, rows] - gain @ covariance[rest, rows])
    found = fit.cross_validate(leave_out)
    np.testing.assert_allclose(found.predicted[rows], gain @ VALUES[rest], atol=1e-5)
    np.testing.assert_allclose(found.std[rows] ** 2, variance, atol=1e-5)


def test_the_variogram_of_a_plane_is_known():
    plane = 2 * POINTS[:, 0] + 3 * POINTS[:, 1]
    for axis, slope in enumerate([2, 3]):
        found = variogram(POINTS, plane, [axis], bins=500)
        np.testing.assert_allclose(found.semivariance, (slope * found.lag) ** 2 / 2)
    assert found.pairs[0] == 4 * 29


@pytest.mark.parametrize("truth", [uq.Exponential(1), uq.SquaredExponential(1)])
def test_the_comparison_prefers_the_true_kernel(truth):
    points = np.linspace(0, 20, 120)
    values = readings(truth, points, 0, noise=0.02)
    ranking = compare_kernels(points, values, [uq.Exponential, uq.SquaredExponential])
    assert ranking.index[0] == type(truth).__name__
    assert ranking["aic_behind"].iloc[1] > 4


@pytest.mark.parametrize(
    ("points", "values", "options", "message"),
    [
        (POINTS, VALUES[1:], {}, r"values must have shape \(120,\)"),
        (POINTS, VALUES * np.nan, {}, "is nan"),
        (POINTS, VALUES - 3, {"marginal": "lognormal"}, "have no logarithm"),
        (POINTS, VALUES * 0 + 7, {}, "no variation"),
        (POINTS[:4], VALUES[:4], {}, "at least 6"),
        ([0, 1, 2, 3, 4, 5, 0], np.arange(7), {"noise": 0}, "Rows 0 and 6 are at the same point"),
        (POINTS, VALUES, {"lengths": {"across": 1}}, "'horizontal', 'vertical'"),
        (POINTS, VALUES, {"kernel": uq.Exponential(1, angle=30)}, "no angle"),
        (POINTS[:, [0, 0, 1]], VALUES, {"trend": "linear"}, "along one line or plane"),
        (np.arange(2e5), np.arange(2e5), {}, "over the limit"),
        (np.arange(5e4), np.arange(5e4) % 7, {"method": "exact"}, "GB"),
    ],
)
def test_bad_input_is_named(points, values, options, message):
    with pytest.raises((ValueError, MemoryError), match=message):
        uq.fit_field(points, values, **options)


@real_soundings.needed
def test_real_layering_passes_for_a_long_length():
    site = uq.site.select(uq.read_site(real_soundings.FOLDER), "qc")
    clay = site.layer(3, 8.5)
    whole, layer = (uq.fit_field(s.points, s.values, marginal="lognormal") for s in (site, clay))
    assert whole.kernel.length[2] > 10 * layer.kernel.length[2]
    assert layer.log_likelihood == pytest.approx(layer.exact_log_likelihood(), abs=2)
