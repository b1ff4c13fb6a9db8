import numpy as np
import pytest
from scipy import integrate, stats

from ucqlab.reliability.product_of_normals import ProductOfNormals


@pytest.mark.parametrize("std", [1e-5, 0.02, 0.5])
def test_one_factor_is_normal(std):
    exact = stats.norm(0.3, std).interval(0.95)
    assert ProductOfNormals([0.3], [std]).interval() == pytest.approx(exact, abs=1e-3 * std)


@pytest.mark.parametrize("stds", [(0.01, 0.005), (0.1, 0.06)])
def test_the_density_of_two_factors_is_equation_4_18(stds):
    first, second = stats.norm(0.3, stds[0]), stats.norm(0.1, stds[1])
    product = ProductOfNormals([0.3, 0.1], stds)
    x = np.linspace(*first.interval(1 - 1e-12), 20_000)
    for value in product.mean + product.std * np.array([-2, -1, 0, 1, 3]):
        exact = integrate.simpson(second.pdf(value / x) * first.pdf(x) / abs(x), x=x)
        assert product.pdf(value) == pytest.approx(exact, rel=2e-3)


@pytest.mark.parametrize("covs", [(0.01, 0.05, 0.1), (0.05, 0.3, 0.7)])
def test_the_interval_of_three_factors_holds_its_probability_by_quadrature(covs):
    means = np.array([0.28, 0.05, 0.07])
    nodes, weights = np.polynomial.hermite_e.hermegauss(150)
    first, second = (means[i] * (1 + covs[i] * nodes) for i in range(2))
    partial = np.outer(first, second)
    limits = ProductOfNormals(means, means * covs).interval(0.9)
    for limit, wanted in zip(limits, [0.05, 0.95], strict=True):
        below = stats.norm.cdf(limit, partial * means[2], abs(partial) * means[2] * covs[2])
        assert weights @ below @ weights / weights.sum() ** 2 == pytest.approx(wanted, abs=3e-4)


def test_many_factors_match_sampling():
    means, stds = np.full(12, 0.1), np.linspace(0, 0.03, 12)
    drawn = np.random.default_rng(0).normal(means, stds, (200_000, 12)).prod(axis=1)
    product = ProductOfNormals(means, stds)
    np.testing.assert_allclose(product.interval(), np.quantile(drawn, [0.025, 0.975]), rtol=0.02)
    np.testing.assert_allclose([product.mean, product.std], [drawn.mean(), drawn.std()], rtol=0.01)


@pytest.mark.parametrize(("means", "stds"), [([0.1], [0.1, 0.2]), ([0], [1]), ([1], [-1])])
def test_bad_factors_are_refused(means, stds):
    with pytest.raises(ValueError, match="means"):
        ProductOfNormals(means, stds)
