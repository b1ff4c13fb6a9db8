"""Checks for the surrogates of the Poisson problem."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import ucqlab as uq
from ucqlab.arguments import Floats
from ucqlab.course.exercises import answered, close, exercise, require
from ucqlab.mechanics.diffusion import Poisson


def fresh_fields(nodes: Floats, *names: str, length: float = 0.5) -> dict[str, Floats]:
    """Samples of the conductivity, and of the named standard normal fields, for a check."""
    kernel, rng = uq.SquaredExponential(length), np.random.default_rng(5005)
    conductivity = uq.RandomField(kernel, nodes, stats.lognorm(0.25)).sample(1000, rng)
    normal = uq.RandomField(kernel, nodes)
    return {"coefficient": conductivity} | {name: normal.sample(1000, rng) for name in names}


def miss_of(surrogate: Any, fields: dict[str, Floats], truth: Floats) -> float:
    """A student's surrogate's root mean square error, over the truth's standard deviation."""
    require(hasattr(surrogate, "predict"), "Pass what uq.fit_surrogate returned.")
    predicted = surrogate.predict(**fields)
    require(predicted.shape == truth.shape, "It should predict one number for each sample.")
    return float(np.sqrt(np.mean((predicted - truth) ** 2)) / truth.std())


@exercise
def scaling(factor: float) -> str:
    """The change in u when g is doubled and f is tripled."""
    before, after = Poisson().at_centre([[1], [2]], [[1], [3]])
    require(not close(factor, 6, rel=0.01), "A better conductor carries heat away, and is cooler.")
    require(close(factor, after / before, rel=0.01), "K u = M f. What does each change do to it?")
    return "u is linear in f, and goes as 1/g."


@exercise
def expected_error(function: Callable[[int, float], Any]) -> str:
    """The integrated variance of a kernel density estimate."""
    for samples, bandwidth in [(1000, 0.0012), (50_000, 0.0008)]:
        given, exact = answered(function(samples, bandwidth)), 1 / (samples * bandwidth)
        require(not close(given, exact, rel=0.03), "That is right but for a constant factor.")
        require(
            close(given, exact / (2 * math.sqrt(math.pi)), rel=0.03),
            "It falls as 1/(N h). Section 2 gives the formula.",
        )
    return "Halving the bandwidth doubles the noise, so errors compare only at the same h."


@exercise
def hottest(surrogate: Any) -> str:
    """A surrogate for the plate's highest temperature."""
    plate = Poisson()
    fields = fresh_fields(plate.nodes, "source")
    miss = miss_of(surrogate, fields, plate.solve(**fields).max(axis=1))
    require(miss < 0.5, f"It misses by {miss:.0%}. Did you train it on the maximum?")
    require(miss < 0.15, f"It misses by {miss:.0%}. Try more samples or more epochs.")
    return f"It misses by {miss:.1%} on 1,000 new plates."
