"""Fit a random field to readings by maximum likelihood."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.fields.fit import FieldFit, Problem
from ucqlab.fields.kernels import Exponential, Kernel, Matern, SquaredExponential
from ucqlab.fields.likelihood import Exact, Sample, Whitener
from ucqlab.fields.surface import Direction, Parameters, Surface
from ucqlab.fields.trend import trend_terms

if TYPE_CHECKING:
    import pandas as pd

FEWEST_READINGS = 6
MOST_READINGS = 100_000
EXACT_UP_TO = 400
"""The most readings for which `method="auto"` takes the exact likelihood."""

USUAL_KERNELS = (Exponential(1), Matern(1, nu=1.5), Matern(1, nu=2.5), SquaredExponential(1))


def fit_field(
    points: ArrayLike,
    values: ArrayLike,
    kernel: type[Kernel] | Kernel = Exponential,
    marginal: str = "normal",
    *,
    trend: str = "constant",
    noise: float | None = None,
    anisotropy: str = "vertical",
    lengths: Mapping[str, float] | None = None,
    groups: ArrayLike | None = None,
    method: str = "auto",
) -> FieldFit:
    """Fit value = trend + std × field + noise, or the same for ln(value).

    Args:
        points: `(n, d)` coordinates, with the vertical one last.
        values: `(n,)` readings. One that repeats both the point and the value counts once.
        kernel: A kernel's class, or one with its shape set, such as `uq.Matern(1, nu=2.5)`.
        marginal: "normal" or "lognormal".
        trend: "constant"; "vertical", a slope along the last axis; or "linear", along each.
        noise: The readings' standard error (of the logarithm, if lognormal). None fits it.
        anisotropy: Which lengths there are. "vertical" fits a "horizontal" and a "vertical" one,
            "none" one "length", and "full" one each for "x", "y" and "z". A line has one "length".
        lengths: Any of those to hold at a known value, such as `{"horizontal": 50}`.
        groups: `(n,)` labels. Readings with different labels are taken to be unrelated.
        method: "exact", "vecchia", or "auto", which is exact up to 400 readings.
    """
    arguments.choice("marginal", marginal, ["normal", "lognormal"])
    arguments.choice("method", method, ["auto", "exact", "vecchia"])
    family = _family(kernel)
    held = {} if noise is None else {"noise": arguments.number("noise", noise)}
    if held.get("noise", 0) < 0:
        raise ValueError(f"noise is a standard deviation, so it cannot be {noise}.")
    at, readings, labels = _readings(points, values, groups, exact=noise == 0)
    if marginal == "lognormal" and readings.min() <= 0:
        raise ValueError(
            f"{(readings <= 0).sum():,} of the values are zero or less (the lowest is "
            f"{readings.min():g}), and have no logarithm. Remove them, or fit a normal marginal."
        )
    y = np.log(readings) if marginal == "lognormal" else readings
    centre = at.mean(axis=0)
    terms, sloping = trend_terms(trend, at - centre)
    scatter = float(np.std(y - terms @ np.linalg.lstsq(terms, y)[0]))
    if scatter <= 1e-12 * abs(y).max():
        raise ValueError("The values lie exactly on the trend, so there is no variation to fit.")

    if held.get("noise", 0) > 3 * np.ptp(y):
        what = "logarithms" if marginal == "lognormal" else "values"
        raise ValueError(
            f"noise={noise:g} is far more than the whole range of the {what}, {np.ptp(y):.3g}. "
            f"Give it as a standard deviation of the {what}."
        )

    sample = Sample(at - centre, np.column_stack([terms, y]), labels)
    directions = _directions(at, anisotropy)
    held |= _held_lengths(lengths or {}, directions)
    start = {name: math.sqrt(each.spacing * each.extent) for name, each in directions.items()}
    start |= {"std": scatter, "noise": 0.3 * scatter}
    if method == "auto":
        method = "exact" if len(at) <= EXACT_UP_TO else "vecchia"

    def surface_of(whiten: Whitener) -> Surface:
        return Surface(whiten, family, directions, held, restricted=False)

    if len(at) > EXACT_UP_TO or method == "vecchia":
        pilot = sample.shuffled().take(np.arange(min(len(at), EXACT_UP_TO // 2)))
        start = surface_of(Exact(pilot)).peak(start)[1]
    surface = surface_of(
        Exact(sample) if method == "exact" else _vecchia(sample, directions, start)
    )
    problem = Problem(at, readings, marginal, method, sample, tuple(centre), sloping, surface)
    return FieldFit(problem, surface.peak(start)[1])


def _family(kernel: type[Kernel] | Kernel) -> Kernel:
    family = kernel(1.0) if isinstance(kernel, type) and issubclass(kernel, Kernel) else kernel
    if not isinstance(family, Kernel):
        raise TypeError(f"kernel must be like uq.Exponential, not {kernel!r}.")
    if np.any(family.angle) or family.nugget:
        raise ValueError(
            "A kernel to fit has no angle or nugget. Turn the points to lie along the bedding; "
            "the fitted noise takes the place of a nugget."
        )
    return family


def _readings(
    points: ArrayLike, values: ArrayLike, groups: ArrayLike | None, *, exact: bool
) -> tuple[Floats, Floats, Integers]:
    """The points, values and group numbers, checked, and with plain repeats left out."""
    at, readings = arguments.points("points", points), arguments.finite("values", values)
    labels = np.zeros(len(at)) if groups is None else np.asarray(groups)
    for name, each in (("values", readings), ("groups", labels)):
        if each.shape != (len(at),):
            raise ValueError(f"{name} must have shape ({len(at)},), one a point; got {each.shape}.")
    if len(at) > MOST_READINGS:
        raise ValueError(
            f"There are {len(at):,} readings, over the limit of {MOST_READINGS:,}. Thin them, or "
            "fit one layer at a time."
        )
    numbers = np.unique(labels, return_inverse=True)[1]
    places = np.column_stack([numbers, at])
    rows = np.unique(np.column_stack([places, readings]), axis=0, return_index=True)[1]
    shared = np.flatnonzero((places[rows[1:]] == places[rows[:-1]]).all(axis=1))
    if exact and len(shared):
        first, second = sorted(rows[shared[0] : shared[0] + 2])
        raise ValueError(
            f"Rows {first} and {second} are at the same point with different values, "
            f"{readings[first]:g} and {readings[second]:g}. Let there be noise."
        )
    if len(rows) < FEWEST_READINGS or not np.ptp(at, axis=0).any():
        raise ValueError(
            f"A fit needs at least {FEWEST_READINGS} different readings, at more than one point; "
            f"there are {len(rows)}."
        )
    rows.sort()
    return at[rows], readings[rows], numbers[rows]


def _directions(points: Floats, anisotropy: str) -> dict[str, Direction]:
    arguments.choice("anisotropy", anisotropy, ["vertical", "none", "full"])
    axes = tuple(range(points.shape[1]))
    if anisotropy == "none" or len(axes) == 1:
        shared = {"length": axes}
    elif anisotropy == "vertical":
        shared = {"horizontal": axes[:-1], "vertical": axes[-1:]}
    else:
        shared = {"xyz"[axis]: (axis,) for axis in axes}
    return {name: Direction.of(points, each) for name, each in shared.items()}


def _held_lengths(lengths: Mapping[str, float], directions: Mapping[str, Direction]) -> Parameters:
    """The user's lengths, and infinity for one along which the readings do not spread."""
    if not isinstance(lengths, Mapping):
        raise TypeError(f"lengths must be like {{'horizontal': 50}}, not {lengths!r}.")
    held = {name: math.inf for name, each in directions.items() if not each.extent}
    for name, length in lengths.items():
        arguments.choice("A name in lengths", name, directions)
        held[name] = arguments.positive(f"lengths[{name!r}]", length)
    return held


