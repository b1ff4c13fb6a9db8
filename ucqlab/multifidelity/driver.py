"""From two models and a budget of expensive runs to a probability."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Integers, Seed
from ucqlab.evaluation import Event, LimitState
from ucqlab.model import Model
from ucqlab.multifidelity.active import expected_gain
from ucqlab.multifidelity.fitting import MultifidelityFit, checked_settings, fit_multifidelity
from ucqlab.multifidelity.forecast import Forecast, chance
from ucqlab.multifidelity.pairs import MOST_PAIRS, fewest_pairs, require_variation
from ucqlab.multifidelity.population import Strata
from ucqlab.multifidelity.prior import Prior
from ucqlab.multifidelity.results import MultifidelityEstimate
from ucqlab.multifidelity.sampling import (
    CheapModels,
    CheapRuns,
    Sampling,
    as_models,
    require_same_inputs,
    sample_cheap,
    sample_tail,
)
from ucqlab.progress import progress

type Design = Literal["active", "random"]

_CANDIDATES = 24
_EXPLORE_EVERY = 8
_STRATA_MERGED = 6


class Study:
    """A multi-fidelity estimate in progress: call `run`, then `estimate`, as often as you like.

    The arguments are those of `multifidelity_probability`.

    Attributes:
        event: The failure that the next runs aim at.
        cheap: The cheap runs.
        fit: The regression; None until there are `fewest` expensive runs.
        z, x, y: The expensive runs' normals, cheap outputs and responses.
    """

    def __init__(
        self,
        cheap: CheapModels | CheapRuns,
        exact: Model,
        *,
        above: float | None = None,
        below: float | None = None,
        design: Design = "active",
        cheap_samples: int = 100_000,
        sampling: Sampling = "auto",
        prior: Prior | None = None,
        particles: int = 1000,
        rng: Seed = None,
    ) -> None:
        self.event = Event(above, below)
        self._exact = LimitState(exact, Event(above=0), "discard")
        arguments.choice("design", design, Design)
        arguments.choice("sampling", sampling, Sampling)
        self._samples = arguments.count("cheap_samples", cheap_samples, least=100, most=10**8)
        self._prior, self._particles = checked_settings(prior, particles)
        self._design, self._sampling, self._rng = design, sampling, arguments.generator(rng)
        models = cheap.models if isinstance(cheap, CheapRuns) else as_models(cheap)
        require_same_inputs(models[0], exact)
        if not isinstance(cheap, CheapRuns):
            first = max(self._samples // 10, 100) if sampling == "subset" else self._samples
            cheap = sample_cheap(models, first, self._rng)
        require_variation("cheap", cheap.values)
        self.cheap, self._earlier_calls = cheap, 0
        self.fewest = fewest_pairs(cheap.values.shape[1])
        self.fit: MultifidelityFit | None = None
        self.z, self.y = np.empty((0, exact.dimension)), np.empty(0)
        self.x = np.empty((0, cheap.values.shape[1]))
        self._strata: Strata | None = None
        self._used: list[int] = []
        self._seed = int(self._rng.integers(2**63))
        self._review_at = 0

    def _unused(self, rows: Integers) -> Integers:
        return rows[~np.isin(rows, self._used)]

    def _at_random(self, size: int) -> Integers:
        weights = self.cheap.repeatable.weights.copy()
        weights[self._used] = 0
        return self._rng.choice(len(weights), size, replace=False, p=weights / weights.sum())

    def _spanning(self, size: int) -> Integers:
        """Runs from one tail to the other, since nothing yet says on which side failure lies."""
        values = self.cheap.repeatable.values
        scores = (values - values.mean(axis=0)) / values.std(axis=0)
        key = scores @ np.where(scores[:, 0] @ scores < 0, -1, 1)
        reach = min(3.3, -special.ndtri(2 / len(key)))
        ranks = special.ndtr(np.linspace(-reach, reach, size)) * (len(key) - size)
        return np.asarray(np.argsort(key)[ranks.astype(np.intp) + np.arange(size)])

    def _review(self, fit: MultifidelityFit) -> Strata:
        """Each time the runs double, see if the cheap tail needs sampling, and sort it afresh."""
        if self._strata is None or len(self.y) >= self._review_at:
            self._review_at = 2 * len(self.y)
            is_direct = self.cheap.population.families is None
            if is_direct and fit.needs_tail(self.cheap, self.event, self._sampling):
                self._earlier_calls, self._used, self._strata = self.cheap.calls, [], None
                self.cheap = sample_tail(
                    self.cheap.models, fit.plane, self.event, self._samples, self._rng
                )
            if self._strata is None or self.x.shape[1] > 1:
                self._strata = fit.strata(self.cheap.repeatable, self._rng)
        return self._strata

    def _most_telling(self, fit: MultifidelityFit, size: int) -> Integers:
        strata = self._review(fit)
        # Every few strata are enough to rank the particles by their probability.
        some = slice(int(self._rng.integers(_STRATA_MERGED)), None, _STRATA_MERGED)
        shares = chance(self.event, *fit.at(strata.values[:, some])) * strata.expected[some]
        probability = shares.sum(axis=1)
        # Candidates lie where a particle puts its failures, and anywhere, in case all are wrong.
        blame = (shares / (probability[:, None] + 1e-300)).sum(axis=0) + 1e-300
        odds = 0.75 * blame / blame.sum() + 0.25 / len(blame)
        chosen: list[int] = []
        while len(chosen) < size:
            explores = (len(self.y) + len(chosen)) % _EXPLORE_EVERY == _EXPLORE_EVERY - 1
            columns = self._rng.choice(len(odds), _CANDIDATES, p=None if explores else odds)
            rows = strata.members[:, some][
                self._rng.integers(len(shares), size=_CANDIDATES), columns
            ]
            rows = self._unused(rows[~np.isin(rows, chosen)])
            if not len(rows):
                rows = self._at_random(size)
                rows = rows[~np.isin(rows, chosen)]
            gain = expected_gain(probability, *fit.at(self.cheap.repeatable.values[rows]))
            chosen.append(rows[0 if explores else gain.argmax()])
        return np.array(chosen)

    def _evaluate(self, rows: Integers) -> None:
        z = self.cheap.normals(rows)
        y = self._exact.score(z)
        self._used += rows.tolist()
        valid = np.isfinite(y)
        self.z, self.y = np.vstack([self.z, z[valid]]), np.append(self.y, y[valid])
        self.x = np.vstack([self.x, self.cheap.repeatable.values[rows[valid]]])
        if not valid.all():
            raise ValueError(
                f"The expensive model returned {y[~valid][0]} where the cheap one gave "
                f"{self.cheap.repeatable.values[rows[~valid][0]]}. A regression needs numbers: "
                "mend the model, or use an output that stays finite, such as 1 / settlement."
            )

    def run(self, runs: int = 1) -> MultifidelityFit:
        """Run the expensive model on a batch, of at least `fewest` at first, and return the fit."""
        runs = arguments.count("runs", runs, most=MOST_PAIRS)
        if self.fit is None:
            runs = max(runs, self.fewest - len(self.y))
        if len(self._used) + runs > len(self.cheap.repeatable.values):
            raise ValueError("Every cheap run has been repeated. Raise cheap_samples.")
        if self._design == "random":
            self._evaluate(self._at_random(runs))
        elif self.fit is None:
            self._evaluate(self._at_random(runs) if self._used else self._spanning(runs))
        else:
            self._evaluate(self._most_telling(self.fit, runs))
        if self.fit is None:
            self.fit = fit_multifidelity(
                self.x, self.y, prior=self._prior, particles=self._particles, rng=self._rng
            )
        else:
            known = len(self.fit.exact)
            self.fit = self.fit.update(self.x[known:], self.y[known:])
        self._review(self.fit)
        return self.fit

    def estimate(self) -> MultifidelityEstimate:
        """The answer so far. Asking for it does not change the runs that follow."""
        if self.fit is None:
            raise ValueError("There is no expensive run yet; call .run() first.")
        strata = self.fit.strata(self.cheap.population, np.random.default_rng(self._seed))
        estimate = Forecast(self.fit, strata, self._earlier_calls + self.cheap.calls).estimate(
            self.event
        )
        failed = self.event.occurs(self.event.sign * self.y)
        return replace(estimate, failures=self._exact.samples(self.z[failed], self.y[failed]))


def multifidelity_probability(
    cheap: CheapModels | CheapRuns,
    exact: Model,
    *,
    above: float | None = None,
    below: float | None = None,
    budget: int,
    design: Design = "active",
    batch: int = 1,
    cheap_samples: int = 100_000,
    sampling: Sampling = "auto",
    prior: Prior | None = None,
    particles: int = 1000,
    rng: Seed = None,
) -> MultifidelityEstimate:
    """Estimate P(y > above) or P(y ≤ below) for the `exact` model, from `budget` runs of it.

    Args:
        cheap: A `Model` on the same random inputs, a list of them, or the result of `sample_cheap`.
        design: "active" puts each run where it should narrow the answer most. "random" draws
            them like any other sample.
        batch: The runs to choose at once, for a model that runs them in parallel.
        cheap_samples, sampling: The `samples` and `sampling` of `MultifidelityFit.exceedance`.
        prior, particles: As for `fit_multifidelity`.
    """
    budget = arguments.count("budget", budget, least=fewest_pairs(1), most=MOST_PAIRS)
    batch = arguments.count("batch", batch)
    study = Study(
        cheap,
        exact,
        above=above,
        below=below,
        design=design,
        cheap_samples=cheap_samples,
        sampling=sampling,
        prior=prior,
        particles=particles,
        rng=rng,
    )
    arguments.count("budget", budget, least=study.fewest, most=len(study.cheap.repeatable.values))
    with progress("Expensive model", budget) as bar:
        try:
            while len(study.y) < budget:
                study.run(min(batch, budget - len(study.y)))
                bar.update(len(study.y) - bar.n)
        except BaseException as error:
            error.add_note(
                f"The expensive runs so far, for uq.fit_multifidelity: cheap = {study.x.tolist()}, "
                f"exact = {study.y.tolist()}"
            )
            raise
    return study.estimate()
