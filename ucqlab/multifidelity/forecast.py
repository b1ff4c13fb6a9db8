"""The expensive output's distribution: each regression, spread over the cheap distribution.

P(y > y₀) = ∫ Φ((f(x) - y₀) / σ(x)) p(x) dx
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.evaluation import Event
from ucqlab.multifidelity.population import Strata
from ucqlab.multifidelity.results import Expectation, MultifidelityEstimate

if TYPE_CHECKING:
    from ucqlab.multifidelity.fitting import MultifidelityFit

_LITTLE_EXPLAINED = 0.1
_FAR = 1.5
_FEW_CHEAP_SAMPLES = 10
_QUADRATURE_POINTS = 16
_NEGLIGIBLE = 1e-3


def chance(event: Event, mean: Floats, noise: Floats) -> Floats:
    """The probability of the event, for a normal y."""
    return np.asarray(special.ndtr(event.sign * (mean - event.threshold) / noise))


@dataclass(frozen=True)
class Forecast:
    """A `fit` over the `strata` of a population that took `cheap_calls` runs."""

    fit: "MultifidelityFit"
    strata: Strata
    cheap_calls: int

    @cached_property
    def _normals(self) -> tuple[Floats, Floats]:
        return self.fit.at(self.strata.values)

    def _average(self, values: Floats) -> Floats:
        return np.asarray(np.einsum("ms,ms->m", self.strata.weights, values))

    @cached_property
    def _explained(self) -> Floats:
        mean, noise = self._normals
        signal = self._average((mean - self._average(mean)[:, None]) ** 2)
        return signal / (signal + self._average(noise**2))

    def expectation(self, function: Callable[[Floats], ArrayLike]) -> Expectation:
        """E[function(y)], by Gauss-Hermite quadrature over the noise."""
        mean, noise = self._normals
        nodes, weights = special.roots_hermitenorm(_QUADRATURE_POINTS)
        total, defined = np.zeros((2, *mean.shape))
        for node, weight in zip(nodes, weights / weights.sum(), strict=True):
            with np.errstate(all="ignore"):
                values = arguments.floats("function(y)", function((mean + node * noise).ravel()))
            if values.shape != (mean.size,):
                raise ValueError("function must give one number for each y in a flat array.")
            is_finite = np.isfinite(values).reshape(mean.shape)
            total += weight * np.where(is_finite, values.reshape(mean.shape), 0)
            defined += weight * is_finite
        # Normal noise has no bounds, so even ln y of a positive y is undefined far in its tail.
        share = self._average(defined)
        if share.mean() < 1 - _NEGLIGIBLE:
            raise ValueError(
                f"function(y) is not finite for {1 - share.mean():.1%} of the predicted y. The "
                "regression's noise is normal; to keep y positive, fit its logarithm."
            )
        return Expectation(self._average(total) / share)

    def _is_extrapolated(self, event: Event, shares: Floats) -> bool:
        """Whether the threshold, or most failures' x, lies `_FAR` deviations past the runs."""
        cheap, scores = self.fit.cheap, event.sign * self.fit.exact
        reach = _FAR * scores.std()
        if not scores.min() - reach <= event.limit <= scores.max() + reach:
            return True
        x, margin = self.strata.values, _FAR * cheap.std(axis=0)
        outside = ((x < cheap.min(axis=0) - margin) | (x > cheap.max(axis=0) + margin)).any(axis=2)
        return bool(shares[outside].sum() > shares.sum() / 2)

    def estimate(self, event: Event) -> MultifidelityEstimate:
        """The posterior of the event's probability, with what should make a user doubt it."""
        chances = chance(event, *self._normals)
        draws = self._average(chances).clip(max=1)
        probability = float(draws.mean())
        # In a typical regression, the effective number of cheap samples behind the answer.
        behind = float(np.median(draws**2 / (chances**2 @ self.strata.squares + 1e-300)))
        explained = float(np.median(self._explained))
        informative = bool(np.quantile(self._explained, 0.1) > _LITTLE_EXPLAINED)
        extrapolated = self._is_extrapolated(event, chances * self.strata.weights)
        is_short = behind < _FEW_CHEAP_SAMPLES
        exact = self.fit.exact
        doubts = {
            f"The cheap model tells little or nothing: it explains about {explained:.0%} of the "
            "variance. Find a better one, or use subset simulation.": not informative,
            f"This is an extrapolation: the expensive runs gave {exact.min():.4g} to "
            f"{exact.max():.4g}, far from where failure begins. Add runs there.": extrapolated,
            "Too few cheap samples reach failure. Draw more, or pass the cheap Model, so that "
            "subset simulation can find its tail.": is_short,
            "The scatter about the regression is far from normal, which the interval assumes. "
            "Try a transform of the outputs, such as the logarithm.": not self.fit.looks_normal,
        }
        last = float(self.strata.expected[-1 if self.fit.rises(event) else 0])
        return MultifidelityEstimate(
            probability=probability,
            cov=float(np.std(draws / probability)) if probability else math.inf,
            calls=len(exact),
            method="Multi-fidelity",
            event=str(event),
            reliable=not any(doubts.values()),
            notes=tuple(words for words, applies in doubts.items() if applies),
            draws=draws,
            fit=self.fit,
            failure=event,
            cheap_calls=self.cheap_calls,
            explained=explained,
            informative=informative,
            extrapolated=extrapolated,
            unseen=last if is_short else 0.0,
        )
