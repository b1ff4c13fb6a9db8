"""The generators by name, and the choice of the quickest exact one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ucqlab.arguments import Floats
from ucqlab.fields.circulant import circulant
from ucqlab.fields.covariance import Covariance, require_matrix
from ucqlab.fields.dense import Cholesky, factorise, low_rank, rank_revealing
from ucqlab.fields.generator import Generator, UnsuitableError, off_grid
from ucqlab.fields.karhunen_loeve import eigen
from ucqlab.fields.kernels import RationalQuadratic, SquaredExponential
from ucqlab.fields.kronecker import kronecker
from ucqlab.fields.markov import markov
from ucqlab.fields.observations import Kriged
from ucqlab.fields.two_scale import two_scale

_ON_GRIDS = {"kronecker": kronecker, "circulant": circulant, "two_scale": two_scale}
_ON_MATRICES: dict[str, Callable[[Floats], Generator]] = {
    "cholesky": Cholesky,
    "pivoted_cholesky": rank_revealing,
}
METHODS = ("auto", *_ON_MATRICES, "eigen", "karhunen_loeve", "markov", *_ON_GRIDS)

# Up to these many points, one matrix product beats a recursion, and a transform.
_TINY, _SMALL = 200, 1500


def _extra(covariance: Covariance) -> Floats:
    return covariance.seen.points if covariance.seen else np.zeros((0, covariance.domain.axes))


def _all_points(covariance: Covariance) -> Floats:
    return np.vstack([covariance.domain.points, _extra(covariance)])


def _conditioned(joint: Generator, covariance: Covariance) -> Generator:
    if not covariance.seen:
        return joint
    return Kriged(joint, covariance.gain(as_weights=True), covariance.seen)


def _candidates(covariance: Covariance) -> list[Callable[[], Generator]]:
    """Generators that may beat factorising the whole matrix, quickest first."""
    kernel, grid, size = covariance.kernel, covariance.domain.grid, covariance.domain.size
    extra = _extra(covariance)
    if size <= _TINY or covariance.averages:
        return []
    found: list[Callable[[], Generator]] = []
    if grid and len(grid.shape) > 1 and (size > _SMALL or not len(extra)):
        found.append(partial(kronecker, kernel, grid, extra))
    if np.count_nonzero(kernel.scaling(extra.shape[1]).any(axis=0)) <= 1:
        found.append(lambda: markov(kernel, _all_points(covariance)))
    # Each observation between cell centres costs a transform, so many favour the matrix.
    between = off_grid(kernel, grid, extra).sum() if grid else len(extra)
    if size <= min(_SMALL + 10 * between, 10_000):
        return found
    if grid:
        modest = max(2**18, 4 * 2 ** len(grid.shape) * size)
        found.append(partial(circulant, kernel, grid, extra, modest))
        found.append(partial(two_scale, kernel, grid, extra))
    if isinstance(kernel, SquaredExponential | RationalQuadratic) and not kernel.nugget:
        most = min(size // 10, 2000, 250_000_000 // size)
        found.append(lambda: low_rank(kernel, _all_points(covariance), most, 1e-13))
    if grid:
        found.append(partial(circulant, kernel, grid, extra, min(size**2 / 20, 2**26)))
    return found


def _quickest(covariance: Covariance) -> Generator:
    refusal = None
    for candidate in _candidates(covariance):
        try:
            return _conditioned(candidate(), covariance)
        except UnsuitableError:
            continue
        except MemoryError as error:  # a later one may need less
            refusal = str(error)
    if grid := covariance.domain.grid:
        try:
            require_matrix(
                len(grid),
                fix="No leaner method is exact for this kernel and grid. Use a coarser grid, or "
                "method='karhunen_loeve' with some terms=.",
            )
        except MemoryError as error:
            raise MemoryError(refusal or str(error)) from None
    return factorise(covariance.matrix())


def exact_generator(covariance: Covariance, method: str) -> Generator:
    """The generator of that name or, for "auto", the quickest that is exact."""
    if method == "auto":
        return _quickest(covariance)
    if method == "eigen":
        return eigen(covariance)
    if method in _ON_MATRICES:
        return _ON_MATRICES[method](covariance.matrix())
    if covariance.averages:
        raise ValueError(f"method={method!r} cannot make local averages; leave method out.")
    if method == "markov":
        return _conditioned(markov(covariance.kernel, _all_points(covariance)), covariance)
    grid = covariance.domain.require_grid(method)
    return _conditioned(_ON_GRIDS[method](covariance.kernel, grid, _extra(covariance)), covariance)
