"""A trained network that takes and returns the user's own arrays."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.surrogates import storage
from ucqlab.surrogates.architecture import Architecture
from ucqlab.surrogates.data import Layout, Scaling, unlearned
from ucqlab.surrogates.network import Network
from ucqlab.surrogates.recipes import Recipe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NUMBERS_AT_ONCE = 2**18


def build(recipe: Recipe, inputs: int, shape: tuple[int, ...], copies: int = 1) -> Network:
    """An uninitialised network for outputs of this shape, if so many copies of it fit in memory."""
    architecture = Architecture(recipe.architecture)
    if architecture.is_recurrent and not shape:
        raise ValueError(
            "A network with a memory layer needs y of shape (n, times) or (n, times, k)."
        )
    times = shape[0] if architecture.is_recurrent else 1
    outputs = math.prod(shape) // times
    count = architecture.parameter_count(inputs, outputs)
    activations = 8 * (recipe.batch_size or 1) * times * sum(architecture.widths(inputs, outputs))
    arguments.require_memory(
        f"A network of {count:,} parameters",
        doubles=(copies * count + activations) * np.dtype(recipe.precision).itemsize / 8,
        fix="Use narrower or fewer layers, or a smaller batch.",
    )
    return Network(architecture, inputs, outputs, times, recipe.precision)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Surrogate:
    """The result of `fit_surrogate`.

    Attributes:
        recipe: How it was trained.
        shape: The shape of one sample's outputs.
        losses: `(epochs, 2)`: the mean of ½‖h(x) - y‖² on the training and the validation samples,
            in the network's own units. The second is NaN if none were held out.
        held_out: `(2, m, outputs)`: true and predicted outputs for samples that took no part in
            training, nor in choosing the epoch.
        error: The root mean square of their error over the outputs' standard deviation, averaged
            in squares over the outputs. Predicting the mean scores about 1. NaN if m is 0.
        seconds: The time that training took.
    """

    recipe: Recipe
    layout: Layout
    shape: tuple[int, ...]
    scaling: Scaling
    network: Network
    losses: Floats
    held_out: Floats
    error: float
    seconds: float

    def predict(self, x: ArrayLike | Mapping[str, Any] | None = None, /, **inputs: Any) -> Floats:
        """The outputs `(n, *shape)`, for inputs like the training ones: an array, or by name.

        A sample with an input that is not finite gives NaN.
        """
        if x is not None and inputs:
            raise TypeError("Give predict one array or dict, or keywords, but not both.")
        columns = self.layout.columns(inputs if x is None else x)
        samples, outputs = len(columns[0]), math.prod(self.shape)
        arguments.require_memory(
            f"Predicting {samples:,} samples", doubles=samples * outputs, fix="Use batches."
        )
        out = np.empty((samples, outputs))
        step = max(256, _NUMBERS_AT_ONCE // self.layout.width)
        for start in range(0, samples, step):
            rows = slice(start, start + step)
            part = np.hstack([each[rows] for each in columns])
            self._require_unchanged_constants(part)
            out[rows] = self.predict_rows(part)
        return out.reshape(samples, *self.shape)

    def _require_unchanged_constants(self, rows: Floats) -> None:
        for column in np.flatnonzero(self.scaling.x_factor == 0):
            value = self.scaling.x_mean[column]
            if (abs(rows[:, column] - value) > 1e-6 * abs(value)).any():
                raise unlearned(self.layout.name_of(int(column)), value)

    def predict_rows(self, rows: Floats) -> Floats:
        """`(n, outputs)` for `(n, inputs)`, each sample's values laid end to end."""
        with np.errstate(invalid="ignore"):
            scaled = self.scaling.inputs(rows)
            returned = self.network.evaluate(torch.from_numpy(scaled).to(self.network.dtype))
            out = self.scaling.outputs(returned.numpy())
            out[~np.isfinite(scaled.sum(axis=1))] = np.nan
        return out

    @property
    def parameter_count(self) -> int:
        """The network's weights and biases."""
        return sum(each.numel() for each in self.network.parameters() if each.requires_grad)

    def __repr__(self) -> str:
        accuracy = (
            f"Its error on {self.held_out.shape[1]:,} held-out samples is {self.error:.2%} of the "
            "standard deviation."
            if self.held_out.size
            else "No samples were held out, so its error is not known."
        )
        return (
            f"Surrogate {self.recipe.architecture}: {self.parameter_count:,} parameters, "
            f"{len(self.losses):,} epochs in {self.seconds:.3g} s.\n{accuracy}"
        )

    def plot(self) -> "Figure":
        """The loss against the epoch, and the held-out predictions against the truth."""
        from ucqlab.plots import estimates, networks

        return estimates.figure(networks.diagnostics(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a safetensors file for `load_surrogate`. It holds numbers and text, and no code."""
        arrays = {f"network.{k}": each.numpy() for k, each in self.network.state_dict().items()}
        arrays |= {f"scaling.{name}": each for name, each in vars(self.scaling).items()}
        description = {
            "recipe": vars(self.recipe) | {"architecture": str(self.recipe.architecture)},
            "layout": vars(self.layout),
            "shape": self.shape,
            "error": self.error,
            "seconds": self.seconds,
        }
        arrays |= {"losses": self.losses, "held_out": self.held_out}
        storage.write(Path(path), "surrogate", arrays, json.dumps(description))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Surrogate:
        """Read a file that `save` wrote."""
        arrays, text = storage.read(Path(path), "surrogate")

        def part(prefix: str) -> dict[str, Any]:
            return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

        try:
            saved = json.loads(text)
            recipe, shape = Recipe(**saved["recipe"]), tuple(saved["shape"])
            shapes = {name: tuple(each) for name, each in saved["layout"]["shapes"].items()}
            layout = Layout(shapes, saved["layout"]["constants"])
            network = build(recipe, layout.width, shape)
            network.load_state_dict({k: torch.tensor(v) for k, v in part("network.").items()})
            results = arrays["losses"], arrays["held_out"], saved["error"], saved["seconds"]
            return cls(recipe, layout, shape, Scaling(**part("scaling.")), network, *results)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise ValueError(f"{path} is damaged: {error}") from None
