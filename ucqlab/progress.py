"""The one progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Never

from tqdm import tqdm

_open: ContextVar[tqdm[Never] | None] = ContextVar("progress", default=None)

LONG_RUN = "Long run: "
"""Starts a line that `ucqlab reproduce` passes on from a notebook to the terminal."""


@contextmanager
def progress(description: str, total: int | None, unit: str = "runs") -> Iterator[tqdm[Never]]:
    """A bar that appears after two seconds and clears itself. Use it in a `with` block.

    It is plain text, so it works in a terminal, a notebook and a log alike. The environment
    variable `TQDM_DISABLE=1` hides it.
    """
    bar = tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        unit_scale=total is None or total >= 10_000,
        delay=2,
        mininterval=0.5,
        miniters=0,
        leave=False,
        # A notebook paints stderr red, like a warning.
        file=sys.stdout if "ipykernel" in sys.modules else sys.stderr,
    )
    token = _open.set(bar if unit == "runs" else None)
    try:
        with bar:
            yield bar
    finally:
        _open.reset(token)


@contextmanager
def ticking(total: int, done: int) -> Iterator[Callable[[int], None]]:
    """Show progress within one batch of runs, of which some are already `done`.

    It moves the bar of the estimator that asked for the batch, and puts it back afterwards, since
    the estimator counts the batch itself.
    """
    with ExitStack() as stack:
        borrowed = _open.get()
        bar = stack.enter_context(progress("Solving", total)) if borrowed is None else borrowed
        before = bar.n

        def tick(runs: int) -> None:
            bar.update(runs)

        try:
            tick(done)
            yield tick
        finally:
            bar.n = before
