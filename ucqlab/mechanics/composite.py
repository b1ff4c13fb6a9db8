"""The strength of a square of two-phase metal (Koutsourelakis 2010), in plane stress.

The slides give neither the law nor the supports; these are our reconstruction.
"""

import numpy as np
import skfem
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.mechanics.body import Body
from ucqlab.mechanics.loading import Loading
from ucqlab.mechanics.stepping import Settings
from ucqlab.parallel import run_chunks

_POISSON_RATIO = 0.3
# The limit does not depend on the path, so the steps are long; the tolerance costs it under 0.05%.
_SETTINGS = Settings(growth=1.0, tolerance=1e-3, iterations=40)


class Composite:
    """A unit square of elastic-perfectly plastic von Mises material, stretched along x.

    It is meshed with `n` × `n` bilinear quadrilaterals. The left and bottom edges are on rollers,
    and the right edge stays straight as it is pulled. Young's modulus is 1 and Poisson's ratio
    0.3; the limit stress depends on neither.

    Attributes:
        mesh: The scikit-fem mesh.
        centres: `(n², 2)` element centres, in the order of a flattened `[ix, iy]` array.
    """

    def __init__(self, n: int) -> None:
        self.n = arguments.count("n", n, most=512)
        edges = np.linspace(0, 1, self.n + 1)
        self.mesh = skfem.MeshQuad.init_tensor(edges, edges)
        self.centres: Floats = self.mesh.p[:, self.mesh.t].mean(axis=1).T
        basis = skfem.Basis(self.mesh, skfem.ElementVector(skfem.ElementQuad1()), intorder=2)

        (x, y), (across, up) = self.mesh.p, basis.nodal_dofs
        pulled = across[x == 1]
        free = np.setdiff1d(np.arange(basis.N), [across[x == 0], up[y == 0], pulled])
        unknown = np.full(basis.N, -1)
        unknown[free] = np.arange(len(free))
        unknown[pulled] = len(free)
        self._body = Body(basis, unknown, _POISSON_RATIO, None)

        # A unit force on the right edge is a unit mean stress, so the load factor is that stress.
        self._load, self._elastic = np.zeros((2, len(free) + 2))
        self._load[len(free)] = 1
        self._elastic[self._body.unknown[across]] = x
        self._elastic[self._body.unknown[up]] = -_POISSON_RATIO * y

    def limit_stress(self, yield_stress: ArrayLike) -> Floats:
        """The mean stresses `(samples,)` at which the square stretches without limit.

        `yield_stress` is `(samples, n, n)`, indexed `[sample, ix, iy]`, or `(samples, n²)`. A
        sample with a value that is not positive and finite gives NaN. The stretch goes on until
        doubling it raises the stress by less than 0.1%.
        """
        strength = arguments.floats("yield_stress", yield_stress)
        if strength.shape[1:] not in ((self.n, self.n), (self.n**2,)):
            raise ValueError(
                f"yield_stress must have shape (samples, {self.n}, {self.n}) or (samples, "
                f"{self.n**2}); got {strength.shape}. Use yield_stress[None] for one sample."
            )
        strength = strength.reshape(len(strength), self.n**2, 1)
        limit, one = np.full(len(strength), np.nan), np.ones((1, 1, 1))

        def work(rows: slice) -> None:
            valid = ((strength[rows] > 0) & (strength[rows] < np.inf)).all(axis=(1, 2))
            if not valid.any():
                return
            # In units of the weakest yield stress, the square first yields at a load of 1.
            unit = strength[rows][valid].min(axis=(1, 2))
            properties = self._body.properties(
                one, strength[rows][valid] / unit[:, None, None], one
            )
            loading = Loading(self._body, properties, _SETTINGS)
            elastic = np.tile(self._elastic, (len(unit), 1))
            loading.add(self._load, elastic, np.ones(len(unit)), most=np.inf)
            limit[rows][valid] = unit * loading.carried

        run_chunks(work, len(strength), self._body.chunk)
        return limit
