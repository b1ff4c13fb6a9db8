"""Local averages of a field over the elements of a scikit-fem mesh (Vanmarcke).

An average varies less than a point value, the more so the larger its element. Each element has
one Gauss rule for all its covariances, so the matrix is a true covariance at any accuracy.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist

from ucqlab.arguments import Floats, Integers
from ucqlab.fields.kernels import Kernel

_ORDERS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024)
_MOST_IN_ELEMENT, _MOST_IN_ALL = 4096, 16_000
_BLOCK = 128
_TOLERANCES = (1e-3, 2e-3, 5e-3, 1e-2, 2e-2)
_SIMPLEX_AXES = {"RefTri": 2, "RefWedge": 2, "RefTet": 3}


def element_rule(mesh: Any, order: int, elements: Integers | None = None) -> tuple[Floats, Floats]:
    """Gauss nodes `(elements, q, d)` and weights `(elements, q)`, with `order` along each axis."""
    nodes, weights = special.roots_sh_legendre(order)
    index = np.indices((order,) * mesh.dim()).reshape(mesh.dim(), -1)
    local, weights = nodes[index], weights[index].prod(axis=0)
    for axis in range(1, _SIMPLEX_AXES.get(mesh.refdom.__name__, 0)):  # collapse the cube
        room = 1 - local[:axis].sum(axis=0)
        local[axis] *= room
        weights *= room
    mapping = mesh.mapping()
    volume = abs(mapping.detDF(local, tind=elements))
    return np.moveaxis(mapping.F(local, tind=elements), 0, -1), weights * volume


def _variances(kernel: Kernel, nodes: Floats, weights: Floats) -> Floats:
    nodes = (nodes - nodes[:, :1]) @ kernel.scaling(nodes.shape[-1])
    shares = weights / weights.sum(axis=1, keepdims=True)
    correlations = (kernel.profile(cdist(own, own, kernel.metric)) for own in nodes)
    return np.array([w @ c @ w for w, c in zip(shares, correlations, strict=True)])


def _choose_orders(kernel: Kernel, mesh: Any) -> tuple[Integers, float]:
    """Each element's order, and the largest error in a variance, judged against finer rules."""
    orders = np.array([q for q in _ORDERS if q ** mesh.dim() <= _MOST_IN_ELEMENT])
    errors = np.full((len(orders), mesh.nelements), np.inf)
    variances = np.zeros(errors.shape)
    budget = max(_MOST_IN_ALL, mesh.nelements * 3 ** mesh.dim())
    active = np.arange(mesh.nelements)
    for step, order in enumerate(orders):
        variances[step, active] = _variances(kernel, *element_rule(mesh, order, active))
        if step >= 2:
            # Twice the order leaves at most a quarter of the error.
            errors[step - 2, active] = abs(variances[step - 2] - variances[step])[active] * 4 / 3
            active = active[errors[step - 2, active] > _TOLERANCES[0]]
            if not 0 < len(active) * orders[step - 1] ** mesh.dim() <= budget:
                break
    for tolerance in _TOLERANCES:
        steps = (errors <= tolerance).argmax(axis=0)
        error = errors[steps, np.arange(mesh.nelements)].max()
        if error <= tolerance and (orders[steps] ** mesh.dim()).sum() <= budget:
            return orders[steps], error
    raise ValueError(
        "The elements are too large, beside the correlation length, for their averages to be "
        "found to 2% of the variance. Refine the mesh, or average a field on a fine uq.Grid."
    )


class Averages:
    """The covariances of the averages over each element, with an estimate of their `error`."""

    def __init__(self, kernel: Kernel, mesh: Any) -> None:
        self._share = 1 - kernel.nugget  # a nugget averages to nothing
        self._kernel = replace(kernel, nugget=0.0) if kernel.nugget else kernel
        orders, self.error = _choose_orders(self._kernel, mesh)
        nodes, shares, owners, self.variances = [], [], [], np.empty(mesh.nelements)
        for order in np.unique(orders):
            elements = np.flatnonzero(orders == order)
            places, weights = element_rule(mesh, order, elements)
            self.variances[elements] = self._share * _variances(self._kernel, places, weights)
            nodes.append(places.reshape(-1, mesh.dim()))
            shares.append((weights / weights.sum(axis=1, keepdims=True)).ravel())
            owners.append(np.repeat(elements, weights.shape[1]))
        self._nodes, owner = np.vstack(nodes), np.concatenate(owners)
        self._mean = sparse.csc_array((np.concatenate(shares), (owner, np.arange(len(owner)))))

    def cross(self, points: Floats) -> Floats:
        """The covariances `(elements, m)` of the averages with the values at `(m, d)` points."""
        blocks = np.array_split(
            points, min(len(points), len(points) * len(self._nodes) // 2**20 + 1)
        )
        means = [self._mean @ self._kernel(self._nodes, block) for block in blocks]
        return np.asarray(self._share * np.hstack(means))

    def matrix(self) -> Floats:
        """The covariances `(elements, elements)` of the averages."""
        half = np.zeros((self._mean.shape[0],) * 2)
        for start in range(0, len(self._nodes), _BLOCK):
            part = self._mean[:, start : start + _BLOCK]
            later = self._kernel(self._nodes[start:], self._nodes[start : start + _BLOCK])
            later[:_BLOCK] /= 2  # each pair of nodes counts once
            rows = np.unique(part.indices)
            half[rows] += part[rows] @ (self._mean[:, start:] @ later).T
        return np.asarray(self._share * (half + half.T))
