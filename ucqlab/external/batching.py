"""A function of one sample as a function of a batch: in turn or on many workers, and resumable."""

import functools
import inspect
import math
import os
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import nullcontext
from pathlib import Path
from types import CodeType
from typing import Any

import joblib
import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.external import store as stores
from ucqlab.external.workers import run_here, run_on
from ucqlab.model import SampleWise, describe
from ucqlab.progress import ticking


def _unwrap(function: Any) -> tuple[Any, list[Any]]:
    """The function inside any `functools.partial`, and the arguments that those fix."""
    fixed = []
    while isinstance(function, functools.partial):
        fixed.append((function.args, function.keywords))
        function = function.func
    return function, fixed


def _bytecode(code: CodeType) -> str:
    constants = [
        _bytecode(each) if isinstance(each, CodeType) else joblib.hash(each)
        for each in code.co_consts
    ]
    return f"{code.co_code.hex()} {code.co_names} {constants}"


def _source(function: Any) -> str:
    """A function's text; for one typed at a prompt, which has none, its bytecode."""
    function = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    if not hasattr(function, "__code__"):
        return str(getattr(function, "__qualname__", ""))
    # A lambda's text is its whole line, with whatever else stands there.
    if function.__name__ != "<lambda>":
        try:
            return inspect.getsource(function).strip()
        except OSError:
            pass
    return _bytecode(function.__code__)


class PerSample(SampleWise):
    """What `per_sample` returns."""

    def __init__(
        self, function: Callable[..., Any], executor: Executor | None, store: stores.Store | None
    ) -> None:
        self.__wrapped__, self.executor, self.store = function, executor, store
        self.__name__ = getattr(function, "__name__", type(function).__name__)

    def __call__(self, /, *args: Any, **inputs: Any) -> Floats:
        """Run a batch. Arrays and lists hold the samples along axis 0; all else is a constant."""
        if args:
            names = list(arguments.signature(self.__wrapped__).parameters)
            return self(**dict(zip(names[: len(args)], args, strict=True)), **inputs)
        batch = {name: value for name, value in inputs.items() if np.ndim(value)}
        return self.run(batch, {name: inputs[name] for name in inputs.keys() - batch.keys()})

    def run(self, batch: Mapping[str, Any], constants: Mapping[str, Any]) -> Floats:
        arrays = {name: np.asarray(batch[name]) for name in sorted(batch)}
        lengths = {name: len(values) for name, values in arrays.items()}
        if len(set(lengths.values())) != 1:
            raise ValueError(
                f"Give arrays of one length, one row a sample; got the lengths {lengths}. "
                "Fix a constant array in uq.Model or with functools.partial."
            )
        (samples,) = set(lengths.values())
        if samples == 0:
            return np.empty(0)
        responses: dict[int, Any] = {}

        def inputs_of(row: int) -> dict[str, Any]:
            return {name: values[row] for name, values in arrays.items()}

        # Plain floats print well in input files. The function may change arrays, so copy them.
        plain = {name: values.tolist() for name, values in arrays.items() if values.ndim == 1}
        columns = arrays | plain

        def solve(row: int) -> Callable[[], Any]:
            own = {name: values[row] for name, values in columns.items()}
            own.update(constants)
            for name, value in own.items():
                if isinstance(value, np.ndarray):
                    own[name] = value.copy("K")
            return functools.partial(self.__wrapped__, **own)

        def report(results: dict[int, Any], errors: dict[int, BaseException]) -> None:
            done: dict[int, Any] = {}
            for row, result in results.items():
                try:
                    done[row] = (
                        result
                        if isinstance(result, float)
                        else arguments.floats(f"The result of {self.__name__}", result).copy()
                    )
                except TypeError as error:
                    errors[row] = error
            if connection:
                stores.keep(
                    connection, setting, [(numbers[row], np.asarray(done[row])) for row in done]
                )
            responses.update(done)
            tick(len(done))
            if errors:
                row = min(errors)
                errors[row].add_note(f"{self.__name__} was given {describe(inputs_of(row))}")
                vars(errors[row])["inputs"] = inputs_of(row)
                raise errors[row]

        with self.store.open() if self.store else nullcontext() as connection:
            if connection:
                setting, numbers = self._key(arrays, constants)
                responses.update(stores.find(connection, setting, numbers))
            solves = ((row, solve(row)) for row in range(samples) if row not in responses)
            with ticking(samples, len(responses)) as tick:
                if self.executor is None:
                    run_here(solves, report)
                else:
                    run_on(self.executor, solves, report)
        return self._stack([responses[row] for row in range(samples)])

    def _key(self, arrays: Mapping[str, Any], constants: Mapping[str, Any]) -> tuple[str, Floats]:
        """A digest of what the batch shares, and each sample's numbers in one row."""
        shapes = {name: values.shape[1:] for name, values in arrays.items()}
        try:
            setting = joblib.hash((shapes, dict(constants), _unwrap(self.__wrapped__)[1]))
        except Exception as error:
            raise TypeError(
                f"A store must tell one constant from another, and cannot for "
                f"{', '.join(constants)}. Use the object inside the function instead."
            ) from error
        columns = [
            arguments.floats(name, each).reshape(len(each), -1) for name, each in arrays.items()
        ]
        return setting, np.hstack(columns)

    def _stack(self, responses: list[Any]) -> Floats:
        """`(n, ...)`. A lone NaN stands for a failed solve, whatever the others' shape."""
        shapes = {
            shape
            for each in responses
            if (shape := getattr(each, "shape", ())) or not math.isnan(each)
        }
        if len(shapes) > 1:
            raise ValueError(
                f"{self.__name__} must return one shape for every sample; got {sorted(shapes)}."
            )
        return np.array(np.broadcast_arrays(*responses) if any(shapes) else responses)


def per_sample(
    function: Callable[..., Any],
    *,
    executor: Executor | None = None,
    store: str | os.PathLike[str] | None = None,
    version: str | None = None,
) -> PerSample:
    """Turn a function of one sample into a function of a batch, for `uq.Model`.

    Args:
        function: Takes one sample's inputs by keyword, and returns a number or an array.
        executor: Any `concurrent.futures.Executor`. By default the samples run here, in turn.
        store: An SQLite file that keeps each finished solve, so that none is run twice.
        version: Needed with a store. Change it whenever the answers could change: the store
            sees this and the function's own source, and nothing that the function calls or reads.
    """
    if not callable(function):
        raise TypeError(f"The first argument of per_sample must be a function, not {function!r}.")
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(
            f"executor must be a concurrent.futures.Executor, not {executor!r}. "
            "For a Dask client, pass client.get_executor(pure=False)."
        )
    if store is None:
        return PerSample(function, executor, None)
    if version is None or not str(version):
        raise TypeError(
            'A store needs a version, such as version="1". Change it whenever the solver, its '
            "settings or its files change."
        )
    source = _source(_unwrap(function)[0])
    return PerSample(function, executor, stores.Store(Path(store), str(version), source))
