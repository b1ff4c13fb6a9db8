"""The contract: an input maps standard normals to values, and a model takes a batch of them."""

import copy
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.marginals import Distribution, Marginal, is_distribution
from ucqlab.normals import standard_normal

_SLOW_BATCH = 2.0  # seconds


@runtime_checkable
class Input(Protocol):
    """Anything random: a map from `(n, dimension)` standard normals to `(n, *shape)` values.

    A joint input, given to `Model` by position, returns a dict of such arrays.
    """

    @property
    def dimension(self) -> int: ...

    def from_normal(self, z: Floats) -> Any: ...


class SampleWise(ABC):
    """A function that splits a batch itself, and so must be told which arguments are constant."""

    @abstractmethod
    def run(self, batch: Mapping[str, Any], constants: Mapping[str, Any]) -> Floats:
        """The responses `(n, ...)` to `(n, ...)` arrays by name."""


def describe(inputs: Mapping[str, Any]) -> str:
    """One sample's inputs in words, with long arrays cut short."""
    return ", ".join(
        f"{name}={np.array2string(np.asarray(value), threshold=100, separator=', ')}"
        for name, value in inputs.items()
    )


def draw_normals(samples: int, dimension: int, rng: Seed) -> Floats:
    """`(samples, dimension)` standard normals. More samples extend the same rows."""
    samples = arguments.count("samples", samples)
    arguments.require_memory(
        f"Drawing {samples:,} samples of {dimension:,} numbers",
        doubles=3.0 * samples * dimension,
        fix="Draw them in batches from one numpy Generator, or use uq.monte_carlo, which streams.",
    )
    return standard_normal(arguments.generator(rng), (samples, dimension))


