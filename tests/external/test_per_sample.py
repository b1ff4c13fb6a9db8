import functools
import io
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import loky
import numpy as np
import pytest
from threadpoolctl import threadpool_info

import ucqlab as uq
from ucqlab import progress
from ucqlab.parallel import thread_count


def notebook_function(source, name="solve"):
    """A function that no worker can import, as one defined in a notebook."""
    names = {"__name__": "__main__"}
    exec(source, names)
    return names[name]


def stored(path):
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        return connection.execute("SELECT count(*) FROM solves").fetchone()[0]


def counting(calls):
    def solve(x, scale=1):
        calls.append(x)
        return scale * np.sum(x)

    return solve


@pytest.fixture(scope="module")
def processes():
    with loky.ProcessPoolExecutor(2, env={"OPENBLAS_NUM_THREADS": "2"}) as pool:
        yield pool


def test_a_model_tells_a_constant_array_from_a_batch_of_the_same_length():
    def solve(x, weights, label):
        assert (type(x), label) == (float, "text")
        weights *= x
        return weights

    model = uq.Model(uq.per_sample(solve), x=uq.normal(0, 1), weights=np.ones(2), label="text")
    assert model.evaluate([[1], [3]]).tolist() == [[1, 1], [3, 3]]


def test_it_can_be_called_by_itself():
    assert uq.per_sample(lambda x, y: x + y)([1, 2], y=10).tolist() == [11, 12]


def test_a_lone_nan_is_a_failed_solve_of_any_shape():
    solve = uq.per_sample(lambda x: [x, x] if x else np.nan)
    np.testing.assert_array_equal(solve([0, 1]), [[np.nan, np.nan], [1, 1]])


def test_workers_give_the_same_answer(processes):
    solve = notebook_function("def solve(a, b): return a * b[0] + b[1]")
    inputs = {"a": uq.lognormal(1, 0.2), "b": uq.StandardNormal(2)}
    expected = uq.Model(lambda a, b: a * b[:, 0] + b[:, 1], **inputs).sample(40, rng=0)
    with ThreadPoolExecutor(3) as pool:
        for executor in (None, pool, processes):
            model = uq.Model(uq.per_sample(solve, executor=executor), **inputs)
            np.testing.assert_array_equal(model.sample(40, rng=0), expected)


def test_each_worker_keeps_to_one_thread(processes):
    def most_threads(x):
        return max(thread_count(), *(each["num_threads"] for each in threadpool_info()))

    with uq.threads(2), ThreadPoolExecutor(2) as pool:
        before = threadpool_info()
        for executor in (pool, processes):
            assert (uq.per_sample(most_threads, executor=executor)(np.ones(6)) == 1).all()
        assert threadpool_info() == before


@pytest.mark.parametrize("workers", [0, 2])
def test_an_error_names_its_input_and_finished_work_is_kept(tmp_path, workers):
    finished = []

    def solve(x):
        if x == 7:
            raise ArithmeticError("diverged")
        time.sleep(0.005)
        finished.append(x)
        return x

    with ThreadPoolExecutor(2) as pool:
        batch = uq.per_sample(
            solve, executor=pool if workers else None, store=tmp_path / "a.db", version="1"
        )
        with pytest.raises(ArithmeticError, match=r"diverged\nsolve was given x=7") as caught:
            batch(np.arange(500.0))
    assert caught.value.inputs == {"x": 7}
    assert 7 <= len(finished) == stored(tmp_path / "a.db") < 400


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("entry", ["monte_carlo", "sample"])
def test_a_slow_model_shows_progress_within_a_batch_and_stops_promptly(entry, workers, monkeypatch):
    screen, calls, bar = io.StringIO(), [], progress.tqdm
    at_once = {"delay": 0, "mininterval": 0, "file": screen, "disable": False}
    monkeypatch.setattr(progress, "tqdm", lambda **options: bar(**options | at_once))

    def solve(x):
        time.sleep(0.01)
        calls.append(x)
        if len(calls) == 20:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return x

    with ThreadPoolExecutor(2) as pool:
        batch = uq.per_sample(solve, executor=pool if workers else None)
        model = uq.Model(batch, x=uq.normal(0, 1))
        run = {"monte_carlo": functools.partial(uq.monte_carlo, model, above=0)}
        with pytest.raises(KeyboardInterrupt):
            run.get(entry, model.sample)(samples=5000)
    assert len(calls) < 200  # the first batch is 256
    assert any(f" {done}/5000" in screen.getvalue() for done in range(1, 21))


def test_a_store_sees_through_rounding_and_nothing_more(tmp_path):
    calls, x = [], np.random.default_rng(0).standard_normal((20, 500))
    batch = uq.per_sample(counting(calls), store=tmp_path / "a.db", version="1")
    expected = batch(x)
    np.testing.assert_array_equal(batch(x[::-1] + 1e-14), expected[::-1])
    np.testing.assert_array_equal(batch(x[:1] - 1e-14), expected[:1])
    assert len(calls) == 20
    np.testing.assert_array_equal(batch(x, scale=2), 2 * expected)
    x[:, 17] += 1e-6
    batch(x)
    assert len(calls) == 60


