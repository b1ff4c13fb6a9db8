"""A regular grid of cells."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers


@dataclass(frozen=True, init=False)
class Grid:
    """`shape` equal cells that fill a box of the given `size`, whose lowest corner is `origin`.

    Its points are the cell centres, and a field on it is indexed `[sample, ix, iy]`. Without a
    `size`, each cell is 1 wide.
    """

    shape: tuple[int, ...]
    size: tuple[float, ...]
    origin: tuple[float, ...]

    def __init__(
        self, shape: ArrayLike, size: ArrayLike | None = None, origin: ArrayLike = 0.0
    ) -> None:
        counts = tuple(arguments.count("shape", cells) for cells in np.ravel(shape).tolist())
        if not 1 <= len(counts) <= 3:
            raise ValueError(f"shape must give the cells along 1 to 3 axes; got {shape!r}.")
        object.__setattr__(self, "shape", counts)
        for name, given in (("size", counts if size is None else size), ("origin", origin)):
            values = arguments.finite(name, given)
            if values.shape not in [(), (len(counts),)]:
                raise ValueError(f"{name} must be one number or {len(counts)}; got {given!r}.")
            object.__setattr__(self, name, tuple(np.broadcast_to(values, len(counts)).tolist()))
        if min(self.size) <= 0:
            raise ValueError(f"size must be above zero along each axis; got {size!r}.")
        arguments.require_memory(
            f"A grid of {len(self):,} cells", doubles=4.0 * len(self), fix="Use fewer cells."
        )

    def __len__(self) -> int:
        return math.prod(self.shape)

    @property
    def spacing(self) -> Floats:
        """A cell's width along each axis."""
        return np.asarray(np.divide(self.size, self.shape))

    @property
    def axes(self) -> list[Floats]:
        """The coordinates of the cell centres along each axis."""
        return [
            start + (np.arange(cells) + 0.5) * width
            for start, cells, width in zip(self.origin, self.shape, self.spacing, strict=True)
        ]

    @property
    def points(self) -> Floats:
        """The cell centres `(cells, d)`, in the order of a flattened sample."""
        return np.stack(np.meshgrid(*self.axes, indexing="ij"), axis=-1).reshape(len(self), -1)

    def nearest(self, points: ArrayLike) -> Integers:
        """The index, in a flattened sample, of the cell nearest to each of `(m, d)` points."""
        cells = np.floor((arguments.points("points", points) - self.origin) / self.spacing)
        inside = np.clip(cells, 0, np.subtract(self.shape, 1)).astype(np.intp)
        return np.asarray(np.ravel_multi_index(tuple(inside.T), self.shape))
