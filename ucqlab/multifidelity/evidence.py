"""The sampler's compiled core: how well each particle explains the runs, and what it predicts.

Given the kernels and the variances, the amplitudes are a linear regression with a normal prior.
So they are integrated out exactly, and the sampler moves only what is left.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.multifidelity.prior import Particles, Prior, noise_features
from ucqlab.parallel import run_chunks

_WORK_A_CHUNK = 250_000
_LARGEST_EXPONENT = 60.0


@compiled
def _exp(x: float) -> float:
    """eˣ = (e^(x/256))²⁵⁶ to 12 digits, for x clipped to ±60. Unlike math.exp, it vectorises."""
    r = min(max(x, -_LARGEST_EXPONENT), _LARGEST_EXPONENT) * (1 / 256)
    value = 1.0
    for order in range(10, 0, -1):
        value = 1.0 + value * (r * (1 / order))
    for _ in range(8):
        value *= value
    return value


@compiled
def _kernel(x: Floats, centre: Floats, log_sharpness: float, out: Floats) -> None:
    """out = exp(-τ |x - c|²) at the `(d, n)` points."""
    sharpness = math.exp(log_sharpness)
    for i in range(len(out)):
        out[i] = 0.0
    for axis in range(len(x)):
        middle = centre[axis]
        for i in range(len(out)):
            out[i] += (x[axis, i] - middle) ** 2
    for i in range(len(out)):
        out[i] = _exp(-sharpness * out[i])


@compiled
def _factorise(matrix: Floats) -> float:
    """Cholesky's factor in place, with the last pivot left squared. Returns ln Π of the rest."""
    size = len(matrix)
    log_determinant = 0.0
    for row in range(size):
        for column in range(row + 1):
            total = matrix[row, column]
            for k in range(column):
                total -= matrix[row, k] * matrix[column, k]
            if column < row:
                matrix[row, column] = total / matrix[column, column]
            elif row == size - 1:
                matrix[row, row] = total
            elif total > 1e-13 * matrix[row, row]:
                matrix[row, row] = math.sqrt(total)
                log_determinant += 0.5 * math.log(total)
            else:  # rounding has taken over
                return math.inf
    return log_determinant


@compiled
def _integrate(
    count: Integers,
    centres: Floats,
    log_sharpness: Floats,
    log_amplitude: Floats,
    log_noise: Floats,
    x: Floats,
    y: Floats,
    features: Floats,
    power: Floats,
    trend: float,
    evidence: Floats,
    amplitudes: Floats,
) -> None:
    """Fill `evidence`. Any rows of `amplitudes` turn from standard normals into posterior draws."""
    fixed = 1 + len(x) if trend else 1
    most = fixed + centres.shape[1] + 1
    basis, space = np.empty((most, len(y))), np.empty(most * most)
    root, root_power = np.empty(len(y)), np.sqrt(power)
    feature_totals = np.dot(features, power)
    for particle in range(len(count)):
        # Each run is weighted by √power / σ(x), and y rides along as the last row.
        normaliser = 0.0
        for i in range(len(y)):
            root[i] = 0.0
        for k in range(len(features)):
            coefficient = -0.5 * log_noise[particle, k]
            normaliser += coefficient * feature_totals[k]
            for i in range(len(y)):
                root[i] += coefficient * features[k, i]
        for i in range(len(y)):
            root[i] = root_power[i] * _exp(root[i])
        terms = fixed + count[particle]
        for row in range(terms + 1):
            if row == 0:
                for i in range(len(y)):
                    basis[row, i] = root[i]
                continue
            source = y if row == terms else x[row - 1] if row < fixed else basis[row]
            if fixed <= row < terms:
                j = row - fixed
                _kernel(x, centres[particle, j], log_sharpness[particle, j], basis[row])
                for i in range(len(y)):
                    basis[row, i] *= root[i]
            else:
                for i in range(len(y)):
                    basis[row, i] = source[i] * root[i]
        gram = space[: (terms + 1) ** 2].reshape(terms + 1, terms + 1)
        np.dot(basis[: terms + 1], basis[: terms + 1].T, gram)
        precision = math.exp(-log_amplitude[particle])
        for row in range(terms):
            gram[row, row] += trend**-2 if trend and row < fixed else precision
        normaliser -= 0.5 * log_amplitude[particle] * (count[particle] if trend else terms)
        log_determinant = _factorise(gram)
        evidence[particle] = normaliser - log_determinant - 0.5 * abs(gram[terms, terms])
        if len(amplitudes):
            drawn = amplitudes[particle]
            for row in range(terms - 1, -1, -1):
                total = gram[terms, row] + drawn[row]
                for later in range(row + 1, terms):
                    total -= gram[later, row] * drawn[later]
                drawn[row] = total / gram[row, row]


