"""Pictures of the footing: its layout, a soil, and its deformed mesh."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.mechanics.footing import Footing
from ucqlab.plots import marks
from ucqlab.plots.charts import chart
from ucqlab.plots.style import Plot

_AXES: dict[str, Any] = {"x": "Distance from the axis, x (m)", "y": "Height, y (m)"}


def layout(footing: Footing) -> Plot:
    """The whole soil layer, with the meshed half, its supports and the load."""
    x, y = footing.mesh.p
    reach, top, half = x.max(), y.max(), footing.width / 2
    gap, arrows = top / 25, np.linspace(-half, half, 7)
    across, up = np.isin(footing.basis.nodal_dofs, footing.fixed)
    return chart(
        marks.line([0, -reach, -reach, 0], [top, top, 0, 0], colour="grey", dash="dashed", width=1),
        marks.text(-reach / 2, top / 2, "mirror image,\nnot meshed", colour="grey"),
        marks.outlines(footing.mesh, colour="black"),
        marks.points(x[up], y[up] - gap, "held vertically", marker="triangle"),
        marks.points(
            x[across] + np.where(x[across] > 0, gap, -gap),
            y[across],
            "held horizontally",
            colour="green",
        ),
        marks.error_bars(arrows, top, top + 4 * gap, colour="red"),
        marks.line([-half, half], [top + 4 * gap] * 2, colour="red"),
        marks.text(0, top + 6.5 * gap, f"q = {footing.pressure / 1e3:g} kPa", colour="red"),
        **_AXES,
        xlim=(-reach - 3 * gap, reach + 3 * gap),
        ylim=(-3 * gap, top + 10 * gap),
        to_scale=True,
        legend="top_left",
    )


def soil(
    footing: Footing,
    modulus: ArrayLike,
    title: str = "",
    limits: tuple[float, float] | None = (20, 80),
) -> Plot:
    """One soil's modulus, given in Pa for each element; the colour `limits` are in MPa."""
    cells = marks.cells(footing.mesh, np.divide(modulus, 1e6), "Modulus (MPa)", limits=limits)
    return chart(cells, **_AXES, title=title, to_scale=True)


def deformed(
    footing: Footing, displacement: ArrayLike, title: str = "", magnify: float = 100
) -> Plot:
    """The mesh before and after `(nodes, 2)` displacements in metres, magnified."""
    moved = footing.mesh.p.T + magnify * np.asarray(displacement)
    reach, top = footing.mesh.p.max(axis=1)
    return chart(
        marks.outlines(footing.mesh, colour="#cccccc"),
        marks.outlines(footing.mesh, nodes=moved, colour="blue"),
        **_AXES,
        title=title or f"Displacements × {magnify:g}",
        xlim=(-0.01 * reach, 1.01 * reach),
        ylim=(-0.02 * top, 1.05 * top),
        to_scale=True,
    )
