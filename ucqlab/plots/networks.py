"""Networks, their training, and the densities that they predict."""

from collections.abc import Mapping, Sequence
from itertools import cycle, groupby, pairwise, product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ucqlab.arguments import Floats
from ucqlab.plots import diagrams, marks
from ucqlab.plots.charts import chart, panels
from ucqlab.plots.style import Plot
from ucqlab.surrogates.architecture import Architecture
from ucqlab.surrogates.notation import ACTIVATIONS

if TYPE_CHECKING:
    from ucqlab.surrogates.surrogate import Surrogate

COLOURS = ("red", "green", "purple", "orange", "sky")
_MOST_BOXES = 12


def _coloured(names: Sequence[str]) -> dict[str, str]:
    """Monte Carlo in its own colour, and each network in the next of ours."""
    colours = cycle(COLOURS)
    return {name: "Monte Carlo" if "Monte Carlo" in name else next(colours) for name in names}


def layers(architecture: Architecture, inputs: int, outputs: int, title: str = "") -> Plot:
    """A box for each run of equal layers, the taller the more units it has."""
    widths = architecture.widths(inputs, outputs)
    boxes = [(f"input\n{inputs:,}", inputs, "grey")]
    for (layer, units), run in groupby(zip(architecture.layers, widths[1:], strict=True)):
        name = ACTIVATIONS[layer.activation] if layer.kind == "D" else "LSTM"
        times = f"\n× {count}" if (count := len(list(run))) > 1 else ""
        boxes.append((f"{name}\n{units:,}{times}", units, "sky" if layer.kind == "D" else "orange"))
    if len(boxes) > _MOST_BOXES:
        boxes[_MOST_BOXES - 2 : -1] = [("…", 1, "white")]
    shapes = [
        diagrams.box(
            1.5 * i,
            0,
            words,
            width=1.22,
            height=1.1 + 2.4 * (units / max(widths)) ** 0.5,
            colour=colour,
        )
        for i, (words, units, colour) in enumerate(boxes)
    ]
    size = f"{architecture.parameter_count(inputs, outputs):,} parameters"
    return diagrams.diagram(
        dict(enumerate(shapes)),
        pairwise(range(len(shapes))),
        title=f"{title}: {size}" if title else size,
        size=min(10, 56 / len(shapes)),
    )


def units(architecture: Architecture, inputs: int, outputs: int) -> Plot:
    """Every unit and weight of a small dense network."""
    widths = architecture.widths(inputs, outputs)
    shapes = {
        (layer, unit): diagrams.node(3 * layer, unit - (width - 1) / 2, radius=0.3, colour="white")
        for layer, width in enumerate(widths)
        for unit in range(width)
    }
    links = [
        ((layer, i), (layer + 1, j))
        for layer, (m, n) in enumerate(pairwise(widths))
        for i, j in product(range(m), range(n))
    ]
    top = max(widths) / 2
    names = ["input", *["hidden"] * (len(widths) - 2), "output"]
    for layer, name in enumerate(names):
        shapes[layer, -1] = diagrams.box(
            3 * layer, top + 0.5, f"Layer {layer + 1}\n{name}", width=1.6, height=0.9, colour="grey"
        )
    weights = [marks.text(3 * i + 1.5, -top, f"weights W{i + 1}") for i in range(len(widths) - 1)]
    return diagrams.diagram(shapes, links, *weights, margin=0.45, colour="grey", width=0.9)


def in_time(architecture: Architecture, times: int | None = None) -> Plot:
    """A recurrent network with its loops or, given a number of `times`, unfolded so far."""
    names = [str(layer) for layer in architecture.layers]
    looped = [row + 1 for row, layer in enumerate(architecture.layers) if layer.kind == "M"]
    steps = range(times or 1)
    shapes = {(0, 0): diagrams.box(0, 0, "input x", colour="grey")}
    for step, (row, name) in product(steps, enumerate(names, 1)):
        words = f"{name}\n{'h' if row in looped else 'y' if row == len(names) else 'a'}"
        shapes[step, row] = diagrams.box(
            3 * step,
            2 * row,
            words + (f" at time {step + 1}" if times else ""),
            colour="orange" if row in looped else "sky",
        )
    links = [
        ((0, 0) if row == 0 else (step, row), (step, row + 1))
        for step, row in product(steps, range(len(names)))
    ]
    links += [((step, row), (step + 1, row)) for step, row in product(steps[:-1], looped)]
    loops = []
    for row in [] if times else looped:
        turn = np.linspace(np.pi / 2, -np.pi / 2, 30)
        x, y = 1 + 0.9 * np.cos(turn), 2 * row + 0.3 * np.sin(turn)
        loops.append(marks.line(x, y, colour="black", width=1.2))
        loops.append(diagrams.arrows([[(1.1, y[-1]), (1, y[-1])]]))
        loops.append(marks.text(1.45, 2 * row + 0.8, "next time"))
    return diagrams.diagram(shapes, links, *loops, margin=0.2 if times else 0.9)


