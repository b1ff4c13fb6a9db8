"""Learn an expensive model's output from cheap models' outputs (Koutsourelakis 2010)."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers, Seed
from ucqlab.evaluation import Event, events
from ucqlab.model import Model
from ucqlab.multifidelity.evidence import Regressions
from ucqlab.multifidelity.forecast import Forecast, chance
from ucqlab.multifidelity.pairs import MOST_PAIRS, Plane, checked_pairs, require_enough
from ucqlab.multifidelity.population import Population, Strata, cheap_outputs
from ucqlab.multifidelity.prior import Prior
from ucqlab.multifidelity.results import Expectation, MultifidelityEstimate
from ucqlab.multifidelity.sampling import (
    CheapModels,
    CheapRuns,
    Sampling,
    as_models,
    sample_cheap,
    sample_tail,
)
from ucqlab.multifidelity.smc import Posterior

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Cheap = ArrayLike | CheapModels | CheapRuns

_BOX = 5.0
_ENOUGH_FAILURES = 50
_SORTING_PARTICLES = 8


def checked_settings(prior: Prior | None, particles: int) -> tuple[Prior, int]:
    """The prior, or the default one, and the number of particles."""
    if not isinstance(prior, Prior | None):
        raise TypeError(f"prior must be a uq.multifidelity.Prior, not {prior!r}.")
    return prior or Prior(), arguments.count("particles", particles, least=100, most=20_000)


@dataclass(frozen=True, repr=False, eq=False)
class MultifidelityFit:
    """The posterior of y = f(x) + σ(x) z. All that goes in or comes out is in the user's units.

    Attributes:
        cheap: `(n, k)` the runs' cheap outputs x.
        exact: `(n,)` their expensive outputs y.
        posterior: The particles, which work in standardised units.
    """

    cheap: Floats
    exact: Floats
    posterior: Posterior
    _centre: Floats
    _scale: Floats
    _rng: np.random.Generator
    _names: tuple[Any, ...] = ()

    def _in_order(self, cheap: Any) -> Any:
        """A table's columns in the order of the table that was fitted."""
        if len(self._names) < 2 or not hasattr(cheap, "columns"):
            return cheap
        if not set(self._names) <= set(cheap.columns):
            raise ValueError(
                f"The fit's cheap models are {list(self._names)}; got {list(cheap.columns)}."
            )
        return cheap[list(self._names)]

    def _generator(self, rng: Seed = None) -> np.random.Generator:
        """Without a seed, a copy of the fit's own stream, so that asking twice gives one answer."""
        return copy.deepcopy(self._rng) if rng is None else arguments.generator(rng)

    def _standard(self, x: Floats) -> Floats:
        return (x - self._centre[:-1]) / self._scale[:-1]

    @cached_property
    def _regressions(self) -> Regressions:
        return self.posterior.regressions(self._generator().spawn(1)[0])

    @property
    def kernel_counts(self) -> Integers:
        """`(particles,)` posterior draws of the number of kernels."""
        return self._regressions.particles.count

    def at(self, x: Floats) -> tuple[Floats, Floats]:
        """`(particles, n)` draws of f and σ, at unchecked `(n, k)` or `(particles, n, k)` x."""
        x, scale, each = self._standard(x), self._scale[-1], self._regressions
        return self._centre[-1] + scale * each.mean(x), scale * each.noise(x)

    def predict(self, cheap: ArrayLike) -> tuple[Floats, Floats]:
        """`(particles, n)` posterior draws of the mean f(x), and of the noise σ(x)."""
        x = cheap_outputs("cheap", self._in_order(cheap), self.cheap.shape[1])
        arguments.require_memory(
            f"Predicting at {len(x):,} points",
            doubles=5.0 * len(x) * len(self.kernel_counts),
            fix="Use fewer points; .exceedance() takes a population of any size.",
        )
        return self.at(x)

    def conditional(
        self, cheap: ArrayLike, *, above: float | None = None, below: float | None = None
    ) -> Floats:
        """`(particles, n)` posterior draws of P(y > above | x) or P(y ≤ below | x)."""
        return chance(Event(above, below), *self.predict(cheap))

    def update(self, cheap: ArrayLike, exact: ArrayLike) -> MultifidelityFit:
        """A new fit that also knows these runs. It carries on from this one's particles.

        Only a run far outside the region where kernels can lie makes it start again.
        """
        x, y = checked_pairs(self._in_order(cheap), exact, self.cheap.shape[1])
        all_x, all_y = np.vstack([self.cheap, x]), np.append(self.exact, y)
        rng, posterior, x = self._generator(), self.posterior, self._standard(x)
        if (abs(x) > 2 * abs(posterior.box).max()).any() or len(all_y) > MOST_PAIRS:
            prior, particles = posterior.likelihood.prior, len(posterior.particles)
            fresh = fit_multifidelity(all_x, all_y, prior=prior, particles=particles, rng=rng)
            return replace(fresh, _names=self._names)
        posterior = posterior.given(x, (y - self._centre[-1]) / self._scale[-1], rng)
        return replace(self, cheap=all_x, exact=all_y, posterior=posterior, _rng=rng)

    @cached_property
    def looks_normal(self) -> bool:
        """Whether the scaled residuals pass the Shapiro-Wilk test at 1e-4, or are mere rounding."""
        rows = np.linspace(0, len(self.kernel_counts) - 1, 50).astype(np.intp)
        some, x = self._regressions.take(rows), self._standard(self.cheap)
        y = (self.exact - self._centre[-1]) / self._scale[-1]
        residuals = np.median((y - some.mean(x)) / some.noise(x), axis=0)
        return bool(
            len(y) < 20 or residuals.std() < 0.5 or stats.shapiro(residuals[:5000]).pvalue > 1e-4
        )

    @cached_property
    def plane(self) -> Plane:
        """The least-squares plane through the runs, which says roughly where failure lies."""
        return Plane(self.cheap, self.exact)

    def rises(self, event: Event) -> bool:
        """Whether failure lies at the upper end of the `strata`."""
        return bool(event.sign * (self.plane.slopes[0] if self.cheap.shape[1] == 1 else 1) > 0)

    def strata(self, population: Population, rng: np.random.Generator) -> Strata:
        """The population in order of its one output, or else of a rough prediction."""
        key, draws = population.values[:, 0], len(self.kernel_counts)
        if self.cheap.shape[1] > 1:
            some = self._regressions.take(rng.choice(draws, _SORTING_PARTICLES))
            key = some.mean(self._standard(population.values)).sum(axis=0)
        return Strata.of(population, key, draws, rng)

    def needs_tail(self, runs: CheapRuns, event: Event, sampling: Sampling) -> bool:
        """Whether to follow direct runs with subset simulation: for "auto", if few should fail."""
        if sampling != "auto":
            return sampling == "subset"
        chances = chance(event, self.plane(runs.values), np.array(self.plane.scatter))
        return bool(chances.sum() ** 2 <= _ENOUGH_FAILURES * (chances @ chances))

    def _forecast(
        self,
        cheap: Any,
        weights: ArrayLike | None,
        event: Event | None,
        samples: int,
        sampling: Sampling,
        seed: Seed,
    ) -> Forecast:
        rng, width = self._generator(seed), self.cheap.shape[1]
        arguments.choice("sampling", sampling, Sampling)
        first = cheap[0] if isinstance(cheap, list | tuple) and cheap else cheap
        if not isinstance(first, Model | CheapRuns):
            population = Population.of(self._in_order(cheap), weights, width)
            return Forecast(self, self.strata(population, rng), len(population.values))
        if weights is not None:
            raise TypeError("weights go with an array of samples; a Model is sampled for you.")
        calls = 0
        if isinstance(first, Model):
            models, samples = as_models(cheap), arguments.count("samples", samples, least=100)
            cheap = sample_cheap(models, 100 if sampling == "subset" else samples, rng)
            cheap_outputs("The cheap model's response", cheap.values, width)
            if event and self.needs_tail(cheap, event, sampling):
                calls, cheap = cheap.calls, sample_tail(models, self.plane, event, samples, rng)
        cheap_outputs("The cheap model's response", cheap.values, width)
        return Forecast(self, self.strata(cheap.population, rng), calls + cheap.calls)

    @overload
    def exceedance(
        self,
        cheap_population: Cheap,
        *,
        above: float | None = None,
        below: float | None = None,
        weights: ArrayLike | None = None,
        samples: int = ...,
        sampling: Sampling = ...,
        rng: Seed = None,
    ) -> MultifidelityEstimate: ...
    @overload
    def exceedance(
        self,
        cheap_population: Cheap,
        *,
        above: Sequence[float] | Floats | None = None,
        below: Sequence[float] | Floats | None = None,
        weights: ArrayLike | None = None,
        samples: int = ...,
        sampling: Sampling = ...,
        rng: Seed = None,
    ) -> list[MultifidelityEstimate]: ...
    def exceedance(
        self,
        cheap_population: Cheap,
        *,
        above: float | Sequence[float] | Floats | None = None,
        below: float | Sequence[float] | Floats | None = None,
        weights: ArrayLike | None = None,
        samples: int = 100_000,
        sampling: Sampling = "auto",
        rng: Seed = None,
    ) -> MultifidelityEstimate | list[MultifidelityEstimate]:
        """The posterior of P(y > above) or P(y ≤ below). A list of thresholds gives the curve.

        Args:
            cheap_population: Independent samples of the cheap outputs, `(N,)` or `(N, k)`; or the
                cheap `Model`, or a list of them; or the result of `sample_cheap`.
            weights: `(N,)` weights of the samples.
            samples: The runs of a `Model` to draw directly, and the most for subset simulation.
            sampling: "direct", "subset", or "auto": subset simulation if few direct runs fail.
            rng: By default the fit's own seed carries on.
        """
        failures, is_list = events(above, below)
        rarest = max(failures, key=lambda event: event.limit)
        forecast = self._forecast(cheap_population, weights, rarest, samples, sampling, rng)
        estimates = [forecast.estimate(event) for event in failures]
        return estimates if is_list else estimates[0]

    def expectation(
        self,
        cheap_population: Cheap,
        function: Callable[[Floats], ArrayLike] = lambda y: y,
        *,
        weights: ArrayLike | None = None,
        samples: int = 100_000,
        rng: Seed = None,
    ) -> Expectation:
        """The posterior of E[function(y)]. The other arguments are as for `exceedance`."""
        forecast = self._forecast(cheap_population, weights, None, samples, "direct", rng)
        return forecast.expectation(function)

    def plot(self) -> "Figure":
        """The regression, its noise and its number of kernels, as a Matplotlib figure."""
        from ucqlab.plots import estimates
        from ucqlab.plots import multifidelity as pictures

        charts = [pictures.regression(self), pictures.noise(self), pictures.kernel_counts(self)]
        return estimates.figure(charts)

    def __repr__(self) -> str:
        noise = np.median(self.at(np.median(self.cheap, axis=0, keepdims=True))[1])
        return (
            f"Multi-fidelity fit to {len(self.exact):,} runs: {self.kernel_counts.mean():.1f} "
            f"kernels, and noise of {noise:.3g} at the middle run"
        )


