import numpy as np
import pytest
from scipy import stats

from ucqlab.reliability import samplers

every_sampler = pytest.mark.parametrize("move", samplers.SAMPLERS.values(), ids=samplers.SAMPLERS)


@every_sampler
def test_it_keeps_the_standard_normal_distribution_and_forgets_its_start(move):
    rng = np.random.default_rng(0)
    z = start = rng.standard_normal((20_000, 3))
    for _ in range(60):
        z = move(z, 0.9, rng)
    assert stats.kstest(z.ravel(), "norm").pvalue > 1e-3
    np.testing.assert_allclose(np.corrcoef(np.hstack([start, z]).T), np.eye(6), atol=0.06)


@every_sampler
def test_it_leaves_its_input_alone(move):
    z = np.ones((5, 4))
    move(z, 0.5, np.random.default_rng(0))
    assert (z == 1).all()


@pytest.mark.parametrize("move", [samplers.gibbs, samplers.componentwise])
def test_the_thesiss_samplers_change_one_coordinate(move):
    z = np.zeros((1000, 7))
    changed = move(z, 0.25, np.random.default_rng(0)) != z
    assert changed.sum(axis=1).max() == 1
    assert changed.any(axis=0).all()


@pytest.mark.parametrize("dimension", [80, 240])
def test_metropolis_hastings_is_accepted_as_often_as_theory_says(dimension):
    rng = np.random.default_rng(0)
    z = rng.standard_normal((20_000, dimension))
    accepted = (samplers.metropolis_hastings(z, 0.25, rng) != z).any(axis=1).mean()
    exact = stats.chi(dimension).expect(lambda radius: 2 * stats.norm.cdf(-0.25 * radius / 2))
    assert accepted == pytest.approx(exact, abs=4 * np.sqrt(exact / 20_000))
