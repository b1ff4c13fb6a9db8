import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ucqlab.decisions import Decision, MarkovDecisionProcess, inspection_and_repair, q_learning
from ucqlab.decisions.maintenance import GIRDER

seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from([math.inf, 3.0]))
def test_at_a_fee_equal_to_its_value_the_best_rule_for_a_test_breaks_even(seed, tolerance):
    rng = np.random.default_rng(seed)
    prior, costs = rng.dirichlet(np.ones(3)), 10 * rng.random((3, 3))
    test = rng.dirichlet(np.ones(4), 3)
    decision = Decision(prior, costs, tolerance)
    fee = decision.value_of_information(test)

    def utility(cost):
        return -cost if tolerance == math.inf else -np.exp(cost / tolerance)

    def worth(rule):
        return (prior[:, None] * test * utility(costs[list(rule)].T + fee)).sum()

    best = max(map(worth, itertools.product(range(3), repeat=4)))
    assert best == pytest.approx((utility(costs) @ prior).max())
    assert worth(decision.best_after(test)) == pytest.approx(best)
    assert 0 <= fee <= decision.value_of_information() + 1e-12


def test_a_result_that_cannot_occur_is_harmless():
    decision = Decision([1, 0], [[1, 9], [2, 2]], risk_tolerance=0.001)
    assert decision.value_of_information() == 0
    assert decision.best_after(np.eye(2)).tolist() == [0, 0]


def random_process(seed):
    rng = np.random.default_rng(seed)
    return MarkovDecisionProcess(rng.dirichlet(np.ones(4), (3, 4)), rng.random((3, 4, 4)), 0.9)


@given(seeds)
def test_planning_finds_the_best_of_all_policies_and_the_limit_of_value_iteration(seed):
    process = random_process(seed)
    best = np.min([process.cost_of(each) for each in itertools.product(range(3), repeat=4)], axis=0)
    np.testing.assert_allclose(process.plan().cost_to_go, best)
    cost = np.zeros(4)
    for _ in range(200):
        cost = process.look_ahead(cost).cost_to_go
    np.testing.assert_allclose(cost, best, rtol=1e-8)


def test_learning_by_trial_converges_to_the_plan():
    process = random_process(1)
    exact = process.plan().action_costs
    few, many = (abs(q_learning(process, n, rng=0).action_costs - exact).max() for n in (1e4, 1e6))
    assert many < min(0.02, few / 3)


def test_the_maintenance_process_costs_what_simulated_girders_cost():
    process = inspection_and_repair(inspection=3, repair=40, failure=500, longest_gap=4)
    policy = np.array([0, 0, 0, 0, 0, 1, 1, 1, 0, 2, 2, 2])
    rng, n = np.random.default_rng(0), 20_000
    true, seen, since = np.zeros((3, n), int)
    paid = np.zeros(n)
    for year in range(200):
        action = policy[4 * seen + since]
        true, seen, since = np.where(action == 2, 0, [true, seen, since])
        true = (np.cumsum(GIRDER, axis=1)[true] < rng.random((n, 1))).sum(axis=1)
        looked, failed = (action == 1) | (since == 3), true == 3
        paid += 0.95**year * (3 * looked + 40 * (action == 2) + 500 * failed)
        seen, since = np.where(looked, true, seen), np.where(looked, 0, since + 1)
        true, seen, since = np.where(failed, 0, [true, seen, since])
    assert process.cost_of(policy)[0] == pytest.approx(paid.mean(), abs=4 * paid.std() / n**0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Decision([0.5, 0.5], [[1, 2, 3]]), "2 states"),
        (lambda: Decision([0.5, 0.5], [[1, np.nan]]), "is nan"),
        (lambda: Decision([1], [[1]]).value_of_information([[0.5, 0.4]]), r"test\[0\] sum to 0.9"),
        (lambda: MarkovDecisionProcess([np.eye(2)], [[1, 1]], 1), "discount"),
        (lambda: MarkovDecisionProcess([np.ones((2, 2))], [[1, 1]], 0.5), r"\[0, 0\] sum to 2"),
        (lambda: random_process(0).cost_of([0, 1, 2, -1]), "from 0 to 2"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
