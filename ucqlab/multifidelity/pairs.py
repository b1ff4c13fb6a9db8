"""Pairs of cheap and expensive outputs: their checks, and the plainest fit to them."""

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.multifidelity.population import cheap_outputs

MOST_PAIRS = 10_000


def fewest_pairs(cheap_models: int) -> int:
    """A plane takes k + 1 runs, and its noise three more."""
    return cheap_models + 4


def checked_pairs(
    cheap: ArrayLike, exact: ArrayLike, width: int | None = None
) -> tuple[Floats, Floats]:
    """Copies, as `(n, k)` and `(n,)`. Where k is known to be `width`, one pair may come bare."""
    y = np.atleast_1d(arguments.finite("exact", exact))
    if y.ndim != 1 and y.shape[1:] != (1,):
        raise ValueError(f"exact must have shape (n,), one number a run; got {y.shape}.")
    x = arguments.finite("cheap", cheap)
    x = cheap_outputs("cheap", x[None] if len(y) == 1 and x.shape == (width,) else x, width)
    if len(x) != len(y):
        raise ValueError(
            f"cheap has {len(x):,} rows and exact has {len(y):,}. Each row must be one input, run "
            "through both models. Further cheap runs go to .exceedance()."
        )
    return x.copy(), y.flatten()


def require_variation(name: str, outputs: Floats) -> None:
    """Refuse `(n, k)` outputs with a column that is constant, up to rounding."""
    for column in np.flatnonzero(np.ptp(outputs, axis=0) <= 1e-13 * abs(outputs).max(axis=0)):
        raise ValueError(
            f"{name}{f'[:, {column}]' if outputs.shape[1] > 1 else ''} is constant, "
            f"{outputs[0, column]:g} in every run, so nothing can be learnt from it. Use outputs "
            "that vary with the random inputs."
        )


def require_enough(x: Floats, y: Floats) -> None:
    """Refuse pairs that are too few, too many or constant."""
    if not fewest_pairs(x.shape[1]) <= len(y) <= MOST_PAIRS:
        raise ValueError(
            f"The fit needs at least {fewest_pairs(x.shape[1])} pairs of cheap and exact runs, and "
            f"at most {MOST_PAIRS:,}; got {len(y):,}."
        )
    require_variation("cheap", x)
    require_variation("exact", y[:, None])


class Plane:
    """The least-squares plane through `(n, k)` x and `(n,)` y, with the `scatter` about it."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self._middle, self._level, spread = x.mean(axis=0), y.mean(), np.ptp(x, axis=0)
        self.slopes = np.linalg.lstsq((x - self._middle) / spread, y - self._level)[0] / spread
        self.scatter = float(np.std(y - self(x)) + 1e-9 * np.ptp(y))

    def __call__(self, x: Floats) -> Floats:
        """`(n,)` its height at `(n, k)` points."""
        return np.asarray(self._level + (x - self._middle) @ self.slopes)
