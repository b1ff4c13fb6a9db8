"""The cheap model's distribution, as known from samples, and the error in knowing it so.

A million samples are too many to put through a thousand regressions. They are sorted into thin
strata, thinnest in the tails, and each regression takes one sample at random from each. It also
draws the strata's probabilities anew (the Bayesian bootstrap), which carries the sampling error.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers

MOST_CHEAP_MODELS = 10
_EDGES = special.ndtr(np.arange(-7, 7, 0.0125))


def cheap_outputs(name: str, value: ArrayLike, width: int | None = None) -> Floats:
    """`(n,)` or `(n, k)` finite outputs of cheap models, as `(n, k)`."""
    array = np.atleast_1d(arguments.finite(name, value))
    if array.ndim == 1:
        array = array[:, None]
    if width and array.shape[1:] != (width,):
        raise ValueError(
            f"{name} must have shape {'(n,)' if width == 1 else f'(n, {width})'}, one column for "
            f"each cheap model of the fit; got {np.shape(value)}."
        )
    if array.ndim != 2 or not array.size or array.shape[1] > MOST_CHEAP_MODELS:
        raise ValueError(
            f"{name} must have shape (n,), or (n, k) for up to {MOST_CHEAP_MODELS} cheap models, "
            f"one row a run; got {np.shape(value)}. If the runs are in columns, transpose it."
        )
    return array


@dataclass(frozen=True)
class Population:
    """Samples of the cheap outputs.

    Attributes:
        values: `(n, k)` the outputs.
        weights: `(n,)` their probabilities, which sum to 1.
        families: `(n,)` labels shared by samples that are not independent; None if all are.
    """

    values: Floats
    weights: Floats
    families: Integers | None = None

    @classmethod
    def of(
        cls, values: ArrayLike, weights: ArrayLike | None = None, width: int | None = None
    ) -> Population:
        """Independent samples of `width` outputs, with any weights."""
        outputs = cheap_outputs("cheap_population", values, width)
        shares = np.ones(len(outputs)) if weights is None else arguments.finite("weights", weights)
        if shares.shape != (len(outputs),) or shares.min() < 0:
            raise ValueError(
                f"weights must be {len(outputs):,} numbers, one a sample, none below zero; got "
                f"shape {shares.shape} with a least value of {shares.min(initial=np.inf):g}."
            )
        if shares.sum() < 0.5:
            raise ValueError(
                f"The weights sum to {shares.sum():.3g}, as if the samples were only a tail of the "
                "cheap model's distribution. Add the rest, or divide relative weights by their sum."
            )
        return cls(outputs[shares > 0], shares[shares > 0] / shares.sum())


@dataclass(frozen=True)
class Strata:
    """A population in s strata, as each of m regressions sees it.

    Attributes:
        members: `(m, s)` the sample that stands for each stratum.
        values: `(m, s, k)` its outputs.
        weights: `(m, s)` the strata's probabilities, as redrawn.
        expected: `(s,)` the same, as sampled.
        squares: `(s,)` the sum of each stratum's squared weights.
    """

    members: Integers
    values: Floats
    weights: Floats
    expected: Floats
    squares: Floats

    @classmethod
    def of(
        cls, population: Population, key: Floats, draws: int, rng: np.random.Generator
    ) -> Strata:
        """Stratify by the `(n,)` values of `key`."""
        order = np.argsort(key)
        weights = population.weights[order]
        totals = np.cumsum(weights)
        starts = np.unique(np.append(0, totals[:-1].searchsorted(_EDGES * totals[-1])))
        ends = np.append(starts[1:], len(order))
        mass, squares = np.add.reduceat(weights, starts), np.add.reduceat(weights**2, starts)
        shares = (np.arange(draws) + rng.random((len(starts), 1))) / draws
        picked = totals.searchsorted(totals[ends - 1, None] - mass[:, None] * shares[:, ::-1])
        picked = rng.permuted(picked.clip(starts[:, None], ends[:, None] - 1), axis=1)
        if population.families is None:
            drawn = rng.gamma(mass**2 / squares, squares / mass, (draws, len(starts)))
        else:
            stratum = np.repeat(np.arange(len(starts)), ends - starts)
            table = sparse.csr_array((weights, (stratum, population.families[order])))
            drawn = np.array([table @ rng.exponential(size=table.shape[1]) for _ in range(draws)])
        members = order[picked.T]
        return cls(
            members, population.values[members], drawn / drawn.sum(1, keepdims=True), mass, squares
        )
