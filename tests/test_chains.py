import numpy as np
import pytest
from scipy import signal

from ucqlab import chains


def autoregression(memory, shape, seed=0):
    """Unit variance, with correlation memory**lag, so that σ² = (1 + memory) / (1 - memory)."""
    noise = np.random.default_rng(seed).standard_normal(shape)
    noise[1:] *= np.sqrt(1 - memory**2)
    return signal.lfilter([1], [1, -memory], noise, axis=0)


def test_moves_are_accepted_with_the_metropolis_probability():
    log_ratio = np.tile([np.log(0.3), 0, 5, -np.inf, np.nan], (100_000, 1))
    rates = chains.metropolis_accept(log_ratio, np.random.default_rng(0)).mean(axis=0)
    assert rates[0] == pytest.approx(0.3, abs=0.006)
    assert rates[1:].tolist() == [1, 1, 0, 0]


def test_one_number_gives_one_decision():
    assert chains.metropolis_accept(0.5, np.random.default_rng(0))


def test_autocovariance_matches_its_definition():
    values = autoregression(0.5, 50)
    centred = values - values.mean()
    direct = [centred[: 50 - lag] @ centred[lag:] / 50 for lag in range(50)]
    np.testing.assert_allclose(chains.autocovariance(values), direct, atol=1e-12)


@pytest.mark.parametrize("shape", [400_000, (4000, 100)])
@pytest.mark.parametrize("memory", [-0.5, 0, 0.9])
def test_geyers_variance_is_that_of_an_autoregression(memory, shape):
    exact = (1 + memory) / (1 - memory)
    values = autoregression(memory, shape)
    assert chains.chain_variance(values) == pytest.approx(exact, rel=0.08)
    size = chains.effective_sample_size(values)
    assert size == pytest.approx(400_000 / max(exact, 1), rel=0.08)


def test_chains_that_disagree_are_exposed():
    agreeing = autoregression(0.5, (2000, 4))
    apart = agreeing + np.array([0, 0, 5, 5])
    assert chains.r_hat(agreeing) < 1.01
    assert chains.r_hat(apart) > 2
    assert chains.effective_sample_size(apart) < 10
    assert chains.r_hat(agreeing[:, 0] + np.linspace(0, 5, 2000)) > 1.2


def test_a_chain_that_never_moves_is_one_sample():
    assert chains.chain_variance(np.ones(100)) == 0
    assert chains.effective_sample_size(np.full(100, 0.1)) == 1
    assert chains.r_hat(np.full(100, 0.1)) == np.inf


@pytest.mark.parametrize("bad", [[], [1, np.nan], np.zeros((5, 2, 2))])
def test_bad_chains_are_refused(bad):
    with pytest.raises(ValueError, match="chains"):
        chains.chain_variance(bad)
