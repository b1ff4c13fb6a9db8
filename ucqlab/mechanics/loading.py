"""Raise the load on elastic-plastic samples, step by step, to its full value or to collapse."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab.arguments import Booleans, Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.mechanics import elements, stepping
from ucqlab.mechanics.body import Body
from ucqlab.mechanics.newton import newton
from ucqlab.mechanics.stepping import Settings

_MOST_STEPS = 5000
_LEAST_WORK = 0.02


class Loading:
    """A batch of samples that start unstressed, and take one load after another.

    Vectors have one entry more than there are unknowns. That of a state x is the load factor λ.

    Args:
        properties: From `body.properties`.

    Attributes:
        x: `(n, unknowns + 1)` the displacements that the last load caused, and λ. NaN for a sample
            that did not converge.
        stress: The stresses, laid out as in `elements`.
    """

    def __init__(self, body: Body, properties: Floats, settings: Settings) -> None:
        n = len(properties)
        self._body, self.properties, self._settings = body, properties, settings
        self.x, self.stress = np.zeros((n, body.unknowns + 1)), body.stress_array(n)
        self._trial = elements.point_array(*self.stress.shape[:-1])
        self._tangent = elements.point_array(*self.stress.shape[:3], 9)
        self._workspace = body.solver.workspace(n)
        self._held = self._load = np.zeros(body.unknowns + 1)
        self._progress = np.zeros(n, stepping.PROGRESS)
        self._progress["status"] = stepping.FINISHED

    @property
    def collapsed(self) -> Booleans:
        """Whether each sample's load stopped rising."""
        return np.asarray(self._progress["status"] == stepping.COLLAPSED)

    @property
    def carried(self) -> Floats:
        """Each sample's λ; on collapse, the greatest that it had."""
        return np.where(self.collapsed, self._progress["peak"], self.x[:, -1])

    def add(
        self,
        load: Floats,
        elastic: Floats,
        first_yield: Floats,
        *,
        most: float,
        record: Callable[[], Any] | None = None,
    ) -> None:
        """Load every sample that still stands until λ = `most`, or until it collapses.

        Args:
            elastic: `(n, unknowns + 1)` elastic displacements at λ = 1.
            first_yield: A λ up to which each sample is elastic.
            record: Called after each step that leaves a sample in equilibrium.
        """
        self._held, self._load, most = self._held + self._load, load, float(most)
        x, progress, status = self.x, self._progress, self._progress["status"]
        live = np.flatnonzero(status == stepping.FINISHED)
        rate = _start(progress, x, load, elastic, first_yield, most, self._settings.growth)
        self._residual(live, x[live], np.ones(len(x)))
        self.stress[live] = self._trial[live]
        settled = True
        for _ in range(_MOST_STEPS):
            if record and settled:
                record()
            live = live[status[live] == stepping.LOADING]
            if len(live) == 0:
                break
            step, advance, scale = _plan(progress, live, x, load, rate, most)
            converged, taken = self._correct(live, step, advance, most, scale)
            done = live[converged]
            stress, error = self._trial[done], np.zeros(len(live))
            if (viscous := converged & (progress["viscosity"][live] > 0)).any():
                r = self._residual(live[viscous], step[viscous], np.zeros(len(x)))
                error[viscous] = np.linalg.norm(r, axis=1) / scale[viscous]
            self.stress[done] = stress
            outcome = step, converged, taken, error
            settled = _review(progress, live, x, load, rate, most, self._settings, *outcome)
        lost = (status == stepping.LOADING) | (status == stepping.LOST)
        status[lost], x[lost] = stepping.LOST, np.nan
        if record and lost.any():
            record()

    def _residual(self, samples: Integers, step: Floats, viscosity: Floats) -> Floats:
        state = self._body.elements, self.properties, self.stress, viscosity
        forces = elements.respond(*state, samples, step, self._trial, self._tangent)
        _unbalance(forces, self._held, self._load, self.x, samples, step)
        return forces

    def _correct(
        self, samples: Integers, steps: Floats, advance: Floats, most: float, scale: Floats
    ) -> tuple[Booleans, Integers]:
        """Bring the guessed `steps` to equilibrium, with w up by `advance` or else λ at `most`."""
        room, viscosity = most - self.x[samples, -1], self._progress["viscosity"].copy()
        solver, load = self._body.solver, self._load

        def residual(rows: Integers, step: Floats) -> Floats:
            return self._residual(samples[rows], step, viscosity)

        def correction(rows: Integers, step: Floats, r: Floats) -> Floats:
            both = solver.solve(self._workspace, self._tangent, samples[rows], r, load)
            return _constrain(both, load, step, rows, advance, room)

        _, tolerance, iterations = self._settings
        return newton(residual, correction, steps, tolerance * scale, iterations=iterations)


