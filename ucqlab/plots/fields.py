"""Pictures of a field on a plane grid."""

from numpy.typing import ArrayLike

from ucqlab.fields.grid import Grid
from ucqlab.plots.charts import chart
from ucqlab.plots.marks import image
from ucqlab.plots.style import Plot

SIGNED = "RdBu_r"
"""The palette for values on both sides of zero."""


def picture(
    grid: Grid,
    values: ArrayLike,
    title: str,
    *marks: Plot,
    quantity: str = "Value",
    limits: tuple[float, float] | None = None,
    palette: str = "viridis",
) -> Plot:
    """One sample `[ix, iy]` on a grid in metres, to scale, under any other `marks`."""
    (left, bottom), (width, height) = grid.origin, grid.size
    across, up = (left, left + width), (bottom, bottom + height)
    cells = image(values, (*across, *up), quantity, limits=limits, palette=palette)
    return chart(
        cells, *marks, x="x (m)", y="y (m)", title=title, xlim=across, ylim=up, to_scale=True
    )


def scores(grid: Grid, values: ArrayLike, title: str) -> Plot:
    """A standard normal field, always on the same colour scale."""
    return picture(grid, values, title, limits=(-3, 3), palette=SIGNED)
