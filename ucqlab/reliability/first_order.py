"""The first-order reliability method, FORM (Hasofer and Lind 1974; Rackwitz and Fiessler 1978).

The design point is the point of the failure boundary nearest the origin of the standard normals.
If the boundary is a plane at that distance β, the probability is exactly Φ(-β). The search takes
the classical step, shortened until a merit function falls (Zhang and Der Kiureghian 1995).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.estimate import Estimate
from ucqlab.evaluation import Event, Invalid, LimitState
from ucqlab.model import Input, Model, batch_size
from ucqlab.progress import progress

_STEP, _ITERATIONS = 1e-4, 100
_OFF_BOUNDARY, _OFF_NORMAL = 1e-5, 1e-2  # standard deviations; β errs by the latter's square
_FURTHEST = 37.0  # beyond it, Φ underflows
_LONGEST_MOVE, _NUDGE, _PROBES = 6.0, 0.3, 16


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class FormEstimate(Estimate):
    """Φ(-β). It has no sampling error and an unknown bias, so its cov is NaN and its interval is
    0 to 1. If no boundary was found, `index` is NaN.

    Attributes:
        index: The reliability index β; negative if the median run fails.
        z: `(d,)` the design point in standard normal coordinates.
        design_point: The design point's inputs by name, in physical units.
        alpha: `(d,)` the unit normal there, pointing into failure.
        importance: Each input's share of Σα²; for correlated inputs, of Der Kiureghian's Σγ².
        converged: Whether the point is on the boundary, with the normal through the origin.
        path: `(iterations, d)` the points that the search passed.
    """

    index: float
    z: Floats
    design_point: dict[str, Any]
    alpha: Floats
    importance: dict[str, float]
    converged: bool
    path: Floats

    def _interval(self, level: float) -> tuple[float, float]:
        return 0.0, 1.0

    def _finding(self) -> str:
        if math.isnan(self.probability):
            return f"No failure found: FORM cannot estimate P({self.event})"
        return f"P({self.event}) ≈ {self.probability:.3g}, reliability index {self.index:.4g}"

    def details(self) -> dict[str, float | int | str | bool]:
        return {"index": self.index, "converged": self.converged}

    def charts(self) -> list[Any]:
        """The importance factors."""
        from ucqlab.plots import estimates

        return [estimates.amounts(self.importance, "Importance factor", "What causes failure")]


class _End(NamedTuple):
    """Where a search ended, and what went wrong, if anything."""

    path: list[Floats]
    alpha: Floats
    on_boundary: bool
    fault: str

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.path[-1]))


class _Search:
    """Searches on the margin g, which falls to 0 at the boundary."""

    def __init__(self, state: LimitState, step: float, iterations: int, tick: Any) -> None:
        self.state, self.step, self.iterations, self.tick = state, step, iterations, tick
        self.dimension = state.model.dimension
        self.at_origin = float(self.margin(np.zeros((1, self.dimension)))[0])
        self.blocked: Floats | None = None

    def margin(self, z: Floats, *, trial: bool = False) -> Floats:
        """A trial may overshoot to where the model returns NaN; the search then steps back."""
        margin = self.state.event.limit - self.state.score(z, trial)
        self.tick(len(z))
        if np.isnan(margin).any():
            self.blocked = z[np.isnan(margin)][0]
        return margin

    def _gradient(self, z: Floats, margin: float) -> Floats:
        rows = batch_size(self.dimension)
        moved = [
            self.margin(z + self.step * np.eye(min(rows, len(z) - start), len(z), start))
            for start in range(0, len(z), rows)
        ]
        with np.errstate(invalid="ignore"):
            return (np.concatenate(moved) - margin) / self.step

    def descend(self, z: Floats) -> _End:
        """Iterate from `z`."""
        margin = float(self.margin(z[None], trial=True)[0]) if z.any() else self.at_origin
        path, alpha, on_boundary = [z], np.zeros_like(z), False
        for _ in range(self.iterations):
            gradient = self._gradient(z, margin) if math.isfinite(margin) else z * math.nan
            slope = math.hypot(*gradient)
            if not 0 < slope < math.inf:
                return _End(path, alpha, False, "the response is flat, or not finite")
            alpha, gap = -gradient / slope, margin / slope
            on_boundary = abs(gap) < _OFF_NORMAL
            if abs(gap) < _OFF_BOUNDARY and np.linalg.norm(z - (alpha @ z) * alpha) < _OFF_NORMAL:
                return _End([*path[:-1], z + gap * alpha], alpha, True, "")
            move = (alpha @ z + gap) * alpha - z
            move *= min(1, _LONGEST_MOVE / np.linalg.norm(move))
            price = 2 * max(np.linalg.norm(z), np.linalg.norm(z + move))
            merit, fall = z @ z / 2 + price * abs(gap), z @ move - price * abs(alpha @ move)
            for length in 0.5 ** np.arange(12):
                trial = z + length * move
                found = float(self.margin(trial[None], trial=True)[0])
                if trial @ trial / 2 + price * abs(found) / slope < merit + length * fall / 10:
                    break
            else:
                return _End(path, alpha, on_boundary, "no step improves on the last point")
            z, margin = trial, found
            path.append(z)
            if np.linalg.norm(z) > _FURTHEST:
                return _End(path, alpha, False, "the boundary is too far away")
        return _End(path, alpha, on_boundary, f"it had not settled in {self.iterations} iterations")

    def crossing(self, hint: Floats, rng: np.random.Generator) -> Floats | None:
        """A point on the boundary, found without any slope, along the `hint` or a random ray."""
        rays = rng.standard_normal((self.dimension, _PROBES // 2)).T
        rays, is_safe = np.vstack([hint / 2.5, rays, -rays]), self.at_origin >= 0

        def crossed(z: Floats) -> Any:
            margin = self.margin(z, trial=True)
            return margin < 0 if is_safe else margin >= 0

        for far in (1.0, 2.0, 3.0, 4.5, 6.0):
            if (hits := crossed(far * rays)).any():
                ray, near = min(rays[hits], key=np.linalg.norm), 0.0
                for _ in range(24):
                    middle = (near + far) / 2
                    near, far = (near, middle) if crossed(middle * ray[None])[0] else (middle, far)
                return np.asarray(far * ray)
        return None

    def run(self, start: Floats) -> _End:
        """Descend; start again from the boundary if that fails; and test for a saddle."""
        rng = np.random.default_rng(0)
        end = self.descend(start)
        if not end.on_boundary and (crossing := self.crossing(end.path[-1], rng)) is not None:
            again = self.descend(crossing)
            end = again if again.on_boundary else again._replace(path=[crossing], on_boundary=True)
        if not end.fault and self.dimension > 1:
            # A symmetric problem leads straight to a point that may be the furthest of its ridge.
            nudge = (
                _NUDGE * rng.standard_normal(self.dimension) / max(self.dimension / 10, 1) ** 0.5
            )
            again = self.descend(end.path[-1] + nudge)
            if again.on_boundary and again.distance < end.distance - 1e-3:
                end = again._replace(path=end.path + again.path)
        return end


def _joint_shares(part: Input, z: Floats, alpha: Floats) -> dict[str, float]:
    """Each of a joint input's share of Σγ², where γ is the slope in units of its own spread."""
    moved = part.from_normal(np.vstack([z, z + _STEP * np.eye(len(z))]))
    changes = {name: (each[1:] - each[0]).reshape(len(z), -1) for name, each in moved.items()}
    slopes = np.hstack(list(changes.values()))
    slopes /= np.linalg.norm(slopes, axis=0) + 1e-300
    squares = np.linalg.lstsq(slopes, alpha)[0] ** 2
    pieces = np.split(squares, np.cumsum([each.shape[1] for each in changes.values()])[:-1])
    scale = alpha @ alpha / (squares.sum() or 1)
    return {name: float(scale * piece.sum()) for name, piece in zip(changes, pieces, strict=True)}