@compiled
def _evaluate(
    count: Integers,
    centres: Floats,
    log_sharpness: Floats,
    amplitudes: Floats,
    x: Floats,
    mean: Floats,
) -> None:
    """mean[j] = fⱼ at the points x[j], `(d, n)`, or at x[0] if that is all there is."""
    fixed = amplitudes.shape[1] - centres.shape[1]
    values = np.empty(x.shape[2])
    for particle in range(len(count)):
        points, out = x[min(particle, len(x) - 1)], mean[particle]
        for i in range(len(out)):
            out[i] = amplitudes[particle, 0]
        for row in range(1, fixed + count[particle]):
            if row >= fixed:
                j = row - fixed
                _kernel(points, centres[particle, j], log_sharpness[particle, j], values)
            term, amplitude = values if row >= fixed else points[row - 1], amplitudes[particle, row]
            for i in range(len(out)):
                out[i] += amplitude * term[i]


@dataclass(frozen=True)
class Likelihood:
    """Standardised runs `x` `(n, d)` and `y` `(n,)`, each raised to a `power` from 0 to 1."""

    prior: Prior
    x: Floats
    y: Floats
    power: Floats

    @cached_property
    def _runs(self) -> tuple[Floats, ...]:
        arrays = (self.x.T, self.y, noise_features(self.x).T, self.power)
        return tuple(np.array(each, order="C") for each in arrays)

    def _integrate(self, particles: Particles, amplitudes: Floats) -> Floats:
        evidence = np.zeros(len(particles))
        runs, trend = self._runs, float(self.prior.trend)

        def work(rows: slice) -> None:
            part = particles.take(rows)
            state = part.count, part.centres, part.log_sharpness, part.log_amplitude, part.log_noise
            _integrate(
                *state, runs[0], runs[1], runs[2], runs[3], trend, evidence[rows], amplitudes[rows]
            )

        if len(self.y):
            run_chunks(work, len(particles), 1 + _WORK_A_CHUNK // len(self.y))
        return np.where(np.isfinite(evidence), evidence, -np.inf)

    def __call__(self, particles: Particles) -> Floats:
        """`(m,)` ln ∫ p(runs | a, particle) p(a) da, up to a constant."""
        return self._integrate(particles, np.empty((0, 0)))

    def regressions(self, particles: Particles, rng: np.random.Generator) -> Regressions:
        """Complete each particle with amplitudes drawn from their normal posterior."""
        terms = 1 + self.prior.most_kernels + (self.x.shape[1] if self.prior.trend else 0)
        amplitudes = rng.standard_normal((len(particles), terms))
        self._integrate(particles, amplitudes)
        return Regressions(particles, amplitudes)


@dataclass(frozen=True)
class Regressions:
    """Particles with their `(m, terms)` amplitudes: a₀, any slopes, then the aⱼ."""

    particles: Particles
    amplitudes: Floats

    def take(self, rows: Integers) -> Regressions:
        """These rows."""
        return Regressions(self.particles.take(rows), self.amplitudes[rows])

    def mean(self, x: Floats) -> Floats:
        """`(m, n)` f at `(n, d)` points, or at each particle's own `(m, n, d)`."""
        points = np.array(np.swapaxes(x, -1, -2), order="C", ndmin=3)
        mean, each = np.empty((len(self.particles), points.shape[2])), self.particles
        _evaluate(each.count, each.centres, each.log_sharpness, self.amplitudes, points, mean)
        return mean

    def noise(self, x: Floats) -> Floats:
        """`(m, n)` σ, at points as for `mean`."""
        log_variance = (noise_features(x) @ self.particles.log_noise[:, :, None])[..., 0]
        return np.exp(np.clip(log_variance / 2, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
