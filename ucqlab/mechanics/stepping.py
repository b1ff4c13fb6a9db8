"""The rules that size each sample's load steps, and that decide when it has collapsed.

The steps are set by w = f·u, the work-conjugate of the load f: under a footing, its mean
settlement. The load factor λ is an unknown of each step, which ends at a set w or at the full load,
whichever comes first. So the steps shorten in load as the body softens, and pass a limit load
without trouble.

A step that does not converge is halved. Flow that is not associated can leave even a short step
with no solution that Newton's method finds. That step is retried with viscosity, which restores
one, and the body then rests until the stress beyond the yield surface has died away.
"""

from typing import Any, NamedTuple

import numpy as np

from ucqlab.compiled import compiled

PLATEAU = 1e-3
"""Collapse is a load that rises by less than this share while w doubles."""

LOADING, FINISHED, COLLAPSED, LOST = range(4)

PROGRESS = np.dtype(
    [
        ("status", np.intp),
        ("resting", np.intp),
        ("share", float),  # of w, by which the next step raises it
        ("viscosity", float),
        ("moving_viscosity", float),  # kept during a rest
        ("crept", float),  # the rise of w in the last step, if that was a creep
        ("least_work", float),  # the scale of steps while w is still near zero
        ("peak", float),
        ("risen_factor", float),  # λ and w when the load last rose by PLATEAU
        ("risen_work", float),
    ]
)

_FIRST_VISCOSITY, _MOST_VISCOSITY = 0.01, 0.9
_SHORTEST = 1 / 16
_EASY_ITERATIONS = 6
# The out-of-balance forces at which a rest ends, except under the full load.
_RESTED = 1e-3


class Settings(NamedTuple):
    """How closely a load path is followed.

    Attributes:
        growth: The greatest share by which one step raises w.
        tolerance: The norm of the out-of-balance forces, over that of the load.
        iterations: The most Newton corrections in one try at a step.
    """

    growth: float
    tolerance: float
    iterations: int


@compiled
def is_full(factor: float, most: float) -> bool:
    """Whether λ has reached its end, up to rounding."""
    return factor >= most * (1 - 1e-12)


@compiled
def advance(sample: Any, factor: float, work: float, most: float) -> float:
    """The most by which the next step may raise w. Under the full load, a rest is a creep."""
    if sample.resting and not is_full(factor, most):
        return 0.0
    return float(sample.share * max(work, sample.least_work))


@compiled
def after_failure(sample: Any, growth: float) -> None:
    """Make the next try easier, or give the sample up."""
    if sample.viscosity >= _MOST_VISCOSITY and sample.share <= growth * _SHORTEST:
        sample.status = LOST
    if sample.viscosity > 0 or sample.share <= growth / 4:
        raised = 4 * sample.viscosity if sample.viscosity > 0 else _FIRST_VISCOSITY
        sample.viscosity = min(raised, _MOST_VISCOSITY)
    if not sample.resting or sample.viscosity >= _MOST_VISCOSITY:
        sample.share = max(sample.share / 2, growth * _SHORTEST)


@compiled
def after_success(
    sample: Any,
    iterations: int,
    error: float,
    factor: float,
    work: float,
    most: float,
    settings: Settings,
) -> None:
    """Plan the next step. `error` is what the out-of-balance forces would be without viscosity."""
    if iterations <= _EASY_ITERATIONS:
        sample.viscosity /= 2 if iterations > _EASY_ITERATIONS // 2 else 4
    if not sample.resting:
        sample.moving_viscosity = sample.viscosity
        if iterations <= _EASY_ITERATIONS + 2:
            sample.share = min(2 * sample.share, settings.growth)
    sample.resting = error > (settings.tolerance if is_full(factor, most) else _RESTED)
    if sample.resting:
        return
    sample.viscosity, sample.peak = sample.moving_viscosity, max(sample.peak, factor)
    if is_full(factor, most):
        sample.status = FINISHED
    elif factor > sample.risen_factor * (1 + PLATEAU) + 1e-9:
        sample.risen_factor, sample.risen_work = factor, work
    elif work > 1.999 * max(sample.risen_work, sample.least_work):
        sample.status = COLLAPSED
