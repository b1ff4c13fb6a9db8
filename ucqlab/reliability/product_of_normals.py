"""The thesis's error model (Green 2018, eqs. 4.17 to 4.20): a product of independent normals.

Eq. 4.19 writes its density as an integral over k - 1 variables. But the logarithm of a product is
a sum, so that integral is a chain of convolutions, whose cost grows only as k.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, special

from ucqlab import arguments
from ucqlab.arguments import Floats

_CELLS_PER_DEVIATION = 200
_REACH = 8
_NEAREST_TO_ZERO = 1e-6


class ProductOfNormals:
    """The distribution of Π Xᵢ, for independent normal Xᵢ with positive `means` and `stds`."""

    def __init__(self, means: ArrayLike, stds: ArrayLike) -> None:
        means, stds = arguments.finite("means", means), arguments.finite("stds", stds)
        if means.ndim != 1 or means.shape != stds.shape or not means.size:
            raise ValueError("means and stds must be flat lists of one length, an entry a factor.")
        if (means <= 0).any() or (stds < 0).any():
            raise ValueError("means must be above zero, and stds at least zero.")
        covs = np.maximum(stds / means, 1e-12)
        self.mean = float(means.prod())
        self.std = self.mean * math.sqrt(math.expm1(np.log1p(covs**2).sum()))

        # Each Xᵢ / meanᵢ is cut into cells of one width in log|x|, on each side of zero.
        width = min(1.0, math.hypot(*covs)) / _CELLS_PER_DEVIATION
        first = np.floor(np.log(np.maximum(1 - _REACH * covs, _NEAREST_TO_ZERO)) / width)
        last = np.ceil(np.log1p(_REACH * covs) / width)
        cells = int((last - first).sum()) + 1
        length = fft.next_fast_len(cells, real=True)
        spectra = np.ones((2, length // 2 + 1), dtype=complex)
        for cov, low, high in zip(covs, first, last, strict=True):
            edges = np.exp(width * (np.arange(low, high + 2) - 0.5))
            edges[0] = 0
            positive = np.diff(special.ndtr((edges - 1) / cov))
            negative = np.diff(special.ndtr((edges + 1) / cov))
            # Signs multiply, so the sum and the difference of the two sides each convolve.
            spectra *= fft.rfft([positive + negative, positive - negative], length)
        both, excess = fft.irfft(spectra, length)[:, :cells]
        masses = np.maximum(np.concatenate([(both - excess)[::-1], both + excess]) / 2, 0)
        outer = self.mean * np.exp(width * (first.sum() + np.arange(cells) + 0.5))
        inner = self.mean * math.exp(width * (first.sum() - 0.5))
        self._edges = np.concatenate([-outer[::-1], [-inner, inner], outer])
        self._below = np.append(0, np.cumsum(np.insert(masses, cells, 0)))

    def pdf(self, value: ArrayLike) -> Floats:
        """The probability density (eq. 4.19)."""
        centres = (self._edges[1:] + self._edges[:-1]) / 2
        density = np.diff(self._below) / np.diff(self._edges)
        return np.interp(arguments.floats("value", value), centres, density, left=0, right=0)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The limits with probability `level` / 2 on each side of the median (eq. 4.20)."""
        tail = (1 - arguments.between("level", level, 0, 1)) / 2
        low, high = np.interp([tail, 1 - tail], self._below, self._edges)
        return float(low), float(high)
