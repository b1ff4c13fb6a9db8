import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ucqlab as uq
from ucqlab.multifidelity import SLIDES, Prior, control_variates

POPULATION = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)
CHEAP = uq.Model(lambda x: x, x=uq.normal(0, 1))


def pairs(n=100, seed=0):
    """y is standard normal. The runs are spread wide, to reach both tails."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-5, 5, n)
    return x, 0.96 * x + 0.28 * rng.standard_normal(n)


def fitted(*runs, **options):
    return uq.fit_multifidelity(*runs, **{"particles": 300, "rng": 0} | options)


def holds(answer, exact, level=0.999):
    low, high = answer.interval(level)
    return low < exact < high


@pytest.fixture(scope="module")
def fit():
    return fitted(*pairs())


def test_the_curve_either_tail_and_expectations_match_the_exact_answers(fit):
    thresholds = [-1, 0, 2, 3]
    for estimate, threshold in zip(
        fit.exceedance(POPULATION, above=thresholds), thresholds, strict=True
    ):
        assert holds(estimate, stats.norm.sf(threshold))
        assert (estimate.reliable, estimate.calls, estimate.cheap_calls) == (True, 100, 100_000)
        assert estimate.cov < 0.4
    assert holds(fit.exceedance(POPULATION, below=-3), stats.norm.cdf(-3))
    growth = fit.expectation(POPULATION, np.exp)
    assert holds(growth, np.exp(0.5))
    assert np.ptp(growth.interval()) < 0.4
    assert holds(fit.expectation(POPULATION, lambda y: np.log(y + 5)), 1.588)
    with pytest.raises(ValueError, match="not finite for"):
        fit.expectation(POPULATION, np.log)


@pytest.mark.parametrize("sampling", ["auto", "subset"])
def test_a_cheap_model_is_sampled_into_its_far_tail(fit, sampling):
    estimate = fit.exceedance(CHEAP, below=-4.5, samples=30_000, sampling=sampling)
    assert estimate.reliable
    assert holds(estimate, stats.norm.cdf(-4.5))
    assert estimate.cov < 1


def test_weighted_samples_stand_for_the_population(fit):
    x = np.random.default_rng(1).normal(0, 3, 20_000)
    weights = stats.norm.pdf(x) / stats.norm.pdf(x, scale=3)
    weighted = fit.exceedance(x, weights=weights, above=3).probability
    assert weighted == pytest.approx(fit.exceedance(POPULATION, above=3).probability, rel=0.08)


def test_with_a_perfect_cheap_model_the_error_is_that_of_sampling_it():
    x = pairs(20)[0]
    perfect = fitted(x, 2 * x, particles=1000)
    estimate = perfect.exceedance(POPULATION[25::50], above=2 * stats.norm.isf(0.02))
    assert estimate.probability == pytest.approx(0.02, rel=0.04)
    assert estimate.cov == pytest.approx(np.sqrt(0.98 / 40), rel=0.1)

    found = [
        perfect.exceedance(CHEAP, above=7, samples=5000, sampling="subset", rng=seed)
        for seed in range(20)
    ]
    scatter = np.std([each.probability for each in found]) / stats.norm.sf(3.5)
    assert np.mean([each.cov for each in found]) == pytest.approx(scatter, rel=0.45)


def test_too_few_cheap_samples_leave_the_upper_bound_honest():
    x = pairs(20)[0]
    estimate = fitted(x, -x).exceedance(POPULATION[250::500], above=3.1)
    assert not estimate.reliable
    assert "Too few cheap samples" in repr(estimate)
    assert holds(estimate, stats.norm.sf(3.1), 0.95)


def test_an_update_agrees_with_one_fit_and_leaves_the_old_fit_alone(fit):
    x, y = pairs()
    early = fitted(x[:20], y[:20])
    before = early.predict([2.0])
    late = early.update(x[20:99], y[20:99]).update(x[99], y[99])
    np.testing.assert_array_equal(early.update(x[20:99], y[20:99]).exact, y[:99])
    np.testing.assert_array_equal(early.predict([2.0]), before)
    for ours, direct in zip(late.predict([-3, 0, 3]), fit.predict([-3, 0, 3]), strict=True):
        assert (abs(ours.mean(axis=0) - direct.mean(axis=0)) < 0.4 * direct.std(axis=0)).all()


def test_runs_far_outside_the_first_ones_can_still_bend_the_curve():
    x = np.append(np.linspace(0, 0.01, 6), np.linspace(1, 6, 30))
    y = np.sin(x) + 0.02 * np.random.default_rng(0).standard_normal(36)
    mean = fitted(x[:6], y[:6]).update(x[6:], y[6:]).predict([1.5, 4.7])[0]
    np.testing.assert_allclose(np.median(mean, axis=0), np.sin([1.5, 4.7]), atol=0.06)


def test_units_and_threads_do_not_matter(fit):
    x, y = pairs()
    with uq.threads(2):
        scaled = fitted(5e9 + 1e8 * x, 1e-12 * y).exceedance(5e9 + 1e8 * POPULATION, above=3e-12)
    plain = fit.exceedance(POPULATION, above=3)
    assert scaled.probability == pytest.approx(plain.probability, rel=1e-4)


def test_two_cheap_models_with_a_curved_link():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3.5, 3.5, (60, 2))
    both = fitted(x, x[:, 0] + np.exp(-(x[:, 1] ** 2) / 4) + 0.05 * rng.standard_normal(60))
    population = rng.standard_normal((100_000, 2))
    exact = stats.norm.sf(3, np.exp(-(POPULATION**2) / 4), np.hypot(1, 0.05)).mean()
    estimate = both.exceedance(population, above=3)
    assert holds(estimate, exact)
    assert estimate.cov < 0.3


def test_growing_noise_fools_the_slides_model_but_not_the_default():
    def noise(x):
        return 0.25 * np.exp(0.6 * x)

    exact = stats.norm.sf(5, POPULATION, noise(POPULATION)).mean()
    covered = {Prior(): 0, SLIDES: 0}
    for seed in range(6):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-3, 3, 120)
        y = rng.normal(x, noise(x))
        for prior in covered:
            estimate = fitted(x, y, prior=prior, particles=200).exceedance(POPULATION, above=5)
            covered[prior] += holds(estimate, exact, 0.98)
    assert covered[Prior()] >= 5
    assert covered[SLIDES] <= 3


def test_a_useless_cheap_model_gives_a_wide_interval_and_says_so():
    rng = np.random.default_rng(0)
    estimate = fitted(rng.random(60), rng.lognormal(size=60)).exceedance(rng.random(5000), above=20)
    assert "tells little or nothing" in repr(estimate)
    assert not estimate.reliable
    assert holds(estimate, stats.norm.sf(np.log(20)), 0.95)
    assert estimate.interval()[1] > 0.05


def test_extrapolation_and_lopsided_scatter_are_flagged(fit):
    for far in (fit.exceedance(POPULATION, above=30), fit.exceedance(POPULATION, below=-1e9)):
        assert far.extrapolated
        assert not far.reliable
        assert 0 <= far.interval()[0] <= far.interval()[1] < 0.01
    x = pairs()[0]
    skewed = fitted(x, x + np.random.default_rng(0).lognormal(size=100))
    assert "far from normal" in repr(skewed.exceedance(POPULATION, above=5))


X, Y = pairs(10)


@pytest.mark.parametrize(
    ("cheap", "exact", "message"),
    [
        (X, Y[:9], "10 rows and exact has 9"),
        (np.where(np.arange(10) == 3, np.nan, X), Y, r"cheap\[3\] is nan"),
        (X, np.append(Y[:9], np.inf), r"exact\[9\] is inf"),
        (np.column_stack([X, np.full(10, 0.1)]), Y, r"cheap\[:, 1\] is constant"),
        (X, np.zeros(10), "exact is constant"),
        (X[:4], Y[:4], "at least 5 pairs"),
        (X, np.column_stack([Y, Y]), "one number a run"),
        (np.zeros((2, 30)), np.zeros(30), "transpose"),
        ([], [], "shape"),
    ],
)
def test_bad_pairs_are_refused(cheap, exact, message):
    with pytest.raises(ValueError, match=message):
        uq.fit_multifidelity(cheap, exact)


@pytest.mark.parametrize(
    ("population", "options", "message"),
    [
        (np.ones((9, 2)), {"above": 1}, "one column for each"),
        ([0, np.nan], {"above": 1}, "is nan"),
        (X, {}, "exactly one of"),
        (X, {"above": 1, "weights": np.ones(9)}, "one a sample"),
        (X, {"above": 1, "weights": np.full(10, 1e-3)}, "only a tail"),
        (CHEAP, {"above": 1, "weights": [1]}, "weights go with"),
        (CHEAP.map(lambda x: np.where(x > 2, np.nan, x)), {"above": 1}, "must give a number"),
    ],
)
def test_a_bad_population_is_refused(fit, population, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit.exceedance(population, **options)


def test_control_variates_beat_counting_and_admit_when_they_saw_nothing():
    rng, found, counted = np.random.default_rng(0), [], []
    for _ in range(200):
        x = rng.standard_normal(100)
        y = rng.normal(0.99 * x, np.sqrt(1 - 0.99**2))
        found.append(control_variates(x, y, POPULATION[10::20], above=0.5))
        counted.append(np.mean(y > 0.5))
    estimates = [each.probability for each in found]
    assert np.mean(estimates) == pytest.approx(stats.norm.sf(0.5), abs=0.006)
    assert np.std(estimates) < 0.6 * np.std(counted)
    assert all(holds(each, stats.norm.sf(0.5), 0.99) for each in found)
    assert control_variates(x, y, POPULATION, above=4).interval()[1] > 0.03


def test_the_fit_and_its_estimate_draw(fit):
    assert len(fit.plot().axes) == 3
    assert len(fit.exceedance(POPULATION, above=3).plot().axes) == 3


def test_a_tables_columns_are_matched_by_name():
    runs = pd.DataFrame(np.random.default_rng(0).normal([1, 9], size=(20, 2)), columns=["a", "b"])
    fit = uq.fit_multifidelity(runs, runs.a + np.sin(runs.b), particles=100, rng=0)
    same, swapped = (fit.exceedance(each, above=1) for each in (runs, runs[["b", "a"]]))
    assert same.probability == swapped.probability
    with pytest.raises(ValueError, match=r"cheap models are \['a', 'b'\]"):
        fit.predict(runs.rename(columns={"b": "c"}))
