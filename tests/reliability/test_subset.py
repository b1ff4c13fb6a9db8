import pickle

import numpy as np
import pytest
from scipy import stats

import ucqlab as uq
from ucqlab.evaluation import Event, LimitState
from ucqlab.reliability.levels import subset_levels
from ucqlab.reliability.problems import PROBLEMS
from ucqlab.reliability.samplers import SAMPLERS
from ucqlab.reliability.subset import subset_estimate

IDENTITY = uq.Model(lambda x: x, x=uq.normal(0, 1))
LINEAR = uq.Model(lambda x: x.sum(axis=1) / np.sqrt(10), x=uq.StandardNormal(10))
PLANE = uq.Model(lambda x: x.sum(axis=1) / np.sqrt(2), x=uq.StandardNormal(2))


def covered(estimates, exact):
    return np.mean([low <= exact <= high for low, high in (e.interval() for e in estimates)])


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
    assert covered(estimates, exact) >= 0.88


def test_a_plateau_that_few_samples_leave_is_not_biased():
    model = IDENTITY.map(lambda x: np.minimum(1, 3.5 - x))
    runs = [uq.subset_simulation(model, below=0, samples_per_level=100, rng=k) for k in range(300)]
    assert np.mean([run.probability for run in runs]) == pytest.approx(stats.norm.sf(3.5), rel=0.2)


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


def test_the_default_interval_covers_the_benchmark_problems():
    shares = [
        covered(
            [uq.subset_simulation(problem.model, below=0, rng=seed) for seed in range(50)],
            problem.exact,
        )
        for name, problem in PROBLEMS.items()
        if name != "misleading"
    ]
    assert min(shares) >= 0.84
    assert 0.92 <= np.mean(shares) <= 0.98


@pytest.mark.parametrize("samples", [20, 100])
def test_few_samples_give_an_interval_as_wide_as_it_should_be(samples):
    estimates = [
        uq.subset_simulation(LINEAR, above=3.5, samples_per_level=samples, rng=seed)
        for seed in range(150)
    ]
    assert covered(estimates, stats.norm.sf(3.5)) >= 0.9


def test_few_ancestors_are_called_unreliable():
    few = uq.subset_simulation(LINEAR, above=5, samples_per_level=30, rng=0)
    assert few.ancestors < 3
    assert "unreliable" in str(few)
    assert "Raise samples_per_level" in str(few)
    assert uq.subset_simulation(LINEAR, above=3, rng=0).reliable
    assert "more chains" in str(uq.subset_simulation(LINEAR, above=3, chains=1, rng=0))


@pytest.mark.parametrize("chains", [1, 20, None])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_sampler_finds_the_exact_level_probabilities(sampler, chains):
    estimate = uq.subset_simulation(
        PLANE,
        above=2,
        thresholds=[0.5, 1.2],
        samples_per_level=8000,
        sampler=sampler,
        step=0.9,
        chains=chains,
        count="calls",
        rng=0,
    )
    table = estimate.level_table()
    covs = np.array([estimate.at(threshold).cov for threshold in table.threshold])
    assert (abs(table.probability / stats.norm.sf(table.threshold) - 1) < 4 * covs).all()
    assert table.threshold.tolist() == [0.5, 1.2, 2]
    assert (table.calls == 8000).all()
    assert table.calls.sum() == estimate.calls
    assert estimate.cov < 0.12


@pytest.mark.parametrize(
    "options",
    [
        {"chains": 1, "sampler": "metropolis_hastings", "step": 1, "count": "calls"},
        {"chains": 20},
    ],
    ids=["one chain", "twenty chains"],
)
def test_with_few_chains_the_stated_error_is_the_real_one(options):
    exact = stats.norm.sf(2)
    estimates = [
        uq.subset_simulation(LINEAR, above=2, thresholds=[1], rng=seed, **options)
        for seed in range(60)
    ]
    found = np.array([each.probability for each in estimates])
    assert abs(found.mean() - exact) < 4 * stats.sem(found)
    assert found.std() / exact == pytest.approx(np.mean([e.cov for e in estimates]), rel=0.3)
    limits = np.array([each.thesis_interval() for each in estimates])
    assert np.mean((limits[:, 0] <= exact) & (exact <= limits[:, 1])) >= 0.8


@pytest.mark.parametrize("chains", [1, None])
def test_no_solve_follows_a_refusal(chains):
    seen = []
    model = uq.Model(lambda x: (seen.append(x), x[:, 0])[1], x=uq.StandardNormal(100))
    estimate = uq.subset_simulation(
        model, above=2, thresholds=[1], sampler="metropolis_hastings", chains=chains, rng=0
    )
    assert len(np.unique(np.vstack(seen), axis=0)) == estimate.calls < 1400
    assert len(estimate.levels[1].score) == 1000


