"""Threads. Compiled kernels are serial and release the GIL; a pool runs them over chunks."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, for the controller to find)
from threadpoolctl import ThreadpoolController

from ucqlab import arguments

_limit: ContextVar[int | None] = ContextVar("threads", default=None)
_TINY_WORK, _LARGE_WORK = 1e5, 1e9


@cache
def _cores() -> int:
    # Unlike os.cpu_count, this respects a container's quota, as on Binder.
    from joblib import cpu_count

    return int(cpu_count())


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """The threads to use: the `threads` block's, else `OMP_NUM_THREADS`, else one a core."""
    from_environment = os.environ.get("OMP_NUM_THREADS", "")
    return _limit.get() or (int(from_environment) if from_environment.isdigit() else 0) or _cores()


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Within the block, use `count` threads for the solvers and for BLAS."""
    count = arguments.count("count", count, most=4096)
    token = _limit.set(count)
    try:
        with _blas().limit(limits=count):
            yield
    finally:
        _limit.reset(token)


def threads_for(work: float) -> AbstractContextManager[None]:
    """One thread, if each matrix operation takes only about this many multiplications.

    BLAS's threads gain little on small matrices. When another program has a core they wait for
    each other, which is up to a hundred times slower. The very smallest get one thread anyway.
    """
    is_small = _TINY_WORK < work < _LARGE_WORK
    return threads(1) if is_small and _limit.get() != 1 else nullcontext()


@contextmanager
def torch_threads(work: float = 0) -> Iterator[None]:
    """As `threads_for`, for PyTorch too, whose threads wait for each other at any size."""
    import torch

    before = torch.get_num_threads()
    with threads(1 if work < _LARGE_WORK else thread_count()):
        torch.set_num_threads(thread_count())
        try:
            yield
        finally:
            torch.set_num_threads(before)


def run_chunks(work: Callable[[slice], object], size: int, chunk: int) -> None:
    """Call `work` on consecutive slices of `range(size)`, `chunk` long, on a pool of threads.

    The slices do not depend on the number of threads, so neither does the result. An error
    or Ctrl-C drops the slices that have not started.
    """
    slices = [slice(start, min(start + chunk, size)) for start in range(0, size, chunk)]
    workers = min(thread_count(), len(slices)) if len(slices) > 1 else 1
    if workers == 1:
        for rows in slices:
            work(rows)
        return
    # A pool a call costs 0.1 ms, and leaves no thread behind to break a later fork.
    pool = ThreadPoolExecutor(workers, initializer=_limit.set, initargs=(1,))
    try:
        # BLAS's own threads would compete with the pool, and keep spinning after their work.
        with _blas().limit(limits=1):
            list(pool.map(work, slices))
    finally:
        pool.shutdown(cancel_futures=True)
