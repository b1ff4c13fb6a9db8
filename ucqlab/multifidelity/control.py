"""Control variates, the classical use of a cheap model, for comparison.

    P(y fails) = P(x fails) + P(only y fails) - P(only x fails)

Cheap runs give the first term, and the pairs the others. It assumes nothing about how y depends on
x, so it learns only from pairs that disagree, and for a rare event there are none.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.estimate import Estimate, binomial_interval
from ucqlab.evaluation import Event
from ucqlab.multifidelity.pairs import Plane, checked_pairs, require_enough
from ucqlab.multifidelity.population import cheap_outputs


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ControlEstimate(Estimate):
    """`counts` holds (events, trials) for each of the three terms."""

    counts: tuple[tuple[int, int], ...]

    def _interval(self, level: float) -> tuple[float, float]:
        # Each end needs one end of each term's exact interval, so they share the risk.
        cheap, missed, false = (
            binomial_interval(*each, 1 - (1 - level) / 3) for each in self.counts
        )
        return max(0, cheap[0] + missed[0] - false[1]), min(1, cheap[1] + missed[1] - false[0])


def control_variates(
    cheap: ArrayLike,
    exact: ArrayLike,
    cheap_population: ArrayLike,
    *,
    above: float | None = None,
    below: float | None = None,
) -> ControlEstimate:
    """Estimate P(y > above) or P(y ≤ below) from pairs of runs at random inputs.

    "x fails" where the least-squares plane through the pairs predicts failure.
    """
    event = Event(above, below)
    x, y = checked_pairs(cheap, exact)
    require_enough(x, y)
    plane, population = Plane(x, y), cheap_outputs("cheap_population", cheap_population, x.shape[1])
    fails, expected = event.occurs(event.sign * y), event.occurs(event.sign * plane(x))
    terms = event.occurs(event.sign * plane(population)), fails & ~expected, expected & ~fails
    probability = float(np.clip(terms[0].mean() + terms[1].mean() - terms[2].mean(), 0, 1))
    disagreement = terms[1] - terms[2].astype(float)
    error = math.sqrt(terms[0].var() / len(population) + disagreement.var() / len(y))
    return ControlEstimate(
        probability=probability,
        cov=error / probability if probability and disagreement.any() else math.inf,
        calls=len(y),
        method="Control variates",
        event=str(event),
        counts=tuple((int(term.sum()), len(term)) for term in terms),
    )
