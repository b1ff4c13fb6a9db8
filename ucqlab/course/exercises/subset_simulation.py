"""Checks for subset simulation from scratch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ucqlab.arguments import Floats
from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.reliability.problems import two_layers_exact


@exercise
def runs(count: float) -> str:
    """The model runs to reach 1e-8 with 1,000 samples a level and a tenth passing."""
    require(count not in (8000, 7200), "The first level costs 1,000. Later ones reuse 100 starts.")
    require(count == 1000 + 7 * 900, "How many tenths multiply to 10⁻⁸? Each is one level.")
    return "Each further zero costs 900 runs. Monte Carlo would need ten times as many in all."


@exercise
def thresholds(millimetres: ArrayLike) -> str:
    """Three thresholds that make four similar levels on the way to 130 mm."""
    values = np.asarray(millimetres, dtype=float)
    require(values.shape == (3,), "Give three thresholds, without the final 130.")
    require((np.diff([*values, 130]) > 0).all(), "They must rise, and stay below 130 mm.")
    beyond = np.array([1, *map(two_layers_exact, [*values, 130])])
    fractions = beyond[1:] / beyond[:-1]
    require(
        fractions.max() < 2 * fractions.min(),
        f"The shares that pass are {', '.join(f'{each:.1%}' for each in fractions)}. Read the "
        "thresholds off the exact curve, at equal steps down its logarithmic axis.",
    )
    return f"About {fractions.mean():.0%} pass each level, so no one level spoils the product."


@exercise
def sampler(function: Callable[[Floats, float, np.random.Generator], Any]) -> str:
    """A Markov move that keeps the standard normal distribution."""
    rng = np.random.default_rng(0)
    z = start = rng.standard_normal((5000, 2))
    for _ in range(50):
        z = np.asarray(answered(function(z.copy(), 0.8, rng)), dtype=float)
        require(z.shape == start.shape, "Return an array with the shape of z, a row a chain.")
    require(z.std() < 1.05, "The chains spread out. Moves away from 0 must sometimes be refused.")
    require(z.std() > 0.95, "The chains bunch at 0. Some moves away from it must be accepted.")
    require(
        close(z.mean(), 0, error=0.01) and stats.kstest(z.ravel(), "norm").pvalue > 1e-5,
        "The states are no longer standard normal. Is a step as likely as the step back?",
    )
    require(np.mean(z * start) < 0.5, "The chains hardly move.")
    return "Pass it to uq.subset_simulation as sampler=, and compare its cov with the default's."


@exercise
def repeats(fraction: float) -> str:
    """The fraction passing 80 mm in a short chain with repeated states."""
    require(
        not close(fraction, 1 / 4, rel=0.01), "A state counts each time that the chain is in it."
    )
    require(
        close(fraction, 1 / 8, rel=0.01),
        "Write out the chain, staying put whenever a proposal is 65 or less. It has 8 states.",
    )
    return "Chains stall most beside the threshold. Dropping the repeats would bias p upwards."