def diagnostics(surrogate: "Surrogate") -> list[Plot]:
    """The loss by epoch and, if samples were held out, their predictions against the truth."""
    epochs = np.arange(1, len(surrogate.losses) + 1)
    training, validation = np.maximum(surrogate.losses.T, 1e-30)
    curves = [marks.line(epochs, training, "training")]
    if not surrogate.held_out.size:
        return [chart(*curves, x="Epoch", y="Loss", log="y")]
    curves.append(marks.line(epochs, validation, "validation", colour="red"))
    truth, predicted = surrogate.held_out.reshape(2, -1)[
        :, :: 1 + surrogate.held_out.size // 10_000
    ]
    ends = [truth.min(), truth.max()]
    agreement = chart(
        marks.line(ends, ends, colour="exact", width=1),
        marks.points(truth, predicted, colour="surrogate", size=4),
        x="True value",
        y="Prediction",
        title=f"Held out: error {surrogate.error:.2%} of the spread",
    )
    return [chart(*curves, x="Epoch", y="Loss", log="y"), agreement]


def densities(at: Floats, reference: Floats, estimates: Mapping[str, Floats]) -> Plot:
    """Densities of the centre's temperature, and their differences from the reference."""
    colours = _coloured(list(estimates))

    def curves(base: Floats | float) -> list[Plot]:
        return [
            marks.line(at, each - base, name, colour=colours[name], width=1, alpha=0.85)
            for name, each in estimates.items()
        ]

    axes: dict[str, Any] = {"x": "u(0.5, 0.5)", "xlim": (-0.25, 0.33)}
    verification = marks.line(at, reference, "verification", colour="exact", width=1)
    return panels(
        chart(*curves(0), verification, y="Probability density", title="(a) Densities", **axes),
        chart(*curves(reference), y="Difference in density", title="(b) Errors", **axes),
    )


def error_trends(sizes: Sequence[int], groups: Mapping[str, Mapping[str, ArrayLike]]) -> Plot:
    """A chart for each group, of each method's density error against the number of solves.

    NaN is a cell that has not been run.
    """
    values = np.concatenate([np.ravel(row) for rows in groups.values() for row in rows.values()])
    low, high = np.nanmin(values) / 2, np.nanmax(values)
    limits = (low, high * (high / low) ** 0.6)  # the top third is for the legend
    charts = []
    for title, rows in groups.items():
        drawn = []
        for name, colour in _coloured(list(rows)).items():
            errors = np.asarray(rows[name], dtype=float)
            x, y = np.array(sizes)[known := ~np.isnan(errors)], errors[known]
            if known.any():
                drawn.append(
                    marks.line(
                        x, y, name, colour=colour, dash="dashed" if "fair" in name else "solid"
                    )
                )
                drawn.append(marks.points(x, y, colour=colour))
        charts.append(
            chart(
                *drawn,
                x="Solves N",
                y="Density error",
                title=title,
                log="y",
                ylim=limits,
                xlim=(0.8 * sizes[0], 1.04 * sizes[-1]),
                xticks={n: f"{n:,}" for n in sizes},
                aspect=1.1,
            )
        )
    return panels(*charts)


def histograms(
    times: Floats, edges: Floats, shares: Mapping[str, Floats], *, signed: bool = False
) -> Plot:
    """Time histograms, or their `signed` errors, without the outer bins and on one colour scale."""
    most = float(np.quantile(np.abs([each[:, 1:-1] for each in shares.values()]), 0.998))
    half = (times[1] - times[0]) / 2
    return panels(
        *(
            chart(
                marks.image(
                    each[:, 1:-1],
                    (times[0] - half, times[-1] + half, edges[0], edges[-1]),
                    "Error in the share" if signed else "Share of the runs in a bin",
                    limits=(-most if signed else 0, most),
                    palette="RdBu_r" if signed else "viridis",
                ),
                x="Time t",
                y="u(0.5, 0.5)",
                title=title,
                aspect=1.1,
            )
            for title, each in shares.items()
        )
    )
