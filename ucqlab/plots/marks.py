"""What a chart is made of. `colour` is a method or colour name from `style`; `label` is for the
legend."""

from typing import Any, Literal

import holoviews as hv
import numpy as np
import skfem
from numpy.typing import ArrayLike

from ucqlab.plots.style import Plot, colour_of, styled

Dash = Literal["solid", "dashed", "dotted"]
Marker = Literal["circle", "square", "triangle", "diamond", "x"]
_MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "x": "X"}

_AXES = {name: hv.Dimension(name) for name in ("x", "y", "y2")}


def _columns(*values: ArrayLike) -> tuple[Any, ...]:
    return tuple(np.broadcast_arrays(*(np.ravel(value) for value in values)))


def _element(kind: Any, label: str, **columns: ArrayLike) -> Plot:
    """An element on plain arrays, which explorers redraw sooner than a table."""
    x, *others = (_AXES[name] for name in columns)
    data = tuple(each.copy() for each in _columns(*columns.values()))  # the caller may reuse them
    return kind(data, [x], others, label=label, datatype=["dictionary"])


def _stroked(element: Plot, colour: str, dash: Dash, width: float, alpha: float) -> Plot:
    return styled(
        element,
        color=colour_of(colour),
        alpha=alpha,
        show_legend=bool(element.label),
        matplotlib={"linestyle": dash, "linewidth": width},
        bokeh={"line_dash": dash, "line_width": width},
    )


def line(
    x: ArrayLike,
    y: ArrayLike,
    label: str = "",
    *,
    colour: str = "blue",
    dash: Dash = "solid",
    width: float = 2,
    alpha: float = 1,
) -> Plot:
    """A line through the points; NaN breaks it. A `y` of `(k, len(x))` gives k lines."""
    if np.ndim(y) == 2 and np.shape(y) != (np.size(x), 1):
        x, y = (
            np.pad(np.asarray(each, float), ((0, 0), (0, 1)), constant_values=np.nan)
            for each in np.broadcast_arrays(x, y)
        )
    return _stroked(_element(hv.Curve, label, x=x, y=y), colour, dash, width, alpha)


def segments(ends: ArrayLike, label: str = "", **style: Any) -> Plot:
    """Straight lines between `(n, 2, 2)` pairs of (x, y) points, styled as for `line`."""
    pairs = np.reshape(ends, (-1, 2, 2))
    return line(pairs[..., 0], pairs[..., 1], label, **style)


def rule(*, x: float | None = None, y: float | None = None, colour: str = "black") -> Plot:
    """A dashed line across the chart, at an `x` or a `y`."""
    return _stroked(hv.HLine(y) if x is None else hv.VLine(x), colour, "dashed", 1.2, 1)


def band(
    x: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    label: str = "",
    *,
    colour: str = "blue",
    alpha: float = 0.25,
) -> Plot:
    """The shaded region between two curves."""
    return styled(
        _element(hv.Area, label, x=x, y=low, y2=high),
        color=colour_of(colour),
        alpha=alpha,
        show_legend=bool(label),
        matplotlib={"facecolor": colour_of(colour), "linewidth": 0},
        bokeh={"line_alpha": 0},
    )


def points(
    x: ArrayLike,
    y: ArrayLike,
    label: str = "",
    *,
    colour: str = "blue",
    marker: Marker = "circle",
    size: float = 6,
    alpha: float = 1,
) -> Plot:
    """Markers, `size` points across."""
    return styled(
        _element(hv.Scatter, label, x=x, y=y),
        color=colour_of(colour),
        alpha=alpha,
        matplotlib={"marker": _MARKERS[marker], "s": size**2, "linewidth": 0},
        bokeh={"marker": marker, "size": 1.3 * size},
    )


def error_bars(x: ArrayLike, low: ArrayLike, high: ArrayLike, *, colour: str = "blue") -> Plot:
    """A vertical line from `low` to `high` at each `x`."""
    x, low, high = _columns(x, low, high)
    return line(np.column_stack([x, x]), np.column_stack([low, high]), colour=colour, width=1.5)


