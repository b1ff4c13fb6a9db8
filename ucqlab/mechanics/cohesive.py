"""A cohesive interface pulled apart uniformly (Koutsourelakis 2010; the law is our reconstruction).

Each element holds rigidly up to its strength Tc. Its traction then falls linearly with the
separation δ, to zero at δc = 2 Gc / Tc, when it has absorbed its fracture energy Gc.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.compiled import compiled
from ucqlab.parallel import run_chunks

_CHUNK = 128


@compiled
def _mean_work(strength: Floats, toughness: Floats, step: float, steps: int, out: Floats) -> None:
    """The trapezium rule over the load increments. Its terms are an arithmetic series."""
    work = np.empty(strength.shape[1])
    for sample in range(len(out)):
        for element in range(len(work)):
            peak = strength[sample, element]
            drop = step * peak / (2 * toughness[sample, element])  # a share of the peak
            holding = min(float(steps), np.floor(1 / drop))
            total = 0.5 + holding * (1 - drop * (holding + 1) / 2)
            total -= 0.5 * max(0.0, 1 - drop * steps)
            work[element] = step * peak * total if peak > 0 and drop > 0 else math.nan
        out[sample] = work.sum() / len(work)


def cohesive_properties(first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats]:
    """The strength Tc and fracture energy Gc, from two standard normal fields h of one shape.

    With U = 2 Φ(h) - 1, Tc = 1 + 0.5 U₁ and Gc = 0.001 + 0.0005 (0.9 U₁ + U₂).
    """
    u1 = special.erf(arguments.floats("first", first) * math.sqrt(0.5))
    u2 = special.erf(arguments.floats("second", second) * math.sqrt(0.5))
    return 1 + 0.5 * u1, 1e-3 + 0.45e-3 * u1 + 0.5e-3 * u2


@dataclass(frozen=True)
class CohesiveInterface:
    """An interface of unit length in equal `elements`, opened to `separation` in equal `steps`.

    The defaults are the slides' accurate model. Their cheap one has 10 elements and 100 steps.
    """

    elements: int = 1000
    steps: int = 1000
    separation: float = 0.5e-3

    def __post_init__(self) -> None:
        for name in ("elements", "steps"):
            object.__setattr__(self, name, arguments.count(name, getattr(self, name), most=10**8))
        arguments.positive("separation", self.separation)

    @property
    def centres(self) -> Floats:
        """`(elements,)` the positions of the elements' centres."""
        return (np.arange(self.elements) + 0.5) / self.elements

    def blocks(self, values: ArrayLike) -> Floats:
        """`(n, elements, k)`: the k values of a finer `(n, elements k)` mesh in each element."""
        fine = arguments.floats("values", values)
        if fine.ndim != 2 or fine.shape[1] % self.elements or not fine.shape[1]:
            raise ValueError(
                f"values must have shape (n, a multiple of {self.elements}); got {fine.shape}."
            )
        return fine.reshape(len(fine), self.elements, fine.shape[1] // self.elements)

    def energy(self, strength: ArrayLike, toughness: ArrayLike) -> Floats:
        """`(n,)` the work of separation, ∫∫ T dδ ds, for `(n, elements)` values of Tc and Gc.

        A sample with a property that is not positive gives NaN.
        """
        peak = np.ascontiguousarray(arguments.batch("strength", strength, self.elements))
        tough = np.ascontiguousarray(arguments.batch("toughness", toughness, self.elements))
        if len(peak) != len(tough):
            raise ValueError(f"strength has {len(peak)} samples and toughness has {len(tough)}.")
        energy, step = np.empty(len(peak)), self.separation / self.steps
        run_chunks(
            lambda rows: _mean_work(peak[rows], tough[rows], step, self.steps, energy[rows]),
            len(peak),
            _CHUNK,
        )
        return energy

    def response(self, first: ArrayLike, second: ArrayLike, strength: str = "min") -> Floats:
        """`(n,)` the `energy` for the two fields of `cohesive_properties`, on this or a finer mesh.

        An element takes the mean of the Gc inside it, and the "min" or "mean" of the Tc.
        """
        arguments.choice("strength", strength, ("min", "mean"))
        peaks, toughness = map(self.blocks, cohesive_properties(first, second))
        return self.energy(getattr(peaks, strength)(axis=2), toughness.mean(axis=2))
