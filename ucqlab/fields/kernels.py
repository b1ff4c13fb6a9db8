"""Correlation kernels: how alike the field is at two points, from the gap Δ between them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import integrate, special
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.piecewise import Piecewise

SAME_POINT = 1e-12
"""Points closer than this many correlation lengths are one point."""


def _per_axis(values: Floats) -> float | tuple[float, ...]:
    return tuple(values.tolist()) if values.ndim else float(values)


def _lengths(name: str, value: ArrayLike) -> Floats:
    lengths = arguments.floats(name, value)
    if lengths.ndim > 1 or lengths.size == 0 or not (lengths > 0).all():
        raise ValueError(
            f"{name} must be above zero, as one number or one per axis; got {value!r}. "
            "Use math.inf for a field that does not vary along an axis."
        )
    return np.where(lengths > arguments.LARGEST, np.inf, lengths)


def _gamma_mixture(shape: float, mode: float, power: int) -> tuple[Floats, Floats]:
    """Weights and rates s, where (s / mode)^power is a gamma variable of mean 1.

    This is the trapezium rule in ln s, which is exact to rounding.
    """
    step = min(0.2, 0.5 / math.sqrt(shape))
    logs = np.arange(-60, 60, step)
    density = shape * (math.log(shape) + logs - np.exp(logs)) - special.gammaln(shape)
    kept = density > -45
    return step * np.exp(density[kept]), mode * np.exp(power * logs[kept])


@dataclass(frozen=True)
class Kernel(ABC):
    """A stationary correlation, as a function of the distance r = |Δ / length|.

    `length` is one number or one per axis, and may be infinite. `angle` turns those axes
    anticlockwise, in degrees; in three dimensions it may be three turns, about z, the new y and
    the new x. `nugget` is the share of the variance that distinct points do not have in common.
    """

    length: float | tuple[float, ...]
    _: KW_ONLY
    angle: float | tuple[float, ...] = 0.0
    nugget: float = 0.0

    metric: ClassVar[str] = "euclidean"
    factorises: ClassVar[bool] = False
    """Whether the profile is a product of one factor for each of the kernel's own axes."""

    def __post_init__(self) -> None:
        angle = arguments.finite("angle", self.angle)
        if angle.shape not in [(), (3,)]:
            raise ValueError(f"angle must be one number of degrees, or three; got {self.angle}.")
        if not 0 <= arguments.number("nugget", self.nugget) <= 1:
            raise ValueError(f"nugget is a share of the variance, from 0 to 1, not {self.nugget}.")
        object.__setattr__(self, "length", _per_axis(_lengths("length", self.length)))
        object.__setattr__(self, "angle", _per_axis(angle))

    @abstractmethod
    def profile(self, r: Floats) -> Floats:
        """The correlation at an array of distances `r`, in correlation lengths, with no nugget."""

    def _area(self) -> float:
        """The integral of the profile along the whole line, where no closed form is given."""

        def at(r: float) -> float:
            return float(self.profile(np.array([r]))[0])

        halves = [(0, 1), (1, math.inf)]
        return 2 * sum(float(integrate.quad(at, *ends)[0]) for ends in halves)

    @property
    def scale_of_fluctuation(self) -> float | tuple[float, ...]:
        """δ = ∫ ρ(τ) dτ along each axis (Vanmarcke), which geotechnical tables list."""
        return _per_axis(np.asarray(self.length) * self._area())

    @classmethod
    def from_scale_of_fluctuation(cls, scale: ArrayLike, **options: Any) -> Self:
        """The kernel with this scale of fluctuation: one number, or one per axis."""
        unit = cls(1.0, **options)
        if math.isinf(unit._area()):
            raise ValueError(f"{unit} decays too slowly to have a scale of fluctuation.")
        return replace(unit, length=_per_axis(_lengths("scale", scale) / unit._area()))

    def gaussians(self) -> tuple[Floats, Floats] | None:
        """Weights w and rates s for which the profile is Σ w exp(-s r²), if there are any.

        Rates under e⁻⁶⁰ and over e⁶⁰ are left out.
        """
        return None

    def scaling(self, axes: int) -> Floats:
        """The `(axes, axes)` matrix S for which `gap @ S` is in correlation lengths."""
        length = np.asarray(self.length)
        if length.ndim and len(length) != axes:
            raise ValueError(
                f"length has {len(length)} entries and the points have {axes} "
                "coordinates. Give one length, or one per axis."
            )
        if not np.any(self.angle):
            return np.asarray(np.eye(axes) / length)
        three_turns = isinstance(self.angle, tuple)
        if axes < (3 if three_turns else 2):
            raise ValueError(f"angle={self.angle} cannot turn points with {axes} coordinates.")
        turn = Rotation.from_euler("ZYX", self.angle if three_turns else (self.angle, 0, 0), True)
        matrix = turn.as_matrix()[:axes, :axes]
        return np.asarray(np.where(abs(matrix) < 1e-15, 0, matrix) / length)

    def at_distance(self, r: Floats) -> Floats:
        """The correlation at an array of distances `r`, in correlation lengths."""
        correlation = self.profile(r)
        if self.nugget:
            correlation *= 1 - self.nugget
            correlation[r < SAME_POINT] = 1
        return correlation

    def __call__(self, points: ArrayLike, others: ArrayLike | None = None) -> Floats:
        """The `(n, m)` correlations between `(n, d)` points and `(m, d)` others, or themselves."""
        first = arguments.points("points", points)
        second = first if others is None else arguments.points("others", others)
        if first.shape[1] != second.shape[1]:
            raise ValueError(
                f"The points have {first.shape[1]} coordinates and the others {second.shape[1]}."
            )
        scaling = self.scaling(first.shape[1])
        origin = first[0]  # keeps the digits of national grid coordinates
        first, second = (first - origin) @ scaling, (second - origin) @ scaling
        arguments.require_memory(
            f"The correlations of {len(first):,} points with {len(second):,}",
            doubles=len(first) * len(second),
            fix="Use fewer points.",
        )
        correlation = np.empty((len(first), len(second)))
        step = max(1, 2**15 // len(second))  # rows that stay in the processor's cache
        for start in range(0, len(first), step):
            rows = slice(start, start + step)
            correlation[rows] = self.at_distance(cdist(first[rows], second, self.metric))
        return correlation

    def on_lattice(self, gaps: list[Floats]) -> Floats:
        """The correlation at every combination of the gaps along each axis, `(*lengths,)`."""
        scaling, mesh = self.scaling(len(gaps)), np.ix_(*gaps)
        power = np.abs if self.metric == "cityblock" else np.square
        total = np.zeros([len(gap) for gap in gaps])
        for column in scaling.T:
            total += power(sum(gap * by for gap, by in zip(mesh, column, strict=True) if by))
        return self.at_distance(total if self.metric == "cityblock" else np.sqrt(total, out=total))


class Exponential(Kernel):
    """exp(-r): a rough field."""

    def profile(self, r: Floats) -> Floats:
        return np.exp(-r)

    def _area(self) -> float:
        return 2.0

    def gaussians(self) -> tuple[Floats, Floats] | None:
        return _gamma_mixture(0.5, 0.5, -1) if self.metric == "euclidean" else None


class SeparableExponential(Exponential):
    """exp(-Σ |Δᵢ| / lengthᵢ) (Green 2018, eq. 4.21)."""

    metric = "cityblock"
    factorises = True


class SquaredExponential(Kernel):
    """exp(-r²): an infinitely smooth field (Green 2018, eq. 3.56)."""

    factorises = True

    def profile(self, r: Floats) -> Floats:
        # Floored, since products of smaller numbers underflow, which is very slow.
        return np.exp(-np.minimum(r * r, 200))

    def _area(self) -> float:
        return math.sqrt(math.pi)

    def gaussians(self) -> tuple[Floats, Floats]:
        return np.ones(1), np.ones(1)


@lru_cache(16)
def _matern_in_log(nu: float) -> Piecewise:
    """The Matérn profile against ln s, which is over ten times quicker than its Bessel function."""
    table = Piecewise(reach=40)
    s = np.exp(table.nodes(pieces := np.arange(table.count)))
    with np.errstate(invalid="ignore", over="ignore"):
        value = 2 / special.gamma(nu) * (s / 2) ** nu * special.kv(nu, s)
    table.fit(pieces, np.where(np.isfinite(value), value, s < 1))  # K overflows as s tends to 0
    return table


@dataclass(frozen=True)
class Matern(Kernel):
    """2^(1-ν) / Γ(ν) s^ν K_ν(s), with s = √(2ν) r. The field is smoother for a larger `nu`.

    `nu=0.5` is `Exponential`. Values of 0.5, 1.5 and 2.5 have quick closed forms.
    """

    nu: float = 1.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if arguments.positive("nu", self.nu) > 30:
            raise ValueError(f"nu must be at most 30, not {self.nu}; use uq.SquaredExponential.")

    def profile(self, r: Floats) -> Floats:
        s = math.sqrt(2 * self.nu) * r
        if self.nu == 0.5:
            return np.exp(-s)
        if self.nu == 1.5:
            return (1 + s) * np.exp(-s)
        if self.nu == 2.5:
            return (1 + s * (1 + s / 3)) * np.exp(-s)
        with np.errstate(divide="ignore"):
            return np.where(s > 0, _matern_in_log(self.nu)(np.log(s)), 1)

    def _area(self) -> float:
        return math.sqrt(2 * math.pi / self.nu) * float(special.poch(self.nu, 0.5))

    def gaussians(self) -> tuple[Floats, Floats]:
        return _gamma_mixture(self.nu, 0.5, -1)


@dataclass(frozen=True)
class RationalQuadratic(Kernel):
    """(1 + r² / α)^(-α): smooth, with a long reach (Green 2018, eq. 3.11, scaled to 1 at r = 0).

    It tends to `SquaredExponential` as `alpha` grows.
    """

    alpha: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if arguments.positive("alpha", self.alpha) > 1000:
            raise ValueError("alpha must be at most 1000; use uq.SquaredExponential.")

    def profile(self, r: Floats) -> Floats:
        return np.exp(-self.alpha * np.log1p(r * r / self.alpha))

    def _area(self) -> float:
        if self.alpha <= 0.5:
            return math.inf
        return math.sqrt(math.pi * self.alpha) * float(special.poch(self.alpha, -0.5))

    def gaussians(self) -> tuple[Floats, Floats]:
        return _gamma_mixture(self.alpha, 1, 1)


class Linear(Kernel):
    """max(1 - r, 0) (Green 2018, eq. 3.10). It is a valid correlation along one axis only."""

    def profile(self, r: Floats) -> Floats:
        return np.maximum(1 - r, 0)

    def _area(self) -> float:
        return 1.0

    def scaling(self, axes: int) -> Floats:
        scaling = super().scaling(axes)
        if scaling.any(axis=0).sum() > 1:
            raise ValueError(
                "Linear is a valid correlation in one dimension only: in more, it gives negative "
                "variances. Make all its lengths but one math.inf, or use uq.Exponential."
            )
        return scaling


@dataclass(frozen=True)
class Reshaped(Kernel):
    """The axes of another kernel, with a new function of distance that includes any nugget."""

    function: Callable[[Floats], Floats]

    @classmethod
    def of(cls, kernel: Kernel, function: Callable[[Floats], Floats]) -> Self:
        """`function` of the distance that `kernel` measures."""
        reshaped = cls(kernel.length, function, angle=kernel.angle)
        object.__setattr__(reshaped, "metric", kernel.metric)
        return reshaped

    def profile(self, r: Floats) -> Floats:
        return self.function(r)
