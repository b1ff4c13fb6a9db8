"""Pictures of solutions and bases on the unit interval or square."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.arguments import Floats
from ucqlab.galerkin.bases import Basis
from ucqlab.galerkin.problems import Problem, lattice
from ucqlab.plots import marks
from ucqlab.plots.charts import chart
from ucqlab.plots.style import Plot

type Function = Callable[[Floats], ArrayLike]
_X = np.linspace(0, 1, 401)
_COLOURS = ("blue", "red", "green", "orange", "purple", "sky", "grey")


def solutions(problem: Problem, named: Mapping[str, Function], title: str = "") -> Plot:
    """Functions on the interval by name, with the exact solution dashed."""
    curves = [
        marks.line(_X, function(_X[:, None]), name, colour=colour)
        for (name, function), colour in zip(named.items(), _COLOURS, strict=False)
    ]
    exact = problem.at("exact", _X[:, None])
    spread = np.ptp(exact)
    return chart(
        *curves,
        marks.line(_X, exact, "exact", colour="exact", dash="dashed", width=1.3),
        x="x",
        y="u(x)",
        title=title,
        ylim=(exact.min() - 0.15 * spread, exact.max() + 0.6 * spread),
    )


def square(function: Function, quantity: str, title: str = "") -> Plot:
    """A function on the unit square."""
    values = np.reshape(function(lattice((np.arange(60) + 0.5) / 60, 2)), (60, 60))
    return chart(marks.image(values, (0, 1, 0, 1), quantity), x="x", y="y", title=title, aspect=1)


def square_error(problem: Problem, solution: Function, title: str = "") -> Plot:
    """A solution's error on the unit square."""
    exact = partial(problem.at, "exact")
    return square(lambda points: np.subtract(solution(points), exact(points)), "Error", title)


def basis_functions(basis: Basis, title: str = "") -> Plot:
    """Every function of a basis on the interval."""
    values = basis(_X[:, None])[0].T
    step = len(_COLOURS)
    lines = [
        marks.line(_X, values[first::step], colour=colour, width=1.3)
        for first, colour in enumerate(_COLOURS[: len(values)])
    ]
    return chart(*lines, x="x", y="φ(x)", title=title)


def errors(named: Mapping[str, ArrayLike], quantity: str, title: str = "") -> Plot:
    """Errors against the iteration, from 0, on a logarithmic axis."""
    drawn = []
    for (name, values), colour in zip(named.items(), _COLOURS, strict=False):
        x, y = np.arange(np.size(values)), np.maximum(values, 1e-30)
        drawn += [marks.line(x, y, name, colour=colour), marks.points(x, y, colour=colour, size=4)]
    every = np.maximum(np.concatenate([*named.values()]), 1e-30)
    room = max(every.max() / every.min(), 100) ** (0.13 * len(named))
    limits = (every.min() / 3, 2 * room * every.max())
    last = max(1, *(np.size(values) - 1 for values in named.values()))
    return chart(
        *drawn,
        x="Iteration",
        y=quantity,
        title=title,
        log="y",
        xticks={j: str(j) for j in range(0, last + 1, 1 + last // 6)},
        ylim=limits,
        xlim=(-0.3, last + 0.3),
    )
