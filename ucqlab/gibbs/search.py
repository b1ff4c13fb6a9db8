"""The traditional forward method: one least-residual y for each x (Green 2018, section 6.4.3)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize
from scipy.optimize import elementwise

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.gibbs.draws import Draws, sample_count
from ucqlab.gibbs.problem import Problem
from ucqlab.progress import progress

type Search = Literal["batched", "brent", "basin hopping"]
_THESIS_TOLERANCE = 1e-5


def _batched(problem: Problem, x: Floats, scan: int) -> Floats:
    """Scan a grid, then polish every dip that could be the deepest, for all x at once."""
    low, high = problem.bounds
    # A point just inside each end lets a minimum in an end cell be bracketed.
    grid = low + (high - low) * np.r_[0, np.linspace(1e-9, 1 - 1e-9, scan), 1]

    def energy(y: Floats, x: Floats) -> Floats:
        return np.minimum(problem.energy(y, x), 1e100)

    rows = 1 + 2**16 // scan
    best, lowest, dips = np.empty(len(x)), np.empty(len(x)), []
    for start in range(0, len(x), rows):
        part = slice(start, start + rows)
        values = energy(grid, x[part, None])
        best[part], lowest[part] = grid[values.argmin(axis=1)], values.min(axis=1)
        falls = values[:, 1:] < values[:, :-1]
        row, left = np.nonzero(falls[:, :-1] > falls[:, 1:])
        before, middle, after = (values[row, left + k] for k in range(3))
        # A convex dip goes no further below its middle than a neighbour stands above it.
        could_win = 2 * middle - np.maximum(before, after) <= lowest[start + row]
        dips.append([start + row[could_win], left[could_win]])
    if lowest.max() == 1e100:
        raise ValueError(
            f"The residual is infinite at all {scan} scanned points for {problem.names[0]} = "
            f"{x[lowest.argmax()]:.6g}. Change the bounds, or raise scan."
        )
    row, left = np.hstack(dips)
    found = elementwise.find_minimum(
        energy,
        (grid[left], grid[left + 1], grid[left + 2]),
        args=(x[row],),
        tolerances={"xatol": 1e-8 * (high - low), "xrtol": 0},
    )
    np.fmin.at(lowest, row, found.f_x)
    wins = found.f_x == lowest[row]
    best[row[wins]] = found.x[wins]
    return best


def _one(problem: Problem, x: float, search: Search, rng: np.random.Generator) -> float:
    def energy(y: float | Floats) -> float:
        return float(problem.energy(np.asarray(y), np.asarray(x)).item())

    if search == "brent":
        options = {"xatol": _THESIS_TOLERANCE}
        return float(optimize.minimize_scalar(energy, bounds=problem.bounds, options=options).x)
    local = {"bounds": [problem.bounds], "tol": _THESIS_TOLERANCE}
    start = [np.mean(problem.bounds)]
    return float(optimize.basinhopping(energy, start, minimizer_kwargs=local, rng=rng).x[0])


def minimise(
    problem: Problem, x: ArrayLike, *, search: Search = "batched", scan: int = 128, rng: Seed = None
) -> Floats:
    """The y with the least residual, for each of `(n,)` inputs.

    "batched" finds the global minimum, unless its well is narrower than the gaps between the
    `scan` points. "brent" and "basin hopping" call SciPy for each x, as the thesis does, from the
    middle of the bounds. They are much slower, and may stop in a well that is not the deepest.
    """
    arguments.choice("search", search, Search)
    inputs, rng = arguments.finite("x", x), arguments.generator(rng)
    scan = arguments.count("scan", scan, least=3, most=10**6)
    flat, found = inputs.ravel(), np.empty(inputs.size)
    step = 2**14 if search == "batched" else 1
    with progress("Minimising", len(flat), "inputs") as bar:
        for start in range(0, len(flat), step):
            part = flat[start : start + step]
            found[start : start + step] = (
                _batched(problem, part, scan) if step > 1 else _one(problem, part[0], search, rng)
            )
            bar.update(len(part))
    return found.reshape(inputs.shape)


def forward(
    problem: Problem, samples: int, *, search: Search = "batched", scan: int = 128, rng: Seed = None
) -> Draws:
    """Draw x, and take the y that `minimise` finds (eq. 6.82).

    For "each" normalisation this is the limit of a large β, and not the Gibbs measure itself.
    """
    samples, rng, before = sample_count(samples), arguments.generator(rng), problem.calls
    x = problem.draw_inputs(samples, rng)
    return Draws(
        problem=problem,
        x=x,
        y=minimise(problem, x, search=search, scan=scan, rng=rng),
        weights=np.ones(samples),
        groups=samples,
        method="forward",
        calls=problem.calls - before,
    )


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WeightedMinima(Draws):
    """Forward samples, each with its `log_likelihood` ln P(y|x)."""

    log_likelihood: Floats

    @property
    def normalising_constant(self) -> float:
        """The mean likelihood: the denominator of eq. 6.80."""
        return float(np.exp(self.log_likelihood).mean())


def likelihood_weighted(minima: Draws) -> WeightedMinima:
    """Weight each of `forward`'s samples by its likelihood (eq. 6.80).

    No weight can stand for a y that is never sampled, so this does not converge to the Gibbs
    measure's answer either.
    """
    if minima.method != "forward":
        raise ValueError(f"likelihood_weighted takes the result of forward, not {minima.method}.")
    log_likelihood = minima.problem.log_likelihood(minima.y, minima.x)
    return WeightedMinima(
        problem=minima.problem,
        x=minima.x,
        y=minima.y,
        weights=np.exp(log_likelihood - log_likelihood.max()),
        groups=minima.groups,
        method="likelihood-weighted",
        calls=minima.calls + len(minima.y),
        log_likelihood=log_likelihood,
    )
