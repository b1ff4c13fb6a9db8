import numpy as np
import pytest
from scipy import stats

import ucqlab as uq
from ucqlab.multifidelity import Study, sample_cheap
from ucqlab.multifidelity.active import expected_gain

INPUT = uq.StandardNormal(2)
CHEAP = uq.Model(lambda z: 7 - z[:, 0], z=INPUT)  # falls as the expensive output rises
EXACT = uq.Model(lambda z: z @ [0.96, 0.28], z=INPUT)
QUICK = {"particles": 200, "cheap_samples": 50_000, "rng": 0}


def holds(estimate, exact):
    low, high = estimate.interval(0.999)
    return low < exact < high


@pytest.mark.parametrize(("event", "exact"), [({"above": 3}, 1.35e-3), ({"below": -5}, 2.87e-7)])
def test_it_spends_the_budget_on_distinct_inputs_and_finds_the_probability(event, exact):
    seen = []
    counted = EXACT.map(lambda y: seen.append(y) or y)
    estimate = uq.multifidelity_probability(CHEAP, counted, budget=42, batch=8, **event, **QUICK)
    assert [len(each) for each in seen] == [8, 8, 8, 8, 8, 2]
    assert estimate.calls == 42
    assert len(np.unique(np.concatenate(seen))) > 38  # a Markov chain repeats some states
    assert estimate.cheap_calls >= 50_000
    assert estimate.reliable
    assert holds(estimate, exact)
    assert estimate.cov < 0.8
    np.testing.assert_allclose(EXACT.evaluate(estimate.failures.z), estimate.failures.response)


def test_active_runs_give_a_far_narrower_interval_than_random_ones():
    active, random = (
        uq.multifidelity_probability(CHEAP, EXACT, above=3, budget=40, design=design, **QUICK)
        for design in ("active", "random")
    )
    assert active.cov < random.cov / 2
    assert np.median(7 - active.fit.cheap) > 2


def test_it_finds_failure_in_both_tails():
    folded = uq.Model(lambda z: z[:, 0] ** 2 + 0.3 * z[:, 1], z=INPUT)
    estimate = uq.multifidelity_probability(CHEAP, folded, above=9, budget=40, batch=2, **QUICK)
    assert holds(estimate, 2.73e-3)
    assert estimate.cov < 0.3


def test_a_second_cheap_model_that_sees_the_rest_needs_few_runs():
    rest = uq.Model(lambda z: z[:, 1], z=INPUT)
    estimate = uq.multifidelity_probability([CHEAP, rest], EXACT, above=2.5, budget=10, **QUICK)
    assert holds(estimate, stats.norm.sf(2.5))
    assert estimate.cov < 0.1


def test_the_gain_matches_the_linear_normal_formula():
    f = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
    noise = np.tile([0.5, 1.0, 3.0], (4000, 1))
    gain = expected_gain(np.exp(f / 2 - 9), np.tile(f[:, None], 3), noise)
    np.testing.assert_allclose(gain, 1 / (1 + noise[0] ** 2), rtol=0.15)


def test_the_inputs_of_a_cheap_run_can_be_had_again():
    wide = uq.Model(lambda z: z.sum(axis=1), z=uq.StandardNormal(5000))
    runs, rows = sample_cheap(wide, 500, rng=0), np.array([0, 208, 209, 499])
    np.testing.assert_allclose(wide.evaluate(runs.normals(rows)), runs.values[rows, 0])


def test_looking_at_a_study_does_not_change_it():
    study = Study(CHEAP, EXACT, above=2, **QUICK)
    while len(study.y) < 8:
        study.run()
        looked = study.estimate()
    unseen = uq.multifidelity_probability(CHEAP, EXACT, above=2, budget=8, **QUICK)
    assert looked.probability == unseen.probability


def test_a_failed_run_names_its_cause_and_keeps_the_others():
    broken = EXACT.map(lambda y: np.where(y == y.max(), np.inf, y))
    with pytest.raises(ValueError, match="returned inf") as caught:
        uq.multifidelity_probability(CHEAP, broken, above=3, budget=20, **QUICK)
    kept = {}
    exec(caught.value.__notes__[0].split(": ")[1].replace("], exact", "]; exact"), kept)
    assert len(kept["cheap"]) == len(kept["exact"]) == 4


def never(**inputs):
    raise AssertionError("An expensive run was wasted.")


ONE = uq.normal(0, 1)


@pytest.mark.parametrize(
    ("cheap", "options", "message"),
    [
        (uq.Model(lambda a: a, a=ONE), {}, "same random inputs"),
        (uq.Model(lambda a, b: a, b=ONE, a=ONE), {}, "in one order"),
        (uq.Model(lambda a, b: 0 * a, a=ONE, b=ONE), {}, "constant"),
        (np.ones(10), {}, "must be a uq.Model"),
        ([], {}, "must be a uq.Model"),
        (CHEAP, {"budget": 3}, "budget"),
        ([CHEAP] * 3, {"budget": 6}, "budget"),
        (CHEAP, {"design": "best"}, "design"),
        (CHEAP, {"prior": "slides"}, "prior"),
    ],
)
def test_bad_input_is_refused_before_any_expensive_run(cheap, options, message):
    exact = uq.Model(never, a=ONE, b=ONE)
    with pytest.raises((ValueError, TypeError), match=message):
        uq.multifidelity_probability(cheap, exact, **{"above": 1, "budget": 10} | options)
