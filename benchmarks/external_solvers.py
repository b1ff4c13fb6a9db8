"""`per_sample` on a model that keeps a core busy for 20 ms: the gain from two workers, and the
price of a store."""

import tempfile
import time
import uuid
from pathlib import Path

import loky
import numpy as np
from distributed import Client, LocalCluster
from timing import describe_machine, duration, seconds, table

import ucqlab as uq

SAMPLES = 120


def solve(x):
    end = time.thread_time() + 0.02
    while time.thread_time() < end:
        pass
    return x


def batch_time(executor, folder=None):
    def run():
        store = folder and Path(folder) / f"{uuid.uuid4()}.db"
        uq.per_sample(solve, executor=executor, store=store, version="1")(np.arange(SAMPLES))

    return seconds(run, repeats=2)


if __name__ == "__main__":
    describe_machine()
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with tempfile.TemporaryDirectory() as folder:
        times = {"in turn": batch_time(None), "in turn, with a store": batch_time(None, folder)}
        with loky.ProcessPoolExecutor(2) as pool:
            times["two loky workers"] = batch_time(pool)
            times["two loky workers, with a store"] = batch_time(pool, folder)
        with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:
            times["two Dask workers"] = batch_time(client.get_executor(pure=False))
    rows = [
        [name, duration(each / SAMPLES), f"{times['in turn'] / each:.2f}"]
        for name, each in times.items()
    ]
    table(["A 20 ms model", "A solve", "Speed-up"], rows)
