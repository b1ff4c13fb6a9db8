"""Three small searches over a costly, smooth function of a few variables within bounds."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy import optimize

from ucqlab.arguments import Floats

type Function = Callable[[Floats], float]

_STEP = 2e-3


def _quadratic(function: Function, x: Floats) -> tuple[Floats, Floats]:
    """The gradient and Hessian, by central differences."""
    steps, middle = _STEP * np.eye(len(x)), function(x)
    ahead, behind = (np.array([function(x + sign * step) for step in steps]) for sign in (1, -1))
    bends = ahead + behind - 2 * middle
    hessian = np.diag(bends)
    for i, j in combinations(range(len(x)), 2):
        both = function(x + steps[i] + steps[j]) + function(x - steps[i] - steps[j]) - 2 * middle
        hessian[i, j] = hessian[j, i] = (both - bends[i] - bends[j]) / 2
    return (ahead - behind) / (2 * _STEP), hessian / _STEP**2


def descend(function: Function, x: Floats, bounds: Floats, tolerance: float) -> Floats:
    """Newton's method in a trust region, until it expects to gain less than `tolerance`.

    A likelihood has a long narrow ridge, where length and variance trade off. SciPy's
    quasi-Newton methods took three times the evaluations there, and sometimes stopped short.
    """
    low, high = bounds.T
    radius = 1.5
    for _ in range(40 if len(x) else 0):
        inside = np.clip(x, low + _STEP, high - _STEP)
        gradient, hessian = _quadratic(function, inside)
        gradient = gradient + hessian @ (x - inside)
        # What is pressed against a bound stays there, and must not bend the others' model.
        free = ~(((x <= low) & (gradient > 0)) | ((x >= high) & (gradient < 0)))
        if not free.any():
            break
        curvatures, axes = np.linalg.eigh(hessian[np.ix_(free, free)])
        roots = np.sqrt(np.maximum(abs(curvatures), 1e-4))
        matrix, target = roots[:, None] * axes.T, -(gradient[free] @ axes) / roots
        while True:
            box = np.maximum(low - x, -radius)[free], np.minimum(high - x, radius)[free]
            step = optimize.lsq_linear(matrix, target, box, method="bvls")
            expected, trial = target @ target / 2 - step.cost, x.copy()
            trial[free] += step.x
            trial = np.where(trial < low + 1e-9, low, np.where(trial > high - 1e-9, high, trial))
            gain = function(x) - function(trial)
            if expected < tolerance:
                return trial if gain > 0 else x
            if gain > 0.1 * expected:
                break
            radius = abs(step.x).max() / 3
        # A small step that went as the model said has all but arrived.
        if abs(gain - expected) < tolerance and abs(step.x).max() < 0.1 * radius:
            return trial
        x, radius = trial, min(2 * radius, 3)
    return x


def crossing(distance: Callable[[float], float], wanted: float, room: float) -> float | None:
    """The step at which `distance`, 0 at first and rising, reaches `wanted`, within `room`."""
    if room < 1e-6:
        return None
    known = {0.0: 0.0}

    def excess(step: float) -> float:
        if step not in known:
            known[step] = distance(step)
        # Near enough counts as a root, which stops the search.
        return 0.0 if abs(known[step] - wanted) < 0.015 else known[step] - wanted

    inside, step = 0.0, min(0.5, room)
    while excess(step) < 0:
        if step == room:
            return None
        inside, step = step, min(room, step * min(1.2 * wanted / max(known[step], 1e-9), 4))
    return float(optimize.brentq(excess, inside, step, xtol=1e-3))


def slice_step(
    log_density: Function, x: Floats, index: int, width: float, rng: np.random.Generator
) -> Floats:
    """Move one coordinate to a uniform point among those above a random level of the density."""
    level = log_density(x) - rng.exponential()
    low = x[index] - width * rng.random()
    high, trial = low + width, x.copy()
    while True:
        trial[index] = rng.uniform(low, high)
        if log_density(trial) >= level:
            return trial
        low, high = (trial[index], high) if trial[index] < x[index] else (low, trial[index])
