"""A user's arrays as the rows that a network takes, and back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats

_UNNAMED = ""
_RIDGES = np.logspace(-12, 3, 46)
_WIDEST_LINEAR_FIT = 4000


def _by_name(x: Any) -> dict[str, Any]:
    """A dict or a DataFrame by its names, or one array under no name."""
    if isinstance(x, Mapping) or hasattr(x, "columns"):
        return {str(name): x[name] for name in getattr(x, "columns", x)}
    return {_UNNAMED: x}


@dataclass(frozen=True)
class Layout:
    """The shape of one sample of each input, and the value of each that is a single number."""

    shapes: dict[str, tuple[int, ...]]
    constants: dict[str, float]

    @classmethod
    def of(cls, x: Any) -> "Layout":
        """The layout of an array `(n, ...)`, or of a dict or DataFrame of them."""
        arrays = {name: arguments.finite(name or "x", each) for name, each in _by_name(x).items()}
        shapes = {name: each.shape[1:] for name, each in arrays.items() if each.ndim}
        if not sum(map(math.prod, shapes.values())):
            raise ValueError("x must hold an array with one row a sample, or a dict of them.")
        return cls(shapes, {name: float(each) for name, each in arrays.items() if not each.ndim})

    @property
    def width(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def columns(self, x: Any) -> list[Floats]:
        """Each input as `(n, k)`, from inputs like those that the layout was made from."""
        given = _by_name(x)
        for name in given.keys() & self.constants.keys():
            if not np.all(arguments.floats(name, given.pop(name)) == self.constants[name]):
                raise ValueError(
                    f"{name} was {self.constants[name]:g} in every training sample, so the "
                    "surrogate knows nothing of other values."
                )
        if len(given) == len(self.shapes) == 1 and _UNNAMED in {*given, *self.shapes}:
            given = dict(zip(self.shapes, given.values(), strict=True))
        if given.keys() != self.shapes.keys():
            wanted, got = (", ".join(each) or "one unnamed array" for each in (self.shapes, given))
            raise TypeError(
                f"The surrogate was trained on {wanted}, and got {got if given else 'nothing'}. "
                "Give just those, by name; to pass a constant too, put it in x when you train."
            )
        parts = []
        for name, shape in self.shapes.items():
            array = arguments.floats(name or "x", given[name])
            is_column = math.prod(shape) == 1 and array.shape[1:] in ((), (1,))
            if array.ndim == 0 or (array.shape[1:] != shape and not is_column):
                raise ValueError(
                    f"{name or 'x'} must have shape {str(('n', *shape)).replace(chr(39), '')}, one "
                    f"row a sample, as in training; got {array.shape}."
                )
            parts.append(array.reshape(len(array), math.prod(shape)))
        if len(counts := [len(part) for part in parts]) > 1 and len(set(counts)) > 1:
            raise ValueError(
                f"The inputs ({', '.join(self.shapes)}) must have the same number of samples; "
                f"got {counts}."
            )
        return parts


def spread_of(columns: Floats) -> Floats:
    """Each column's standard deviation, or zero where it is only rounding."""
    spread = columns.std(axis=0)
    return np.where(spread > 1e-13 * np.abs(columns).max(axis=0), spread, 0)


def _ridge(x: Floats, y: Floats) -> Floats:
    """Slopes for centred data, shrunk by the ridge with the least leave-one-out error (GCV)."""
    values, vectors = np.linalg.eigh(x.T @ x)
    values, projected = values.clip(0), vectors.T @ (x.T @ y)
    inverses = 1 / (values + len(x) * _RIDGES[:, None])
    explained = (2 * inverses - values * inverses**2) @ (projected**2).sum(axis=1)
    freedom = np.maximum(len(x) - 2 - inverses @ values, 1e-9)
    score = np.maximum((y**2).sum() - explained, 1e-12 * y.size) / freedom**2
    return np.asarray(vectors @ (inverses[score.argmin(), :, None] * projected))


@dataclass(frozen=True)
class Scaling:
    """y = y_mean + s @ slopes + y_scale · network(s), where s = (x - x_mean) · x_factor."""

    x_mean: Floats
    x_factor: Floats
    y_mean: Floats
    y_scale: Floats
    slopes: Floats

    @classmethod
    def identity(cls, inputs: int, outputs: int) -> "Scaling":
        """The network sees the data as they are."""
        zeros, ones = np.zeros, np.ones
        return cls(zeros(inputs), ones(inputs), zeros(outputs), ones(outputs), zeros((0, outputs)))

    @classmethod
    def fit(cls, x: Floats, y: Floats) -> "Scaling":
        """Standardise, and take out a linear fit. A column that never varies is left out."""
        x_mean, y_mean, x_spread, y_spread = x.mean(0), y.mean(0), spread_of(x), spread_of(y)
        x_factor = 1 / np.where(x_spread, x_spread, np.inf)
        scaled, target = (
            (x - x_mean) * x_factor,
            (y - y_mean) / np.where(y_spread, y_spread, np.inf),
        )
        slopes = np.zeros((0, y.shape[1]))
        if x.shape[1] <= _WIDEST_LINEAR_FIT:
            slopes = _ridge(scaled, target)
            target = target - scaled @ slopes
        return cls(x_mean, x_factor, y_mean, y_spread * target.std(axis=0), slopes * y_spread)

    def inputs(self, x: Floats) -> Floats:
        """What the network is given."""
        return (x - self.x_mean) * self.x_factor

    def _trend(self, scaled: Floats) -> Floats:
        return self.y_mean + scaled[:, : len(self.slopes)] @ self.slopes

    def targets(self, scaled: Floats, y: Floats) -> Floats:
        """What the network should return."""
        return (y - self._trend(scaled)) / np.where(self.y_scale, self.y_scale, np.inf)

    def outputs(self, scaled: Floats, returned: Floats) -> Floats:
        """y, from what the network returned."""
        return self._trend(scaled) + self.y_scale * returned
