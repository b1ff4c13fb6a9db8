"""Checks for whether a surrogate is worth it."""

from collections.abc import Callable
from typing import Any

from scipy import stats

from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.course.exercises.poisson_surrogates import fresh_fields, miss_of
from ucqlab.mechanics.diffusion import Poisson


@exercise
def break_even(runs: float) -> str:
    """The runs that repay 500 solves of 10 s and 1,000 s of training."""
    require(not close(runs, 1000 / 10, rel=0.01), "The 500 training solves are part of the price.")
    require(close(runs, 6000 / 9.999, rel=0.01), "Divide the outlay by the saving on each run.")
    return "With a slow solver, the training solves are most of the cost."


@exercise
def tail_ratio(function: Callable[[float, float], Any]) -> str:
    """How a shrunken response changes a normal tail."""
    for shrink, threshold in [(0.95, 2.0), (0.95, 6.0), (0.8, 3.0)]:
        given, true = answered(function(shrink, threshold)), stats.norm.sf(threshold)
        require(
            not close(given, stats.norm.sf(threshold * shrink) / true, rel=0.01),
            "A surrogate that reads low passes the threshold less often, not more.",
        )
        require(
            close(given, stats.norm(scale=shrink).sf(threshold) / true, rel=0.01),
            "The surrogate's response is normal, with a standard deviation of shrink.",
        )
    return "The rarer the event, the more accurate the surrogate has to be."


@exercise
def versatile(surrogate: Any) -> str:
    """One surrogate for a short and a long correlation length."""
    plate, misses = Poisson(), []
    for length in (0.1, 2):
        fields = fresh_fields(plate.nodes, "source", length=length)
        misses.append(miss := miss_of(surrogate, fields, plate.at_centre(**fields)))
        require(miss < 0.1, f"At θ = {length} it misses by {miss:.0%}. Has it seen such fields?")
    return f"It misses by {misses[0]:.1%} at the short length and {misses[1]:.1%} at the long one."
