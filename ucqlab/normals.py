"""Standard normal numbers in bulk, on which most sampling waits."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ucqlab.arguments import Floats

# A compiled call costs as much as 2,000 numbers, and loading Numba as much as 20 million.
_WORTH_A_CALL, _WORTH_LOADING = 4000, 20_000_000
_drawn = 0


def _fill(rng: np.random.Generator, flat: Floats) -> None:
    for index in range(len(flat)):
        flat[index] = rng.standard_normal()


@cache
def _compiled_fill() -> Callable[[np.random.Generator, Floats], None]:
    from ucqlab.compiled import compiled

    return compiled(_fill)


def standard_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """The numbers of `rng.standard_normal(shape)`, which Numba's build draws 3 times as fast."""
    global _drawn  # noqa: PLW0603
    values = np.empty(shape)
    _drawn += values.size
    if values.size < _WORTH_A_CALL or _drawn < _WORTH_LOADING:
        return rng.standard_normal(out=values)
    with rng.bit_generator.lock:
        _compiled_fill()(rng, values.reshape(-1))
    return values