def bars(
    edges: ArrayLike,
    heights: ArrayLike,
    label: str = "",
    *,
    colour: str = "blue",
    alpha: float = 0.5,
) -> Plot:
    """Bars between consecutive `edges`."""
    x, y = np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)
    return band(x, 0, y, label, colour=colour, alpha=alpha)


def histogram(values: ArrayLike, label: str = "", *, bins: Any = 50, **style: Any) -> Plot:
    """The probability density of the values, styled as for `bars`."""
    heights, edges = np.histogram(np.asarray(values), bins, density=True)
    return bars(edges, heights, label, **style)


def text(x: float, y: float, words: str, *, colour: str = "black", size: float = 10) -> Plot:
    """Words centred on a point."""
    mark = hv.Text(x, y, words, fontsize=size)
    return styled(mark, color=colour_of(colour), matplotlib={}, bokeh={})


def _colour_scale(values: Any, limits: tuple[float, float] | None, palette: str) -> dict[str, Any]:
    low, high = limits or (np.nanmin(values), np.nanmax(values))
    spread = 0 if high > low else max(abs(high), 1) * 1e-3
    return {"cmap": palette, "clim": (float(low - spread), float(high + spread))}


def image(
    values: ArrayLike,
    extent: tuple[float, float, float, float],
    quantity: str = "",
    *,
    limits: tuple[float, float] | None = None,
    palette: str = "viridis",
) -> Plot:
    """Cell values `[ix, iy]` over `extent` = (left, right, bottom, top).

    `quantity` labels the colour bar; without it there is none.
    """
    left, right, bottom, top = extent
    pixels = np.asarray(values, dtype=float).T[::-1]
    return styled(
        hv.Image(pixels, bounds=(left, bottom, right, top), vdims=[("value", quantity or " ")]),
        **_colour_scale(pixels, limits, palette),
        matplotlib={"interpolation": "nearest"},
        bokeh={"colorbar": bool(quantity), "clabel": quantity},
    )


def _corners(mesh: skfem.Mesh, nodes: ArrayLike | None) -> Any:
    """`(elements, corners, 2)` coordinates, at the mesh's own nodes or at moved ones."""
    return (mesh.p.T if nodes is None else np.asarray(nodes))[mesh.t.T]


def cells(
    mesh: skfem.Mesh,
    values: ArrayLike,
    quantity: str = "",
    *,
    nodes: ArrayLike | None = None,
    limits: tuple[float, float] | None = None,
    palette: str = "viridis",
) -> Plot:
    """A plane mesh with one value an element. `nodes` `(n, 2)` moves it; see also `image`."""
    corners, values = _corners(mesh, nodes), np.ravel(values).astype(float)
    if len(values) != len(corners):
        raise ValueError(f"The mesh has {len(corners)} elements; got {len(values)} values.")
    low, high = corners.min(axis=1), corners.max(axis=1)
    vdims = [("value", quantity or " ")]
    # HoloViews handles rectangles all at once, and polygons one by one.
    if corners.shape[1] == 4 and ((corners == low[:, None]) | (corners == high[:, None])).all():
        shapes = hv.Rectangles((*low.T, *high.T, values), vdims=vdims, datatype=["dictionary"])
    else:
        rows = [
            {"x": x, "y": y, "value": value}
            for x, y, value in zip(corners[..., 0], corners[..., 1], values.tolist(), strict=True)
        ]
        shapes = hv.Polygons(rows, vdims=vdims)
    return styled(
        shapes,
        color="value",
        show_legend=False,
        **_colour_scale(values, limits, palette),
        matplotlib={"edgecolor": "face", "linewidth": 0.2},
        bokeh={"colorbar": bool(quantity), "clabel": quantity, "line_alpha": 0.15},
    )


def outlines(
    mesh: skfem.Mesh, label: str = "", *, nodes: ArrayLike | None = None, colour: str = "grey"
) -> Plot:
    """The element edges of a plane mesh. `nodes` `(n, 2)` moves it."""
    ends = (mesh.p.T if nodes is None else np.asarray(nodes))[mesh.facets.T]
    return segments(ends, label, colour=colour, width=0.8)