@compiled
def _work(load: Floats, x: Floats) -> float:
    total = 0.0
    for index in range(len(load) - 1):
        total += load[index] * x[index]
    return total


@compiled
def _start(
    progress: Any,
    x: Floats,
    load: Floats,
    elastic: Floats,
    first_yield: Floats,
    most: float,
    growth: float,
) -> Floats:
    """Go to first yield, and give the rates dx/dw from which the first steps are guessed."""
    rate = np.empty(x.shape)
    for row in range(len(x)):
        sample, work = progress[row], _work(load, elastic[row])
        factor = 0.0
        if sample.status == stepping.FINISHED:
            factor = min(first_yield[row], most)
            sample.status = stepping.LOADING if factor < most else stepping.FINISHED
        for index in range(len(load)):
            unit = elastic[row, index] if index < len(load) - 1 else 1.0
            x[row, index], rate[row, index] = factor * unit, unit / work
        sample.share, sample.least_work, sample.viscosity = growth, _LEAST_WORK * work, 0.0
        sample.peak, sample.risen_factor, sample.risen_work = factor, factor, factor * work
    return rate


@compiled
def _plan(
    progress: Any, live: Integers, x: Floats, load: Floats, rate: Floats, most: float
) -> tuple[Floats, Floats, Floats]:
    """Each step's first guess, the most that it may raise w, and the norm of its load."""
    step, advance, scale = (
        np.empty((len(live), len(load))),
        np.empty(len(live)),
        np.empty(len(live)),
    )
    norm = np.sqrt(_work(load, load))
    for row, sample in enumerate(live):
        factor = x[sample, -1]
        advance[row] = stepping.advance(progress[sample], factor, _work(load, x[sample]), most)
        guess = min(advance[row], (most - factor) / max(rate[sample, -1], 1e-300))
        if progress[sample].resting:
            guess = min(advance[row], progress[sample].crept)
        for index in range(len(load)):
            step[row, index] = guess * rate[sample, index]
        scale[row] = norm * max(factor, 1e-3)
    return step, advance, scale


@compiled
def _review(
    progress: Any,
    live: Integers,
    x: Floats,
    load: Floats,
    rate: Floats,
    most: float,
    settings: Settings,
    step: Floats,
    converged: Booleans,
    taken: Integers,
    error: Floats,
) -> bool:
    """Take the steps that converged, and tell whether any left its sample in equilibrium."""
    settled = False
    for row, sample in enumerate(live):
        if not converged[row]:
            stepping.after_failure(progress[sample], settings.growth)
            continue
        moved = _work(load, step[row])
        creeps = stepping.is_full(x[sample, -1], most) and abs(step[row, -1]) < 1e-12
        progress[sample].crept = moved if creeps and moved > 0 else 0.0
        for index in range(len(load)):
            x[sample, index] += step[row, index]
            if moved > 0 and (creeps or not progress[sample].resting):
                rate[sample, index] = step[row, index] / moved
        factor, work = x[sample, -1], _work(load, x[sample])
        stepping.after_success(
            progress[sample], taken[row], error[row], factor, work, most, settings
        )
        settled |= not progress[sample].resting
    return settled


@compiled
def _unbalance(
    forces: Floats, held: Floats, load: Floats, x: Floats, samples: Integers, step: Floats
) -> None:
    """Turn internal forces into out-of-balance ones."""
    for row, sample in enumerate(samples):
        factor = x[sample, -1] + step[row, -1]
        for index in range(len(load)):
            forces[row, index] = held[index] + factor * load[index] - forces[row, index]
        forces[row, -1] = 0.0


@compiled
def _constrain(
    both: Floats, load: Floats, step: Floats, rows: Integers, advance: Floats, room: Floats
) -> Floats:
    """The corrections K⁻¹r + δλ K⁻¹f, with δλ such that each step ends where it should."""
    change = np.empty(step.shape)
    for at, row in enumerate(rows):
        short = advance[row] - _work(load, step[at]) - _work(load, both[at, 0])
        rise = min(short / _work(load, both[at, 1]), room[row] - step[at, -1])
        for index in range(len(load)):
            change[at, index] = both[at, 0, index] + rise * both[at, 1, index]
        change[at, -1] = rise
    return change
