"""Array types, and the checks that turn a bad argument into an error naming it and the fix."""

import inspect
import os
from annotationlib import Format
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import TypeAliasType, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Integers = NDArray[np.intp]
type Booleans = NDArray[np.bool_]
type Seed = int | np.random.Generator | None

_ALLOWED = os.environ.get("MEM_LIMIT", "")
MEMORY_LIMIT = (int(_ALLOWED) if _ALLOWED.isdigit() else 0) or 8e9
"""The most bytes that one request may ask for. JupyterHub, and so Binder, sets `MEM_LIMIT`."""
LARGEST = 1e100
"""The largest size of an argument: squares and products of larger ones overflow."""


def number(name: str, value: object) -> float:
    """Return `value` as a finite float."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be one number, not {value!r}.")
    if not -LARGEST <= value <= LARGEST:  # type: ignore[operator]
        raise ValueError(f"{name} must be finite, and under {LARGEST:g} in size, not {value}.")
    return float(value)


def positive(name: str, value: object) -> float:
    """Return `value` as a finite float above zero."""
    result = number(name, value)
    if result <= 0:
        raise ValueError(f"{name} must be above zero, not {result:g}.")
    return result


def between(name: str, value: object, low: float, high: float) -> float:
    """Return `value` as a float strictly between the limits."""
    result = number(name, value)
    if not low < result < high:
        raise ValueError(f"{name} must be above {low:g} and below {high:g}, not {result:g}.")
    return result


def count(name: str, value: object, *, least: int = 1, most: int = 10**12) -> int:
    """Return `value` as a whole number within the limits; 1e6 is accepted."""
    result = number(name, value)
    if not result.is_integer() or not least <= result <= most:
        raise ValueError(f"{name} must be a whole number from {least:,} to {most:,}, not {value}.")
    return int(result)


def choice(name: str, value: object, options: Collection[object] | TypeAliasType) -> None:
    """Require `value` to be one of the options, which may be given as an alias of a `Literal`."""
    if isinstance(options, TypeAliasType):
        options = get_args(options.__value__)
    if value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")


def signature(function: Callable[..., object]) -> inspect.Signature:
    """A user's function's arguments. Its annotations may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.STRING)


def floats(name: str, value: ArrayLike) -> Floats:
    """Return `value` as a float array, without a copy where it already is one."""
    try:
        if np.iscomplexobj(value) or value is None:
            raise TypeError("got None or complex values")
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must be a rectangular array of real numbers: {error}.") from None


def finite(name: str, value: ArrayLike) -> Floats:
    """Return `value` as a float array with no NaN, and nothing beyond `LARGEST`."""
    array = floats(name, value)
    if not (usable := abs(array) <= LARGEST).all():
        where = np.argwhere(~np.atleast_1d(usable))[0]
        bad = np.atleast_1d(array)[tuple(where)]
        wanted = f"one under {LARGEST:g}" if np.isfinite(bad) else "a finite number"
        raise ValueError(f"{name}{where.tolist()} is {bad}; remove it or give {wanted}.")
    return array


def points(name: str, value: ArrayLike) -> Floats:
    """Return coordinates as a finite `(n, d)` array; a flat array is `n` points on a line."""
    array = finite(name, value)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or array.size == 0 or array.shape[1] > 3:
        raise ValueError(
            f"{name} must have shape (n, d), one row a point, with d from 1 to 3; got "
            f"{array.shape}. If the points are in columns, pass the transpose."
        )
    return array


def batch(name: str, value: ArrayLike, width: int) -> Floats:
    """Return `value` as an `(n, width)` array."""
    array = floats(name, value)
    if array.ndim != 2 or array.shape[1] != width:
        raise ValueError(
            f"{name} must have shape (n, {width}), one row a sample; got {array.shape}."
        )
    return array


def generator(rng: Seed) -> np.random.Generator:
    """Return the generator for a seed; `None` gives a fresh one."""
    is_seed = isinstance(rng, Integral) and int(rng) >= 0
    if not (is_seed or rng is None or isinstance(rng, np.random.Generator)):
        raise ValueError(f"rng must be a whole number from 0 or a numpy Generator, not {rng!r}.")
    return np.random.default_rng(rng)


def require_memory(what: str, *, doubles: float, fix: str) -> None:
    """Refuse at once a request that would hold more than `MEMORY_LIMIT` bytes."""
    if 8 * doubles > MEMORY_LIMIT:
        raise MemoryError(
            f"{what} needs {8 * doubles / 1e9:,.1f} GB, over the limit of "
            f"{MEMORY_LIMIT / 1e9:.3g} GB. {fix}"
        )
