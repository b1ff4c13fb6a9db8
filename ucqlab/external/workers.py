"""Running solves, here or on an executor, so that none that finishes is lost."""

import os
import queue
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, wait
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from ucqlab.parallel import threads

type Solve = Callable[[], Any]
type Report = Callable[[dict[int, Any], dict[int, BaseException]], None]
"""Takes results and errors, each by row. It raises to stop the batch."""


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


def _on_one_thread(solve: Solve, parent: int) -> Any:
    """The executor has a worker for each core, so more threads would only compete."""
    if os.getpid() != parent:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # for a program that the solve starts
    with threads(1), _openmp().limit(limits=1):
        return solve()


def run_here(solves: Iterable[tuple[int, Solve]], report: Report) -> None:
    """Run the solves in turn."""
    for row, solve in solves:
        try:
            result = solve()
        except Exception as error:
            report({}, {row: error})
        else:
            report({row: result}, {})


def run_on(executor: Executor, solves: Iterable[tuple[int, Solve]], report: Report) -> None:
    """Run the solves on an executor, reporting them as they finish.

    After an error, those not yet started are dropped and those under way are waited for.
    """
    rows: dict[Future[Any], int] = {}
    finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()

    def take(futures: Iterable[Future[Any]], *, errors: bool) -> None:
        taken = {rows.pop(future): future for future in futures}
        failed = {row: error for row, future in taken.items() if (error := future.exception())}
        results = {row: future.result() for row, future in taken.items() if row not in failed}
        report(results, failed if errors else {})

    # The limit on BLAS is one for the whole process, so workers that are threads cannot undo it.
    with threads(1):
        try:
            for row, solve in solves:
                # One opaque argument: Dask would take some keywords, and any tuple, as its own.
                future = executor.submit(_on_one_thread, solve, os.getpid())
                rows[future] = row
                future.add_done_callback(finished.put)
                if not finished.empty():
                    take([finished.get() for _ in range(finished.qsize())], errors=True)
            while rows:
                take([finished.get() for _ in range(max(1, finished.qsize()))], errors=True)
        except BaseException as error:
            started = [future for future in list(rows) if not future.cancel()]
            try:
                if isinstance(error, Exception):
                    wait(started)
            finally:
                take([future for future in started if future.done()], errors=False)
            raise
