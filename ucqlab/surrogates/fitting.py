"""Fit a surrogate to samples of a model, or read one from a file."""

import os
from typing import Any

from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Seed
from ucqlab.surrogates.recipes import PRESETS, Recipe
from ucqlab.surrogates.surrogate import Surrogate


def fit_surrogate(
    x: Any,
    y: ArrayLike,
    recipe: Recipe | str | None = None,
    *,
    rng: Seed = None,
    checkpoint: str | os.PathLike[str] | None = None,
    device: str | None = None,
    **settings: Any,
) -> Surrogate:
    """Train a neural network to predict `y` from `x`.

    Args:
        x: An array `(n, ...)`, or a dict or DataFrame of them, whose names `predict` then takes
            as keywords. A single number in a dict is a constant.
        y: `(n, ...)`; for a network with a memory layer, `(n, times, ...)`.
        recipe: A `Recipe`, or the name of one of the thesis's `PRESETS`. By default, `Recipe()`.
        rng: The seed of the split, the first weights and the order of the samples.
        checkpoint: A file that is kept up to date. After an interruption, the same call resumes
            from it, and gives the same result as an unbroken run.
        device: "cpu", "cuda" or "mps". By default a GPU if there is one, unless the network is so
            small that the CPU is the faster.
        settings: Changes to the recipe, such as `architecture="D(32,T)^2, D(O,L)"` or `epochs=50`.

    Raises:
        ValueError: If training diverges.
    """
    if not isinstance(recipe, Recipe | None):
        if isinstance(recipe, str) and "(" in recipe:
            raise ValueError(f"Give the layers by keyword: architecture={recipe!r}.")
        arguments.choice("recipe", recipe, PRESETS)
        recipe = PRESETS[recipe]
    if "spread" in settings:
        raise TypeError("spread widens the samples as they are drawn; give it to draw_inputs.")
    recipe = (recipe or Recipe()).changed(**settings)
    from ucqlab.surrogates.training import Training  # Lightning takes seconds to import

    training = Training(x, y, recipe, rng=rng, checkpoint=checkpoint, device=device)
    training.advance()
    return training.surrogate()


def load_surrogate(path: str | os.PathLike[str]) -> Surrogate:
    """The surrogate that `Surrogate.save` wrote."""
    return Surrogate.load(path)
