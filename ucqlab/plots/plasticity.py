"""Pictures of a yielding footing: its cohesion, its plastic zone and its load curve."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.mechanics.footing import Footing, FootingState
from ucqlab.plots import marks
from ucqlab.plots.charts import chart
from ucqlab.plots.style import Plot


def _near(footing: Footing) -> dict[str, Any]:
    """Axes for the soil within four widths of the footing's axis."""
    (left, base), (right, top) = footing.mesh.p.min(axis=1), footing.mesh.p.max(axis=1)
    reach = 4 * footing.width
    return {
        "x": "Distance from the axis, x (m)",
        "y": "Height, y (m)",
        "xlim": (max(left, -reach), min(right, reach)),
        "ylim": (max(base, top - reach), top + 0.2 * footing.width),
        "to_scale": True,
    }


def _strip(footing: Footing) -> Plot:
    half, top = footing.width / 2, footing.mesh.p[1].max()
    ends = [max(-half, footing.mesh.p[0].min()), half]
    return marks.band(ends, top, top + 0.1 * footing.width, colour="black", alpha=0.7)


def cohesion(footing: Footing, values: ArrayLike, title: str = "") -> Plot:
    """One soil's cohesion, given in Pa for each element."""
    cells = marks.cells(footing.mesh, np.divide(values, 1e3), "Cohesion (kPa)")
    return chart(cells, _strip(footing), title=title, **_near(footing))


def zone(footing: Footing, plastic: ArrayLike, title: str = "") -> Plot:
    """The mesh, with a dot on each of `footing.points` where `plastic` is true."""
    x, y = footing.points[np.asarray(plastic, bool)].T
    dots = marks.points(
        x, y, colour="red", size=np.clip(120 / np.sqrt(len(footing.points)), 1.5, 5)
    )
    return chart(marks.outlines(footing.mesh), dots, _strip(footing), title=title, **_near(footing))


def load_curve(path: FootingState, label: str = "", **style: Any) -> Plot:
    """A line of pressure in kPa against settlement in mm, along a `footing.load_path`."""
    settlement = path.settlement[np.isfinite(path.settlement)]
    pressure = path.pressure[np.isfinite(path.settlement)]
    return marks.line(np.append(0, 1e3 * settlement), np.append(0, pressure / 1e3), label, **style)
