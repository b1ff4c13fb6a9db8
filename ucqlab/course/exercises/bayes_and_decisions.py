"""Checks for Bayes' rule and the value of information."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab.course.exercises import close, exercise, require
from ucqlab.decisions import Decision, posterior


@exercise
def flagged_weld(probability: float) -> str:
    """P(cracked | flagged)."""
    exact = posterior([0.995, 0.005], [0.04, 0.95])[1]
    require(
        not close(probability, 0.95, rel=0.015),
        "That is about P(flagged | cracked). Turn it round, using how rare cracks are.",
    )
    require(close(probability, exact, rel=0.04), "Of 10,000 welds, count the true and false flags.")
    return f"It is {exact:.3f}: nine flags in ten are false, even from a good scan."


@exercise
def second_test(thousands: float) -> str:
    """What a second, independent test of the ground adds."""
    decision = Decision([0.8, 0.2], [[100, 1000], [180, 430], [300, 300]])
    test = np.array([[0.90, 0.10], [0.15, 0.85]])
    one = decision.value_of_information(test)
    two = decision.value_of_information([np.outer(row, row).ravel() for row in test])
    require(not close(thousands, two, rel=0.01), "That is both tests. Take away the first's value.")
    require(
        close(thousands, two - one, rel=0.02),
        "For each kind of ground, the chance of a pair of results is the product of their chances.",
    )
    return f"The first test is worth {one:.0f}, and the second only {two - one:.1f}."


@exercise
def perfect_information(function: Callable[..., Any]) -> str:
    """The value of perfect information, for any table."""
    rng = np.random.default_rng(1)
    for actions, states in [(4, 4), (5, 3)]:
        prior, costs = rng.dirichlet(np.full(states, 5)), 100 * rng.random((actions, states))
        given, exact = function(prior, costs), Decision(prior, costs).value_of_information()
        require(not close(given, -exact, rel=1e-6), "Information lowers the cost: swap the terms.")
        require(
            close(given, exact, rel=1e-6),
            "Without it you average each row, then choose. With it you choose in each column.",
        )
    return "Information lets you swap the order of choosing and averaging."
