import numpy as np
import pytest
from scipy import integrate, stats

import ucqlab as uq
from ucqlab import gibbs
from ucqlab.gibbs.examples import bimodal, bird, unimodal

WIDE = stats.multivariate_normal([0, 0], 2.5 * np.eye(2))


def assert_holds(estimate, exact, cov):
    low, high = estimate.interval(0.9999)
    assert estimate.reliable, estimate
    assert low < exact < high
    assert estimate.cov < cov


@pytest.mark.parametrize(("beta", "threshold"), [(1, 0), (1, 2), (1, 6), (0.5, 1), (300, 1)])
def test_quadrature_gives_the_normal_tail(beta, threshold):
    exact = stats.norm.sf(threshold, scale=np.sqrt(0.25 + 0.75 / beta))
    problem = unimodal(beta=beta)
    assert gibbs.quadrature(problem, above=threshold) == pytest.approx(exact, rel=1e-6)
    assert gibbs.quadrature(problem, below=-threshold) == pytest.approx(exact, rel=1e-6)


def test_quadrature_gives_the_mixture():
    assert gibbs.quadrature(bimodal(), above=2) == pytest.approx(0.25 + stats.norm.sf(4) / 2)


@pytest.mark.parametrize("spread", [0.5, 0.3])
def test_quadrature_of_the_bird_agrees_with_simpson(spread):
    x, y = (
        np.linspace(-2 * np.pi, 2 * np.pi, 2001)[:, None],
        np.linspace(-2 * np.pi, 2 * np.pi, 1001),
    )
    density, prior = np.exp(110 - bird().residual(y, x)), stats.norm.pdf(x[:, 0], scale=spread)
    upper, whole = integrate.simpson(density[:, 500:]), integrate.simpson(density)
    joint = gibbs.quadrature(bird(spread, normalise="joint"), above=0)
    assert joint == pytest.approx(prior @ upper / (prior @ whole), rel=1e-4)
    each = gibbs.quadrature(bird(spread), above=0)
    assert each == pytest.approx(prior @ (upper / whole) / prior.sum(), rel=1e-4)


def test_the_batched_search_finds_the_deepest_well():
    problem, x = bird(), np.linspace(-6.2, 6.2, 400)
    scanned = problem.energy(np.linspace(*problem.bounds, 5001), x[:, None]).min(axis=1)
    assert (problem.energy(gibbs.minimise(problem, x), x) <= scanned + 1e-9).all()


@pytest.mark.parametrize("search", ["batched", "brent", "basin hopping"])
def test_every_search_finds_a_single_minimum_even_on_a_bound(search):
    found = gibbs.minimise(unimodal(), [1.3, 19.99, -50], search=search, rng=0)
    np.testing.assert_allclose(found, [0.65, 9.995, -10], atol=1e-4)


def test_the_forward_estimate_and_its_weighted_form_share_a_wrong_limit():
    minima = gibbs.forward(unimodal(), 20_000, rng=0)
    weighted = gibbs.likelihood_weighted(minima)
    for draws in (minima, weighted):
        assert_holds(draws.estimate(above=1), stats.norm.sf(2), 0.05)
    assert weighted.normalising_constant == pytest.approx(stats.norm.pdf(0, scale=0.75**0.5))


def test_the_likelihood_weights_favour_a_low_residual():
    # The weight is exp(-x²/2 + x - ½), which turns N(0, 1) into N(½, ½).
    problem = gibbs.Problem(
        lambda y, x: (y - x) ** 2 + (x - 1) ** 2 / 2, stats.norm(), (-9, 9), normalise="joint"
    )
    weighted = gibbs.likelihood_weighted(gibbs.forward(problem, 20_000, rng=0))
    assert_holds(weighted.estimate(above=1), stats.norm.sf(1, 0.5, 0.5**0.5), 0.02)


SAMPLERS = {
    "joint": lambda p, rng: gibbs.joint_sampling(p, 5000, rng=rng),
    "plain": lambda p, rng: gibbs.importance_sampling(
        p, WIDE, 5000, self_normalised=False, rng=rng
    ),
    "self-normalised": lambda p, rng: gibbs.importance_sampling(p, WIDE, 5000, rng=rng),
    "chains": lambda p, rng: gibbs.metropolis_hastings(p, 2000, step=1.5, rng=rng),
    "tempering": lambda p, rng: gibbs.tempering(p, 4000, split=1, rng=rng),
}


@pytest.mark.parametrize("method", SAMPLERS)
def test_each_sampler_has_the_error_that_it_reports(method):
    problem = unimodal()
    estimates = [SAMPLERS[method](problem, seed).estimate(above=1) for seed in range(20)]
    scores = [
        (each.probability - stats.norm.sf(1)) / (each.cov * each.probability) for each in estimates
    ]
    assert abs(np.mean(scores)) < 0.9
    assert 0.5 < np.std(scores) < 1.6
    assert all(each.reliable for each in estimates)


