"""Importance sampling on the joint space (Green 2018, section 6.3).

Draw from a proposal Q, and weight each sample by w = P / Q. The plain estimate is the mean of ψw,
and needs P's normalising constant. The self-normalised one is Σψw / Σw, and does not.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.evaluation import Event
from ucqlab.gibbs.draws import Draws, sample_count
from ucqlab.gibbs.grid import Table, fine_table
from ucqlab.gibbs.problem import Problem


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ImportanceDraws(Draws):
    """Weighted samples.

    Attributes:
        self_normalised: Whether averages divide by the sum of the weights, or by their number.
        coverage: For the cells of a table of P, rows of y, probability and ln(P / Q). A cell
            counts as missed if one sample in it would make up a tenth of the estimate.
    """

    self_normalised: bool
    coverage: Floats

    def _mean(self, psi: Floats) -> tuple[float, float]:
        if self.self_normalised:
            return super()._mean(psi)
        terms = self.weights * psi
        return float(terms.mean()), float(terms.std(ddof=1)) / math.sqrt(len(terms))

    def _doubts(self, event: Event, cov: float) -> list[str]:
        y, mass, log_ratio = self.coverage
        regions = {"the event's probability": event.occurs(event.sign * y)}
        if self.self_normalised:
            regions["all the probability"] = np.full(len(y), True)
        doubts = super()._doubts(event, cov) if self.self_normalised else []
        for name, inside in regions.items():
            if total := mass[inside].sum():
                unseen = log_ratio > math.log(total) + math.log(len(self.y) / 10)
                share = mass[inside & unseen].sum() / total
                if share > min(cov, 0.1):
                    doubts.append(
                        f"The proposal misses the target: {100 * share:.2g}% of {name} lies where "
                        "it almost never draws. Widen it or move it."
                    )
        return doubts


def _coverage(table: Table, proposal: Any) -> Floats:
    """The samples cannot show what they have missed, but a table of the density can."""
    row, column = np.nonzero(table.mass)
    x, mass = table.problem.input.from_score(table.z), table.mass[row, column]
    log_dz_dx = table.problem.input.distribution.logpdf(x) + table.z**2 / 2
    log_target = np.log(mass) + log_dz_dx[row] - math.log(table.cell.prod() / math.sqrt(math.tau))
    log_proposal = proposal.logpdf(np.column_stack([x[row], table.y[column]]))
    return np.array([table.y[column], mass, log_target - np.maximum(log_proposal, -1e300)])


class _Pair:
    """Independent distributions of x and y, as one of both."""

    def __init__(self, x: Any, y: Any) -> None:
        self.parts = x, y

    def rvs(self, size: int, random_state: np.random.Generator) -> Floats:
        return np.column_stack([part.rvs(size, random_state=random_state) for part in self.parts])

    def logpdf(self, points: Floats) -> Any:
        return self.parts[0].logpdf(points[:, 0]) + self.parts[1].logpdf(points[:, 1])


def importance_sampling(
    problem: Problem, proposal: Any, samples: int, *, self_normalised: bool = True, rng: Seed = None
) -> ImportanceDraws:
    """Weighted samples from a `proposal` for (x, y).

    It is a pair of frozen SciPy distributions, or one of both, such as
    `scipy.stats.multivariate_normal`. An estimate says so if the proposal misses the target.
    """
    samples, rng, before = sample_count(samples), arguments.generator(rng), problem.calls
    if not self_normalised and problem.normalise == "joint":
        raise ValueError(
            'With normalise="joint" the constant Z is unknown, so use self_normalised=True.'
        )
    parts = proposal if isinstance(proposal, tuple | list) else [proposal]
    if not all(hasattr(part, "rvs") and hasattr(part, "logpdf") for part in parts):
        raise TypeError(
            "proposal must be frozen SciPy distributions of x and y, such as stats.norm(0, 1): "
            "a pair, or one of both."
        )
    proposal = _Pair(*parts) if len(parts) == 2 else parts[0]
    points = arguments.batch("The proposal's samples", proposal.rvs(samples, random_state=rng), 2)
    x, y = points.T
    z = problem.score(x)
    inside = (np.clip(scored := np.column_stack([z, y]), *problem.box) == scored).all(axis=1)
    log_weights = np.full(samples, -np.inf)
    if inside.any():
        log_dz_dx = problem.input.distribution.logpdf(x[inside]) + z[inside] ** 2 / 2
        log_target = problem.log_density(z[inside], y[inside]) + log_dz_dx + math.log(math.tau) / 2
        log_weights[inside] = log_target - proposal.logpdf(points[inside])
    if not log_weights.max() > (-np.inf if self_normalised else -300):
        raise ValueError(
            "The proposal misses the target: every sample has zero weight. Move it to where the "
            "residual is low, within the bounds."
        )
    return ImportanceDraws(
        problem=problem,
        x=x,
        y=y,
        weights=np.exp(log_weights - self_normalised * log_weights.max()),
        groups=samples,
        method="self-normalised importance sampling" if self_normalised else "importance sampling",
        calls=problem.calls - before,
        self_normalised=self_normalised,
        coverage=_coverage(fine_table(problem, rng)[0], proposal),
    )
