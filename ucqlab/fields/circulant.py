"""Circulant embedding: wrap the grid onto a larger torus, where waves are the eigenvectors.

The eigenvalues λ are the Fourier transform of the wrapped kernel, and a sample is the Hartley
transform (real part less imaginary part) of √(λ / cells) z. The torus grows until no λ is negative.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import fft, sparse

from ucqlab.arguments import Booleans, Floats
from ucqlab.fields.generator import (
    EXACT,
    Extended,
    Generator,
    UnsuitableError,
    off_grid,
    require_loadings,
)
from ucqlab.fields.grid import Grid
from ucqlab.fields.kernels import Kernel

NEGLIGIBLE = 1e-14
"""A correlation below this is beyond the kernel's reach."""
LARGEST_TORUS = 2**27


@dataclass(frozen=True)
class _Ring:
    """One axis of the torus, `size` cells round.

    The wrapped kernel must be true for gaps up to `span` cells, and is nothing beyond `reach`.
    """

    size: int
    span: float
    reach: float

    def gaps(self, offset: float) -> tuple[Floats, Floats]:
        """The gaps in cells from a point at `offset` to cells -h ... h, and the weight of each."""
        if self.size > self.span + self.reach + 1 or self.size == 1:
            half = min(math.ceil(self.reach), self.size - 1)
            return np.arange(-half, half + 1, dtype=float) - offset, np.ones(2 * half + 1)
        half = min(math.ceil(self.size - self.span), self.size - 1)
        gaps = np.arange(-half, half + 1, dtype=float) - offset
        # In the padding, fade from the gap one way round to the gap the other way.
        fade = np.clip((abs(gaps) - self.span) / (self.size - 2 * self.span), 0, 1)
        return gaps, 1 - fade**3 * (10 - 15 * fade + 6 * fade**2)

    def folding(self, place: float, *, mirrored: bool) -> tuple[Floats, sparse.csr_array]:
        """The distinct gaps from a point at `place`, and the map from values at them to the ring's
        cells. A `mirrored` kernel is the same at a gap and at its negative."""
        gaps, weights = self.gaps(place - round(place))
        cells = np.rint(gaps + place).astype(int) % self.size
        gaps, which = np.unique(abs(gaps) if mirrored else gaps, return_inverse=True)
        return gaps, sparse.csr_array((weights, (cells, which)), shape=(self.size, len(gaps)))


def _wrapped(kernel: Kernel, spacing: Floats, rings: list[_Ring], place: Floats) -> Floats:
    """The correlation of each cell of the torus with the point at `place`, in cells."""
    folding = partial(_Ring.folding, mirrored=not np.any(kernel.angle))
    gaps, maps = zip(*map(folding, rings, place, strict=True), strict=True)
    values = kernel.on_lattice([gap * width for gap, width in zip(gaps, spacing, strict=True)])
    for fold in maps:  # each turn sends the first axis to the back
        values = (fold @ values.reshape(fold.shape[1], -1)).T
    return values.reshape([ring.size for ring in rings])


class Circulant(Generator):
    """The field on a corner, of the given `shape`, of a torus with these `eigenvalues`."""

    name = "circulant"

    def __init__(self, eigenvalues: Floats, shape: tuple[int, ...]) -> None:
        self.torus, self._shape, self.dimension = eigenvalues.shape, shape, eigenvalues.size
        self.error = NEGLIGIBLE - eigenvalues.clip(max=0).mean()
        self.amplitude = np.sqrt(eigenvalues.clip(0) / eigenvalues.size)

    def apply(self, z: Floats) -> Floats:
        waves = z.reshape(len(z), *self.torus) * self.amplitude
        # Each transform is cut back to the grid before the next, which saves half the work.
        for axis in range(len(self.torus), 0, -1):
            cells = self._shape[axis - 1]
            real = axis == len(self.torus) and cells <= self.torus[-1] // 2 + 1
            waves = (fft.rfft if real else fft.fft)(waves, axis=axis, overwrite_x=True)
            waves = waves[(slice(None),) * axis + (slice(cells),)]
        field = np.empty((len(z), *self._shape))
        np.subtract(waves.real, waves.imag, out=field)
        return field.reshape(len(z), -1)


def cells_per_length(kernel: Kernel, grid: Grid) -> Floats:
    """The half-width, in cells along each axis, of the region within one correlation length."""
    scaling = kernel.scaling(len(grid.shape))
    varies = scaling.any(axis=1)
    square = scaling[varies][:, scaling.any(axis=0)]
    if square.shape[0] != square.shape[1]:
        raise UnsuitableError("An infinite length at an angle to the grid cannot be embedded.")
    widths = np.zeros(len(scaling))
    widths[varies] = np.linalg.norm(np.linalg.inv(square), axis=0)
    return widths / grid.spacing


