"""Integrals of exp(f) along a line, kept as logarithms so that a deep well cannot overflow."""

from collections.abc import Callable

import numpy as np
from scipy import special

from ucqlab.arguments import Floats

_NODES, _WEIGHTS = special.roots_legendre(8)
_WANTED, _ACCEPTED = 1e-6, 3e-3
TOO_SHARP = (
    "The density has features too narrow for its bounds. Lower beta, or draw the bounds closer "
    "around the solutions."
)


def gauss_panels(low: float, high: float, panels: int) -> tuple[Floats, Floats]:
    """The nodes and log weights of eight-point Gauss rules on equal panels."""
    half = (high - low) / (2 * panels)
    nodes = low + half * (2 * np.arange(panels)[:, None] + 1 + _NODES)
    return nodes.ravel(), np.tile(np.log(half * _WEIGHTS), panels)


def log_integrals(
    energy: Callable[[Floats, Floats], Floats], x: Floats, bounds: tuple[float, float], panels: int
) -> Floats:
    """ln ∫ exp(-energy(y, x)) dy between the bounds, for each x."""
    y, log_weights = gauss_panels(*bounds, panels)
    found = []
    for part in np.array_split(x, 1 + min(len(x) - 1, len(x) * len(y) // 2**16)):
        terms = log_weights - energy(y, part[:, None])
        peak = np.maximum(terms.max(axis=1), -1e300)
        terms -= peak[:, None]
        with np.errstate(divide="ignore"):
            found.append(peak + np.log(np.exp(terms, out=terms).sum(axis=1)))
    return np.concatenate(found)


def converged(logarithms: Callable[[int], Floats], most_panels: int) -> Floats:
    """`logarithms(panels)`, with the panels doubled until it settles to six figures.

    A residual with a kink or a jump may never do so; at `most_panels`, 0.3% is accepted.
    """
    panels, current = 32, logarithms(32)
    while panels < most_panels:
        panels *= 2
        previous, current = current, logarithms(panels)
        if np.allclose(previous, current, rtol=0, atol=_WANTED):
            return current
    if not np.allclose(previous, current, rtol=0, atol=_ACCEPTED):
        raise ValueError(TOO_SHARP)
    return current