def _vecchia(sample: Sample, directions: Mapping[str, Direction], guess: Parameters) -> Whitener:
    from ucqlab.fields.vecchia import Vecchia  # loads Numba

    lengths, spacings = np.ones((2, sample.points.shape[1]))
    for name, each in directions.items():
        lengths[list(each.axes)], spacings[list(each.axes)] = guess[name], each.spacing
    return Vecchia(sample, lengths, spacings)


def compare_kernels(
    points: ArrayLike,
    values: ArrayLike,
    kernels: Sequence[type[Kernel] | Kernel] = USUAL_KERNELS,
    **options: Any,
) -> "pd.DataFrame":
    """Fit each kernel, with the `options` of `fit_field`, and rank them by AIC.

    AIC is 2 × parameters - 2 log likelihood. A kernel more than about 10 behind the best has
    little support. Smooth kernels have shorter lengths, so compare scales of fluctuation.
    """
    import pandas as pd

    if not kernels:
        raise ValueError("Give at least one kernel to compare.")
    fits = sorted((fit_field(points, values, each, **options) for each in kernels), key=_aic)
    rows = [
        {"kernel": fit.kernel_name, "aic_behind": fit.aic - fits[0].aic}
        | {"log_likelihood": fit.log_likelihood}
        | fit.parameters
        for fit in fits
    ]
    return pd.DataFrame(rows).set_index("kernel")


def _aic(fit: FieldFit) -> float:
    return fit.aic
