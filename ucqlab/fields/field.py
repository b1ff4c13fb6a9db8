"""What every field shares: it is a `Model` input whose samples have one `shape`."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.marginals import Marginal, is_distribution
from ucqlab.model import batch_size, draw_normals


class Field(ABC):
    """A map from `dimension` standard normals to a sample of the given `shape`."""

    shape: tuple[int, ...]

    @property
    @abstractmethod
    def dimension(self) -> int:
        """The number of standard normals that make one sample."""

    @abstractmethod
    def _values(self, normals: Floats) -> Floats:
        """`(n, points)` values for checked normals."""

    def _require_room(self, samples: int) -> None:
        arguments.require_memory(
            f"Keeping {samples:,} samples of {math.prod(self.shape):,} values",
            doubles=samples * math.prod(self.shape),
            fix="Draw them in batches from one numpy Generator.",
        )

    def from_normal(self, z: ArrayLike) -> Floats:
        """The field's values `(n, *shape)` for `(n, dimension)` standard normals."""
        normals = arguments.batch("z", z, self.dimension)
        self._require_room(len(normals))
        return self._values(normals).reshape(len(normals), *self.shape)

    def sample(self, samples: int, rng: Seed = None) -> Floats:
        """`(samples, *shape)` independent realisations. More samples extend the same ones."""
        samples, rng = arguments.count("samples", samples), arguments.generator(rng)
        self._require_room(samples)
        values = np.empty((samples, *self.shape))
        step = min(samples, batch_size(max(self.dimension, values[0].size)))
        for start in range(0, samples, step):
            drawn = draw_normals(min(step, samples - start), self.dimension, rng)
            values[start : start + step] = self.from_normal(drawn)
        return values


class Uniform(Field):
    """One value throughout: a number, or a draw from a distribution."""

    def __init__(self, value: Any, shape: tuple[int, ...], name: str) -> None:
        self.shape = shape
        self._marginal = Marginal(value, name) if is_distribution(value) else None
        self._value = arguments.number(name, self._marginal.median if self._marginal else value)

    @property
    def dimension(self) -> int:
        return 1 if self._marginal else 0

    def _values(self, normals: Floats) -> Floats:
        values = self._marginal.from_score(normals) if self._marginal else self._value
        return np.broadcast_to(values, (len(normals), math.prod(self.shape)))

    def mean(self) -> float:
        """The mean, at any point."""
        return float(self._marginal.distribution.mean() if self._marginal else self._value)

    def std(self) -> float:
        """The standard deviation, at any point."""
        return float(self._marginal.distribution.std() if self._marginal else 0)

    def quantile(self, p: float) -> float:
        """The value that any point is below with probability `p`."""
        return float(self._marginal.distribution.ppf(p) if self._marginal else self._value)


def as_field(value: Any, shape: tuple[int, ...], name: str) -> Any:
    """A number, a distribution or a field, as a field whose samples have this `shape`."""
    if not isinstance(value, Field):
        return Uniform(value, shape, name)
    if value.shape != shape:
        raise ValueError(f"{name} must be a field of shape {shape}, not {value.shape}.")
    return value
