"""Plain importance sampling: draw near the failures, and weight each run to undo the shift."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.evaluation import Event, Invalid, LimitState
from ucqlab.model import Model
from ucqlab.normals import standard_normal
from ucqlab.progress import progress
from ucqlab.reliability.first_order import FormEstimate, search
from ucqlab.reliability.weighted import WeightedEstimate, WeightedTally


def _centres(centre: ArrayLike | FormEstimate, dimension: int) -> Floats:
    if isinstance(centre, FormEstimate):
        # If the median run already fails, or no failure is known, there is nowhere better to go.
        centre = centre.z if centre.index > 0 else np.zeros_like(centre.z)
    centres = np.atleast_2d(arguments.finite("centre", centre))
    if centres.ndim != 2 or centres.shape[1] != dimension or not len(centres):
        raise ValueError(
            f"centre must be a result of uq.form, or standard normal coordinates of shape "
            f"({dimension},) or (k, {dimension}); got {np.shape(centre)}."
        )
    if abs(centres).max() > 40:
        raise ValueError(
            f"centre holds {abs(centres).max():g}. Give it in standard deviations from the "
            "median, not in physical units."
        )
    return centres


def _weights(z: Floats, centres: Floats, spread: float, plain: float) -> Floats:
    """φ / q, where q is φ in the share `plain`, and normals round the centres in the rest."""
    squares = np.vecdot(z, z)[:, None]
    gaps = squares - z @ (2 * centres.T) + (centres**2).sum(axis=1)
    logs = squares / 2 - gaps / (2 * spread**2) - z.shape[1] * math.log(spread)
    ratio = np.exp(np.clip(special.logsumexp(logs, axis=1) - math.log(len(centres)), -600, 600))
    return np.asarray(1 / (plain + (1 - plain) * ratio))


def importance_sampling(
    model: Model,
    *,
    above: float | None = None,
    below: float | None = None,
    samples: int,
    centre: ArrayLike | FormEstimate | None = None,
    spread: float = 1.0,
    defensive: float = 0.1,
    rng: Seed = None,
    invalid: Invalid = "raise",
) -> WeightedEstimate:
    """Estimate P(y > above) or P(y ≤ below) from normals moved to a design point.

    It sees only the failures near its centres, and its interval cannot warn of any others.

    Args:
        centre: A result of `form`, or `(d,)` or `(k, d)` standard normal coordinates. By default
            FORM is run first, and its runs count among the `calls`.
        spread: The standard deviation round each centre.
        defensive: The share of runs that are not moved. No weight can exceed its inverse.
        invalid: What a NaN response means, as for `monte_carlo`.
    """
    state = LimitState(model, Event(above, below), invalid)
    samples, rng = arguments.count("samples", samples, most=10**8), arguments.generator(rng)
    spread = arguments.between("spread", spread, 0.01, 20)
    defensive = arguments.number("defensive", defensive)
    if not 0 <= defensive <= 1 or (invalid == "discard" and not defensive):
        raise ValueError(
            f'defensive must be from 0 to 1, and above 0 for invalid="discard"; got {defensive:g}.'
        )
    centre = search(state) if centre is None else centre
    centres = _centres(centre, model.dimension)
    if spread == 1 and not centres.any():
        defensive = 1.0
    tally, choices = WeightedTally(state), rng.spawn(1)[0]
    shifts = np.vstack([centres, np.zeros(model.dimension)])
    failures = valid = discarded = 0
    with progress("Importance sampling", samples) as bar:
        for size in model.batches(samples):
            z = standard_normal(rng, (size, model.dimension))
            kind, which = choices.random((size, 2)).T
            moved = kind >= defensive
            if spread != 1:
                z[moved] *= spread
            z += shifts[np.where(moved, which * len(centres), -1).astype(int)]
            score = state.score(z)
            tally.add(z, score, _weights(z, centres, spread, defensive))
            failures += int(state.event.occurs(score[~moved]).sum())
            valid += int((~np.isnan(score[~moved])).sum())
            discarded += int(np.isnan(score[~moved]).sum())
            bar.update(size)
    estimate = tally.estimate((failures, valid), discarded)
    if isinstance(centre, FormEstimate) and not centre.converged and defensive < 1:
        note = "The centre is from a search that did not converge."
        return dataclasses.replace(estimate, notes=(*estimate.notes, note))
    return estimate
