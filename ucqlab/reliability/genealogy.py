"""The error of subset simulation, from how its failures descend from the first level."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ucqlab.reliability.levels import Level

_CHAINS_FOR_GENEALOGY = 10


def effective_ancestors(level: Level) -> float:
    """1 / Σ sₐ², where first-level sample a has the share sₐ of the level's passes."""
    counts = np.bincount(level.ancestor[level.passed]).astype(float)
    return float(counts.sum() ** 2 / (counts @ counts)) if len(counts) else 0.0


def genealogy_error(levels: Sequence[Level]) -> tuple[float, float]:
    """The cov of the levels' product, and the effective number of ancestors A.

    First-level samples are independent, so the pairs of final passes that have different
    ancestors, a share 1 - 1/A of all pairs, estimate p² without bias. Hence
    1 + cov² = (1 - 1/n) / (1 - 1/A), which counts the correlation within chains and between
    levels. The cov is never taken below that of independent levels.

    Starting only k chains from m passes loses pairs by chance. That is divided out, and the noise
    that it leaves is capped by the cov of fully correlated levels. With under ten chains, the
    levels are taken as independent.
    """
    ancestors = effective_ancestors(levels[-1])
    covs = [level.error / level.fraction for level in levels]
    independent = math.prod(1 + cov**2 for cov in covs)
    if has_few_chains(levels):
        return math.sqrt(independent - 1), ancestors
    growth = (1 - 1 / levels[0].chains) / max(1 - 1 / ancestors, 0.05)
    thinning = [
        (1 - 1 / level.chains) / (1 - 1 / passes)
        for before, level in pairwise(levels)
        if level.chains < (passes := int(before.passed.sum()))
    ]
    if thinning:
        growth = min(growth * math.prod(thinning), 1 + sum(covs) ** 2)
    return math.sqrt(max(growth, independent) - 1), ancestors


def has_few_chains(levels: Sequence[Level]) -> bool:
    """Whether a level chose to run too few chains for their descent to say anything."""
    return any(
        level.chains < min(_CHAINS_FOR_GENEALOGY, int(before.passed.sum()))
        for before, level in pairwise(levels)
    )
