"""The survey's estimators, surrogates, readers and decisions."""

import tempfile
import warnings
from functools import partial

import numpy as np
from scipy import integrate, optimize, stats

import ucqlab as uq

RNG = np.random.default_rng(3)


def plane(z):
    return 4 - z.sum(axis=-1) / z.shape[-1] ** 0.5 + 0.05 * z[..., 0] ** 2


def normals(dimension):
    return uq.Model(plane, z=uq.StandardNormal(dimension))


def counting(dimension, samples):
    model, size = normals(dimension), min(samples, 2**20 // dimension)

    def theirs():
        return sum(
            (plane(RNG.standard_normal((size, dimension))) <= 0).sum()
            for _ in range(samples // size)
        )

    return lambda: uq.monte_carlo(model, below=0, samples=samples, rng=0), theirs


def counting_scalars(samples):
    inputs = {"r": stats.weibull_min(9, scale=300), "s": stats.gumbel_r(120, 12)}
    inputs |= {"a": stats.uniform(0.9, 0.2), "b": stats.gamma(50, scale=0.02)}

    def margin(r, s, a, b):
        return r * a - s * b

    model = uq.Model(margin, **inputs)
    return (
        lambda: uq.monte_carlo(model, below=0, samples=samples, rng=0),
        lambda: (margin(*(each.rvs(samples, RNG) for each in inputs.values())) <= 0).mean(),
    )


def against_subset(estimator, dimension, per_level):
    from subset_coverage import openturns_run

    model = normals(dimension)
    return lambda: estimator(model, below=0, rng=0), lambda: openturns_run(model, per_level, 0)


def subset(dimension, per_level):
    estimator = partial(uq.subset_simulation, samples_per_level=per_level)
    return against_subset(estimator, dimension, per_level)


def automatic(dimension, budget):
    estimator = partial(uq.failure_probability, budget=budget)
    return against_subset(estimator, dimension, budget // 5)


def design_point(dimension):
    model, limit = normals(dimension), {"type": "eq", "fun": plane}
    return (
        lambda: uq.form(model, below=0),
        lambda: optimize.minimize(lambda z: z @ z, np.zeros(dimension), constraints=limit),
    )


def shifted(dimension, samples):
    model, centre = normals(dimension), np.full(dimension, 4 / dimension**0.5)

    def theirs():
        z = centre + RNG.standard_normal((samples, dimension))
        return np.mean((plane(z) <= 0) * np.exp(centre @ centre / 2 - z @ centre))

    given = {"below": 0, "samples": samples, "centre": centre, "rng": 0}
    return lambda: uq.importance_sampling(model, **given), theirs


def one_at_a_time(samples, stored):
    x = RNG.standard_normal((samples, 20))

    def ours():
        with tempfile.TemporaryDirectory() as folder:
            store = f"{folder}/runs.db" if stored else None
            uq.per_sample(plane, store=store, version="1")(z=x)

    def theirs():
        from joblib import Memory, Parallel, delayed

        with tempfile.TemporaryDirectory() as folder:
            function = Memory(folder, verbose=0).cache(plane) if stored else plane
            Parallel()(delayed(function)(each) for each in x)

    return ours, theirs


def network(samples, inputs, predicted=0):
    from sklearn.neural_network import MLPRegressor

    warnings.simplefilter("ignore")
    x = RNG.standard_normal((samples, inputs))
    y, new = np.sin(x[:, 0]) * x[:, 1] + plane(x), RNG.standard_normal((predicted, inputs))
    ours = partial(uq.fit_surrogate, x, y, rng=0)
    steps = uq.surrogates.Training(x, y, uq.surrogates.Recipe()).recipe
    given = {"batch_size": steps.batch_size, "max_iter": steps.epochs, "n_iter_no_change": 10**6}
    theirs = partial(
        MLPRegressor(hidden_layer_sizes=(128, 128), early_stopping=True, **given).fit, x, y
    )
    if predicted:
        return partial(ours().predict, new), partial(theirs().predict, new)
    return ours, theirs


def density(samples):
    x, at = RNG.standard_normal(samples), np.linspace(-4, 4, 307)
    return lambda: uq.surrogates.density(x, at), lambda: stats.gaussian_kde(x)(at)


def reading(rows, suffix):
    import pandas as pd

    folder = tempfile.TemporaryDirectory()
    table = pd.DataFrame(RNG.random((rows, 5)).round(3), columns=["x", "y", "depth", "qc", "fs"])
    path = f"{folder.name}/site.{suffix}"
    (table.to_csv if suffix == "csv" else table.to_excel)(path, index=False)
    theirs = pd.read_csv if suffix == "csv" else pd.read_excel
    return lambda keep=folder: uq.read_site(path), lambda keep=folder: theirs(path)


def regression(pairs, cheap_models):
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    x, population = RNG.standard_normal((pairs, cheap_models)), RNG.random((10**5, cheap_models))
    y, population = (
        np.sinh(x.mean(axis=1)) + 0.1 * RNG.normal(size=pairs),
        stats.norm.ppf(population),
    )

    def theirs():
        model = GaussianProcessRegressor(1 * kernels.RBF() + kernels.WhiteKernel()).fit(x, y)
        return stats.norm.sf(1, *model.predict(population, return_std=True)).mean()

    return lambda: uq.fit_multifidelity(x, y, rng=0).exceedance(population, above=1), theirs


def smoothing(states, steps):
    transition, sensor = RNG.dirichlet(np.ones(states), (2, states))
    model = uq.decisions.HiddenMarkovModel(transition[0], transition, sensor)
    record = RNG.integers(states, size=steps)

    def theirs():
        forward, backward = [transition[0]], [np.ones(states)]
        for first, last in zip(record, record[::-1], strict=True):
            ahead = forward[-1] @ transition * sensor[:, first]
            behind = transition @ (sensor[:, last] * backward[-1])
            forward.append(ahead / ahead.sum())
            backward.append(behind / behind.sum())
        return np.multiply(forward, backward[::-1])

    return lambda: model.smooth(record), theirs


def planning(states):
    transitions, costs = RNG.dirichlet(np.ones(states), (4, states)), RNG.random((4, states))

    def theirs():
        value, change = np.zeros(states), 1
        while change > 1e-9:
            change = abs(
                value - (value := (costs + 0.95 * (transitions @ value)).min(axis=0))
            ).max()

    process = partial(uq.decisions.MarkovDecisionProcess, transitions, costs, 0.95)
    return lambda: process().plan(), theirs


def residual(y, x):
    return (y**3 - 2 * y - x) ** 2


def inference(samples):
    problem = uq.gibbs.Problem(residual, uq.normal(0, 1), (-3, 3), beta=4, normalise="joint")

    def weight(y, x):
        return np.exp(-4 * residual(y, x) - x * x / 2)

    if samples:
        x = RNG.standard_normal(samples)
        return (
            lambda: uq.gibbs.forward(problem, samples, rng=0),
            lambda: [optimize.minimize_scalar(residual, bounds=(-3, 3), args=each) for each in x],
        )
    return (
        lambda: uq.gibbs.quadrature(problem, above=1),
        lambda: [integrate.dblquad(weight, -8, 8, low, 3, epsrel=1e-6) for low in (1, -3)],
    )


SUBSET = "OpenTURNS subset"
CASES = {
    ("`monte_carlo`, 3 normals, 100 samples", "NumPy"): partial(counting, 3, 100),
    ("`monte_carlo`, 3 normals, 10⁷", "NumPy"): partial(counting, 3, 10**7),
    ("`monte_carlo`, 1,000 normals, 10⁵", "NumPy"): partial(counting, 1000, 10**5),
    ("`monte_carlo`, 4 marginals, 10⁷", "SciPy `rvs`"): partial(counting_scalars, 10**7),
    ("`subset_simulation`, 3 inputs, 100 a level", SUBSET): partial(subset, 3, 100),
    ("`subset_simulation`, 7 inputs, 100,000", SUBSET): partial(subset, 7, 100_000),
    ("`subset_simulation`, 400 inputs, 2,000", SUBSET): partial(subset, 400, 2000),
    ("`failure_probability`, 3 inputs, 6,000 runs", SUBSET): partial(automatic, 3, 6000),
    ("`failure_probability`, 30 inputs, 60,000", SUBSET): partial(automatic, 30, 60_000),
    ("`failure_probability`, 400 inputs, 60,000", SUBSET): partial(automatic, 400, 60_000),
    ("`form`, 3 inputs", "SciPy SLSQP"): partial(design_point, 3),
    ("`form`, 1,000 inputs", "SciPy SLSQP"): partial(design_point, 1000),
    ("`importance_sampling`, 100 inputs, 200,000", "NumPy"): partial(shifted, 100, 200_000),
    ("`per_sample`, 20,000 runs", "joblib"): partial(one_at_a_time, 20_000, False),
    ("`per_sample`, 2,000 stored", "joblib"): partial(one_at_a_time, 2000, True),
    ("`fit_surrogate`, 101 × 3", "scikit-learn"): partial(network, 101, 3),
    ("`fit_surrogate`, 10,007 × 200", "scikit-learn"): partial(network, 10_007, 200),
    ("`predict`, 1 sample", "scikit-learn"): partial(network, 101, 7, 1),
    ("`predict`, 10⁶", "scikit-learn"): partial(network, 101, 7, 10**6),
    ("`density`, 31 samples", "SciPy"): partial(density, 31),
    ("`density`, 10⁶", "SciPy"): partial(density, 10**6),
    ("`read_site`, CSV of 300 rows", "pandas, unchecked"): partial(reading, 300, "csv"),
    ("`read_site`, CSV of 500,000", "pandas, unchecked"): partial(reading, 500_000, "csv"),
    ("`read_site`, xlsx of 20,000", "pandas, unchecked"): partial(reading, 20_000, "xlsx"),
    ("`fit_multifidelity`, 31 pairs", "Gaussian process"): partial(regression, 31, 1),
    ("`fit_multifidelity`, 1,501 pairs, 3 models", "Gaussian process"): partial(
        regression, 1501, 3
    ),
    ("`smooth`, 4 states, 20,000 steps", "NumPy"): partial(smoothing, 4, 20_000),
    ("`smooth`, 300 states, 1,000 steps", "NumPy"): partial(smoothing, 300, 1000),
    ("`plan`, 1,009 states", "Value iteration"): partial(planning, 1009),
    ("`gibbs.quadrature`", "SciPy `dblquad`"): partial(inference, 0),
    ("`gibbs.forward`, 3,000 samples", "SciPy Brent"): partial(inference, 3000),
}
