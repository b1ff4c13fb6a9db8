"""A network's design, before it has sizes or weights."""

import dataclasses
from fractions import Fraction
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from ucqlab import arguments
from ucqlab.surrogates.notation import Layer, Width, parse

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Architecture:
    """Layers in the thesis's notation, such as `D(I,S), D(2*I,R)^2, M(5*I), D(O,L)`.

    `D(width, activation)` is a dense layer, `M(width)` a long short-term memory layer, and `^2`
    repeats a layer. A width is a number, or a multiple or fraction of the number of inputs `I` or
    outputs `O`. The activations are L (linear), S (sigmoid), T (tanh), R (ReLU), E (ELU) and
    W (swish, x times the sigmoid of x).
    """

    layers: tuple[Layer, ...]

    def __init__(self, text: str | Architecture) -> None:
        layers = text.layers if isinstance(text, Architecture) else parse(text)
        object.__setattr__(self, "layers", layers)

    def __str__(self) -> str:
        runs = [(layer, len(list(run))) for layer, run in groupby(self.layers)]
        return ", ".join(f"{layer}^{times}" if times > 1 else str(layer) for layer, times in runs)

    def __repr__(self) -> str:
        return f'Architecture("{self}")'

    @property
    def is_recurrent(self) -> bool:
        """Whether it has a memory layer, and so gives `O` outputs at each of several times."""
        return any(layer.kind == "M" for layer in self.layers)

    def widths(self, inputs: int, outputs: int) -> list[int]:
        """The number of inputs, then the units of each layer."""
        inputs, outputs = arguments.count("inputs", inputs), arguments.count("outputs", outputs)
        widths = [inputs, *(layer.width.units(inputs, outputs) for layer in self.layers)]
        if widths[-1] != outputs:
            raise ValueError(
                f"The last layer, {self.layers[-1]}, has {widths[-1]:,} units, but there must be "
                f"{outputs:,}, one for each output. End the architecture with D(O,L)."
            )
        return widths

    def parameter_count(self, inputs: int, outputs: int) -> int:
        """Weights and biases: n(m + 1) for a dense layer from m units to n, 4n(m + n + 1) for M."""
        sizes = pairwise(self.widths(inputs, outputs))
        return sum(
            n * (m + 1) if layer.kind == "D" else 4 * n * (m + n + 1)
            for layer, (m, n) in zip(self.layers, sizes, strict=True)
        )

    def narrowed(self, divisor: int) -> Architecture:
        """The same layers with the width of each but the last divided by `divisor`."""
        share = Fraction(1, arguments.count("divisor", divisor, most=10**6))
        hidden = [
            dataclasses.replace(layer, width=Width(layer.width.factor * share, layer.width.symbol))
            for layer in self.layers[:-1]
        ]
        return Architecture(", ".join(map(str, [*hidden, self.layers[-1]])))

    def plot(self, inputs: int, outputs: int) -> "Figure":
        """A drawing of the layers."""
        from ucqlab.plots import estimates, networks

        return estimates.figure([networks.layers(self, inputs, outputs)])
