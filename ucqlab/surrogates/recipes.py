"""How a network is trained, and the thesis's six networks as presets."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.model import Model, draw_normals
from ucqlab.surrogates.architecture import Architecture


@dataclasses.dataclass(frozen=True)
class Recipe:
    """A network and its training by Adam, on the loss ½‖h(x) - y‖² (eq. 5.47).

    The defaults are modern practice; `PRESETS` holds the thesis's.

    Attributes:
        architecture: Text in the thesis's notation, or an `Architecture`.
        epochs: Passes over the data. By default it suits the number of samples.
        learning_rate: A number is the peak of one cycle: the rate rises to it over the first tenth
            of training, then falls to zero along a cosine. A list gives constant rates that share
            the epochs equally.
        batch_size: Samples in each step. By default it suits the number of samples.
        precision: "float32" or "float64".
        standardise: Give the inputs and the outputs mean 0 and equal spreads, taking the logarithm
            of an input that is positive and skewed; and start the first biases within that spread.
        held_out: The share of samples kept from training. A third of them choose the best epoch,
            and the rest measure the error.
        weight_decay: Each step shrinks the weights by this times the learning rate.
        spread: The λ for `draw_inputs`. Training itself takes the samples as they come.
    """

    architecture: Architecture | str = "D(128,W)^2, D(O,L)"
    epochs: int | None = None
    learning_rate: float | Sequence[float] = 0.01
    batch_size: int | None = None
    precision: str = "float32"
    standardise: bool = True
    held_out: float = 0.15
    weight_decay: float = 0.03
    spread: float = 1.0

    def __post_init__(self) -> None:
        rate: Any = self.learning_rate
        checked: dict[str, Any] = {
            "architecture": Architecture(self.architecture),
            "learning_rate": tuple(arguments.positive("learning_rate", each) for each in rate)
            if np.ndim(rate) == 1 and len(rate)
            else arguments.positive("learning_rate", rate),
            "spread": arguments.positive("spread", self.spread),
        }
        for name in ("epochs", "batch_size"):
            if getattr(self, name) is not None:
                checked[name] = arguments.count(name, getattr(self, name), most=10**7)
        for name, most in (("held_out", 0.9), ("weight_decay", 100)):
            checked[name] = arguments.number(name, getattr(self, name))
            if not 0 <= checked[name] <= most:
                raise ValueError(f"{name} must be from 0 to {most}, not {checked[name]:g}.")
        arguments.choice("precision", self.precision, ["float32", "float64"])
        arguments.choice("standardise", self.standardise, [True, False])
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def changed(self, **changes: Any) -> Recipe:
        """A copy with other values for some attributes."""
        names = [field.name for field in dataclasses.fields(self)]
        if unknown := changes.keys() - set(names):
            raise TypeError(
                f"There is no setting {min(unknown)!r}; choose from {', '.join(names)}."
            )
        return dataclasses.replace(self, **changes)

    def narrowed(self, divisor: int) -> Recipe:
        """A copy whose hidden layers are `divisor` times narrower."""
        return self.changed(architecture=Architecture(self.architecture).narrowed(divisor))

    def rates(self, steps: Any, total: int) -> Floats:
        """The learning rate at each of the `steps`, counted from 0, in a training of `total`."""
        done = (np.asarray(steps) + 0.5) / total
        if isinstance(self.learning_rate, Sequence):
            stages = (done * len(self.learning_rate)).astype(int)
            return np.asarray(np.take(self.learning_rate, stages))
        cycle = np.where(done < 0.1, done / 0.1, (1 + np.cos(np.pi * (done - 0.1) / 0.9)) / 2)
        return np.asarray(self.learning_rate * cycle)


def _thesis(architecture: str, epochs: int, rates: Sequence[float], spread: float) -> Recipe:
    return Recipe(
        architecture,
        epochs,
        rates,
        batch_size=10,
        precision="float64",
        standardise=False,
        held_out=0,
        weight_decay=0,
        spread=spread,
    )


_FALLING = (1e-3, 1e-4, 1e-5, 1e-6, 1e-7)

PRESETS = {
    "rectified": _thesis("D(I,S), D(I,R), D(O,S), D(O,R), D(2*I,R)^2, D(O,L)", 1000, [1e-3], 2),
    "wide-sigmoid": _thesis("D(I,S), D(2000,S), D(O,L)", 1000, [1e-3], 2),
    "perceptron": _thesis("D(I,S), D(2*I,S)^3, D(O,L)", 1000, [1e-3], 2),
    "elu-tanh": _thesis("D(I,L), D(W,T), D(W,E), D(W,T), D(O,L)", 100, _FALLING, 1.1),
    "tanh": _thesis("D(I,L), D(W,T)^3, D(O,L)", 100, _FALLING, 1.1),
    "lstm": _thesis("D(I,L), M(5*I), D(5*I,E), M(3*I), D(I,E), D(1,L)", 50, _FALLING, 1.1),
}
"""Sections 5.4.2.2 (the first three, for the Poisson problem), 5.4.3.2 and 5.4.4.2."""


def draw_inputs(
    model: Model, samples: int, *, spread: float = 1, rng: Seed = None
) -> dict[str, Any]:
    """A model's random arguments by name, from normals multiplied by `spread`, the λ of eq. 5.48.

    A network is poor outside its training data, so a λ above 1 trains it on more extreme inputs
    than it will usually meet.
    """
    spread = arguments.positive("spread", spread)
    z = draw_normals(samples, model.dimension, rng)
    z *= spread
    return model.from_normal(z)
