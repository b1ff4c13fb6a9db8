"""Random fields against OpenTURNS and GSTools, on one thread: `python benchmarks/random_fields.py`.

The kernel is exp(-r / 0.1) on the unit square. `--full` also runs OpenTURNS's conditioned field,
which factorises a matrix of 2 GB.
"""

import os
import sys
import time

os.environ["OMP_NUM_THREADS"] = "1"

import gstools as gs
import numpy as np
import openturns as ot
import openturns.experimental as otx
from scipy import stats
from timing import describe_machine, duration, seconds, table

import ucqlab as uq

FULL = "--full" in sys.argv
KERNEL, RNG = uq.Exponential(0.1), np.random.default_rng(0)
POINTS, PLACES, VALUES = RNG.random((2000, 2)), RNG.random((50, 2)), RNG.standard_normal(50)


def once(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def ours(build, samples):
    """The set-up time, and the time for each of many samples."""
    field = build()
    each = seconds(lambda: field.sample(samples, rng=0), repeats=3) / samples
    return seconds(lambda: build().dimension, repeats=3), each


def openturns(build, samples):
    """It sets up at the first draw, so that is timed with the constructor, less one draw."""

    def start():
        process = build()
        process.getRealization()
        return process

    process, first = once(start)
    each = min(once(lambda: process.getSample(samples))[1] for _ in range(2)) / samples
    if first < 2:
        first = min(first, once(start)[1])
    return max(first - each, 0), each


def gstools(build, draw):
    field, set_up = once(build)
    return set_up, once(lambda: draw(field))[1]


def their_kernel():
    return ot.ExponentialModel([0.1, 0.1], [1.0])


def embedded(side):
    return otx.CirculantEmbeddingGaussianProcess(their_kernel(), ot.Interval(2), [side - 1] * 2)


def hierarchical():
    process = ot.GaussianProcess(their_kernel(), ot.Mesh(POINTS))
    process.setSamplingMethod(ot.GaussianProcess.HODLR)
    return process


def their_posterior(grid):
    fitter = ot.GaussianProcessFitter(PLACES, VALUES[:, None], their_kernel(), ot.Basis())
    fitter.setOptimizeParameters(False)
    fitter.run()
    regression = ot.GaussianProcessRegression(fitter.getResult())
    regression.run()
    return ot.ConditionedGaussianProcess(regression.getResult(), ot.Mesh(grid.points))


def against_peers():
    model = gs.Exponential(dim=2, len_scale=0.1)
    cases = {}
    for side, samples in [(256, 20), (1024, 3)]:
        grid = uq.Grid((side, side), size=1)
        cases[f"{side}² grid"] = (
            ours(lambda grid=grid: uq.RandomField(KERNEL, grid), samples),
            openturns(lambda side=side: embedded(side), samples),
            gstools(lambda: gs.SRF(model), lambda f, grid=grid: f.structured(grid.axes, seed=1)),
        )
    cases["2,000 scattered points"] = (
        ours(lambda: uq.RandomField(KERNEL, POINTS), 1000),
        openturns(hierarchical, 300),
        gstools(lambda: gs.SRF(model), lambda field: field(POINTS.T, seed=1)),
    )
    grid = uq.Grid((128, 128), size=1)

    def kriged():
        field = gs.CondSRF(gs.krige.Simple(model, PLACES.T, VALUES))
        field.structured(grid.axes, seed=0)  # it keeps the kriging for later draws
        return field

    cases["128² grid, 50 observations"] = (
        ours(lambda: uq.RandomField(KERNEL, grid).condition(PLACES, VALUES), 64),
        FULL and openturns(lambda: their_posterior(grid), 2),
        gstools(kriged, lambda field: field(seed=1)),
    )

    for column, what in [(1, "Each realisation"), (0, "Set-up")]:
        rows = []
        for name, (mine, *peers) in cases.items():
            # GSTools has no set-up to speak of: it pays at every draw.
            best = min((each[column] for each in peers[: column + 1] if each), default=None)
            times = [duration(each[column]) if each else "not run" for each in (mine, *peers)]
            rows.append([name, *times, f"{best / mine[column]:.1f}×" if best else ""])
        gain = "Against the faster" if column else "Against OpenTURNS"
        table([what, "ucqlab", "OpenTURNS", "GSTools", gain], rows)


def thesis_fields():
    grid, smooth = uq.Grid((200, 100), size=(10, 5)), uq.SquaredExponential(1)
    sets = [(uq.normal(-60, 10), 0.06), (uq.normal(5, 3), 0.1)]

    def field(kernel=smooth, marginal=None):
        return lambda: uq.RandomField(kernel, grid, marginal)

    builds = {
        "3.2a": field(),
        "3.2b": field(uq.SquaredExponential(2)),
        "3.2c": field(uq.SeparableExponential(4)),
        "3.3a": field(uq.SquaredExponential((10, 1))),
        "3.3b": field(uq.SquaredExponential((1, 2.5))),
        "3.3c": field(uq.SquaredExponential((5, 1), angle=30)),
        "3.5a": field(marginal=stats.lognorm(1)),
        "3.5b": field(marginal=stats.gamma(1)),
        "3.5c": field(marginal=stats.skewnorm(-1)),
        "3.6": lambda: uq.Inclusions(grid, 10, 0.15, peak=70, matrix=field()(), inclusion=1.5),
        "3.7": lambda: uq.JointedRock(grid, sets, 0.11, intact=builds["3.5a"](), joint=0.01),
    }
    times = [
        duration(seconds(lambda build=build: build().sample(1, 0))) for build in builds.values()
    ]
    table(["Figure, 200 × 100 cells", *builds], [["Rebuilt and drawn", *times]])


def other_inputs():
    square, cube = uq.Grid((256, 256), size=1), uq.Grid((48, 48, 48), size=1)
    cases = {
        "1,000 points on a line": (uq.Exponential(0.1), uq.Grid(1000, size=1), None, 2000),
        "256² grid, length 10": (uq.Exponential(10), square, None, 10),
        "256² grid, skew-normal": (KERNEL, square, stats.skewnorm(4), 10),
        "48³ grid": (KERNEL, cube, None, 3),
    }
    rows = []
    for name, (*given, samples) in cases.items():
        times = ours(lambda given=given: uq.RandomField(*given), samples)
        rows.append([name, uq.RandomField(*given).method, *map(duration, times)])
    table(["Other fields", "Method", "Set-up", "Each realisation"], rows)


if __name__ == "__main__":
    describe_machine()
    ot.TBB.SetThreadsNumber(1)
    gs.config.NUM_THREADS = 1
    against_peers()
    thesis_fields()
    other_inputs()
