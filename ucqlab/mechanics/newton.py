"""Newton's method for a batch of nonlinear problems: the package's one driver."""

from collections.abc import Callable

import numpy as np

from ucqlab.arguments import Booleans, Floats, Integers

_SEARCHES = 4
_OVERSHOOT = 0.5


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
    residual does along it turns strongly negative, which means that it has overshot.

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
    """The point along each step, and its residual, by the secant rule on the work d·r."""
    first_work, length = np.vecdot(step, r), np.ones(len(rows))
    end = start + step
    r = residual(rows, end)
    for _ in range(_SEARCHES):
        ratio = np.vecdot(step, r) / first_work
        over = np.flatnonzero((ratio < -_OVERSHOOT) & (first_work > 0))
        if len(over) == 0:
            break
        length[over] *= np.maximum(1 / (1 - ratio[over]), 0.1)
        end[over] = start[over] + length[over, None] * step[over]
        r[over] = residual(rows[over], end[over])
    return end, r
