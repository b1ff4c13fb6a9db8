"""The field as a sum of fixed shapes with independent amplitudes: Σ √λₖ φₖ zₖ (eq. 3.24).

The shapes solve ∫ C(s, t) φ(t) dt = λ φ(s), with each point standing for its `weight` of the
domain. No other shapes keep more of the variance in as few terms.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import fft, linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.fields.covariance import Covariance, require_matrix
from ucqlab.fields.dense import NOT_A_CORRELATION, Matrix
from ucqlab.fields.generator import EXACT, UnsuitableError
from ucqlab.fields.grid import Grid

_TIED = 1e-9
_SPARE_TERMS = 8  # so that the last term's ties are all found


class KarhunenLoeve(Matrix):
    """The first `terms` of the expansion.

    `eigenvalues` is `(terms,)` and `modes` is `(n, terms)`, orthonormal under the weights.
    `variance_lost` is the share of the variance, over the whole domain, that is left out.
    """

    def __init__(self, covariance: Covariance, weights: Floats, terms: int) -> None:
        size, scale, grid = len(weights), np.sqrt(weights), covariance.domain.grid
        wanted = terms + _SPARE_TERMS
        few = size > 500 and 8 * wanted < size
        arguments.require_memory(
            f"Finding {terms:,} terms at {size:,} points",
            doubles=5.0 * size * wanted,
            fix="Use fewer of either.",
        )
        if few and grid:
            times, variance = _on_grid(covariance, grid), covariance.moments()[1]
        else:
            require_matrix(size, copies=3 if few else 6)
            matrix = covariance.matrix()
            times, variance = partial(linalg.blas.dsymv, 1.0, matrix.T), matrix.diagonal()
        if few:
            operator = LinearOperator((size, size), lambda v: scale * times(scale * v), dtype=float)
            values, vectors = eigsh(operator, wanted, which="LA", v0=_probes(size, 1)[:, 0])
        else:
            values, vectors = linalg.eigh(matrix * np.outer(scale, scale), driver="evd")
        values, vectors = values[::-1].clip(0), vectors[:, ::-1]
        modes, root = (part[:, :terms] / scale[:, None] for part in _settle(values, vectors, terms))
        self.eigenvalues, self.modes = values[:terms], modes

        left = variance - (root**2).sum(axis=1)
        self.variance_lost = max(0.0, float(weights @ left) / max(float(weights @ variance), EXACT))
        super().__init__("karhunen_loeve", root, abs(left).max())


def eigen(covariance: Covariance) -> KarhunenLoeve:
    """G = Q √Λ, from all the eigenvectors of the matrix (eq. 3.47)."""
    size = covariance.domain.size
    generator = KarhunenLoeve(covariance, np.ones(size), size)
    if generator.error > EXACT:
        raise UnsuitableError(NOT_A_CORRELATION)
    generator.name = "eigen"
    return generator


def _probes(size: int, count: int) -> Floats:
    return np.random.default_rng(0).normal(1, 1, (count, size)).T


def _settle(values: Floats, vectors: Floats, terms: int) -> tuple[Floats, Floats]:
    """The modes and the root, in a basis that rounding cannot change.

    A mode's sign is arbitrary, and so is any turn of modes with equal eigenvalues. Each such
    group is turned to face fixed vectors.
    """
    breaks = np.flatnonzero(values[:-1] - values[1:] > _TIED * values[0]) + 1
    groups = [group for group in np.split(np.arange(len(values)), breaks) if group[0] < terms]
    probes = _probes(len(vectors), max(map(len, groups)))
    modes, root = [], []
    for group in groups:
        turn, triangle = np.linalg.qr(vectors[:, group].T @ probes[:, : len(group)])
        turn *= np.sign(triangle.diagonal())
        modes.append(vectors[:, group] @ turn)
        root.append(vectors[:, group] * np.sqrt(values[group]) @ turn)
    return np.hstack(modes), np.hstack(root)


def _on_grid(covariance: Covariance, grid: Grid) -> Callable[[Floats], Floats]:
    """The product of the matrix with a vector, as a convolution."""
    torus = [fft.next_fast_len(2 * cells - 1, real=True) for cells in grid.shape]
    gaps = [
        fft.fftfreq(size) * size * width for size, width in zip(torus, grid.spacing, strict=True)
    ]
    spectrum, gain = fft.rfftn(covariance.kernel.on_lattice(gaps)), covariance.gain()

    def times(vector: Floats) -> Floats:
        product = fft.irfftn(fft.rfftn(vector.reshape(grid.shape), torus) * spectrum, torus)
        return np.asarray(product[tuple(map(slice, grid.shape))].ravel() - gain @ (vector @ gain))

    return times
