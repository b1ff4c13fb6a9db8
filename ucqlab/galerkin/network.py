"""A network whose outputs are basis functions (Green 2018, section 7.5.2)."""

import copy
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.galerkin.bases import MOST_FUNCTIONS
from ucqlab.parallel import torch_threads

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "elu": torch.nn.functional.elu,
    "tanh": torch.tanh,
    "sin": torch.sin,
}
THESIS_LAYERS = (("elu", 50), ("elu", 50), ("tanh", 50))


def slopes(outputs: Tensor, points: Tensor) -> Tensor:
    """∂outputs/∂points, `(d, n, size)`, by automatic differentiation.

    Backpropagation gives vᵀJ for any v. That is linear in v, so differentiating it again gives
    every column of J at once, in place of one pass for each function.
    """
    v = torch.zeros_like(outputs, requires_grad=True)
    (mixed,) = torch.autograd.grad(outputs, points, v, create_graph=True)
    return torch.stack(
        [torch.autograd.grad(each.sum(), v, retain_graph=True)[0] for each in mixed.T]
    )


class Network:
    """Hidden layers, then `size` basis functions with no bias, then the weights W that sum them.

    It is a `Basis`: call it on points for the functions' values and gradients. It never changes;
    training makes new ones.

    Args:
        size: The number of basis functions.
        layers: Each hidden layer's activation ("elu", "tanh" or "sin") and width.
        dimension: 1 on the interval, or 2 on the square.
        bias: The hidden biases start uniform within ± this. With TensorFlow's default of 0, every
            function starts at zero at the origin. The other weights start by Glorot's rule.
    """

    def __init__(
        self,
        size: int = 10,
        layers: Sequence[tuple[str, int]] = THESIS_LAYERS,
        *,
        dimension: int = 1,
        bias: float = 0.5,
        rng: Seed = None,
    ) -> None:
        arguments.choice("dimension", dimension, (1, 2))
        arguments.count("The number of layers", len(layers), most=20)
        for activation, _ in layers:
            arguments.choice("An activation", activation, _ACTIVATIONS)
        widths = [arguments.count("A layer's width", width, most=2000) for _, width in layers]
        self.size = arguments.count("size", size, most=MOST_FUNCTIONS)
        self.layers, self.dimension = tuple(layers), dimension
        rng, bias = arguments.generator(rng), abs(arguments.number("bias", bias))
        pieces = [
            rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape))
            for shape in itertools.pairwise([dimension, *widths, self.size, 1])
        ]
        pieces = [rng.uniform(-bias, bias, width) for width in widths] + pieces
        self._shapes = [each.shape for each in pieces]
        self.parameters: Floats = np.concatenate([each.ravel() for each in pieces])

    @property
    def weights(self) -> Floats:
        """W, the last `size` parameters."""
        return self.parameters[-self.size :]

    def having(self, parameters: ArrayLike) -> Network:
        """The same architecture with a copy of other parameters."""
        other = copy.copy(self)
        other.parameters = np.array(parameters, dtype=float).reshape(self.parameters.shape)
        return other

    def functions(self, parameters: Tensor, points: Tensor) -> Tensor:
        """φ(points), `(n, size)`, as a function of the flat parameters that torch can follow."""
        pieces = torch.split_with_sizes(parameters, [math.prod(shape) for shape in self._shapes])
        depth, signal = len(self.layers), points
        for index, (activation, _) in enumerate(self.layers):
            matrix = pieces[depth + index].view(self._shapes[depth + index])
            signal = _ACTIVATIONS[activation](torch.addmm(pieces[index], signal, matrix))
        return signal @ pieces[-2].view(self._shapes[-2])

    def __call__(self, points: ArrayLike) -> tuple[Floats, Floats]:
        where = arguments.batch("points", arguments.points("points", points), self.dimension)
        values, gradients = [], []
        with torch.enable_grad(), torch_threads():
            for part in np.array_split(where, 1 + len(where) // 2000):
                x = torch.tensor(part, requires_grad=True)
                outputs = self.functions(torch.from_numpy(self.parameters), x)
                values.append(outputs.detach().numpy())
                gradients.append(slopes(outputs, x).numpy())
        return np.concatenate(values), np.concatenate(gradients, axis=1)

    def output(self, points: ArrayLike) -> Floats:
        """u_θ = W φ, `(n,)`: what the network gives with its own weights (eq. 7.92)."""
        return self(points)[0] @ self.weights
