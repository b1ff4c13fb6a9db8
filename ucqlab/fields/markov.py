"""The exponential kernel on a line: each value needs only the one before it.

With a = exp(-gap / length), xₖ = a xₖ₋₁ + √(1 - a²) zₖ. For points in order, that is the
Cholesky factor, applied in n steps and not n².
"""

import numpy as np

from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.fields.generator import Generator, UnsuitableError
from ucqlab.fields.kernels import Exponential, Kernel, Matern


@compiled
def _recur(z: Floats, carry: Floats, fresh: Floats, order: Integers, out: Floats) -> None:
    for sample in range(len(z)):
        value = 0.0
        for step, point in enumerate(order):
            value = carry[step] * value + fresh[step] * z[sample, point]
            out[sample, point] = value


class Markov(Generator):
    """xₖ = carryₖ xₖ₋₁ + freshₖ zₖ from zero, visiting the points in the given `order`."""

    name = "markov"

    def __init__(self, carry: Floats, fresh: Floats, order: Integers) -> None:
        self._steps, self.dimension = (carry, fresh, order), len(order)

    def apply(self, z: Floats) -> Floats:
        out = np.empty(z.shape)
        # One type of array, so that Numba compiles once.
        normals = np.ascontiguousarray(z).view()
        normals.flags.writeable = False
        _recur(normals, *self._steps, out)
        return out


def markov(kernel: Kernel, points: Floats) -> Markov:
    """The recursion for an exponential kernel with at most one finite length."""
    scaling = kernel.scaling(points.shape[1])
    exponential = isinstance(kernel, Exponential) or (
        isinstance(kernel, Matern) and kernel.nu == 0.5
    )
    if not exponential or kernel.nugget or scaling.any(axis=0).sum() > 1:
        raise UnsuitableError(
            "method='markov' needs an exponential kernel along one axis, with no nugget."
        )
    along = (points - points[0]) @ scaling.sum(axis=1)
    order = np.argsort(along, kind="stable")
    gaps = np.diff(along[order], prepend=-np.inf)
    return Markov(np.exp(-gaps), np.sqrt(-np.expm1(-2 * gaps)), order)
