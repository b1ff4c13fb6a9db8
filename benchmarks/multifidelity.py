"""Width and coverage of multi-fidelity intervals against expensive runs, on the cohesive interface.

    python benchmarks/multifidelity.py          # quick: a few seeds
    python benchmarks/multifidelity.py --full   # 100 seeds, and calibration: about 10 minutes

All three models are first run on one pool of inputs. Each seed then draws its inputs from the pool
with replacement, so the true probability is known exactly, and seeds share no other randomness.
Subset simulation needs the inputs themselves, and runs the real model.
"""

import argparse
import itertools
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import special, stats
from timing import describe_machine, duration, seconds, table

import ucqlab as uq
from ucqlab.mechanics.cohesive import CohesiveInterface, cohesive_properties
from ucqlab.multifidelity import SLIDES, Prior, Study, control_variates

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import calibration

FINE, COARSE = CohesiveInterface(), CohesiveInterface(10, steps=100)
FIELD = uq.RandomField(uq.Exponential(0.1), FINE.centres)
TRUTH, CHEAP_RUNS = 1e-3, 10**6


def three_models(first, second):
    strength, toughness = cohesive_properties(first, second)
    peaks, mean = COARSE.blocks(strength), COARSE.blocks(toughness).mean(axis=2)
    cheap = [COARSE.energy(each, mean) for each in (peaks.min(axis=2), peaks.mean(axis=2))]
    return np.column_stack([*cheap, FINE.energy(strength, toughness)])


def drawn_from(column):
    return uq.Model(
        lambda z: column[(special.ndtr(z) * len(column)).astype(int)], z=uq.normal(0, 1)
    )


def active(pool, threshold, rng):
    """Each method yields (its name, the expensive runs allowed, the estimate)."""
    least, _, exact = map(drawn_from, pool.T)
    study = Study(least, exact, above=threshold, cheap_samples=CHEAP_RUNS, rng=rng)
    while len(study.y) < 75:
        study.run()
        if len(study.y) in (10, 25, 50, 75):
            yield "Active", len(study.y), study.estimate()


def two_cheap_models(pool, threshold, rng):
    *cheap, exact = map(drawn_from, pool.T)
    options = {"above": threshold, "budget": 10, "cheap_samples": CHEAP_RUNS, "rng": rng}
    yield "Active, two cheap models", 10, uq.multifidelity_probability(cheap, exact, **options)


def rivals(pool, threshold, rng):
    x, _, y = pool[rng.integers(len(pool), size=CHEAP_RUNS)].T
    for runs in (75, 150):
        yield "Control variates", runs, control_variates(x[:runs], y[:runs], x, above=threshold)
    real = uq.Model(FINE.response, first=FIELD, second=FIELD)
    for runs, size in [(75, 25), (150, 50), (1500, 500)]:
        found = uq.subset_simulation(real, above=threshold, samples_per_level=size, rng=rng)
        yield "Subset simulation", runs, found


def fixed_designs(pool, threshold, rng):
    x, _, y = pool[rng.integers(len(pool), size=CHEAP_RUNS)].T
    order = x[:100_000].argsort()
    even = order[x[order].searchsorted(np.linspace(x[order[10]], x[order[-10]], 150))]
    for name, prior, rows in [
        ("Even in x, the slides' model", SLIDES, even),
        ("Random", Prior(), slice(150)),
    ]:
        fit = uq.fit_multifidelity(x[rows], y[rows], prior=prior, particles=500, rng=rng)
        yield name, 150, fit.exceedance(x, above=threshold)


def widths(pool, seeds, methods=(active, two_cheap_models, rivals, fixed_designs)):
    threshold, results = np.quantile(pool[:, 2], 1 - TRUTH), defaultdict(list)
    for method, seed in itertools.product(methods, range(seeds)):
        for name, runs, found in method(pool, threshold, np.random.default_rng([1, seed])):
            results[name, runs].append((found.calls, found.probability, *found.interval(0.98)))
    rows = []
    for (method, _), each in results.items():
        calls, estimate, low, high = np.transpose(each)
        with np.errstate(divide="ignore"):
            width, error = np.median(high / low), np.median(abs(np.log(estimate / TRUTH)))
        covered = f"{np.sum((low < TRUTH) & (high > TRUTH))} of {seeds}"
        rows.append(
            [method, f"{np.median(calls):.0f}", f"{width:.3g}", covered, f"{np.exp(error):.3g}"]
        )
    print(f"p = {TRUTH}; a pool of {len(pool):,}; {CHEAP_RUNS:,} cheap runs a seed.\n")
    header = [
        "Method",
        "Expensive runs",
        "Median 99% / 1%",
        "Holds the truth",
        "Median error factor",
    ]
    table(header, rows)


def speed(pool):
    rows = []
    for pairs, name, prior in [
        (150, "the slides'", SLIDES),
        (150, "default", None),
        (1000, "default", None),
    ]:
        x, _, y = pool[:pairs].T
        time = seconds(
            lambda x=x, y=y, prior=prior: uq.fit_multifidelity(x, y, prior=prior, rng=0), repeats=1
        )
        rows.append([f"Fit {pairs:,} pairs with 1,000 particles, {name} model", duration(time)])
    fit, population = uq.fit_multifidelity(x[:150], y[:150], rng=0), np.resize(pool[:, 0], 10**6)
    time = seconds(lambda: fit.exceedance(population, above=5.8e-4), repeats=2)
    table(
        ["Multi-fidelity", "Time"],
        [*rows, ["A probability from 10⁶ cheap samples", duration(time)]],
    )


def calibrate():
    rows = []
    for name, settings in [("default", {}), ("the slides'", {"trend": 0, "noise_variation": 0})]:
        ranks = calibration.ranks(500, runs=30, particles=300, seed=1, **settings)
        rows.append([name, *(f"{p:.2f}" for p in stats.kstest(ranks, "uniform").pvalue)])
    print("Calibration: p-values for uniform ranks, in 500 data sets of 30 runs.\n")
    table(["Model", *calibration.QUANTITIES], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true")
    is_full = parser.parse_args().full
    describe_machine()
    model = uq.Model(three_models, first=FIELD, second=FIELD)
    pool = model.sample(10**6 if is_full else 200_000, rng=0)
    speed(pool)
    widths(pool, 100 if is_full else 8)
    if is_full:
        calibrate()
