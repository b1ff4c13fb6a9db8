import threading
import time

import pytest
import torch
from threadpoolctl import threadpool_info

import ucqlab as uq
from ucqlab.parallel import run_chunks, threads_for, torch_threads


def test_chunks_cover_the_range_and_run_together():
    together, seen = threading.Barrier(2, timeout=60), []
    with uq.threads(2):
        run_chunks(lambda rows: (together.wait(), seen.extend(range(10)[rows])), 10, 3)
    assert sorted(seen) == list(range(10))


def test_an_interrupt_drops_the_remaining_chunks_and_leaves_no_thread():
    started, before = [], threading.active_count()

    def work(rows):
        started.append(rows)
        if rows.start == 2:
            raise KeyboardInterrupt
        time.sleep(0.005)

    with uq.threads(2), pytest.raises(KeyboardInterrupt):
        run_chunks(work, 5000, 1)
    assert len(started) < 5000
    assert threading.active_count() <= before


@pytest.mark.parametrize(("work", "expected"), [(1e7, 1), (1e12, 2)])
def test_small_matrices_get_one_thread_and_the_settings_come_back(work, expected):
    def blas():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    before = torch.get_num_threads()
    with uq.threads(2):
        with threads_for(work):
            assert blas() == {expected}
        with torch_threads(work):
            assert torch.get_num_threads() == expected
        assert blas() == {2}
    assert torch.get_num_threads() == before
