"""The cost and coverage of `failure_probability` at a budget of 6,000, beside OpenTURNS.

Cost is the mean squared relative error times the mean number of model runs. The default is a quick
look with a few seeds; `--seeds 200` gives the figures in docs/performance.md.
"""

import argparse
import time

import numpy as np
from held_out_problems import HELD_OUT
from scipy import stats
from subset_coverage import openturns_run
from timing import describe_machine, duration, table

import ucqlab as uq
from ucqlab.reliability.problems import PROBLEMS, Problem

SETS = {"listed": PROBLEMS, "held-out": HELD_OUT}


def default(model, seed):
    estimate = uq.failure_probability(model, below=0, budget=6000, rng=seed)
    return estimate.probability, estimate.calls, *estimate.interval()


def subset(model, seed):
    estimate = uq.subset_simulation(model, below=0, rng=seed)
    return estimate.probability, estimate.calls, *estimate.interval()


def peer_subset(model, seed):
    # It sometimes refuses its own negative variance, and then gets another go.
    return openturns_run(model, 1000, seed) or peer_subset(model, seed + 10**6)


def peer_adaptive(name):
    """One of OpenTURNS's adaptive importance samplers, with 1,000 samples a step."""

    def run(model, seed):
        import openturns as ot

        ot.RandomGenerator.SetSeed(seed)
        calls = []

        def evaluate(z):
            calls.append(len(z))
            if sum(calls) > 30_000:
                raise RuntimeError("It is not converging.")
            return model.evaluate(np.asarray(z))[:, None]

        function = ot.PythonFunction(model.dimension, 1, func_sample=evaluate)
        response = ot.CompositeRandomVector(function, ot.RandomVector(ot.Normal(model.dimension)))
        algorithm = getattr(ot, name)(ot.ThresholdEvent(response, ot.LessOrEqual(), 0), 0.25)
        algorithm.setMaximumOuterSampling(10)
        algorithm.setBlockSize(100)
        try:
            algorithm.run()
        except Exception:  # it raises several types; a run that gives up counts as an answer of 0
            return 0, sum(calls), 0, 0
        return algorithm.getResult().getProbabilityEstimate(), sum(calls), 0, 0

    return run


def measure(run, problem, seeds):
    """The cost, the coverage, and the processor time of a run outside the model."""
    inside, calls = 0.0, 0

    def timed(z):
        nonlocal inside, calls
        calls += len(z)
        started = time.process_time()
        response = problem.model.evaluate(z)
        inside += time.process_time() - started
        return response

    model = uq.Model(timed, z=uq.StandardNormal(problem.model.dimension))
    started = time.process_time()
    found, _, low, high = np.transpose([run(model, seed) for seed in seeds])
    overhead = (time.process_time() - started - inside) / len(seeds)
    cost = np.mean((found / problem.exact - 1) ** 2) * calls / len(seeds)
    return cost, np.mean((low <= problem.exact) & (problem.exact <= high)), overhead


def compare(problems, seeds, peer_seeds, adaptive):
    rows, costs, covers = [], [], []
    for name, problem in problems.items():
        cost, covered, overhead = measure(default, problem, seeds)
        peer, peer_covered, _ = measure(peer_subset, problem, peer_seeds)
        # Both fit a full density, which fails in many dimensions.
        others = adaptive if problem.model.dimension <= 20 else []
        best = min(
            [peer, *(measure(peer_adaptive(each), problem, peer_seeds)[0] for each in others)]
        )
        costs.append((cost, peer, best))
        covers.append((covered, peer_covered))
        rows.append([name, f"{cost:.3g}", f"{covered:.1%}", duration(overhead)])
        rows[-1] += [f"{peer:,.0f}", f"{peer_covered:.0%}", f"{best:,.0f}"]
    (cost, peer, best), (covered, peer_covered) = stats.gmean(costs), np.mean(covers, axis=0)
    rows.append(["geometric mean, or pooled", f"{cost:.3g}", f"{covered:.1%}", ""])
    rows[-1] += [f"{peer:,.0f}", f"{peer_covered:.0%}", f"{best:,.0f}"]
    header = ["Problem", "Cost", "Covers", "Overhead", "OpenTURNS subset", "Covers", "Its best"]
    table(header, rows)


def footing(seeds):
    """The reference is a long run of importance sampling round the design point."""
    solver, marginal = uq.Footing(), uq.lognormal(mean=50e6, cov=0.2)
    field = uq.RandomField(uq.SeparableExponential((30, 10)), solver.centres, marginal)
    model = uq.Model(solver.settlement, modulus=field).map(lambda settlement: 0.12 - settlement)
    exact = uq.importance_sampling(model, below=0, samples=5000 * len(seeds), rng=0).probability
    rows = []
    for name, run in {"failure_probability": default, "subset_simulation": subset}.items():
        cost, covered, _ = measure(run, Problem(model, exact, ""), seeds)
        rows.append([name, f"{cost:,.1f}", f"{covered:.1%}"])
    table([f"Lognormal footing, P(u > 120 mm) = {exact:.3g}", "Cost", "Covers"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="listed, held-out or footing; all by default")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peer-seeds", type=int, help="as many as --seeds by default")
    parser.add_argument("--nais", action="store_true", help="also try NAIS, which is slow")
    options = parser.parse_args()
    # The tuning used seeds below 1,000.
    seeds = range(1000, 1000 + options.seeds)
    peer_seeds = range(1000, 1000 + (options.peer_seeds or options.seeds))
    adaptive = ["StandardSpaceCrossEntropyImportanceSampling", *["NAIS"] * options.nais]
    describe_machine()
    print(f"{len(seeds)} seeds, and {len(peer_seeds)} for OpenTURNS\n")
    with uq.threads(1):
        for part in options.parts or [*SETS, "footing"]:
            if part == "footing":
                footing(seeds)
            else:
                compare(SETS[part], seeds, peer_seeds, adaptive)
