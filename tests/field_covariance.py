"""The exact covariance of a Gaussian field's map, with no sampling."""

import numpy as np


def pushed_covariance(field):
    """G Gᵀ, found by pushing the identity through the map."""
    centre = field.from_normal(np.zeros((1, field.dimension))).ravel()
    total = 0
    for start in range(0, field.dimension, 500):
        rows = np.eye(min(500, field.dimension - start), field.dimension, start)
        root = field.from_normal(rows).reshape(len(rows), -1) - centre
        total = total + root.T @ root
    return total
