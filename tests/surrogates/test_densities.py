import numpy as np
import pytest
from scipy import stats

from ucqlab.surrogates import density, density_error, rule_of_thumb, time_histogram


@pytest.mark.parametrize("bandwidth", [0.002, 0.1, 5])
@pytest.mark.parametrize("at", [np.linspace(-3, 9, 500), np.array([1.0, 0.5])])
def test_it_is_scipys_estimate(bandwidth, at):
    samples = np.random.default_rng(0).exponential(size=300)
    exact = stats.gaussian_kde(samples, bandwidth / samples.std(ddof=1))
    assert abs(density(samples, at, bandwidth) - exact(at)).max() < 3e-4 * exact(samples).max()


def test_far_points_and_outliers_cost_nothing():
    assert density([0, 1e12], [0], 1e-3) == pytest.approx(stats.norm(0, 1e-3).pdf(0) / 2, 1e-3)
    assert density([0, 1], [1e12], 1e-3) == 0


def test_the_default_bandwidth_is_silvermans():
    samples = np.random.default_rng(0).normal(size=1000)
    peer = stats.gaussian_kde(samples, "silverman").covariance.item() ** 0.5
    assert rule_of_thumb(samples) == pytest.approx(peer, rel=1e-3)


def test_the_error_between_two_normals_is_exact():
    at = np.linspace(-9, 10, 2000)
    error = density_error(stats.norm.pdf(at), stats.norm.pdf(at, 1), at)
    assert error == pytest.approx((1 - np.exp(-1 / 4)) / np.sqrt(np.pi))


def test_monte_carlos_error_is_what_theory_says():
    at, truth = np.linspace(-0.3, 0.3, 2000), stats.norm(0, 0.0578)
    runs = truth.rvs((100, 1000), random_state=0)
    errors = [density_error(density(run, at, 0.0012), truth.pdf(at), at) for run in runs]
    theory = (1 / 0.0012 - 1 / 0.0578) / (2 * np.sqrt(np.pi) * 1000)
    assert abs(np.mean(errors) - theory) < 4 * stats.sem(errors)


def test_a_time_histogram_keeps_the_outer_bins():
    shares = time_histogram([[-5, 0], [0, 0.5], [1, 0.9], [7, 2]], edges=[0, 0.5, 1])
    assert (4 * shares).tolist() == [[1, 1, 0, 2], [0, 1, 2, 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: density([1, np.nan], [0]), r"samples\[1\] is nan"),
        (lambda: density([1, 1], [0]), "all equal"),
        (lambda: density(np.ones((3, 2)), [0], 1), r"shape \(n,\)"),
        (lambda: density([0, 1], [0, 1], 1e-9), "wider"),
        (lambda: density_error([1, 1], [1, 1], [1, 0]), "must rise"),
        (lambda: time_histogram([1, 2], [0]), r"\(n, times\)"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