def batch_size(dimension: int) -> int:
    """Samples to hold at once when streaming: about 8 MB of normals."""
    return max(1, min(2**16, 2**20 // max(dimension, 1)))


@dataclass(frozen=True)
class StandardNormal:
    """A vector of `dimension` independent standard normals."""

    dimension: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "dimension", arguments.count("dimension", self.dimension))

    def from_normal(self, z: ArrayLike) -> Floats:
        """The identity, `(n, dimension)`."""
        return arguments.batch("z", z, self.dimension)


class Independent:
    """A distribution as an input: `(n,)`, or `(n, *shape)` if its parameters are arrays."""

    def __init__(self, distribution: Distribution, name: str = "distribution") -> None:
        self.marginal = Marginal(distribution, name)
        self.shape = self.marginal.median.shape
        self.dimension = math.prod(self.shape)

    def from_normal(self, z: ArrayLike) -> Floats:
        """F⁻¹(Φ(z)) for each entry."""
        scores = arguments.batch("z", z, self.dimension)
        return self.marginal.from_score(scores.reshape(len(scores), *self.shape))


class Model:
    """A function of a batch, with a distribution for each random argument.

    `Model(function, *joint_inputs, **inputs)` passes every input to `function` by keyword. An
    input is a random field, a frozen SciPy distribution or any other `Input`; any other value is
    a constant. Random arguments arrive as `(n, ...)` arrays, and the function returns `(n, ...)`.
    """

    def __init__(self, function: Callable[..., ArrayLike], /, *joint: Input, **inputs: Any) -> None:
        if not callable(function):
            raise TypeError(f"The first argument of Model must be a function, not {function!r}.")
        self.function = function
        self._sample_wise = isinstance(function, SampleWise)
        self.constants: dict[str, Any] = {}
        self.parts: list[tuple[str | None, Input]] = []
        for part in joint:
            if not isinstance(part, Input):
                raise TypeError(f"Give {part!r} by keyword, under the function's name for it.")
            self.parts.append((None, part))
        for name, value in inputs.items():
            if isinstance(value, Input):
                self.parts.append((name, value))
            elif is_distribution(value):
                self.parts.append((name, Independent(value, name)))
            else:
                self.constants[name] = value
        self.dimension = sum(part.dimension for _, part in self.parts)
        arguments.require_memory(
            f"A model of {self.dimension:,} random numbers",
            doubles=4.0 * self.dimension,
            fix="Use coarser inputs.",
        )
        if not self.parts:
            raise ValueError("Model needs a random input, such as x=uq.normal(mean=0, std=1).")
        self._maps: tuple[Callable[[Floats], ArrayLike], ...] = ()
        self._check_names(list(inputs), joint)

    def _check_names(self, names: list[str], joint: tuple[Input, ...]) -> None:
        for part in joint:
            values = part.from_normal(np.zeros((1, part.dimension)))
            if not isinstance(values, Mapping):
                raise TypeError(
                    f"Give the {type(part).__name__} by keyword, under the function's name for it."
                )
            names += values
        if repeated := {name for name in names if names.count(name) > 1}:
            raise TypeError(f"Model got {', '.join(sorted(repeated))} more than once.")
        try:
            signature = arguments.signature(self.function)
        except ValueError:  # a compiled function that does not describe its arguments
            return
        try:
            signature.bind(**dict.fromkeys(names))
        except TypeError as error:
            raise TypeError(
                f"The inputs ({', '.join(names)}) do not fit the function's arguments "
                f"({', '.join(signature.parameters)}): {error}."
            ) from None

    def from_normal(self, z: ArrayLike) -> dict[str, Any]:
        """The random arguments by name, in physical units, for `(n, dimension)` normals."""
        normals = arguments.batch("z", z, self.dimension).view()
        normals.flags.writeable = False
        values: dict[str, Any] = {}
        start = 0
        for name, part in self.parts:
            drawn = part.from_normal(normals[:, start : start + part.dimension])
            values.update(drawn if name is None else {name: drawn})
            start += part.dimension
        # A function may change its arguments in place; that must not reach the caller's z.
        return {
            name: value.copy() if np.may_share_memory(value, normals) else value
            for name, value in values.items()
        }

    def evaluate(self, z: ArrayLike) -> Floats:
        """The responses `(n, ...)` for `(n, dimension)` standard normals."""
        normals = arguments.batch("z", z, self.dimension)
        response = _apply(self._run, self.from_normal(normals), len(normals), self._sample_wise)
        for function in self._maps:
            response = _apply(partial(_mapped, function), {"y": response}, len(normals))
        return response

    def _run(self, batch: dict[str, Any]) -> ArrayLike:
        if isinstance(self.function, SampleWise):
            return self.function.run(batch, self.constants)
        constants = {
            name: value.copy() if isinstance(value, np.ndarray) else value
            for name, value in self.constants.items()
        }
        return self.function(**batch, **constants)

    def batches(self, samples: int) -> Iterator[int]:
        """The sizes of the batches in which to stream `samples` runs.

        They start small, so that a faulty model stops early, and stop growing once one takes
        seconds, so that progress shows. `per_sample` shows its own, and has workers to fill.
        """
        size, done, largest = 256 if self._sample_wise else 16, 0, batch_size(self.dimension)
        while done < samples:
            size, started = min(size, largest, samples - done), time.monotonic()
            yield size
            done += size
            if self._sample_wise or time.monotonic() - started < _SLOW_BATCH:
                size *= 2

    def sample(self, samples: int, rng: Seed = None) -> Floats:
        """The responses `(samples, ...)` to independent draws, made a batch at a time."""
        from ucqlab.progress import progress

        samples, rng = arguments.count("samples", samples), arguments.generator(rng)
        start = 0
        with progress("Sampling", samples) as bar:
            for size in self.batches(samples):
                part = self.evaluate(draw_normals(size, self.dimension, rng))
                if start == 0:
                    arguments.require_memory(
                        f"Keeping {samples:,} responses",
                        doubles=samples * part[0].size,
                        fix="Use fewer samples, or uq.monte_carlo, which streams.",
                    )
                    responses = np.empty((samples, *part.shape[1:]))
                responses[start : start + size] = part
                start += size
                bar.update(size)
        return responses

    def map(self, function: Callable[[Floats], ArrayLike]) -> Model:
        """The model whose response is `function` of this one's, `(n, ...)` to `(n, ...)`."""
        mapped = copy.copy(self)
        mapped._maps = (*self._maps, function)
        return mapped

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return f"Model({name}, dimension={self.dimension})"


def _mapped(function: Callable[[Floats], ArrayLike], batch: dict[str, Any]) -> ArrayLike:
    return function(batch["y"])


def _apply(
    function: Callable[[dict[str, Any]], ArrayLike],
    batch: dict[str, Any],
    samples: int,
    trusted: bool = False,
) -> Floats:
    """Run a batch, and check that one row a sample comes back.

    If the batch is as long as one of its arrays is wide, a sum along the wrong axis would pass.
    In two halves it cannot.
    """
    if (
        trusted
        or samples < 2
        or all(samples not in getattr(each, "shape", ())[1:] for each in batch.values())
    ):
        return _responses(function(batch), samples)
    return np.concatenate(
        [
            _responses(
                function({name: each[start:stop] for name, each in batch.items()}), stop - start
            )
            for start, stop in [(0, samples // 2), (samples // 2, samples)]
        ]
    )


def _responses(returned: ArrayLike, samples: int) -> Floats:
    response = arguments.floats("The model's response", returned)
    if response.shape[:1] != (samples,):
        raise ValueError(
            f"The model was given {samples} samples and returned shape {response.shape}; it must "
            f"return one row a sample, ({samples},) or ({samples}, ...). Its arguments hold the "
            "samples along axis 0, so index as x[:, 0] and sum with axis=1."
        )
    return response.copy()  # the function may reuse its output buffer
