"""Fitting fields to soundings: time against scikit-learn and OpenTURNS, and a whole site.

python benchmarks/fitting.py [FOLDER]     # FOLDER holds soundings; ../shared/data/cpt by default
python benchmarks/fitting.py --coverage   # how often the 95% intervals hold the truth
"""

import argparse
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from timing import describe_machine, duration, seconds, table

import ucqlab as uq

STD, NOISE = 1.0, 0.3


def soundings(distances, bottom, spacing):
    return np.array([(x, depth) for x in distances for depth in np.arange(0, bottom, spacing)])


def readings(kernel, points, count):
    rng = np.random.default_rng(0)
    fields = uq.RandomField(kernel, points).sample(count, rng)
    return STD * fields + NOISE * rng.standard_normal(fields.shape)


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def with_scikit_learn(points, values):
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    kernel = 1.0 * kernels.Matern([5.0, 1.0], nu=0.5) + kernels.WhiteKernel(0.1)
    with warnings.catch_warnings(action="ignore"):
        model = GaussianProcessRegressor(kernel).fit(points, values - values.mean())
    return model.kernel_.k1.k2.length_scale


def with_openturns(points, values):
    import openturns as ot

    ot.TBB.Disable()
    model = ot.ExponentialModel([5.0, 1.0], [1.0])
    model.setNuggetFactor(0.1)
    model.activateNuggetFactor(True)
    basis = ot.ConstantBasisFactory(2).build()
    fitter = ot.GaussianProcessFitter(points, values[:, None], model, basis)
    # Its default search stops far from the peak.
    fitter.setOptimizationAlgorithm(ot.TNC())
    fitter.run()
    return fitter.getResult().getCovarianceModel().getScale()


def against_peers():
    rows = []
    for distances, spacing in (([0, 3, 8, 20], 0.1), ([0, 3, 8, 20, 26], 0.03)):
        points = soundings(distances, 6, spacing)
        values = readings(uq.Exponential((8, 0.5)), points, 1)[0]
        uq.fit_field(points, values)  # compiles
        cells = []
        for fit in (
            lambda *data: uq.fit_field(*data).kernel.length,
            with_scikit_learn,
            with_openturns,
        ):
            fit(points[::20], values[::20])  # imports
            lengths, taken = timed(lambda fit=fit, data=(points, values): fit(*data))
            held = dict(zip(["horizontal", "vertical"], lengths, strict=True))
            reached = uq.fit_field(points, values, lengths=held).exact_log_likelihood()
            cells.append((taken, reached))
        best = max(reached for _, reached in cells)
        peers = [taken for taken, reached in cells[1:] if reached > best - 0.1]
        words = [f"{duration(taken)} ({best - reached:.2f})" for taken, reached in cells]
        rows.append(
            [f"{len(points):,}", *words, f"{min(peers, default=np.nan) / cells[0][0]:.1f}×"]
        )
    print("One fit on one thread, and the log likelihood by which its lengths miss the best:\n")
    header = ["Readings", "ucqlab", "scikit-learn", "OpenTURNS", "Against the faster within 0.1"]
    table(header, rows)


def whole_site(folder):
    if not folder.is_dir():
        print(f"No soundings in {folder}, so the whole site is not timed.")
        return
    site = uq.site.select(uq.read_site(folder), "qc")
    fit, fitting = timed(lambda: uq.fit_field(site.points, site.values, marginal="lognormal"))
    exact, one_exact = timed(fit.exact_log_likelihood)
    command = [sys.executable, "-m", "ucqlab", "fit", str(folder), "--value", "qc", "--log"]
    times = {
        "Reading the files": seconds(lambda: uq.read_site(folder), repeats=2),
        f"The fit: log likelihood {fit.log_likelihood:.1f}": fitting,
        "Every interval": timed(fit.to_frame)[1],
        f"One exact likelihood: {exact:.1f}": one_exact,
        "`ucqlab fit`, start to finish (target: 30 s)": timed(
            lambda: subprocess.run(command, check=True, capture_output=True)
        )[1],
    }
    table(
        [f"All {len(site):,} readings jointly", "Time"],
        [(k, duration(t)) for k, t in times.items()],
    )


def coverage(runs):
    kernel, near = uq.Exponential((10, 0.5)), [0, 3, 8, 20]
    scattered = np.random.default_rng(1).uniform(0, 1, (100, 2)) * [60, 4]
    cases = {
        "4 soundings, 160 readings": (kernel, soundings(near, 8, 0.2)),
        "A thin layer, 80 readings": (kernel, soundings(near, 2, 0.1)),
        "Soundings 100 m apart": (kernel, soundings([0, 100, 200, 300], 8, 0.2)),
        "100 scattered readings, Matérn": (uq.Matern((10, 0.5)), scattered),
        "800 readings, Vecchia": (kernel, soundings(near, 8, 0.04)),
    }
    truth = {"horizontal": 10, "vertical": 0.5, "std": STD, "noise": NOISE, "level": 0}
    rows = []
    for name, (kernel, points) in cases.items():
        covered = []
        for values in readings(kernel, points, runs):
            ends = uq.fit_field(points, values, kernel).to_frame()
            covered.append((ends["low"] <= [*truth.values()]) & (ends["high"] >= [*truth.values()]))
        rows.append([name, *(f"{share:.1%}" for share in np.mean(covered, axis=0))])
    print(f"{runs} sites a row; the standard error is {(0.95 * 0.05 / runs) ** 0.5:.1%}.\n")
    table(["Case", *truth], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    shared = Path(__file__).parents[2] / "shared" / "data" / "cpt"
    parser.add_argument("folder", nargs="?", type=Path, default=shared)
    parser.add_argument("--coverage", nargs="?", type=int, const=200, metavar="RUNS")
    options = parser.parse_args()
    if options.coverage:
        coverage(options.coverage)
    else:
        describe_machine()
        with uq.threads(1):
            against_peers()
        whole_site(options.folder.resolve())
