"""Sequential Monte Carlo (Del Moral, Doucet and Jasra 2006): carry particles through new runs.

The new runs' likelihood is brought in by raising its power from 0 to 1. Each rise reweights the
particles. When the weights grow uneven, the particles are resampled and moved.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ucqlab.arguments import Floats
from ucqlab.chains import effective_count, resample
from ucqlab.multifidelity.evidence import Likelihood, Regressions
from ucqlab.multifidelity.moves import Mover
from ucqlab.multifidelity.prior import Particles, Prior

_SWEEPS = 8
_RESAMPLE_BELOW = 0.7
_LEAST_EVENNESS = 0.45
_SMALLEST_RISE = 1e-14


def evenness(log_weights: Floats) -> float:
    """The effective share of the particles, 1 / (m Σ w²) for normalised weights w."""
    return effective_count(softmax(log_weights)) / len(log_weights)


@dataclass(frozen=True)
class Posterior:
    """Weighted particles, given the runs in `likelihood`. Kernel centres lie in the `box`."""

    likelihood: Likelihood
    box: Floats
    particles: Particles
    log_weights: Floats
    evidence: Floats

    @classmethod
    def before_any_run(
        cls, prior: Prior, box: Floats, particles: int, rng: np.random.Generator
    ) -> Posterior:
        """The prior."""
        nothing = Likelihood(prior, np.empty((0, box.shape[1])), np.empty(0), np.empty(0))
        zeros = np.zeros(particles)
        return cls(nothing, box, prior.draw(particles, box, rng), zeros, zeros)

    def _reweighted(self, likelihood: Likelihood) -> Posterior:
        evidence = likelihood(self.particles)
        gain = np.full(len(evidence), -np.inf)
        np.subtract(evidence, self.evidence, out=gain, where=np.isfinite(self.evidence))
        return Posterior(likelihood, self.box, self.particles, self.log_weights + gain, evidence)

    def moved(self, rng: np.random.Generator, sweeps: int = _SWEEPS) -> Posterior:
        """The same posterior, with equal weights and fresh particles."""
        rows = resample(self.log_weights, rng)
        particles, evidence = self.particles.take(rows), self.evidence[rows]
        Mover(self.likelihood, self.box, rng).sweep(particles, evidence, sweeps)
        return Posterior(self.likelihood, self.box, particles, np.zeros(len(rows)), evidence)

    def given(self, x: Floats, y: Floats, rng: np.random.Generator) -> Posterior:
        """The posterior after further standardised runs, `(n, d)` and `(n,)`."""
        old = self.likelihood
        both = replace(old, x=np.vstack([old.x, x]), y=np.append(old.y, y))
        posterior, power, rise = self, 0.0, 1.0
        while power < 1:
            target = min(1.0, power + rise)
            trial = posterior._reweighted(
                replace(both, power=np.append(old.power, np.full(len(y), target)))
            )
            even = evenness(trial.log_weights)
            if even < _LEAST_EVENNESS and rise > _SMALLEST_RISE:
                rise = (target - power) / 3
                continue
            posterior = trial.moved(rng) if even < _RESAMPLE_BELOW else trial
            power, rise = target, 3 * rise
        return posterior

    def regressions(self, rng: np.random.Generator) -> Regressions:
        """Equally likely draws of the whole regression, one for each particle."""
        return self.likelihood.regressions(
            self.particles.take(resample(self.log_weights, rng)), rng
        )