def fit_multifidelity(
    cheap: ArrayLike,
    exact: ArrayLike,
    *,
    prior: Prior | None = None,
    particles: int = 1000,
    rng: Seed = None,
) -> MultifidelityFit:
    """Regress expensive outputs on the cheap outputs of the same inputs, in any units.

    Args:
        cheap: `(n,)`, or `(n, k)` for k cheap models.
        exact: `(n,)`. The runs may be chosen by their cheap outputs, but not by these.
        prior: By default the slides' kernels, with a straight trend and noise that may vary.
            `uq.multifidelity.SLIDES` has neither.
        particles: The number of posterior draws.
    """
    x, y = checked_pairs(cheap, exact)
    prior, particles = checked_settings(prior, particles)
    require_enough(x, y)
    both = np.column_stack([x, y])
    size = abs(both).max(axis=0)
    centre, scale = both.mean(axis=0), size * (both / size).std(axis=0)
    x_standard, y_standard = np.hsplit((both - centre) / scale, [-1])
    box = np.array([x_standard.min(axis=0, initial=-_BOX), x_standard.max(axis=0, initial=_BOX)])
    rng = np.random.default_rng(arguments.generator(rng).integers(2**63))
    posterior = Posterior.before_any_run(prior, box, particles, rng)
    posterior = posterior.given(x_standard, y_standard[:, 0], rng).moved(rng)
    return MultifidelityFit(
        x, y, posterior, centre, scale, rng, tuple(getattr(cheap, "columns", ()))
    )
