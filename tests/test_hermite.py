import itertools
import math

import numpy as np
import pytest

from ucqlab.hermite import hermite, hermite_basis, multi_indices


def test_every_term_appears_once_by_rising_degree():
    indices = multi_indices(4, 3)
    assert len(np.unique(indices, axis=0)) == len(indices) == math.comb(7, 3)
    assert (np.diff(indices.sum(axis=1)) >= 0).all()
    np.testing.assert_array_equal(indices[1:5], np.eye(4))


def test_the_first_polynomials_are_the_textbooks():
    assert hermite(2.0, 3) == pytest.approx([1, 2, 3 / math.sqrt(2), 2 / math.sqrt(6)])


def test_the_basis_is_orthonormal():
    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    z = np.array(list(itertools.product(nodes, repeat=3)))
    weight = np.prod(list(itertools.product(weights / weights.sum(), repeat=3)), axis=1)
    basis = hermite_basis(z, multi_indices(3, 4))
    np.testing.assert_allclose(basis.T @ (weight[:, None] * basis), np.eye(35), atol=1e-12)


def test_a_huge_chaos_is_refused():
    with pytest.raises(MemoryError, match="Lower the order"):
        multi_indices(1000, 6)
