"""Subset simulation against OpenTURNS's, and what a single chain adds to its solves."""

import time

from subset_coverage import openturns_run
from timing import describe_machine, duration, seconds, table

import ucqlab as uq
from ucqlab.reliability.problems import PROBLEMS
from ucqlab.reliability.samplers import SAMPLERS

STEPS = 2000


def against_openturns():
    import openturns as ot

    ot.TBB.Disable()
    rows = []
    for name, samples in [
        ("linear-100", 1000),
        ("linear-100", 10_000),
        ("four-branch", 1000),
        ("hyperbola", 30_000),
    ]:
        model = PROBLEMS[name].model
        functions = [None]
        if name == "linear-100":  # with no Python in its loop
            functions.append(ot.LinearFunction([0] * 100, [4.7534], ot.Matrix([[-0.1] * 100])))

        def ours(model=model, samples=samples):
            return uq.subset_simulation(model, below=0, samples_per_level=samples, rng=0).interval()

        mine = seconds(ours)
        theirs = min(
            seconds(lambda f=f, m=model, n=samples: openturns_run(m, n, 0, f), repeats=3)
            for f in functions
        )
        rows.append(
            [name, f"{samples:,}", duration(mine), duration(theirs), f"{theirs / mine:.1f}"]
        )
    table(["Problem", "Samples a level", "ucqlab", "OpenTURNS", "Ratio"], rows)


def single_chain(model, start, sampler):
    """The time of a model call within a chain, and what the chain adds to it."""
    inside = []

    class Timed(uq.Model):
        def evaluate(self, z):
            began = time.perf_counter()
            response = super().evaluate(z)
            if len(z) == 1:
                inside.append(time.perf_counter() - began)
            return response

    timed = Timed(model.function, **dict(model.parts))
    options = {"thresholds": [start], "sampler": sampler, "chains": 1, "invalid": "discard"}
    rows = []
    for _ in range(3):
        inside.clear()
        level = uq.subset_simulation(
            timed, above=2 * start, samples_per_level=[100, STEPS], count="calls", rng=0, **options
        ).levels[1]
        added = level.seconds - sum(inside)
        rows.append([added / len(level.score), sum(inside) / len(inside), added / level.calls])
    step, solve, call = min(rows)
    return [duration(solve), duration(step), duration(call)]


def single_chains():
    footing, kernel = uq.Footing(), uq.SeparableExponential((30, 10))
    means = {"modulus": 50e6, "cohesion": 100e3, "friction_angle": 25}
    fields = {
        name: uq.RandomField(kernel, footing.centres, uq.normal(mean, cov=0.2))
        for name, mean in means.items()
    }
    models = {
        "linear-100": (uq.Model(lambda z: z.sum(axis=1) / 10, z=uq.StandardNormal(100)), 1.0),
        "elastoplastic footing": (uq.Model(footing.settlement, **fields), 0.06),
    }
    table(
        ["One chain on", "Sampler", "A model call", "Added to a step", "Added to a call"],
        [
            [name, sampler, *single_chain(model, start, sampler)]
            for name, (model, start) in models.items()
            for sampler in SAMPLERS
        ],
    )


if __name__ == "__main__":
    describe_machine()
    with uq.threads(1):
        against_openturns()
        single_chains()
