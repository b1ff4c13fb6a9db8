"""Rare events that `failure_probability` was not tuned on. Failure is g ≤ 0.

They were written before the estimator. Each probability is a closed form or a quadrature.
"""

import numpy as np
from scipy import integrate, signal, special, stats

import ucqlab as uq
from ucqlab.reliability.problems import Problem

normal = stats.norm


def standard(function, dimension, exact, description):
    return Problem(uq.Model(function, z=uq.StandardNormal(dimension)), float(exact), description)


def rotated(function, active, dimension, exact, description):
    """A function of `active` random orthogonal directions among `dimension` inputs."""
    axes = np.linalg.qr(np.random.default_rng(dimension).standard_normal((dimension, active)))[0]
    return standard(lambda z: function(z @ axes), dimension, exact, description)


def average(function, distribution=normal):
    """E[function(x)], by quadrature."""
    limits = distribution.ppf(1e-16), distribution.isf(1e-16)
    return integrate.quad(
        lambda x: function(x) * distribution.pdf(x), *limits, epsabs=0, epsrel=1e-8, limit=400
    )[0]


def any_of(probabilities):
    return -np.expm1(np.log1p(-np.asarray(probabilities)).sum())


def walk_crosses(steps, barrier, spacing=0.01):
    """P(a walk of standard normal steps ever passes the barrier), one convolution a step."""
    x = np.arange(barrier - spacing / 2, -8 * steps**0.5, -spacing)
    kernel = spacing * normal.pdf(np.arange(-900, 901) * spacing)
    mass, crossed = spacing * normal.pdf(x), 0.0
    for _ in range(steps - 1):
        crossed += mass @ normal.sf(barrier - x)
        mass = signal.fftconvolve(mass, kernel, "same")
    return crossed


def shared(u):
    """Variables with correlation 0.5, through the first column."""
    return (u[:, :1] + u[:, 1:]) / 2**0.5


DISCS = np.array([[4.5, 1.0], [-2.0, 4.4], [-3.0, -3.9]])
WEIGHTS = 1 / np.arange(1, 401) ** 0.6
WEIGHTS /= np.linalg.norm(WEIGHTS)
STRENGTH, LOAD = uq.lognormal(mean=420, cov=0.08), stats.gumbel_r(150, 18)
LINK = stats.weibull_min(8, scale=np.ones(30))

HELD_OUT = {
    "wavy-2": standard(
        lambda z: 4.6 + np.sin(3 * z[:, 0]) - z[:, 1],
        2,
        average(lambda x: normal.sf(4.6 + np.sin(3 * x))),
        "A boundary with many lobes",
    ),
    "discs-2": standard(
        lambda z: np.linalg.norm(z[:, None] - DISCS, axis=2).min(axis=1) - 0.8,
        2,
        stats.ncx2.cdf(0.8**2, 2, (DISCS**2).sum(axis=1)).sum(),
        "Three small islands",
    ),
    "strength-4": Problem(
        uq.Model(
            lambda strength, load, unused: strength / load - 1,
            strength=STRENGTH,
            load=LOAD,
            unused=uq.StandardNormal(2),
        ),
        average(LOAD.sf, STRENGTH),
        "A lognormal strength against a Gumbel load",
    ),
    "sphere-5": standard(
        lambda z: 30 - (z**2).sum(axis=1), 5, stats.chi2.sf(30, 5), "Failure in every direction"
    ),
    "parallel-7": standard(
        lambda z: 2.4 - shared(z).min(axis=1),
        7,
        average(lambda x: normal.sf(2.4 * 2**0.5 - x) ** 6),
        "Six correlated members that must all fail",
    ),
    "decoy-8": rotated(
        lambda u: np.minimum(0.2 * (5.2 - u[:, 0]), 3 * (4.1 - u[:, 1])),
        2,
        8,
        any_of(normal.sf([5.2, 4.1])),
        "Two modes in different units, the likelier one hidden",
    ),
    "cone-25": rotated(
        lambda u: 5.5 * np.sqrt((u[:, 1:] ** 2).mean(axis=1)) - u[:, 0],
        25,
        25,
        stats.t.sf(5.5, 24),
        "A cone with its tip at the origin",
    ),
    "chain-30": Problem(
        uq.Model(lambda links: links.min(axis=1) - 0.2, links=LINK),
        any_of(LINK.cdf(0.2)),
        "The weakest of thirty links",
    ),
    "bowl-40": rotated(
        lambda u: 5 - u[:, 0] - 0.12 * (u[:, 1:] ** 2).sum(axis=1),
        4,
        40,
        average(lambda r: normal.sf(5 - 0.12 * r), stats.chi2(3)),
        "A wide region that bends towards the origin",
    ),
    "gamma-50": Problem(
        uq.Model(lambda x: 85 - x.sum(axis=1), x=stats.expon(scale=np.ones(50))),
        special.gammaincc(50, 85),
        "The upper tail of a skewed sum",
    ),
    "two-sided-60": rotated(
        lambda u: 4.2 - abs(u[:, 0]), 1, 60, 2 * normal.sf(4.2), "Two opposite regions"
    ),
    "planes-100": rotated(
        lambda u: 4.4 - u.max(axis=1), 40, 100, any_of([normal.sf(4.4)] * 40), "Forty regions"
    ),
    "series-120": rotated(
        lambda u: 4.3 - shared(u).max(axis=1),
        13,
        120,
        average(lambda x: any_of([min(normal.sf(4.3 * 2**0.5 - x), 1 - 1e-16)] * 12)),
        "Twelve correlated modes",
    ),
    "sphere-150": standard(
        lambda z: 225 - (z**2).sum(axis=1), 150, stats.chi2.sf(225, 150), "No preferred direction"
    ),
    "three-200": rotated(
        lambda u: ([3.8, 4.0, 4.3] - u).min(axis=1),
        3,
        200,
        any_of(normal.sf([3.8, 4.0, 4.3])),
        "Three unequal regions",
    ),
    "walk-250": standard(
        lambda z: 65 - z.cumsum(axis=1).max(axis=1),
        250,
        walk_crosses(250, 65),
        "The first passage of a random walk",
    ),
    "product-400": standard(
        lambda z: np.exp(4.5) - np.exp(z @ WEIGHTS),
        400,
        normal.sf(4.5),
        "A product of unequal lognormal factors",
    ),
}
