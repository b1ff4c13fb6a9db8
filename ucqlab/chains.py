"""Markov chains (Green 2018, section 4.2.5): the accept step, and how far to trust an average.

A chain's states are correlated, so N of them say less than N independent samples. The
diagnostics take one number a state: `(steps,)` for one chain or `(steps, chains)` for several.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, optimize

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats, Integers


def metropolis_accept(log_ratio: Floats | float, rng: np.random.Generator) -> Booleans:
    """True with probability min(1, exp(`log_ratio`)), entry by entry; NaN is rejected.

    For a symmetric proposal, `log_ratio` is log f(new) - log f(old) (eqs. 4.11 and 4.14).
    """
    # Minus the logarithm of a uniform number is exponential.
    return rng.standard_exponential(np.shape(log_ratio)) > -log_ratio


def _columns(chains: ArrayLike) -> Floats:
    values = arguments.finite("chains", chains)
    if values.ndim not in (1, 2) or values.size == 0:
        raise ValueError(f"chains must have shape (steps,) or (steps, chains); got {values.shape}.")
    return values.reshape(len(values), -1)


def autocovariance(chains: ArrayLike) -> Floats:
    """νₖ = Σₜ (fₜ - f̄)(fₜ₊ₖ - f̄) / steps for each lag k, `(steps,)`, averaged over the chains.

    f̄ is the mean of all the chains, so chains that disagree show as slow decay.
    """
    values = _columns(chains)
    steps = len(values)
    length = fft.next_fast_len(2 * steps, real=True)
    power = np.abs(fft.rfft(values - values.mean(), length, axis=0)) ** 2
    return np.asarray(fft.irfft(power.mean(axis=1), length)[:steps] / steps)


def chain_variance(chains: ArrayLike) -> float:
    """σ² = ν₀ + 2 Σ νₖ (eq. 4.9), so that the mean of N states has variance σ² / N.

    This is Geyer's (1992) initial convex sequence estimator, σ² = -ν₀ + 2 Σ Γₖ (eq. 4.10, which
    lacks the 2). For a reversible chain Γₖ = ν₂ₖ + ν₂ₖ₊₁ is positive, falling and convex, so the
    sum stops at the first Γₖ that is not positive, and takes the greatest convex curve below.
    """
    lags = autocovariance(chains)
    pairs = np.append(np.add.reduceat(lags, np.arange(0, len(lags), 2)), 0.0)
    initial = np.append(pairs[: np.argmax(pairs <= 0)], 0.0)
    if len(initial) == 1:
        return 0.0
    slopes = optimize.isotonic_regression(np.diff(initial)).x
    return max(0.0, float(2 * (initial[0] + (initial[0] + np.cumsum(slopes)).sum()) - lags[0]))


def effective_sample_size(chains: ArrayLike) -> float:
    """N ν₀ / σ²: how many independent samples would give as good a mean; at most N.

    Chains that never change count as one sample.
    """
    values = _columns(chains)
    if values.min() == values.max():
        return 1.0
    return values.size / max(1.0, chain_variance(values) / float(values.var()))


def effective_count(weights: Floats) -> float:
    """(Σw)² / Σw²: how many equal weights would give as precise a mean."""
    if not weights.any():
        return 0.0
    scaled = weights / weights.max()
    return float(scaled.sum() ** 2 / (scaled @ scaled))


def resample(log_weights: Floats, rng: np.random.Generator) -> Integers:
    """Systematic resampling: m rows, each as often as its weight asks, to within one."""
    size = len(log_weights)
    totals = np.cumsum(np.exp(log_weights - log_weights.max()))
    return np.asarray(totals.searchsorted((np.arange(size) + rng.random()) * (totals[-1] / size)))


def r_hat(chains: ArrayLike) -> float:
    """Gelman and Rubin's R̂, with each chain split in two: √(overall / within-chain variance).

    It tends to 1 as the chains come to agree. Over 1.01 they have not, and halves that never
    change give infinity. No diagnostic sees a region that every chain has missed.
    """
    values = _columns(chains)
    half = len(values) // 2
    if half < 2:
        raise ValueError(f"r_hat needs at least 4 steps along axis 0; got {len(values)}.")
    halves = np.hstack([values[:half], values[-half:]])
    if (halves == halves[0]).all():
        return math.inf
    within = halves.var(axis=0, ddof=1).mean()
    return math.sqrt(1 - 1 / half + halves.mean(axis=0).var(ddof=1) / within)
