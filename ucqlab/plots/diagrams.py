"""Boxes, round nodes and the arrows between them, for flow charts and networks."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ucqlab.arguments import Floats
from ucqlab.plots import marks
from ucqlab.plots.charts import chart
from ucqlab.plots.style import Plot

_HALF_TURN = np.linspace(np.pi, 0, 25)


@dataclass(frozen=True)
class Shape:
    """A labelled box or circle, centred on (x, y). Make one with `box` or `node`."""

    x: float
    y: float
    words: str
    width: float
    height: float
    is_round: bool
    colour: str

    def rim(self, towards: Shape) -> Floats:
        """The point where the line to the centre of another shape leaves this one."""
        direction = np.array([towards.x - self.x, towards.y - self.y], dtype=float)
        reach = np.linalg.norm(
            2 * direction / (self.width, self.height), 2 if self.is_round else np.inf
        )
        return np.asarray((self.x, self.y) + direction / reach)

    def profile(self) -> tuple[Floats, Floats, Floats]:
        """Positions across the shape, with its lower and upper edge at each."""
        across = np.cos(_HALF_TURN) if self.is_round else np.array([-1.0, 1.0])
        half = self.height / 2 * (np.sin(_HALF_TURN) if self.is_round else np.ones(2))
        return self.x + self.width / 2 * across, self.y - half, self.y + half


def box(
    x: float, y: float, words: str, *, width: float = 2, height: float = 1, colour: str = "sky"
) -> Shape:
    """A rectangle. Break long `words` with newlines; "white" leaves it unfilled."""
    return Shape(x, y, words, width, height, False, colour)


def node(x: float, y: float, words: str = "", *, radius: float = 0.4, colour: str = "sky") -> Shape:
    """A circle, labelled and coloured as a `box` is."""
    return Shape(x, y, words, 2 * radius, 2 * radius, True, colour)


def arrows(ends: Any, *, head: float = 0.15, colour: str = "black", width: float = 1.2) -> Plot:
    """Arrows between `(n, 2, 2)` pairs of points. `head` is a length on the axes; 0 gives lines."""
    tail, tip = (np.reshape(ends, (-1, 2, 2)) @ [1, 1j]).T
    back = head * (tail - tip) / abs(tail - tip)
    path = np.column_stack([tail, tip, tip + back * np.exp(0.4j), tip, tip + back * np.exp(-0.4j)])
    return marks.line(path.real, path.imag, colour=colour, width=width)


def diagram(
    shapes: Mapping[Any, Shape],
    links: Iterable[tuple[Hashable, Hashable]] = (),
    *extra: Plot,
    title: str = "",
    size: float = 10,
    margin: float = 0.2,
    **arrow_style: Any,
) -> Plot:
    """A chart of the shapes, to scale and without axes.

    Args:
        shapes: Each shape under a name.
        links: An arrow for each pair of names, from the first to the second.
        extra: Further marks, drawn on top.
        size: The words' size in points.
        margin: The space around the shapes.
        arrow_style: As for `arrows`.
    """
    drawn = []
    if ends := [(shapes[a].rim(shapes[b]), shapes[b].rim(shapes[a])) for a, b in links]:
        drawn.append(arrows(ends, **arrow_style))
    edges = []
    for shape in shapes.values():
        x, low, high = shape.profile()
        edges.append([np.r_[x, x[::-1], x[0], np.nan], np.r_[high, low[::-1], high[0], np.nan]])
        if shape.colour != "white":
            drawn.append(marks.band(x, low, high, colour=shape.colour, alpha=0.35))
        if shape.words:
            drawn.append(marks.text(shape.x, shape.y, shape.words, size=size))
    x, y = np.concatenate(edges, axis=1)
    return chart(
        *drawn,
        marks.line(x, y, colour="black", width=1),
        *extra,
        x="",
        y="",
        title=title,
        xlim=(np.nanmin(x) - margin, np.nanmax(x) + margin),
        ylim=(np.nanmin(y) - margin, np.nanmax(y) + margin),
        to_scale=True,
    )
