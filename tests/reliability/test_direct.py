import tracemalloc

import numpy as np
import pytest
from scipy import stats

import ucqlab as uq

IDENTITY = uq.Model(lambda x: x, x=uq.normal(0, 1))
NAN_ABOVE_ONE = IDENTITY.map(lambda y: np.where(y > 1, np.nan, y))


def test_it_counts_the_failures_in_the_seeds_stream():
    x = np.random.default_rng(5).standard_normal(200_000)
    estimates = uq.monte_carlo(IDENTITY, below=[-1, -3], samples=2e5, rng=5)
    assert [each.probability for each in estimates] == [np.mean(x <= -1), np.mean(x <= -3)]
    for runs, failures in estimates[0].history:
        assert failures == np.sum(x[:runs] <= -1)
    np.testing.assert_array_equal(estimates[1].failures.inputs["x"], x[x <= -3][:100])
    np.testing.assert_array_equal(estimates[1].failures.response, x[x <= -3][:100])


@pytest.mark.parametrize("threshold", [-10, 1, 10])
def test_the_interval_is_the_exact_binomial_one(threshold):
    estimate = uq.monte_carlo(IDENTITY, above=threshold, samples=500, rng=0)
    exact = stats.binomtest(estimate.failure_count, 500).proportion_ci(0.9)
    assert estimate.interval(0.9) == pytest.approx(exact)


def test_a_tie_with_the_threshold_is_below_it():
    constant = IDENTITY.map(np.zeros_like)
    assert uq.monte_carlo(constant, above=0, samples=9, rng=0).probability == 0
    assert uq.monte_carlo(constant, below=0, samples=9, rng=0).probability == 1


def test_nan_raises_or_is_counted_as_told():
    x = np.random.default_rng(0).standard_normal(1000)
    with pytest.raises(ValueError, match=r"NaN in \d+ of .*count_as_failure.*x=1\.\d"):
        uq.monte_carlo(NAN_ABOVE_ONE, below=-1, samples=1000, rng=0)
    for policy, expected in [
        ("discard", np.mean(x[x <= 1] <= -1)),
        ("count_as_failure", np.mean(abs(x) > 1)),
    ]:
        estimate = uq.monte_carlo(NAN_ABOVE_ONE, below=-1, samples=1000, rng=0, invalid=policy)
        assert (estimate.probability, estimate.invalid) == (expected, np.sum(x > 1))
        assert f"{estimate.invalid} runs returned NaN" in str(estimate)


def test_memory_does_not_grow_with_the_samples():
    def peak(samples):
        tracemalloc.start()
        uq.monte_carlo(IDENTITY, above=0, samples=samples, rng=0)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(5 * 10**6)[0] < 1.1 * peak(5 * 10**5)[0]


def test_an_interrupt_reports_the_count_so_far():
    def impatient(y):
        if len(y) > 256:
            raise KeyboardInterrupt
        return y

    with pytest.raises(KeyboardInterrupt, match="of 496 runs"):
        uq.monte_carlo(IDENTITY.map(impatient), above=0, samples=10**6, rng=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"above": None}, "exactly one of above"),
        ({"below": 0}, "exactly one of above"),
        ({"above": np.nan}, "above"),
        ({"samples": 0}, "samples"),
        ({"rng": -1}, "rng"),
        ({"invalid": "ignore"}, "invalid must be one of"),
        ({"model": np.sin}, "uq.Model"),
        ({"model": IDENTITY.map(lambda y: y[:, None])}, r"shape \(10,\).*model.map"),
        ({"model": IDENTITY.map(lambda y: y * np.nan), "invalid": "discard"}, "All 10 runs"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        uq.monte_carlo(**{"model": IDENTITY, "above": 1, "samples": 10} | options)
