"""Pictures for chapter 2: its three diagrams, a maintenance policy, and beliefs over time."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.decisions.maintenance import ACTIONS, CONDITIONS
from ucqlab.decisions.network import BayesianNetwork
from ucqlab.plots import marks
from ucqlab.plots.charts import chart
from ucqlab.plots.diagrams import box, diagram, node
from ucqlab.plots.marks import Marker
from ucqlab.plots.style import Plot

_SEVERITY = ("green", "yellow", "red", "black")


def analysis_steps(links: Sequence[tuple[str, str]]) -> Plot:
    """The steps of an analysis: "inputs", "model", "response", "risk" and "decision"."""
    steps = {
        "inputs": (0, 0, "Uncertain inputs x\nmaterials, loads,\ngeometry, supports", "sky"),
        "model": (3.2, 0, "Model\nequations and\na solver", "grey"),
        "response": (6.4, 0, "Uncertain response y\nsettlement, stress,\nchance of failure", "sky"),
        "risk": (6.4, -1.9, "Risk\nchance × consequence,\nagainst what is accepted", "orange"),
        "decision": (0, -1.9, "Decision\nbuild, redesign or\nmeasure more", "green"),
    }
    shapes = {
        name: box(x, y, words, width=2.5, height=1.2, colour=colour)
        for name, (x, y, words, colour) in steps.items()
    }
    return diagram(shapes, links)


def network(
    model: BayesianNetwork, places: Mapping[str, tuple[float, float, str]], radius: float = 0.62
) -> Plot:
    """A network's links, with each variable's (x, y, label) given in `places`."""
    shapes = {name: node(*place, radius=radius) for name, place in places.items()}
    return diagram(shapes, model.links)


def hidden_chain() -> Plot:
    """Hidden states in a row, each with the observation that it causes."""
    shapes = {"gap": node(4.8, 0, "…", radius=0.25, colour="white")}
    for x, time in [(0, "0"), (1.6, "1"), (3.2, "2"), (6.4, "t")]:
        subscript = "₀₁₂ₜ"["012t".index(time)]
        shapes[f"X{time}"] = node(x, 0, f"X{subscript}", colour="white")
        if time != "0":
            shapes[f"E{time}"] = node(x, -1.4, f"E{subscript}")
    row = ["X0", "X1", "X2", "gap", "Xt"]
    links = [*itertools.pairwise(row), *((f"X{t}", f"E{t}") for t in "12t")]
    return diagram(shapes, links, size=14)


def policy(actions: ArrayLike, title: str = "") -> Plot:
    """The girder's action for each condition last seen and each year since."""
    table = np.array(actions).reshape(len(CONDITIONS), -1)
    # When the longest gap is reached, waiting is an inspection.
    table[:, -1] = np.maximum(table[:, -1], ACTIONS.index("inspect"))
    rows, years = np.indices(table.shape)
    styles: list[tuple[str, Marker]] = [("grey", "circle"), ("blue", "triangle"), ("red", "square")]
    return chart(
        *[
            marks.points(
                years[table == index],
                rows[table == index],
                name,
                colour=colour,
                marker=marker,
                size=11,
            )
            for index, (name, (colour, marker)) in enumerate(zip(ACTIONS, styles, strict=True))
        ],
        x="Years since it was seen",
        y="Last seen as",
        title=title,
        xlim=(-0.6, table.shape[1] + 3),
        ylim=(-0.6, len(CONDITIONS) - 0.4),
        xticks={year: str(year) for year in range(table.shape[1])},
        yticks=dict(enumerate(CONDITIONS)),
        aspect=2.2,
    )


def beliefs(chances: ArrayLike, title: str, first_year: int = 0, *, legend: bool = False) -> Plot:
    """The girder's `(years, 4)` chances of each condition and of failure, stacked."""
    tops = np.cumsum(chances, axis=1)
    years = np.repeat(first_year - 0.5 + np.arange(len(tops) + 1), 2)[1:-1]
    edges = np.repeat(np.insert(tops, 0, 0, axis=1), 2, axis=0).T
    return chart(
        *[
            marks.band(years, low, high, name * legend, colour=colour, alpha=0.75)
            for name, colour, low, high in zip(
                (*CONDITIONS, "failed"), _SEVERITY, edges[:-1], edges[1:], strict=True
            )
        ],
        x="Year",
        y="Probability",
        title=title,
        xticks={year: str(year) for year in range(first_year, first_year + len(tops), 2)},
        ylim=(0, 1),
        legend="bottom_left",
    )
