"""The regression of an expensive output y on cheap outputs x, and its prior (Koutsourelakis 2010).

    y = f(x) + σ(x) z,    f(x) = a₀ + b·x + Σⱼ aⱼ exp(-τⱼ |x - cⱼ|²),    j = 1 … k.

The number of kernels k is unknown, like everything else. The slides have no slope b, and a
constant σ. Here x and y are standardised to mean 0 and standard deviation 1.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats, Integers


@dataclass(frozen=True)
class Particles:
    """Many guesses at the regression, one a row, without the amplitudes a and b.

    Attributes:
        count: `(m,)` the number of kernels k; later kernels are unused.
        centres: `(m, most_kernels, d)` the cⱼ.
        log_sharpness: `(m, most_kernels)` ln τⱼ.
        log_amplitude: `(m,)` ln σₐ², the variance of the aⱼ.
        log_noise: `(m, 1 + 2 d)` the coefficients of ln σ²(x) on `noise_features`.
    """

    count: Integers
    centres: Floats
    log_sharpness: Floats
    log_amplitude: Floats
    log_noise: Floats

    def __len__(self) -> int:
        return len(self.count)

    def take(self, rows: Integers | slice) -> Particles:
        """These rows."""
        return Particles(*(getattr(self, each.name)[rows] for each in fields(self)))

    def overwrite(self, rows: Booleans, others: Particles) -> None:
        """Copy these rows from `others`, in place."""
        for each in fields(self):
            if getattr(self, each.name) is not getattr(others, each.name):
                getattr(self, each.name)[rows] = getattr(others, each.name)[rows]


def noise_features(x: Floats) -> Floats:
    """(1, u, u²) with u = asinh x, `(..., d)` to `(..., 1 + 2 d)`.

    u grows as ln |x|, so far from the runs the noise changes gently.
    """
    u = np.arcsinh(x)
    return np.concatenate([np.ones((*x.shape[:-1], 1)), u, u * u], axis=-1)


@dataclass(frozen=True)
class Prior:
    """The slides' hierarchical prior, in standardised units. The slides give no values.

    Attributes:
        count_rate: k is Poisson with an exponential mean of this rate s, so P(k) ∝ (1 + s)⁻ᵏ.
        most_kernels: The largest k.
        amplitude: The shape and scale of the inverse gamma prior on σₐ²; each aⱼ is N(0, σₐ²).
        noise: The same for σ², where x is at its mean.
        sharpness: The bounds on τ, whose density is 1/τ. A birth needs a proper prior.
        trend: The standard deviation of a₀ and of each slope. With 0 there are no slopes, and a₀
            is like any aⱼ.
        noise_variation: The standard deviation of the slopes of ln σ² on u = asinh x. Those on u²
            have a third of it. With 0 the noise is constant.
    """

    count_rate: float = 0.5
    most_kernels: int = 15
    amplitude: tuple[float, float] = (0.5, 0.01)
    noise: tuple[float, float] = (0.1, 1e-8)
    sharpness: tuple[float, float] = (0.01, 30.0)
    trend: float = 5.0
    noise_variation: float = 1.0

    def __post_init__(self) -> None:
        arguments.positive("count_rate", self.count_rate)
        most = arguments.count("most_kernels", self.most_kernels, most=100)
        object.__setattr__(self, "most_kernels", most)
        for name in ("amplitude", "noise", "sharpness"):
            pair = arguments.finite(name, getattr(self, name))
            if pair.shape != (2,) or pair.min() <= 0:
                raise ValueError(f"{name} must be two numbers above zero, not {pair.tolist()}.")
        if self.sharpness[0] >= self.sharpness[1]:
            raise ValueError(f"sharpness must be (lowest, highest), not {self.sharpness}.")
        for name in ("trend", "noise_variation"):
            if arguments.number(name, getattr(self, name)) < 0:
                raise ValueError(f"{name} must be zero or more, not {getattr(self, name)}.")

    def noise_spreads(self, dimension: int) -> Floats:
        """`(2 d,)` the standard deviations of the slopes of ln σ²."""
        return np.repeat([self.noise_variation, self.noise_variation / 3], dimension)

    def draw_kernels(
        self, shape: tuple[int, ...], box: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Centres `(*shape, d)`, uniform in the `(2, d)` box, and their ln τ."""
        low, high = np.log(self.sharpness)
        return rng.uniform(box[0], box[1], (*shape, box.shape[1])), rng.uniform(low, high, shape)

    def draw(self, particles: int, box: Floats, rng: np.random.Generator) -> Particles:
        """Independent draws, with kernel centres in the `(2, d)` box."""
        odds = (1 + self.count_rate) ** -np.arange(self.most_kernels + 1.0)
        spreads = self.noise_spreads(box.shape[1])
        slopes = spreads * rng.standard_normal((particles, len(spreads)))
        return Particles(
            rng.choice(len(odds), particles, p=odds / odds.sum()),
            *self.draw_kernels((particles, self.most_kernels), box, rng),
            _draw_log_variance(self.amplitude, particles, rng),
            np.column_stack([_draw_log_variance(self.noise, particles, rng), slopes]),
        )

    def log_density(self, particles: Particles, box: Floats) -> Floats:
        """`(m,)` the log prior, up to a constant, over the density of the kernels' own draws."""
        low, high = np.log(self.sharpness)
        inside = (particles.log_sharpness >= low) & (particles.log_sharpness <= high)
        inside &= ((particles.centres >= box[0]) & (particles.centres <= box[1])).all(axis=2)
        allowed = inside.all(axis=1) & (particles.count >= 0)
        density = -np.log1p(self.count_rate) * particles.count
        density += _log_variance_density(self.amplitude, particles.log_amplitude)
        density += _log_variance_density(self.noise, particles.log_noise[:, 0])
        if self.noise_variation:
            scores = particles.log_noise[:, 1:] / self.noise_spreads(box.shape[1])
            density -= (scores**2).sum(axis=1) / 2
        return np.where(allowed & (particles.count <= self.most_kernels), density, -np.inf)


def _draw_log_variance(prior: tuple[float, float], size: int, rng: np.random.Generator) -> Floats:
    # Gamma(α) is Gamma(α + 1) U^(1/α); its logarithm cannot underflow at a small shape α.
    shape, scale = prior
    return np.log(scale / rng.gamma(shape + 1, size=size)) + rng.standard_exponential(size) / shape


def _log_variance_density(prior: tuple[float, float], log_variance: Floats) -> Floats:
    return -prior[0] * log_variance - prior[1] * np.exp(-log_variance)


SLIDES = replace(Prior(), trend=0.0, noise_variation=0.0)
"""The slides' own model: kernels alone, and noise of constant size."""