@pytest.mark.parametrize("method", SAMPLERS)
def test_a_kinked_residual_with_a_forbidden_region_and_a_skewed_input(method):
    def residual(y, x):
        return np.where(y < 0, np.inf, abs(y - x))

    problem = gibbs.Problem(residual, uq.lognormal(1, cov=0.3), (-4, 4), beta=2, x_bounds=(0.7, 2))
    x = np.linspace(0.7, 2, 2001)
    kept = stats.laplace(x, 0.5).cdf([[0], [1], [4]])
    exact = np.average(
        (kept[2] - kept[1]) / (kept[2] - kept[0]), weights=uq.lognormal(1, cov=0.3).pdf(x)
    )
    assert gibbs.quadrature(problem, above=1) == pytest.approx(exact, rel=1e-3)
    if method == "chains":
        draws = gibbs.metropolis_hastings(problem, 4000, step=(0.3, 1), start=(1, 1), rng=0)
    else:
        draws = SAMPLERS[method](problem, 0)
    assert_holds(draws.estimate(above=1), exact, 0.1)


@pytest.mark.parametrize("normalise", ["each", "joint"])
@pytest.mark.parametrize("spread", [0.5, 0.3])
def test_tempering_gets_the_bird(spread, normalise):
    problem = bird(spread, normalise=normalise)
    estimate = gibbs.tempering(problem, 20_000, split=0, rng=0).estimate(above=0)
    assert_holds(estimate, gibbs.quadrature(problem, above=0), 0.1)


def test_tempering_finds_a_well_nine_deviations_into_the_input_tail():
    problem = bird(beta=3, normalise="joint")
    draws = gibbs.tempering(problem, 20_000, split=0, rng=0)
    assert_holds(draws.estimate(above=0), gibbs.quadrature(problem, above=0), 0.2)


@pytest.mark.parametrize("chains", [1, 16])
def test_the_trapped_chain_is_never_called_reliable(chains):
    problem = bird(normalise="joint")
    draws = gibbs.metropolis_hastings(problem, 5000, step=0.1, chains=chains, start=(0, 0), rng=0)
    assert set((draws.traces[2000:] > 0).mean(axis=0)) <= {0, 1}
    assert not draws.estimate(above=0).reliable


def test_the_thesis_proposal_serves_the_plain_estimate_only():
    proposal = stats.norm(0, 1.5), stats.norm(2, 1)
    plain = gibbs.importance_sampling(bimodal(), proposal, 10**4, self_normalised=False, rng=0)
    assert_holds(plain.estimate(above=2), 0.250016, 0.02)
    divided = gibbs.importance_sampling(bimodal(), proposal, 10**4, rng=0)
    for estimate in (plain.estimate(below=-2), divided.estimate(above=2)):
        assert not estimate.reliable
        assert "misses the target" in repr(estimate)


def test_a_missed_well_is_reported_even_when_the_weights_look_even():
    problem = gibbs.Problem(lambda y, x: (abs(y) - 8) ** 2 / 2, stats.norm(), (-14, 14))
    draws = gibbs.importance_sampling(problem, (stats.norm(), stats.norm(8)), 1000, rng=0)
    assert draws.effective_size > 999
    assert "50% of all the probability" in repr(draws.estimate(above=8))


def test_the_inverse_direction():
    problem = unimodal()
    plain, bayes = (problem.inverse(stats.norm(), (-20, 20), prior=each) for each in (False, True))
    np.testing.assert_allclose(gibbs.minimise(plain, [1.0]), 2, atol=1e-6)
    np.testing.assert_allclose(gibbs.minimise(bayes, [1.0]), 0.5, atol=1e-6)
    estimate = gibbs.joint_sampling(bayes, 10**4, rng=0).estimate(above=1)
    assert_holds(estimate, stats.norm.sf(1), 0.03)
    assert estimate.event == "x > 1"


def test_a_weighted_mean():
    draws = gibbs.importance_sampling(unimodal(), WIDE, 10**4, rng=0)
    mean, error = draws.mean(draws.x * draws.y)
    assert abs(mean - 0.5) < 4 * error < 0.06


def with_residual(residual):
    return gibbs.Problem(residual, stats.norm(), (-5, 5))


@pytest.mark.parametrize(
    "method",
    [
        lambda p, _: gibbs.quadrature(p, above=0),
        lambda p, _: gibbs.forward(p, 10),
        *SAMPLERS.values(),
    ],
)
@pytest.mark.parametrize(
    ("residual", "message"),
    [
        (lambda y, x: np.where(y > 4, np.nan, (y - x) ** 2), "NaN at y = 4"),
        (lambda y, x: np.inf + y * x, "infinite"),
        (lambda y, x: np.sum((y - x) ** 2), "entry by entry"),
    ],
)
def test_a_faulty_residual_is_named(method, residual, message):
    with pytest.raises(ValueError, match=message):
        method(with_residual(residual), 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gibbs.Problem(np.subtract, stats.norm(), (1, -1)), "low < high"),
        (lambda: gibbs.Problem(np.subtract, stats.poisson(3), (0, 1)), "continuous"),
        (lambda: gibbs.Problem(np.subtract, stats.uniform(), (0, 1), x_bounds=(2, 3)), "none of"),
        (lambda: unimodal(beta=0), "beta"),
        (lambda: gibbs.quadrature(unimodal(), above=11), "threshold"),
        (lambda: gibbs.joint_sampling(unimodal(beta=1e12), 10), "too narrow"),
        (lambda: gibbs.importance_sampling(unimodal(), [stats.norm(99)] * 2, 99), "misses"),
        (lambda: gibbs.metropolis_hastings(bird(), 10, step=1, start=(0, 9)), "within the bounds"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
