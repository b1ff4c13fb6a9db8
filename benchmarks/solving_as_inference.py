"""Chapters 6 and 7: the batched search against SciPy's, the three tables, and the learned basis.

The tables' chains run a tenth of the thesis's steps, and their time is scaled up. --full runs all.
"""

import sys
import time

import numpy as np
from scipy import stats
from timing import describe_machine, duration, seconds, table

from ucqlab import galerkin, gibbs
from ucqlab.gibbs.examples import bimodal, bird, unimodal

MILLION = 10**6


def once(function, *args, **options):
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def searches():
    rows = []
    for name, problem in [("unimodal", unimodal()), ("bimodal", bimodal()), ("Bird", bird())]:
        x = problem.draw_inputs(10**5, np.random.default_rng(0))
        row = [name]
        for search, n in [("batched", 10**5), ("brent", 300), ("basin hopping", 10)]:
            row.append(duration(once(gibbs.minimise, problem, x[:n], search=search, rng=0)[0] / n))
        rows.append(row)
    table(["Time to minimise, for one input", "Batched", "SciPy's Brent", "Basin hopping"], rows)


def common(problem, thresholds):
    minima = gibbs.forward(problem, MILLION, rng=0)
    joint = gibbs.joint_sampling(problem, MILLION, rng=0)
    for threshold in thresholds:
        gibbs.quadrature(problem, above=threshold)
        for draws in (minima, gibbs.likelihood_weighted(minima), joint):
            draws.estimate(above=threshold)


def second_table():
    common(bimodal(), [2])
    for divided in (False, True):
        proposal = stats.norm(0, 1.5), stats.norm(2, 1)
        gibbs.importance_sampling(
            bimodal(), proposal, MILLION, self_normalised=divided, rng=0
        ).estimate(above=2)


def third_table(spread):
    common(bird(spread), [0])
    for normalise in ("each", "joint"):
        gibbs.tempering(bird(spread, normalise=normalise), 10**5, split=0, rng=0).estimate(above=0)


def tables(share):
    walking = sum(
        once(
            gibbs.metropolis_hastings,
            bird(spread, normalise="joint"),
            MILLION // share,
            step=0.1,
            chains=8,
            start=(0, 0),
            rng=0,
        )[0]
        for spread in (0.5, 0.3)
    )
    times = {
        "Table 6.1": once(common, unimodal(), [0, 1, 2])[0],
        "Table 6.2": once(second_table)[0],
        "Table 6.3, without its chains": sum(once(third_table, s)[0] for s in (0.5, 0.3)),
        "Its 16 chains of 10⁶ steps" + f" (scaled from 1/{share})" * (share > 1): share * walking,
    }
    times["All three (target: 120 s)"] = sum(times.values())
    table(
        ["At the thesis's sample sizes", "Time"], [(name, duration(t)) for name, t in times.items()]
    )


def learned_bases():
    start = time.perf_counter()
    list(galerkin.refit(galerkin.PROBLEMS["thesis"], galerkin.Network(bias=0, rng=0), rng=0))
    name = "Ten iterations of 1,000 steps, with torch's import (target: 15 s)"
    table(["Section 7.5", "Time"], [(name, duration(time.perf_counter() - start))])

    rows = []
    for name, problem in list(galerkin.PROBLEMS.items())[1:]:
        side = 1001 if problem.dimension == 1 else 50
        network = galerkin.Network(
            10 * problem.dimension, [("tanh", 20)] * 2, dimension=problem.dimension, rng=0
        )
        taken, run = once(list, galerkin.minimise_energy(problem, network))
        before, after = (problem.error(run[k].solution, side) ** 0.5 for k in (0, -1))
        elements = 2
        while problem.error(galerkin.finite_elements(problem, elements), side) ** 0.5 > after:
            elements *= 2
        meshed = seconds(lambda p=problem, n=elements: galerkin.finite_elements(p, n), repeats=2)
        rows.append([name, f"{before:.0e}", f"{after:.0e}", duration(taken), duration(meshed)])
    table(
        ["Problem", "Untrained error", "Learned error", "Training", "scikit-fem, to that error"],
        rows,
    )


if __name__ == "__main__":
    describe_machine()
    searches()
    tables(1 if "--full" in sys.argv else 10)
    learned_bases()