def _importance(model: Model, z: Floats, alpha: Floats) -> dict[str, float]:
    shares, start = {}, 0
    for name, part in model.parts:
        own = slice(start, start := start + part.dimension)
        if name is not None:
            shares[name] = float(alpha[own] @ alpha[own])
        elif part.dimension <= 1000:
            shares |= _joint_shares(part, z[own], alpha[own])
        else:
            names: Mapping[str, Any] = part.from_normal(z[None, own])
            shares[" and ".join(names)] = float(alpha[own] @ alpha[own])
    return shares


def search(
    state: LimitState,
    start: Floats | None = None,
    step: float = _STEP,
    iterations: int = _ITERATIONS,
) -> FormEstimate:
    """FORM on a limit state, whose count of runs goes on."""
    model = state.model
    with progress("FORM", None) as bar:
        searcher = _Search(state, step, iterations, bar.update)
        end = searcher.run(np.zeros(model.dimension) if start is None else start)
    if end.fault and searcher.blocked is not None and state.policy == "raise":
        raise ValueError(state.nan_message(searcher.blocked))
    z, fails = end.path[-1], searcher.at_origin < 0
    index = (-end.distance if fails else end.distance) if end.on_boundary else math.nan
    note = "This takes the boundary to be one plane, and has no error bar. Check it by sampling."
    if end.fault:
        note = f"The search did not converge: {end.fault}. Use uq.failure_probability."
    return FormEstimate(
        probability=1.0 if fails and not end.on_boundary else float(special.ndtr(-index)),
        cov=math.nan,
        calls=state.calls,
        method="FORM",
        event=str(state.event),
        invalid=state.invalid,
        reliable=not end.fault,
        notes=(note, *state.notes()),
        index=index,
        z=z,
        design_point={name: each[0] for name, each in model.from_normal(z[None]).items()},
        alpha=end.alpha,
        importance=_importance(model, z, end.alpha),
        converged=not end.fault,
        path=np.array(end.path),
    )


def form(
    model: Model,
    *,
    above: float | None = None,
    below: float | None = None,
    start: ArrayLike | None = None,
    step: float = _STEP,
    iterations: int = _ITERATIONS,
    invalid: Invalid = "raise",
) -> FormEstimate:
    """Approximate P(y > above) or P(y ≤ below) from the likeliest way to fail.

    Each iteration costs a batch of `dimension` runs and a few single ones.

    Args:
        start: `(d,)` standard normal coordinates to search from; the median by default.
        step: The finite difference, in standard deviations. Raise it for a solver that prints
            few digits.
        iterations: The most iterations of one search.
        invalid: What a NaN response means, as for `monte_carlo`. The search steps back from a NaN,
            and raises only if it then cannot converge.
    """
    state = LimitState(model, Event(above, below), invalid)
    first = None if start is None else np.atleast_1d(arguments.finite("start", start))
    if first is not None and (first.shape != (model.dimension,) or abs(first).max() > _FURTHEST):
        raise ValueError(
            f"start must be {model.dimension} standard normal coordinates, not physical values; "
            f"got {start!r}."
        )
    return search(
        state,
        first,
        arguments.between("step", step, 0, 1),
        arguments.count("iterations", iterations),
    )
