"""The order of the unknowns, which sets the cost of a factorisation."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ucqlab.arguments import Floats, Integers
from ucqlab.mechanics.envelope import Envelope


def number_unknowns(element_dofs: Integers, free: Integers, locations: Floats) -> Integers:
    """The `free` degrees of freedom, in the order with the cheapest envelope of several tried.

    `element_dofs` is `(elements, k)` and `locations` is `(dofs, d)`. Reverse Cuthill-McKee suits
    irregular meshes; on a regular one a sweep along an axis is up to four times cheaper.
    """
    elements, per_element = element_dofs.shape
    incidence = sparse.csr_array(
        (np.ones(element_dofs.size), element_dofs.ravel(), np.arange(elements + 1) * per_element),
        shape=(elements, len(locations)),
    )[:, free]
    graph = sparse.csr_array(incidence.T @ incidence)
    rows, columns = graph.nonzero()

    # Rounded so that nodes in one line of a mesh tie.
    place = np.nan_to_num(locations[free])
    place = np.round((place - place.min(axis=0)) / (np.ptp(place) or 1), 9).T
    orders = [reverse_cuthill_mckee(graph, symmetric_mode=True)]
    orders += [np.lexsort(np.roll(place, axis, axis=0)) for axis in range(len(place))]

    def work(order: Integers) -> float:
        rank = np.argsort(order)
        return Envelope.around(rank[rows], rank[columns], len(free)).work

    best: Integers = min(orders, key=work)
    return free[best]
