"""Hermite chaos: the polynomials of standard normals that are orthonormal, E[Ψᵢ Ψⱼ] = δᵢⱼ.

In y = Σ cⱼ Ψⱼ(z) the mean is c₀, and the variance is the sum of the other cⱼ².
"""

import math
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers


def multi_indices(dimension: int, order: int) -> Integers:
    """Each term's degree in each variable, `(terms, dimension)`, for total degrees up to `order`.

    There are C(dimension + order, order) terms: the constant, then z₁, z₂, ..., by rising degree.
    """
    dimension = arguments.count("dimension", dimension, most=10**6)
    order = arguments.count("order", order, least=0, most=100)
    terms = math.comb(dimension + order, order)
    arguments.require_memory(
        f"A chaos of order {order} in {dimension:,} variables",
        doubles=float(min(terms, 10**30)) * dimension,
        fix="Lower the order or use fewer variables.",
    )
    indices = np.zeros((terms, dimension), dtype=np.intp)
    start = 1
    for degree in range(1, order + 1):
        factors = np.array(list(combinations_with_replacement(range(dimension), degree)))
        np.add.at(indices, (start + np.arange(len(factors))[:, None], factors), 1)
        start += len(factors)
    return indices


def hermite(z: ArrayLike, order: int) -> Floats:
    """ψₖ(z) = Heₖ(z) / √k! for k = 0 ... `order`, along a new last axis."""
    order = arguments.count("order", order, least=0, most=100)
    values = arguments.floats("z", z)
    norms = np.sqrt([float(math.factorial(degree)) for degree in range(order + 1)])
    return np.polynomial.hermite_e.hermevander(values, order).reshape(*values.shape, -1) / norms


def hermite_basis(z: ArrayLike, indices: Integers) -> Floats:
    """Ψⱼ(z) = Πᵢ ψ[indices[j, i]](zᵢ), `(n, terms)`, for `(n, dimension)` standard normals."""
    normals = arguments.batch("z", z, indices.shape[1])
    single = np.ascontiguousarray(hermite(normals, int(indices.max())).transpose(1, 2, 0))
    basis = np.ones((len(indices), len(normals)))
    for variable, degrees in enumerate(indices.T):
        terms = np.flatnonzero(degrees)
        basis[terms] *= single[variable, degrees[terms]]
    return basis.T
