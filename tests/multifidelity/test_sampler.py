import numpy as np
import pytest
from calibration import BOX, ranks
from scipy import special, stats

from ucqlab.multifidelity import SLIDES, Prior
from ucqlab.multifidelity.evidence import Likelihood
from ucqlab.multifidelity.smc import Posterior


def covariance(prior, particles, row, x):
    """Of y, given one particle, with the amplitudes integrated out."""
    count, amplitude = particles.count[row], np.exp(particles.log_amplitude[row])
    gaps = ((x[:, None] - particles.centres[row, :count]) ** 2).sum(axis=2)
    kernels = np.exp(-np.exp(particles.log_sharpness[row, :count]) * gaps)
    fixed = prior.trend**2 * (1 + x @ x.T) if prior.trend else amplitude
    u = np.arcsinh(x)
    noise = np.exp(np.column_stack([np.ones(len(x)), u, u**2]) @ particles.log_noise[row])
    return fixed + amplitude * kernels @ kernels.T, np.diag(noise)


@pytest.mark.parametrize("trend", [0, 2])
def test_the_evidence_and_the_amplitudes_equal_the_dense_normal_formulae(trend):
    rng, prior = np.random.default_rng(0), Prior(amplitude=(2, 2), noise=(2, 0.5), trend=trend)
    x, y = rng.standard_normal((9, 2)), rng.standard_normal(9)
    particles = prior.draw(30, np.tile(BOX, 2), rng)
    likelihood = Likelihood(prior, x, y, np.ones(9))
    dense = [
        stats.multivariate_normal(cov=sum(covariance(prior, particles, row, x))).logpdf(y)
        for row in range(30)
    ]
    assert np.ptp(likelihood(particles) - dense) < 1e-7

    row = particles.count.argmax()
    signal, noise = covariance(prior, particles, row, x)
    gain = signal @ np.linalg.inv(signal + noise)
    draws = likelihood.regressions(particles.take(np.full(20_000, row)), rng).mean(x)
    spread = np.sqrt(np.diag(signal - gain @ signal))
    assert (abs(draws.mean(axis=0) - gain @ y) < 4 * spread / np.sqrt(20_000)).all()
    np.testing.assert_allclose(draws.std(axis=0), spread, rtol=0.03)


def test_with_no_runs_the_moves_recover_the_prior_from_a_wrong_start():
    rng = np.random.default_rng(0)
    prior = Prior(most_kernels=5, amplitude=(2, 3), noise=(3, 0.5))
    start = Posterior.before_any_run(prior, BOX, 1500, rng)
    start.particles.count[:] = 5
    for values in ("centres", "log_sharpness", "log_amplitude", "log_noise"):
        getattr(start.particles, values)[:] = 1.0
    found = start.moved(rng, sweeps=250).particles

    odds = 1.5 ** -np.arange(6)
    assert stats.chisquare(np.bincount(found.count), 1500 * odds / odds.sum()).pvalue > 1e-3
    some = found.count > 0
    for draws, exact in [
        (found.centres[some, 0, 0], stats.uniform(-3, 6)),
        (np.exp(found.log_sharpness[some, 0]), stats.loguniform(*prior.sharpness)),
        (np.exp(found.log_amplitude), stats.invgamma(2, scale=3)),
        (np.exp(found.log_noise[:, 0]), stats.invgamma(3, scale=0.5)),
        (found.log_noise[:, 1], stats.norm(0, 1)),
        (found.log_noise[:, 2], stats.norm(0, 1 / 3)),
    ]:
        assert stats.kstest(draws, exact.cdf).pvalue > 1e-3


def test_the_number_of_kernels_matches_brute_force_weighting_of_the_prior():
    rng, x = np.random.default_rng(1), np.linspace(-2, 2, 14)[:, None]
    y, prior = (
        np.sin(1.5 * x[:, 0]),
        Prior(amplitude=(2, 2), noise=(4, 0.3), trend=0, noise_variation=0),
    )
    many = prior.draw(300_000, BOX, rng)
    weights = special.softmax(Likelihood(prior, x, y, np.ones(14))(many))
    found = Posterior.before_any_run(prior, BOX, 3000, rng).given(x, y, rng).regressions(rng)
    exact = np.cumsum(np.bincount(many.count, weights))
    assert abs(exact[1] - (1 - 1.5**-2)) > 0.3  # the runs have moved it far from the prior
    np.testing.assert_allclose(
        np.cumsum(np.bincount(found.particles.count, minlength=16)) / 3000, exact, atol=0.06
    )


@pytest.mark.parametrize("form", [Prior(), SLIDES], ids=["default", "slides"])
def test_simulation_based_calibration(form):
    settings = {"trend": form.trend, "noise_variation": form.noise_variation}
    found = ranks(60, runs=12, particles=100, seed=0, **settings)
    assert stats.kstest(found, "uniform").pvalue.min() > 1e-3
