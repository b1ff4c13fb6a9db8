import numpy as np
import pytest
from scipy import stats

import ucqlab as uq

IDENTITY = uq.Model(lambda x: x, x=uq.normal(0, 1))
LINEAR = uq.Model(lambda x: x.sum(axis=1) / np.sqrt(10), x=uq.StandardNormal(10))


@pytest.mark.parametrize(
    ("model", "event"),
    [
        (LINEAR, {"above": 3.5}),
        (IDENTITY.map(lambda x: np.minimum(1, 3.5 - x)), {"below": 0}),
        (IDENTITY.map(lambda x: np.floor(3.5 - x) + 0.5), {"below": 0}),
        (IDENTITY.map(lambda x: np.where(x > 3.5, np.inf, x)), {"above": 100}),
    ],
    ids=["linear", "plateau", "steps", "infinite"],
)
def test_it_is_unbiased_and_its_interval_covers(model, event):
    exact = stats.norm.sf(3.5)
    estimates = [uq.subset_simulation(model, **event, rng=seed) for seed in range(100)]
    found = [each.probability for each in estimates]
    assert abs(np.mean(found) - exact) < 4 * stats.sem(found)
    assert sum(low <= exact <= high for low, high in (e.interval() for e in estimates)) >= 88


def test_an_impossible_failure_gives_only_a_bound():
    estimate = uq.subset_simulation(IDENTITY.map(lambda x: 1 + x**2), below=0, rng=0)
    assert estimate.probability == 0
    assert 0 < estimate.interval()[1] < 1e-3
    assert "No failure found" in str(estimate)


def test_a_certain_failure_needs_one_level():
    estimate = uq.subset_simulation(IDENTITY, below=5000, rng=0)
    assert (estimate.probability, estimate.calls) == (1, 1000)
    assert estimate.interval() == pytest.approx((0.025 ** (1 / 1000), 1))


def test_calls_and_failure_samples_are_the_models_own():
    calls = []
    model = uq.Model(lambda x: (calls.append(len(x)), x)[1], x=uq.lognormal(10, cov=0.3))
    estimate = uq.subset_simulation(model, below=3, rng=0)
    assert estimate.calls == sum(calls)
    np.testing.assert_allclose(estimate.failures.inputs["x"], estimate.failures.response)
    assert estimate.failures.response.max() <= 3


@pytest.mark.parametrize(
    ("policy", "exact"),
    [
        ("discard", (stats.norm.sf(2.8) - stats.norm.sf(3)) / stats.norm.cdf(3)),
        ("count_as_failure", stats.norm.sf(2.8)),
    ],
)
def test_nan_is_counted_as_told(policy, exact):
    model = IDENTITY.map(lambda x: np.where(x > 3, np.nan, x))
    estimate = uq.subset_simulation(
        model, above=2.8, samples_per_level=20_000, rng=0, invalid=policy
    )
    assert estimate.probability == pytest.approx(exact, rel=4 * estimate.cov)
    assert estimate.invalid > 0