@pytest.mark.parametrize(
    "x", [[1e-6, 1e-17, 2e-17], [6e6, 6e6 + 1e-6], [[2e11, 1e-9], [2e11, 2e-9]], [1, np.inf, 0]]
)
def test_a_store_tells_inputs_apart_at_any_scale(tmp_path, x):
    batch = uq.per_sample(lambda x: x, store=tmp_path / "a.db", version="1")
    batch(x[:-1])
    assert batch(x).tolist() == batch(x).tolist() == x


def test_a_store_sees_the_arguments_of_a_partial(tmp_path):
    for scale in (1, 2):
        solve = functools.partial(counting([]), scale=scale)
        assert uq.per_sample(solve, store=tmp_path / "a.db", version="1")([3.0]) == [3 * scale]


def test_a_store_refuses_what_it_cannot_vouch_for(tmp_path):
    path, double = tmp_path / "a.db", notebook_function("def solve(x): return 2 * x")
    uq.per_sample(np.sin, store=path, version="0")  # nothing is solved, so nothing is claimed
    uq.per_sample(double, store=path, version="1")([1.0])
    with pytest.raises(TypeError, match="needs a version"):
        uq.per_sample(double, store=path)
    with pytest.raises(ValueError, match="version '1', not '2'"):
        uq.per_sample(double, store=path, version="2")
    for other in (notebook_function("def solve(x): return 3 * x"), counting([])):
        with pytest.raises(ValueError, match="source has changed"):
            uq.per_sample(other, store=path, version="1")
    with closing(sqlite3.connect(path)) as connection:
        (blob,) = connection.execute("SELECT response FROM solves").fetchone()
        assert np.frombuffer(blob, "<f8") == [2]
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(ValueError, match="format 99"):
        uq.per_sample(double, store=path, version="1")


def test_another_file_is_left_alone(tmp_path):
    (text := tmp_path / "notes.txt").write_text("Do not lose this. " * 20)
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE mine (a)")
    for path in (text, other):
        before = path.read_bytes()
        with pytest.raises(ValueError, match=path.name):
            uq.per_sample(np.sin, store=path, version="1")
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda: uq.per_sample(3), "must be a function"),
        (lambda: uq.per_sample(np.sin, executor=4), "Executor"),
        (lambda: uq.per_sample(lambda x: None)([1.5]), r"(?s)got None.*x=1\.5"),
        (lambda: uq.per_sample(lambda x: [0] * x)([1, 2]), "one shape"),
        (lambda: uq.per_sample(lambda x, y: x)([1], [1, 2]), "one length"),
        (lambda: uq.Model(uq.per_sample(lambda load: 0), lode=uq.normal(0, 1)), "lode.*load"),
    ],
)
def test_bad_input_is_named(run, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run()


STUDY = """
import os, signal, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np
import ucqlab as uq

workers, fatal = map(int, sys.argv[1:])
calls = []
def solve(soil):
    calls.append(1)
    if len(calls) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)
    return (1 / soil).mean()

pool = ThreadPoolExecutor(workers) if workers else None
field = uq.RandomField(uq.Matern(0.3), np.linspace(0, 1, 150), uq.lognormal(1, 0.2))
model = uq.Model(uq.per_sample(solve, executor=pool, store="runs.db", version="1"), soil=field)
estimate = uq.failure_probability(model, above=1.4, budget=1000, rng=0)
print(estimate.probability, estimate.calls, len(calls))
"""


def test_a_killed_run_resumes_on_other_workers_and_threads(tmp_path):
    def study(folder, workers, fatal, threads):
        (tmp_path / folder).mkdir(exist_ok=True)
        counts = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
        return subprocess.run(
            [sys.executable, "-c", STUDY, str(workers), str(fatal)],
            cwd=tmp_path / folder,
            env=os.environ | counts,
            capture_output=True,
            check=False,
        ).stdout.split()

    probability, calls, _ = study("whole", workers=2, fatal=0, threads=1)
    assert study("killed", workers=0, fatal=601, threads=1) == []
    resumed = study("killed", workers=3, fatal=0, threads=2)
    assert float(resumed[0]) == pytest.approx(float(probability), rel=1e-9)
    assert int(resumed[2]) == int(calls) - 600


def test_a_dask_cluster_survives_the_loss_of_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    # Its arguments are named as Dask's own options, which must not catch them.
    solve = notebook_function(
        "import os, signal\n"
        "def solve(key, retries, flag):\n"
        "    if key == 10 and not os.path.exists(flag):\n"
        "        open(flag, 'w').close()\n"
        "        os.kill(os.getpid(), signal.SIGKILL)\n"
        "    return key * retries"
    )
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, local_directory=tmp_path, **options
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        executor = client.get_executor(pure=False)
        batch = uq.per_sample(solve, executor=executor, store=tmp_path / "a.db", version="1")
        found = batch(key=np.arange(30.0), retries=2, flag=str(tmp_path / "killed"))
        with pytest.raises(TypeError, match=r"given key=1\.5"):
            batch(key=[1.5], retries=None, flag="")
    assert (tmp_path / "killed").exists()
    assert found.tolist() == list(range(0, 60, 2))
    assert stored(tmp_path / "a.db") == 30
