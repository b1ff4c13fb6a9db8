"""Checks for planning and filtering."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.decisions import HiddenMarkovModel, inspection_and_repair
from ucqlab.decisions.maintenance import GIRDER


@exercise
def two_years(probability: float) -> str:
    """The chance that a worn girder fails within two years."""
    exact = np.linalg.matrix_power(GIRDER, 2)[1, -1]
    require(close(probability, exact, rel=0.01), "Which conditions must it pass through, and when?")
    return "It is an entry of the matrix squared; the n-th power looks n years ahead."


@exercise
def filter_step(function: Callable[..., Any]) -> str:
    """One step of filtering."""
    rng = np.random.default_rng(0)
    belief, transition, sensor = (rng.dirichlet(np.ones(3), rows) for rows in (None, 3, 3))
    given = answered(function(belief, transition, sensor, 1))
    require(close(np.sum(given), 1, rel=1e-6), "A belief sums to one: divide by the total.")
    require(
        close(given, HiddenMarkovModel(belief, transition, sensor).filter([1])[1], rel=1e-6),
        "Age the belief first. Then weight it by the sensor's column for this report.",
    )
    return "However long the record, the last belief is all that you need to keep."


@exercise
def wrong_model(thousands: float) -> str:
    """The true cost of planning for too cheap a failure."""
    believed, true = (inspection_and_repair(inspection=3, repair=60, failure=f) for f in (100, 500))
    plan = believed.plan()
    exact = true.cost_of(plan.policy)[0]
    require(
        not close(thousands, plan.cost_to_go[0], rel=0.01),
        "That is what you expect to pay. Cost the same policy in the true process.",
    )
    require(close(thousands, exact, rel=0.01), "Plan with failure=100, then use process.cost_of.")
    return (
        f"You pay {exact:.0f}, where the right model's plan costs {true.plan().cost_to_go[0]:.0f}."
    )