def _reach(kernel: Kernel) -> float:
    """The distance, in correlation lengths, beyond which the correlation is negligible."""
    distances = np.geomspace(1e-12, 1e12, 1600)
    last = np.flatnonzero(abs(kernel.at_distance(distances)) > NEGLIGIBLE).max(initial=0)
    return float(distances[last] * 1.04)


def _within_reach(places: Floats, grid: Grid, reach: Floats) -> tuple[Booleans, Floats]:
    """The places that a chain of correlations ties to the grid, and the span of them all."""
    near = np.zeros(len(places), dtype=bool)
    while True:
        corners = np.vstack([np.zeros(len(reach)), np.subtract(grid.shape, 1), places[near]])
        low, high = corners.min(axis=0), corners.max(axis=0)
        reached = ((places >= low - reach) & (places <= high + reach)).all(axis=1)
        if (reached == near).all():
            return near, high - low
        near = reached


def _tori(span: Floats, reach: Floats, per_length: Floats) -> Iterator[list[_Ring]]:
    """Ever larger tori, padded first along the axis that is shortest in correlation lengths."""
    enough = np.where(per_length > 0, span + reach + 2, 1)
    lengths = min((2 * span + 1)[per_length > 0] / per_length[per_length > 0], default=1)
    previous: list[int] = []
    while True:
        wanted = np.minimum(enough, np.maximum(2 * span + 1, lengths * per_length))
        if wanted.prod() > LARGEST_TORUS:
            return
        sizes = [fft.next_fast_len(math.ceil(size - 1e-9), real=True) for size in wanted]
        if sizes != previous:
            yield list(map(_Ring, sizes, span, reach, strict=True))
        if (wanted == enough).all():
            return
        previous, lengths = sizes, 1.6 * lengths


def _spectrum(kernel: Kernel, grid: Grid, rings: list[_Ring], place: Floats) -> Floats:
    """The Hartley transform of the wrapped kernel, centred on `place`."""
    spectrum = fft.fftn(_wrapped(kernel, grid.spacing, rings, place))
    return np.asarray(spectrum.real - spectrum.imag)


def on_torus(kernel: Kernel, grid: Grid, torus: tuple[int, ...]) -> Circulant:
    """The embedding in a torus of the given shape, exact or not: see its `error`.

    With the torus and the normals fixed, a sample changes smoothly with the kernel.
    """
    span, reach = np.subtract(grid.shape, 1), _reach(kernel) * cells_per_length(kernel, grid)
    if len(torus) != len(span) or (torus <= 2 * span).any():
        raise ValueError(f"torus must be at least twice the grid's shape, {grid.shape}.")
    rings = list(map(_Ring, torus, span, reach, strict=True))
    return Circulant(_spectrum(kernel, grid, rings, np.zeros(len(rings))), grid.shape)


def circulant(kernel: Kernel, grid: Grid, extra: Floats, most: float = LARGEST_TORUS) -> Generator:
    """The field on `grid`, then at the `(m, d)` extra points, from a torus of at `most` cells."""
    per_length = cells_per_length(kernel, grid)
    reach = _reach(kernel) * per_length
    between = extra[off_grid(kernel, grid, extra)]
    places = np.where(per_length > 0, (between - grid.origin) / grid.spacing - 0.5, 0)
    near, span = _within_reach(places, grid, reach)
    for rings in _tori(span, reach, per_length):
        if math.prod(ring.size for ring in rings) > most:
            break
        eigenvalues = _spectrum(kernel, grid, rings, np.zeros(len(rings)))
        generator = Circulant(eigenvalues, grid.shape)
        if generator.error > EXACT:
            continue
        if not len(extra):
            return generator
        require_loadings(len(places), generator.dimension)
        loadings = np.zeros((len(places), generator.dimension))
        resolved = eigenvalues > max(2e-15 * eigenvalues.max(), 1e-14)  # the rest are rounding
        scale = resolved / np.where(resolved, generator.amplitude * generator.dimension, 1)
        for row in np.flatnonzero(near):
            loadings[row] = (_spectrum(kernel, grid, rings, places[row]) * scale).ravel()
        try:
            return Extended(generator, kernel, grid, extra, loadings)
        except UnsuitableError:
            continue
    raise UnsuitableError(
        f"No torus of up to {most:,.0f} cells embeds this kernel exactly: its reach is too long "
        "beside the cells, or it is not a valid correlation."
    )
