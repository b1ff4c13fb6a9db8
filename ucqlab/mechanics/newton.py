"""Newton's method for a batch of nonlinear problems: the package's one driver."""

from collections.abc import Callable

import numpy as np

from ucqlab.arguments import Booleans, Floats, Integers

_SEARCHES = 6
# The work at a step's end may be between these shares of that at its start.
_LEAST_WORK, _MOST_WORK = -0.1, 0.5


def newton(
    residual: Callable[[Integers, Floats], Floats],
    correction: Callable[[Integers, Floats, Floats], Floats],
    x: Floats,
    tolerance: Floats | float,
    *,
    iterations: int = 25,
) -> tuple[Booleans, Integers]:
    """Improve each row of `x`, in place, until the norm of its residual is within `tolerance`.

    Each sample iterates as it would alone. A step d is shortened where the work d·r that the
    residual does along it turns negative, which means that it has overshot.

    Args:
        residual: `residual(rows, x[rows])` gives the out-of-balance forces r, shaped as `x[rows]`.
        correction: `correction(rows, x[rows], r)` gives the step K⁻¹ r, where K = -∂r/∂x. It is
            called at the point where each of those rows last had its residual found.
        x: `(n, unknowns)` first guesses.
        tolerance: One number, or one a sample.
        iterations: The most corrections.

    Returns:
        Whether each sample converged, and the corrections that it took.
    """
    rows = np.arange(len(x))
    allowed = np.broadcast_to(np.square(tolerance), len(x))
    converged, taken = np.zeros(len(x), bool), np.zeros(len(x), np.intp)
    here = x.copy()
    r = residual(rows, here)
    # A sample that diverges overflows; it drops out as not converged.
    with np.errstate(all="ignore"):
        for iteration in range(iterations + 1):
            error = np.vecdot(r, r)
            going = (error > allowed[rows]) & (error < np.inf) & (iteration < iterations)
            if not going.all():
                x[rows], taken[rows], converged[rows] = here, iteration, error <= allowed[rows]
                rows, here, r = rows[going], here[going], r[going]
            if len(rows) == 0:
                break
            here, r = _search(residual, rows, here, r, correction(rows, here, r))
    return converged, taken


def _search(
    residual: Callable[[Integers, Floats], Floats],
    rows: Integers,
    start: Floats,
    r: Floats,
    step: Floats,
) -> tuple[Floats, Floats]:
    """The point along each step where the work d·r is near zero, and its residual."""
    first_work, end = np.vecdot(step, r), start + step
    r = residual(rows, end)
    work = np.vecdot(step, r) / first_work
    open_ = np.flatnonzero((work < _LEAST_WORK) & (first_work > 0))
    if len(open_) == 0:
        return end, r
    # The secant rule within a bracket, kept away from its ends.
    low, high = np.zeros(len(open_)), np.ones(len(open_))
    low_work, high_work = np.ones(len(open_)), work[open_]
    for _ in range(_SEARCHES):
        length = low + (high - low) * np.clip(low_work / (low_work - high_work), 0.15, 0.85)
        end[open_] = start[open_] + length[:, None] * step[open_]
        r[open_] = found = residual(rows[open_], end[open_])
        work = np.vecdot(step[open_], found) / first_work[open_]
        low, low_work = np.where(work > 0, [length, work], [low, low_work])
        high, high_work = np.where(work > 0, [high, high_work], [length, work])
        far = (work < _LEAST_WORK) | (work > _MOST_WORK)
        open_, low, high, low_work, high_work = (
            each[far] for each in (open_, low, high, low_work, high_work)
        )
        if len(open_) == 0:
            break
    return end, r
