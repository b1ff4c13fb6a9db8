"""Checks for the surrogates of the heat equation."""

import math
from collections.abc import Callable
from typing import Any

from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.course.exercises.poisson_surrogates import fresh_fields, miss_of
from ucqlab.mechanics.diffusion import Heat


@exercise
def decay(fraction: float) -> str:
    """What ten backward Euler steps leave of the slowest mode."""
    rate = 2 * math.pi**2 * 0.02
    require(
        not close(fraction, math.exp(-10 * rate), rel=0.02),
        "That is the equation's exact answer. What does one backward Euler step do?",
    )
    require(
        not close(fraction, (1 - rate) ** 10, rel=0.02),
        "That is forward Euler. Take the right-hand side at the new time.",
    )
    # The tolerance admits the solver's own answer, whose mesh makes the decay a little faster.
    require(close(fraction, (1 + rate) ** -10, rel=0.12), "Each step divides u by 1 + 2π² Δt.")
    return "After 50 steps under a ten-millionth is left: the initial field is forgotten."


@exercise
def schedule(rate: Callable[[int], Any]) -> str:
    """The thesis's learning rate at each epoch."""
    for epoch, wanted in [(0, 1e-3), (19, 1e-3), (20, 1e-4), (59, 1e-5), (99, 1e-7)]:
        given = answered(rate(epoch))
        require(
            close(given, wanted, rel=1e-6),
            f"Epoch {epoch} should have {wanted:g}, not {given}. The rate falls in steps; try //.",
        )
    return "Large steps find the valley, and small ones reach its floor."


@exercise
def first_step(surrogate: Any) -> str:
    """A surrogate for the centre's temperature after one step."""
    plate = Heat(duration=0.02, steps=1)
    fields = fresh_fields(plate.nodes, "source", "initial")
    miss = miss_of(surrogate, fields, plate.at_centre(**fields)[:, 1])
    require(miss < 0.3, f"It misses by {miss:.0%}. Column 0 of a history is t = 0; use column 1.")
    require(miss < 0.05, f"It misses by {miss:.0%}. Try more samples or more epochs.")
    return f"It misses by {miss:.1%} on 1,000 new plates."
