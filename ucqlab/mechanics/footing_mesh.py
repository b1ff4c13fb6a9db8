"""The mesh, supports and load of a strip footing."""

import math

import numpy as np
import skfem

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers

# The thesis gives the size of its mesh and no coordinates; these are our reconstruction.
_THESIS_X = (0, 2.5, 5, 7.5, 10, 15, 20, 30, 40, 50, 60)
_THESIS_Y = (0, 5, 10, 15, 20, 22.5, 25, 27.5, 30)
THESIS_WIDTH = 10.0

_SMALLEST = 1 / 16
_WIDENING = 1.3
_MOST_WIDTHS = 500
_MOST_ELEMENTS = 100_000


def graded(
    width: float | None,
    depth: float | None,
    extent: float | None,
    refine: int | None,
    both_halves: bool,
) -> skfem.MeshQuad:
    """The thesis's mesh if no size is given, else one that is finest at the footing's edge."""
    if width is None and depth is None and extent is None:
        x, y = np.array(_THESIS_X), np.array(_THESIS_Y)
    else:
        width = THESIS_WIDTH if width is None else width
        depth = arguments.positive("depth", 3 * width if depth is None else depth)
        extent = arguments.positive("extent", 12 * width if extent is None else extent)
        if extent <= width:
            raise ValueError(
                f"extent, the soil's whole width, must exceed the footing's width of {width:g} m; "
                f"got {extent:g}."
            )
        for name, length in {"depth": depth, "extent": extent}.items():
            if not 1 / _MOST_WIDTHS <= length / width <= _MOST_WIDTHS:
                raise ValueError(
                    f"{name} is {length / width:.3g} times the width, and must be within a factor "
                    f"of {_MOST_WIDTHS:,} of it. Give both in metres."
                )
        half, smallest = width / 2, min(width, 2 * depth) * _SMALLEST
        inside, outside = _widening(half, smallest), _widening(extent / 2 - half, smallest)
        x = np.concatenate([half - inside[:0:-1], half + outside])
        y = depth - _widening(depth, smallest)[::-1]
    refine = arguments.count("refine", 1 if refine is None else refine)
    count = (len(x) - 1) * (len(y) - 1) * refine**2 * (2 if both_halves else 1)
    if count > _MOST_ELEMENTS:
        raise ValueError(
            f"The mesh would have {count:,} elements, over the limit of {_MOST_ELEMENTS:,}. "
            "Lower refine."
        )
    x, y = _split(x, refine), _split(y, refine)
    return skfem.MeshQuad.init_tensor(np.concatenate([-x[:0:-1], x]) if both_halves else x, y)


def _widening(length: float, smallest: float) -> Floats:
    """Marks from 0 to `length`, whose gaps start at `smallest` or less and grow steadily."""
    gaps = math.ceil(math.log1p((_WIDENING - 1) * length / smallest) / math.log(_WIDENING))
    marks: Floats = _WIDENING ** np.arange(gaps + 1) - 1
    return np.asarray(length * (marks / marks[-1]))


def _split(marks: Floats, parts: int) -> Floats:
    gaps = len(marks) - 1
    return np.asarray(np.interp(np.arange(gaps * parts + 1) / parts, np.arange(gaps + 1), marks))


def model(mesh: skfem.Mesh, width: float) -> tuple[skfem.CellBasis, Integers, Floats, Floats, int]:
    """The basis, the held degrees of freedom, the forces of 1 Pa on the footing and on its whole
    level, and the degree of freedom that settles at its centre."""
    if isinstance(mesh, skfem.MeshQuad):
        basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementQuad1()), intorder=2)
    elif isinstance(mesh, skfem.MeshTri):
        # Three-node triangles lock, with or without B-bar.
        basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()), intorder=2)
    else:
        raise TypeError(f"mesh must be a skfem.MeshQuad or skfem.MeshTri, not {mesh!r}.")
    x, y = mesh.p
    near = 1e-9 * np.ptp(mesh.p)
    on_axis = np.flatnonzero(np.abs(x) < near)
    level = y[on_axis].max(initial=-np.inf)
    on_level = np.abs(y - level) < near
    edges = [width / 2] if x.min() > -near else [-width / 2, width / 2]
    if not all((np.abs(x[on_level] - edge) < near).any() for edge in [0, *edges]):
        raise ValueError(
            f"mesh needs nodes on a level surface at x = 0, the footing's axis, and at its edges, "
            f"x = {' and '.join(f'{edge:g}' for edge in edges)}. Is width={width:g} right?"
        )

    def where(axis: int, value: float) -> Integers:
        facets = mesh.boundary_facets()
        return np.asarray(facets[(abs(mesh.p[axis, mesh.facets[:, facets]] - value) < near).all(0)])

    sides = basis.get_dofs(np.concatenate([where(0, x.min()), where(0, x.max())]))
    fixed = np.concatenate([sides.all("u^1"), basis.get_dofs(where(1, y.min())).all("u^2")])
    surface = where(1, level)
    under = surface[np.abs(x[mesh.facets[:, surface]].mean(axis=0)) < width / 2]
    pressing = skfem.LinearForm(lambda v, _: -v[1])
    load, cover = (pressing.assemble(basis.boundary(facets)) for facets in (under, surface))
    return basis, fixed, load, cover, int(basis.nodal_dofs[1, on_axis[y[on_axis].argmax()]])
