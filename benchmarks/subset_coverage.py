"""How often subset simulation's 95% interval holds the exact answer, and what accuracy costs.

Cost is the mean squared relative error times the mean number of model calls.
"""

import argparse

import numpy as np
from timing import table

import ucqlab as uq
from ucqlab.reliability.problems import PROBLEMS


def ucqlab_run(model, samples, seed):
    """The probability, the calls and the interval."""
    run = uq.subset_simulation(model, below=0, samples_per_level=samples, rng=seed)
    return run.probability, run.calls, *run.interval()


def openturns_run(model, samples, seed, function=None):
    """The same from OpenTURNS, which also gets the model a batch at a time."""
    import openturns as ot

    ot.RandomGenerator.SetSeed(seed)
    function = function or ot.PythonFunction(
        model.dimension, 1, func_sample=lambda z: model.evaluate(np.asarray(z))[:, None]
    )
    response = ot.CompositeRandomVector(function, ot.RandomVector(ot.Normal(model.dimension)))
    algorithm = ot.SubsetSampling(ot.ThresholdEvent(response, ot.LessOrEqual(), 0))
    algorithm.setMaximumOuterSampling(10)
    algorithm.setBlockSize(samples // 10)
    algorithm.setConditionalProbability(0.1)
    try:
        algorithm.run()
    except TypeError:  # its variance came out negative
        return None
    result = algorithm.getResult()
    probability, half = result.getProbabilityEstimate(), 1.96 * result.getStandardDeviation()
    return probability, samples * algorithm.getStepsNumber(), probability - half, probability + half


def score(run, problem, samples, seeds):
    """The coverage and cost of the runs that finished, and how many did not."""
    runs = [result for seed in seeds if (result := run(problem.model, samples, seed))]
    found, calls, low, high = np.transpose(runs)
    covers = (low <= problem.exact) & (problem.exact <= high)
    cost = np.mean((found / problem.exact - 1) ** 2) * calls.mean()
    return covers.mean(), cost, len(seeds) - len(runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=300)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--samples", type=int, default=1000, help="samples a level")
    parser.add_argument("--peer", action="store_true", help="run OpenTURNS instead")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    run = openturns_run if options.peer else ucqlab_run
    scores = {name: score(run, each, options.samples, seeds) for name, each in PROBLEMS.items()}
    pooled = np.mean([each[0] for name, each in scores.items() if name != "misleading"])
    rows = [[name, f"{p:.1%}", f"{cost:,.0f}", lost] for name, (p, cost, lost) in scores.items()]
    rows.append(["all but misleading", f"{pooled:.1%}", "", ""])
    table(["Problem", "Covers", "Cost", "Runs that raised"], rows)
