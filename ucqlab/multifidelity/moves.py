"""Metropolis moves for every particle at once. Each proposal is as likely as its reverse.

A birth draws its kernel from the prior, so that density cancels in the acceptance ratio, and a
move between model sizes is judged like any other (a reversible jump).
"""

from dataclasses import dataclass, replace

import numpy as np

from ucqlab.arguments import Floats
from ucqlab.chains import metropolis_accept
from ucqlab.multifidelity.evidence import Likelihood
from ucqlab.multifidelity.prior import Particles, noise_features


@dataclass(frozen=True)
class Mover:
    """Moves that leave prior × `likelihood` unchanged. Kernel centres lie in the `(2, d)` box."""

    likelihood: Likelihood
    box: Floats
    rng: np.random.Generator

    def _steps(self, particles: int, width: int) -> Floats:
        """Normal steps on scales from 0.03 to 2, so that some suit any posterior without tuning."""
        scale = np.exp(self.rng.uniform(np.log(0.03), np.log(2), (particles, 1)))
        return scale * self.rng.standard_normal((particles, width))

    def birth_or_death(self, particles: Particles) -> Particles:
        """With equal chance, add a kernel or remove one picked at random."""
        prior, rows = self.likelihood.prior, np.arange(len(particles))
        born = self.rng.random(len(rows)) < 0.5
        slot = np.where(born, particles.count, self.rng.integers(np.maximum(particles.count, 1)))
        slot, last = np.minimum(slot, prior.most_kernels - 1), particles.count - 1
        centre, sharpness = prior.draw_kernels(rows.shape, self.box, self.rng)
        centres, log_sharpness = particles.centres.copy(), particles.log_sharpness.copy()
        centres[rows, slot] = np.where(born[:, None], centre, centres[rows, last])
        log_sharpness[rows, slot] = np.where(born, sharpness, log_sharpness[rows, last])
        count = particles.count + np.where(born, 1, -1)
        return replace(particles, count=count, centres=centres, log_sharpness=log_sharpness)

    def shift_kernel(self, particles: Particles) -> Particles:
        """Move and resize one kernel."""
        rows = np.arange(len(particles))
        slot = self.rng.integers(np.maximum(particles.count, 1))
        steps = self._steps(len(rows), self.box.shape[1] + 1)
        centres, log_sharpness = particles.centres.copy(), particles.log_sharpness.copy()
        centres[rows, slot] += steps[:, 1:]
        log_sharpness[rows, slot] += steps[:, 0]
        return replace(particles, centres=centres, log_sharpness=log_sharpness)

    def change_amplitude(self, particles: Particles) -> Particles:
        """Change σₐ²."""
        step = 2 * self.rng.standard_normal(len(particles))
        return replace(particles, log_amplitude=particles.log_amplitude + step)

    def change_noise(self, particles: Particles) -> Particles:
        """Change σ²(x), by a step shaped like its posterior if the mean were known."""
        likelihood = self.likelihood
        spreads = likelihood.prior.noise_spreads(self.box.shape[1])
        free = 1 + np.count_nonzero(spreads)
        features = noise_features(likelihood.x)[:, :free]
        information = (features.T * likelihood.power) @ features / 2
        information += np.diag(np.append(0.05, spreads[: free - 1] ** -2.0))
        shape = np.linalg.inv(np.linalg.cholesky(information))
        scale = self.rng.uniform(0.5, 3, (len(particles), 1)) / np.sqrt(free)
        log_noise = particles.log_noise.copy()
        log_noise[:, :free] += scale * self.rng.standard_normal((len(particles), free)) @ shape
        return replace(particles, log_noise=log_noise)

    def sweep(self, particles: Particles, evidence: Floats, sweeps: int) -> None:
        """Try each move `sweeps` times, changing the particles and their `evidence` in place."""
        prior = self.likelihood.prior
        moves = (self.birth_or_death, self.shift_kernel, self.change_noise, self.change_amplitude)
        density = prior.log_density(particles, self.box)
        for move in moves * sweeps:
            proposed = move(particles)
            new_density = prior.log_density(proposed, self.box)
            np.clip(proposed.count, 0, prior.most_kernels, out=proposed.count)
            new_evidence = self.likelihood(proposed)
            with np.errstate(invalid="ignore"):  # -∞ less -∞ is NaN, and is rejected
                log_ratio = new_density + new_evidence - density - evidence
            kept = metropolis_accept(log_ratio, self.rng)
            particles.overwrite(kept, proposed)
            density[kept], evidence[kept] = new_density[kept], new_evidence[kept]