@pytest.mark.parametrize("chains", [1, None])
@pytest.mark.parametrize("count", ["states", "calls"])
def test_a_sampler_that_never_moves_ends_and_is_not_trusted(chains, count):
    estimate = uq.subset_simulation(
        LINEAR,
        above=6,
        samples_per_level=50,
        sampler=lambda z, step, rng: z,
        step=1,
        chains=chains,
        count=count,
        rng=0,
    )
    assert (estimate.probability, estimate.calls) == (0, 50)
    assert estimate.interval()[1] > stats.norm.sf(6)


def test_a_students_sampler_may_change_its_input():
    def in_place(z, step, rng):
        z *= np.sqrt(1 - step**2)
        z += step * rng.standard_normal(z.shape)
        return z

    theirs = uq.subset_simulation(LINEAR, above=3, sampler=in_place, rng=0)
    assert theirs.probability == pytest.approx(
        uq.subset_simulation(LINEAR, above=3, rng=0).probability
    )


def test_a_threshold_that_nothing_passes_gives_a_bound():
    estimate = uq.subset_simulation(IDENTITY, above=9, thresholds=[1, 8], rng=0)
    assert estimate.probability == 0
    assert estimate.interval()[1] == pytest.approx(stats.norm.sf(1), rel=0.3)
    assert "nearest run" in str(estimate)


@pytest.mark.parametrize(("side", "sign"), [("above", 1), ("below", -1)])
def test_one_run_gives_the_whole_curve(side, sign):
    estimate = uq.subset_simulation(LINEAR, **{side: sign * 4}, samples_per_level=10_000, rng=0)
    thresholds = sign * np.array([-1, 0, 1.5, 3, 4])
    each = [estimate.at(threshold) for threshold in thresholds]
    found = np.array([e.probability for e in each])
    assert (abs(found / stats.norm.sf(sign * thresholds) - 1) < [4 * e.cov for e in each]).all()
    np.testing.assert_allclose(estimate.exceedance(thresholds), found)
    assert (each[0].calls, each[-1].calls) == (10_000, estimate.calls)
    assert estimate.thresholds[-1] == sign * 4

    z, response, weights = estimate.weighted_samples()
    np.testing.assert_allclose(LINEAR.evaluate(z), response)
    assert weights.sum() == pytest.approx(1)
    assert weights @ response**2 == pytest.approx(1, abs=0.05)
    assert weights[sign * response > 4].sum() == pytest.approx(estimate.probability)


def test_a_run_can_be_wound_back():
    options = {"thresholds": [1], "chains": 1, "count": "calls", "rng": 0}
    estimate = uq.subset_simulation(LINEAR, above=2, samples_per_level=[3000, 2000], **options)
    assert estimate.after(5000).probability == estimate.probability
    early = estimate.after(500, first=3000)
    stopped = uq.subset_simulation(LINEAR, above=2, samples_per_level=[3000, 500], **options)
    assert (early.probability, early.cov, early.calls) == (stopped.probability, stopped.cov, 3500)


@pytest.mark.parametrize("budget", [1000, 2500, 6000])
@pytest.mark.parametrize("model", [LINEAR, LINEAR.map(np.zeros_like)], ids=["slope", "plateau"])
def test_the_levels_keep_to_a_budget(model, budget):
    state = LimitState(model, Event(above=8))
    levels = list(subset_levels(state, 1000, 0.1, np.random.default_rng(0), budget=budget))
    estimate = subset_estimate(state, levels)
    assert budget / 2 <= estimate.calls <= budget
    assert estimate.probability == 0


def test_an_estimate_pickles_without_its_model():
    estimate = uq.subset_simulation(LINEAR, above=3, rng=0)
    assert repr(pickle.loads(pickle.dumps(estimate)).at(2)) == repr(estimate.at(2))


@pytest.mark.parametrize(
    ("model", "event"),
    [
        (LINEAR, {"above": 3}),
        (IDENTITY.map(lambda x: 1 + x**2), {"below": 0}),
        (IDENTITY, {"below": 5000}),
        (IDENTITY.map(lambda x: np.where(x > 3, np.inf, -np.inf)), {"above": 0}),
    ],
    ids=["linear", "impossible", "certain", "infinite"],
)
def test_it_draws_and_tabulates_itself(model, event):
    estimate = uq.subset_simulation(model, **event, rng=0)
    assert len(estimate.plot().axes) == 2
    assert estimate.to_frame()["levels"][0] == len(estimate.level_table())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"thresholds": [2, 1]}, "rises towards"),
        ({"thresholds": [60, 80]}, "in its units"),
        ({"thresholds": [1, np.nan]}, "thresholds"),
        ({"sampler": "metropolis"}, "metropolis_hastings"),
        ({"sampler": lambda z, step, rng: z[0]}, "shape of z"),
        ({"step": 2}, "at most 1"),
        ({"step": "auto"}, "adaptive"),
        ({"chains": 0}, "chains"),
        ({"count": "solves"}, "calls"),
        ({"samples_per_level": [1000, 5]}, "samples_per_level"),
        ({"samples_per_level": []}, "samples_per_level"),
        ({"samples_per_level": 10**9}, "Lower samples_per_level"),
        ({"level_probability": 10}, "level_probability"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        uq.subset_simulation(LINEAR, above=3, rng=0, **options)
