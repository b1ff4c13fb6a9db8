"""A user's arrays as the rows that a network takes, and back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats

_UNNAMED = ""
_LEAST_SKEWNESS = 0.3
_INPUT_LENGTH = 3


def _by_name(x: Any) -> dict[str, Any]:
    """A dict or a DataFrame by its names, or one array under no name."""
    if isinstance(x, Mapping) or hasattr(x, "columns"):
        return {str(name): x[name] for name in getattr(x, "columns", x)}
    return {_UNNAMED: x}


def unlearned(name: str, value: float) -> ValueError:
    """The error for a new value of an input that never varied."""
    return ValueError(
        f"{name} was {value:g} in every training sample, so the surrogate knows nothing of other "
        "values."
    )


@dataclass(frozen=True)
class Layout:
    """The shape of one sample of each input, and the value of each that is a single number."""

    shapes: dict[str, tuple[int, ...]]
    constants: dict[str, float]

    @classmethod
    def of(cls, x: Any) -> Layout:
        """The layout of an array `(n, ...)`, or of a dict or DataFrame of them."""
        arrays = {name: arguments.finite(name or "x", each) for name, each in _by_name(x).items()}
        shapes = {name: each.shape[1:] for name, each in arrays.items() if each.ndim}
        if not sum(map(math.prod, shapes.values())):
            raise ValueError("x must hold an array with one row a sample, or a dict of them.")
        return cls(shapes, {name: float(each) for name, each in arrays.items() if not each.ndim})

    @property
    def width(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    def name_of(self, column: int) -> str:
        """The input in this column of the network's rows."""
        return [
            (name or "x") + (f"[:, {', '.join(map(str, index))}]" if index else "")
            for name, shape in self.shapes.items()
            for index in np.ndindex(shape)
        ][column]

    def columns(self, x: Any) -> list[Floats]:
        """Each input as `(n, k)`, from inputs like those that the layout was made from."""
        given = _by_name(x)
        for name in given.keys() & self.constants.keys():
            if not np.all(arguments.floats(name, given.pop(name)) == self.constants[name]):
                raise unlearned(name, self.constants[name])
        if len(given) == len(self.shapes) == 1 and _UNNAMED in {*given, *self.shapes}:
            given = dict(zip(self.shapes, given.values(), strict=True))
        if given.keys() != self.shapes.keys():
            wanted, got = (", ".join(each) or "one unnamed array" for each in (self.shapes, given))
            raise TypeError(
                f"The surrogate was trained on {wanted}, and got {got if given else 'nothing'}. "
                "Give just those, by name; to pass a constant too, put it in x when you train."
            )
        parts = []
        given = {name: arguments.floats(name or "x", each) for name, each in given.items()}
        samples = max(len(each) if each.ndim else 0 for each in given.values())
        for name, shape in self.shapes.items():
            array = given[name]
            if array.ndim == 0 and samples:  # one value for every sample, as in a uq.Model
                array = np.broadcast_to(array, (samples, *shape))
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


def _skewness(columns: Floats) -> Floats:
    spread = spread_of(columns)
    scores = (columns - columns.mean(axis=0)) / np.where(spread, spread, np.inf)
    return np.asarray((scores * scores * scores).mean(axis=0))


def _logged(x: Floats, floor: Floats) -> Floats:
    """ln(x / floor) in the columns whose floor is above zero; below the floor, its tangent."""
    if not (chosen := floor > 0).any():
        return x
    least, out = floor[chosen], x.copy()
    ratio = x[:, chosen] / least
    logged = np.log(np.maximum(ratio, 1))
    if not ratio.min(initial=1) >= 1:
        logged += np.minimum(ratio - 1, 0)
    out[:, chosen] = logged
    return out


@dataclass(frozen=True)
class Scaling:
    """y = y_mean + y_scale · network((x - x_mean) · x_factor), with ln x where x_floor > 0."""

    x_floor: Floats
    x_mean: Floats
    x_factor: Floats
    y_mean: Floats
    y_scale: Floats

    @classmethod
    def identity(cls, inputs: int, outputs: int) -> Scaling:
        """The network sees the data as they are."""
        zeros, ones = np.zeros, np.ones
        return cls(zeros(inputs), zeros(inputs), ones(inputs), zeros(outputs), ones(outputs))

    @classmethod
    def fit(cls, x: Floats, y: Floats) -> Scaling:
        """Standardise each column, or its logarithm for an input that looks lognormal.

        The inputs are then scaled together, to a root mean square length of 3. An input that never
        varies is ignored, and such an output is returned exactly.
        """
        floor = np.maximum(x.min(axis=0) / 2, 0)
        skewness = _skewness(x)
        helps = (skewness > _LEAST_SKEWNESS) & (abs(_skewness(_logged(x, floor))) < skewness)
        floor = np.where(helps, floor, 0)
        spread = spread_of(x := _logged(x, floor))
        # One learning rate then suits three inputs and three hundred.
        length = _INPUT_LENGTH / math.sqrt(max(1, int(np.count_nonzero(spread))))
        factor = length / np.where(spread, spread, np.inf)
        return cls(floor, x.mean(axis=0), factor, y.mean(axis=0), spread_of(y))

    def inputs(self, x: Floats) -> Floats:
        """What the network is given."""
        return (_logged(x, self.x_floor) - self.x_mean) * self.x_factor

    def targets(self, y: Floats) -> Floats:
        """What the network should return."""
        return (y - self.y_mean) / np.where(self.y_scale, self.y_scale, np.inf)

    def outputs(self, returned: Floats) -> Floats:
        """y, from what the network returned."""
        return self.y_mean + self.y_scale * returned
