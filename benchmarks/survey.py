"""Every public function on inputs that no other benchmark uses, beside a peer or plain SciPy.

`python benchmarks/survey.py [WORD...]` runs the cases whose names hold a word; Linux only. Each
side of a case runs on one thread in a process of its own, so its first call loads what it needs.
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "TQDM_DISABLE": "1"}

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import survey_fields
import survey_methods
import survey_solvers
from timing import describe_machine, duration, row

CASES = survey_solvers.CASES | survey_fields.CASES | survey_methods.CASES


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def measure(name, side):
    """The first call's time, the best time after it, and the memory that the first call added."""
    function = CASES[name]()[side]
    before, times = peak_megabytes(), []
    while (len(times) < 30 and sum(times) < 1) or (len(times) < 4 and sum(times) < 6):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            memory = peak_megabytes() - before
    return times[0], min(times), memory


def apart(name, side):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(measure, name, side).result()


if __name__ == "__main__":
    describe_machine()
    header = ["Case", "Beside", "First call", "Later", "Theirs", "Faster by", "MB", "Their MB"]
    row(header)
    row(["---"] * len(header))
    for name in CASES:
        if any(word in name[0] for word in sys.argv[1:] or [""]):
            (first, ours, memory), (_, theirs, their_memory) = apart(name, 0), apart(name, 1)
            times = map(duration, (first, ours, theirs))
            ratio = f"{float(f'{theirs / ours:.2g}'):g}×"
            row([*name, *times, ratio, f"{memory:.0f}", f"{their_memory:.0f}"])
