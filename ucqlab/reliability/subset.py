"""Subset simulation (Au and Beck 2001; Green 2018, chapter 4): the estimate and its interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Seed
from ucqlab.estimate import Estimate, binomial_interval, log_interval
from ucqlab.evaluation import Event, Invalid, LimitState
from ucqlab.model import Model
from ucqlab.progress import progress
from ucqlab.reliability.levels import Level, subset_levels

_FEW_ANCESTORS = 3


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SubsetEstimate(Estimate):
    """A product of level probabilities.

    Attributes:
        levels: Each level's samples and diagnostics.
        ancestors: The effective number of first-level samples that the failures descend from.
    """

    levels: tuple[Level, ...]
    ancestors: float

    def _interval(self, level: float) -> tuple[float, float]:
        *earlier, last = self.levels
        if not earlier:
            return binomial_interval(int(last.passed.sum()), len(last.score), level)
        if self.probability == 0:
            # Failure lies inside the last region reached, so it is no likelier than that region.
            cov, ancestors = genealogy_error(earlier)
            return 0.0, log_interval(last.mass, cov, level, max(ancestors, 2))[1]
        return log_interval(self.probability, self.cov, level, max(self.ancestors, 2))


def genealogy_error(levels: Sequence[Level]) -> tuple[float, float]:
    """The cov of the levels' product, and the effective number of ancestors 1 / Σ sₐ².

    First-level samples are independent, and ancestor a contributes the share sₐ of the final
    passes. With V = Σ sₐ² - 1/n, cov² = V / (1 - V): this counts the correlation within chains
    and between levels. It is never taken below the cov that independent samples would give.
    """
    last = levels[-1]
    shares = np.bincount(last.ancestor[last.passed]) / last.passed.sum()
    concentration = float(shares @ shares)
    excess = min(concentration - 1 / len(levels[0].score), 0.95)
    independent = math.prod(1 + (1 - each.fraction) / each.passed.sum() for each in levels) - 1
    return math.sqrt(max(excess / (1 - excess), independent)), 1 / concentration


def subset_simulation(
    model: Model,
    *,
    above: float | None = None,
    below: float | None = None,
    samples_per_level: int = 1000,
    level_probability: float = 0.1,
    rng: Seed = None,
    invalid: Invalid = "raise",
) -> SubsetEstimate:
    """Estimate a small P(y > above) or P(y ≤ below) as a product of larger probabilities.

    Each threshold is placed so that about `level_probability` of a level passes it, and adaptive
    conditional sampling fills the next level. `invalid` is as for `monte_carlo`.
    """
    state = LimitState(model, Event(above, below), invalid)
    samples = arguments.count("samples_per_level", samples_per_level, least=10)
    fraction = arguments.between("level_probability", level_probability, 0, 1)
    arguments.require_memory(
        f"Keeping ten levels of {samples:,} samples in {model.dimension:,} dimensions",
        doubles=10.0 * samples * model.dimension,
        fix="Lower samples_per_level.",
    )
    levels = []
    with progress("Subset simulation", None) as bar:
        for level in subset_levels(state, samples, fraction, arguments.generator(rng)):
            levels.append(level)
            bar.update(state.calls - bar.n)

    last = levels[-1]
    probability = last.mass * last.fraction
    cov, ancestors = genealogy_error(levels) if probability else (math.inf, 0.0)
    notes = state.notes()
    reliable = len(levels) == 1 or not probability or ancestors >= _FEW_ANCESTORS
    if not reliable:
        notes += (
            f"The failures descend from about {ancestors:.1f} independent samples. "
            "Raise samples_per_level.",
        )
    return SubsetEstimate(
        probability=probability,
        cov=cov,
        calls=state.calls,
        method="Subset simulation",
        event=str(state.event),
        invalid=state.invalid,
        reliable=reliable,
        notes=notes,
        failures=state.samples(last.z[last.passed], last.score[last.passed]),
        levels=tuple(levels),
        ancestors=ancestors,
    )
