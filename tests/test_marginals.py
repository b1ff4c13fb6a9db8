import numpy as np
import pytest
from scipy import special, stats

import ucqlab as uq
from ucqlab.marginals import Marginal


@pytest.mark.parametrize("family", [uq.normal, uq.lognormal])
@pytest.mark.parametrize("spread", [{"std": 270}, {"cov": 0.54}])
def test_the_moments_are_the_ones_asked_for(family, spread):
    distribution = family(mean=500, **spread)
    assert (distribution.mean(), distribution.std()) == pytest.approx((500, 270))


@pytest.mark.parametrize(
    "distribution",
    [stats.norm(2, 3), stats.lognorm(0.4, 1, 2), stats.lognorm(s=0.4), stats.gamma(2)],
)
def test_scores_keep_their_probability_in_both_tails(distribution):
    scores, to_values = np.array([0.1, 3, 9]), Marginal(distribution).from_score
    np.testing.assert_allclose(distribution.sf(to_values(scores)), stats.norm.sf(scores), 1e-8)
    np.testing.assert_allclose(distribution.cdf(to_values(-scores)), stats.norm.sf(scores), 1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "std= and cov="), ({"std": 1, "cov": 1}, "exactly one"), ({"cov": -1}, "cov")],
)
def test_a_bad_spread_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        uq.lognormal(1, **options)


@pytest.mark.parametrize(
    "distribution",
    [
        stats.gamma(0.3),
        stats.beta(2, 5),
        stats.triang(0.3),
        stats.laplace(),
        stats.t(2),
        stats.uniform(1, 2),
        stats.poisson(3),
        stats.binom(9, 0.4, loc=0.5),
        stats.gamma([1, 2]),
    ],
    ids=lambda distribution: distribution.dist.name,
)
def test_the_table_gives_scipys_quantiles_in_any_order(distribution):
    scores = np.random.default_rng(0).uniform(-8, 8, (2000, 2))
    tail, marginal = stats.norm.sf(abs(scores)), Marginal(distribution)
    exact = np.where(scores > 0, distribution.isf(tail), distribution.ppf(tail))
    first = marginal.from_score(scores[:3])
    np.testing.assert_allclose(marginal.from_score(scores), exact, rtol=1e-9, atol=0)
    np.testing.assert_allclose(first, exact[:3], rtol=1e-9, atol=0)


def test_the_skew_normal_has_its_closed_form_and_scores_come_back():
    scores, marginal = np.linspace(-12, 9, 1001), Marginal(stats.skewnorm(1))  # F = Φ²
    exact = special.ndtri_exp(special.log_ndtr(scores) / 2)
    np.testing.assert_allclose(marginal.from_score(scores), exact, rtol=0, atol=1e-9)
    np.testing.assert_allclose(marginal.to_score(exact[200::100]), scores[200::100], atol=1e-6)


@pytest.mark.parametrize("distribution", [stats.f(4, 7), stats.pearson3(1), stats.exponnorm(2)])
def test_a_tail_where_scipys_quantiles_are_infinite_keeps_its_probability(distribution):
    scores = np.array([5, 7, 9, 20])
    values = Marginal(distribution).from_score(scores)
    np.testing.assert_allclose(stats.norm.isf(distribution.sf(values)), scores, rtol=0, atol=1e-8)


@pytest.mark.parametrize("distribution", [stats.vonmises(4), stats.norminvgauss(1.25, 0.5)])
def test_a_tail_that_repeats_or_that_scipy_cannot_search_still_has_values(distribution):
    scores = np.array([-4.5, 0, 4.6])
    values = Marginal(distribution).from_score(scores)
    np.testing.assert_allclose(stats.norm.ppf(distribution.cdf(values)), scores, atol=1e-3)


def test_scipys_newer_random_variables_are_marginals_too():
    model = uq.Model(lambda x: x, x=stats.exp(stats.Normal(mu=1, sigma=0.5)))
    scores = np.array([-9, 0.3, 9])
    np.testing.assert_allclose(model.evaluate(scores[:, None]), np.exp(1 + scores / 2), rtol=1e-9)


def test_a_histogram_of_test_results_is_a_marginal():
    histogram = stats.rv_histogram(([1, 3], [0, 10, 20]))
    values = Marginal(histogram).from_score(stats.norm.ppf([0.125, 0.25, 0.625]))
    np.testing.assert_allclose(values, [5, 10, 15])
