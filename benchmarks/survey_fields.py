"""The survey's random fields. Each case builds the field and draws from it."""

import math
from functools import partial

import numpy as np
import skfem
from scipy import fft, linalg, signal, special, stats
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from survey_solvers import unstructured

import ucqlab as uq

RNG = np.random.default_rng(2)


def embedded(kernel, shape, samples):
    """The textbook embedding, on a torus that grows until its error is as small as ours."""
    grid = uq.Grid(shape, size=1)

    def theirs():
        for padding in 2 * 1.25 ** np.arange(20):
            torus = [fft.next_fast_len(int(padding * cells)) for cells in shape]
            gaps = [fft.fftfreq(size) * size / n for size, n in zip(torus, shape, strict=True)]
            eigenvalues = fft.fftn(kernel.on_lattice(gaps)).real
            if -eigenvalues.clip(max=0).mean() < 1e-10 or eigenvalues.size > 2e7:
                break
        amplitude = np.sqrt(eigenvalues.clip(0) / eigenvalues.size)
        fields = []
        for _ in range((samples + 1) // 2):  # the real and imaginary parts are independent
            noise = RNG.standard_normal((*torus, 2)).view(complex)[..., 0]
            fields.append(fft.fftn(amplitude * noise)[tuple(map(slice, shape))].copy())

    return lambda: uq.RandomField(kernel, grid).sample(samples, rng=0), theirs


def scattered(kernel, profile, shape, samples):
    points = RNG.random(shape)

    def theirs():
        matrix = profile(cdist(points, points) / kernel.length) + 1e-10 * np.eye(len(points))
        return RNG.standard_normal((samples, len(points))) @ linalg.cholesky(matrix)

    return lambda: uq.RandomField(kernel, points).sample(samples, rng=0), theirs


def matern(r, nu=1.2):
    s = np.maximum(math.sqrt(2 * nu) * r, 1e-12)
    return 2 ** (1 - nu) / special.gamma(nu) * s**nu * special.kv(nu, s)


def exponential(r):
    return np.exp(-r)


def conditioned(where, readings, samples):
    points = getattr(where, "points", where)
    places, values = RNG.random((readings, points.shape[1])), RNG.standard_normal(readings)
    kernel = uq.Exponential(0.2)

    def theirs():
        factor = linalg.cholesky(kernel(places) + 0.01 * np.eye(readings), lower=True)
        gain = linalg.solve_triangular(factor, kernel(places, points), lower=True)
        mean = linalg.solve_triangular(factor, values, lower=True) @ gain
        if not samples:
            return mean, np.sqrt(1 - (gain**2).sum(axis=0))
        root = linalg.cholesky(kernel(points) - gain.T @ gain)
        return mean + RNG.standard_normal((samples, len(points))) @ root

    def ours():
        field = uq.RandomField(kernel, where).condition(places, values, noise=0.1)
        return field.sample(samples, rng=0) if samples else (field.mean(), field.std())

    return ours, theirs


def marginal(distributions, samples, values=100):
    def ours():
        for each in distributions:
            field = uq.RandomField(uq.Exponential(5), np.arange(values), each)
            field.sample(samples, rng=0)

    def theirs():
        for each in distributions:
            root = linalg.cholesky(exponential(linalg.toeplitz(np.arange(values) / 5)))
            each.ppf(special.ndtr(RNG.standard_normal((samples, values)) @ root))

    return ours, theirs


def expansion():
    mesh, kernel = unstructured(2600), uq.Exponential(0.3)

    def theirs():
        matrix = kernel(mesh.p[:, mesh.t].mean(axis=1).T)
        from scipy.sparse.linalg import eigsh

        return eigsh(matrix, 50, which="LA")

    return lambda: uq.RandomField(kernel, mesh, method="karhunen_loeve", terms=50), theirs


def averages():
    mesh, kernel = unstructured(520), uq.Exponential(0.3)

    def theirs():
        basis = skfem.Basis(mesh, skfem.ElementTriP0(), intorder=5)
        points, share = np.reshape(basis.global_coordinates(), (2, -1)).T, basis.W / basis.W.sum()
        matrix = kernel(points).reshape(mesh.nelements, len(share), mesh.nelements, len(share))
        return linalg.cholesky(np.einsum("ipj,p->ij", matrix @ share, share))

    return lambda: uq.RandomField(kernel, mesh, average=True).sample(1), theirs


def paths(steps, samples):
    times, carry = np.linspace(0, 10, steps), math.exp(-10 / (steps - 1))
    return (
        lambda: uq.OrnsteinUhlenbeck(times).sample(samples, rng=0),
        lambda: signal.lfilter([1], [1, -carry], RNG.standard_normal((samples, steps))),
    )


def inclusions(shape, count, radius, samples):
    grid = uq.Grid(shape, size=1)

    def theirs():
        points = grid.points
        for _ in range(samples):
            centres = RNG.random((RNG.poisson(count), len(shape)))
            np.isfinite(KDTree(centres).query(points, distance_upper_bound=radius)[0])

    return lambda: uq.Inclusions(grid, count, radius).sample(samples, rng=0), theirs


def correlated(count, samples):
    inputs = {f"x{i}": stats.gumbel_r(i, 1) if i % 2 else stats.gamma(2 + i) for i in range(count)}

    def theirs():
        z = RNG.standard_normal((samples, count)) @ linalg.cholesky(0.3 + 0.7 * np.eye(count))
        return [each.ppf(u) for each, u in zip(inputs.values(), special.ndtr(z.T), strict=True)]

    return lambda: uq.Correlated(inputs, 0.3).sample(samples, rng=0), theirs


def fit(readings, axes):
    points = RNG.random((readings, axes))
    values = uq.RandomField(uq.Exponential(0.2, nugget=0.1), points).sample(1, rng=0)[0]
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    model = 1 * kernels.Matern(0.5, nu=0.5) + kernels.WhiteKernel(0.1)
    return (
        lambda: uq.fit_field(points, values, anisotropy="none").kernel,
        lambda: GaussianProcessRegressor(model).fit(points, values),
    )


QUICK = [
    stats.uniform(1, 2),
    stats.expon(),
    stats.weibull_min(1.7),
    stats.gumbel_r(),
    stats.triang(0.3),
    stats.logistic(),
    stats.pareto(3),
    stats.genextreme(0.1),
    stats.lognorm(0.4),
]
SLOW = [stats.beta(2, 5), stats.gamma(0.7), stats.t(4), stats.truncnorm(-1, 3), stats.invgauss(0.5)]
FFT, ROOT = "SciPy FFT", "SciPy Cholesky"
CASES = {
    ("Grid 37 × 41, Matérn, 1 sample", FFT): partial(embedded, uq.Matern(0.1), (37, 41), 1),
    ("Grid 37 × 41, Matérn, 1,000", FFT): partial(embedded, uq.Matern(0.1), (37, 41), 1000),
    ("Grid 509 × 251, turned, 1", FFT): partial(
        embedded, uq.Exponential((0.2, 0.03), angle=25), (509, 251), 1
    ),
    ("Grid 509 × 251, turned, 20", FFT): partial(
        embedded, uq.Exponential((0.2, 0.03), angle=25), (509, 251), 20
    ),
    ("Grid 211 × 199, Matérn ν = 1.2, 20", FFT): partial(
        embedded, uq.Matern(0.1, nu=1.2), (211, 199), 20
    ),
    ("Grid 61 × 59 × 53, short, 4", FFT): partial(embedded, uq.Exponential(0.05), (61, 59, 53), 4),
    ("Grid 61 × 59 × 53, layered, 4", FFT): partial(
        embedded, uq.Exponential((0.5, 0.5, 0.05)), (61, 59, 53), 4
    ),
    ("Grid 101³, smooth, 2", FFT): partial(embedded, uq.SquaredExponential(0.1), (101,) * 3, 2),
    ("Grid 1,000,003, Matérn, 4", FFT): partial(embedded, uq.Matern(0.001), (1_000_003,), 4),
    ("Points 7, 1 sample", ROOT): partial(scattered, uq.Exponential(0.2), exponential, (7, 2), 1),
    ("Points 503, 20,000", ROOT): partial(
        scattered, uq.Exponential(0.2), exponential, (503, 2), 20_000
    ),
    ("Points 5,003 in 3-D, 100", ROOT): partial(
        scattered, uq.Exponential(0.2), exponential, (5003, 3), 100
    ),
    ("Points 2,003, Matérn ν = 1.2, 100", ROOT): partial(
        scattered, uq.Matern(0.2, nu=1.2), matern, (2003, 2), 100
    ),
    ("Points 3,001, smooth, 100", ROOT): partial(
        scattered, uq.SquaredExponential(0.1), lambda r: np.exp(-r * r), (3001, 2), 100
    ),
    ("Conditioned grid 67 × 61, 300 readings, 100", ROOT): partial(
        conditioned, uq.Grid((67, 61), size=1), 300, 100
    ),
    ("Conditioned points 3,001, 30 readings, 100", ROOT): partial(
        conditioned, RNG.random((3001, 2)), 30, 100
    ),
    ("Conditioned grid 53³, 500 readings, mean and std", "SciPy kriging"): partial(
        conditioned, uq.Grid((53,) * 3, size=1), 500, 0
    ),
    ("Marginals, 9 in closed form, 1 sample", "SciPy `ppf`"): partial(marginal, QUICK, 1),
    ("Marginals, 9 in closed form, 10,000", "SciPy `ppf`"): partial(marginal, QUICK, 10_000),
    ("Marginals, 5 others, 1 sample", "SciPy `ppf`"): partial(marginal, SLOW, 1),
    ("Marginals, 5 others, 2,000", "SciPy `ppf`"): partial(marginal, SLOW, 2000),
    ("Marginals, 2 discrete, 2,000", "SciPy `ppf`"): partial(
        marginal, [stats.poisson(7), stats.binom(20, 0.3)], 2000
    ),
    ("Karhunen-Loève, 5,000 triangles, 50 terms", "ARPACK"): expansion,
    ("Local averages, 1,000 triangles", "7-point rule, unchecked"): averages,
    ("`OrnsteinUhlenbeck`, 100,003 steps, 100", "SciPy `lfilter`"): partial(paths, 100_003, 100),
    ("`Inclusions`, 251², 300 disks, 20", "k-d tree"): partial(
        inclusions, (251, 251), 300, 0.02, 20
    ),
    ("`Inclusions`, 53³, 3,000 spheres, 3", "k-d tree"): partial(
        inclusions, (53, 53, 53), 3000, 0.03, 3
    ),
    ("`Correlated`, 40 inputs, 50,000", "SciPy `ppf`"): partial(correlated, 40, 50_000),
    ("`fit_field`, 31 readings", "scikit-learn"): partial(fit, 31, 1),
    ("`fit_field`, 307 readings", "scikit-learn"): partial(fit, 307, 2),
    ("`fit_field`, 2,003 readings in 3-D", "scikit-learn"): partial(fit, 2003, 3),
}
