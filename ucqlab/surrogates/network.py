"""An architecture with sizes and weights, as a PyTorch module."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

from ucqlab.parallel import torch_threads
from ucqlab.surrogates.architecture import Architecture

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "L": lambda x: x,
    "S": torch.sigmoid,
    "T": torch.tanh,
    "R": torch.relu,
    "E": nn.functional.elu,
    "W": nn.functional.silu,
}


class Network(nn.Module):
    """Maps `(n, inputs)` to `(n, outputs)`, or to `(n, times * outputs)` if it is recurrent.

    A recurrent network is one-to-many: its first memory layer gets the same input at every time.
    The weights are not set until `initialise` or `load_state_dict`.
    """

    def __init__(
        self, architecture: Architecture, inputs: int, outputs: int, times: int, precision: str
    ) -> None:
        super().__init__()
        self.times = times
        self.dtype: torch.dtype = getattr(torch, precision)
        self.widths = architecture.widths(inputs, outputs)
        self.activations = [layer.activation for layer in architecture.layers]
        # Built without data, since PyTorch would draw weights from its global generator.
        self.layers = nn.ModuleList(
            nn.Linear(m, n, device="meta", dtype=self.dtype)
            if layer.kind == "D"
            else nn.LSTM(m, n, batch_first=True, device="meta", dtype=self.dtype)
            for layer, (m, n) in zip(architecture.layers, pairwise(self.widths), strict=True)
        ).to_empty(device="cpu")
        for name, parameter in self.named_parameters():
            # PyTorch gives each gate two biases where the equations have one.
            parameter.requires_grad = "bias_hh" not in name

    def initialise(self, seed: int, *, scattered: bool) -> None:
        """Keras's defaults, as the thesis had: Glorot, orthogonal in time, forget gates open.

        `scattered` first biases make the units bend at different places, not all at the origin.
        """
        generator = torch.Generator().manual_seed(seed)
        for name, parameter in self.named_parameters():
            if "weight_hh" in name:
                nn.init.orthogonal_(parameter, generator=generator)
            elif "weight" in name:
                nn.init.xavier_uniform_(parameter, generator=generator)
            elif name == "layers.0.bias" and scattered:
                nn.init.uniform_(parameter, -1, 1, generator=generator)
            else:
                nn.init.zeros_(parameter)
                if "bias_ih" in name:
                    nn.init.ones_(parameter.detach().chunk(4)[1])

    def forward(self, x: Tensor) -> Tensor:
        for layer, activation in zip(self.layers, self.activations, strict=True):
            if isinstance(layer, nn.LSTM):
                x = layer(x if x.ndim == 3 else x[:, None].expand(-1, self.times, -1))[0]
            else:
                x = layer(x)
            x = ACTIVATIONS[activation](x)
        return x.flatten(1)

    @torch.no_grad()
    def evaluate(self, x: Tensor) -> Tensor:
        """The outputs for any number of samples, a few megabytes of activations at a time."""
        rows = max(1, 2**22 // (max(self.widths) * self.times))
        parts = torch.split(x, min(rows, 2048))
        with torch_threads(len(parts[0]) * self.times * max(self.widths) ** 2):
            return torch.cat([self(part) for part in parts])
