"""Raise the load on elastic-plastic samples, step by step, to its full value or to collapse.

The steps are set by w = f·u, the work-conjugate of the load f: under a footing, its mean
settlement. The load factor λ is an unknown of each step, which ends at a set w or at the full load,
whichever comes first. So the steps shorten in load as the body softens, and pass a limit load
without trouble.

Flow that is not associated can leave a step with no solution that Newton's method finds. The step
is then retried with viscosity, which restores one, and the body rests at a fixed w until the
stress beyond the yield surface has died away.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ucqlab.arguments import Booleans, Floats, Integers
from ucqlab.mechanics import elements
from ucqlab.mechanics.body import Body
from ucqlab.mechanics.newton import newton

TOLERANCE = 1e-6
"""The norm of the out-of-balance forces, over that of the applied ones."""

PLATEAU = 1e-3
"""Collapse is a load that rises by less than this share while w doubles."""

P = dict(
    first=0.02,
    up=3,
    down=2,
    easy=4,
    iterations=12,
    rest=1e-3,
    steps=2000,
    least=1e-3,
    loose=1e-6,
    floor=0.02,
    shrink=2,
)
LOG = []


class Loading:
    """A batch of samples that start unstressed, and take one load after another.

    Vectors have one entry more than there are unknowns. That of a state x is λ.

    Args:
        properties: From `body.properties`.
        growth: The greatest share by which w grows in a step.

    Attributes:
        x: `(n, unknowns + 1)` the displacements that the last load caused, and λ.
        stress: The stresses, laid out as in `elements`.
        peak: The greatest λ that each sample has carried.
        collapsed, finished: Whether it collapsed, and whether it took the whole load. One with
            neither did not converge, and its `x` and `peak` are NaN.
    """

    def __init__(self, body: Body, properties: Floats, growth: float) -> None:
        n = len(properties)
        self._body, self.properties, self._growth = body, properties, growth
        self.stress = body.stress_array(n)
        self._trial = elements.point_array(*self.stress.shape[:-1])
        self._tangent = elements.point_array(*self.stress.shape[:3], 9)
        self._workspace = body.solver.workspace()
        self._viscosity = np.zeros(n)
        self._held = self._load = np.zeros(body.unknowns + 1)
        self.x, self.peak = np.zeros((n, body.unknowns + 1)), np.zeros(n)
        self.collapsed, self.finished = np.zeros(n, bool), np.ones(n, bool)

    def _residual(self, samples: Integers, step: Floats, viscosity: Floats) -> Floats:
        inputs = self._body.elements, self.properties, self.stress, viscosity, samples, step
        r = elements.respond(*inputs, self._trial, self._tangent)
        np.subtract(self._held, r, out=r)
        r += (self.x[samples, -1] + step[:, -1])[:, None] * self._load
        r[:, -1] = 0
        return r

    def _step(
        self, samples: Integers, step: Floats, advance: Floats, most: float, tolerance: Floats
    ) -> tuple[Booleans, Integers]:
        """Correct the guesses `step` to equilibrium, with w up by `advance` or λ at `most`."""
        room = most - self.x[samples, -1]

        def correction(rows: Integers, step: Floats, r: Floats) -> Floats:
            both = self._body.solver.solve(
                self._workspace, self._tangent, samples[rows], r, self._load
            )
            work = both @ self._load
            rise = (advance[rows] - step @ self._load - work[:, 0]) / work[:, 1]
            rise = np.minimum(rise, room[rows] - step[:, -1])
            change: Floats = both[:, 0] + rise[:, None] * both[:, 1]
            change[:, -1] = rise
            return change

        def residual(rows: Integers, step: Floats) -> Floats:
            return self._residual(samples[rows], step, self._viscosity)

        return newton(residual, correction, step, tolerance, iterations=P["iterations"])

    def add(
        self,
        load: Floats,
        elastic: Floats,
        first_yield: Floats,
        *,
        most: float,
        record: Callable[[], Any] | None = None,
    ) -> None:
        """Load every sample until λ = `most`, or until it collapses.

        Args:
            elastic: `(n, unknowns + 1)` elastic displacements at λ = 1.
            first_yield: A λ up to which each sample is elastic.
            record: Called after each step that ends in equilibrium.
        """
        n, x, viscosity = len(elastic), self.x, self._viscosity
        self._held, self._load, growth = self._held + self._load, load, self._growth
        live, elastic[:, -1] = np.flatnonzero(self.finished), 1
        x[:] = (np.minimum(first_yield, most) * self.finished)[:, None] * elastic
        self._residual(live, x[live], np.ones(n))
        self.stress[live], self.peak[:], self.finished[:] = self._trial[live], x[:, -1], False
        elastic_work = elastic @ self._load
        rate = elastic / elastic_work[:, None]
        least_work = P["floor"] * elastic_work
        share, resting = np.full(n, growth), np.zeros(n, bool)
        mark, mark_work = self.peak.copy(), np.maximum(x @ self._load, least_work)
        load_norm, held_norm = np.linalg.norm(self._load), np.linalg.norm(self._held)
        if record:
            record()

        for _ in range(P["steps"]):
            if len(live) == 0:
                break
            factor = x[live, -1]
            is_full = factor >= most * (1 - 1e-12)
            advance = share[live] * np.maximum(x[live] @ self._load, least_work[live])
            advance[resting[live] & ~is_full] = 0
            slope = np.maximum(rate[live, -1], 1e-300)
            guess = np.where(is_full, 0, np.minimum(advance, (most - factor) / slope))
            step = guess[:, None] * rate[live]
            applied = held_norm + load_norm * np.maximum(factor + step[:, -1], 1e-3)
            converged, taken = self._step(live, step, advance, most, TOLERANCE * applied)
            if P.get("log"):
                LOG.append(
                    (
                        len(live),
                        taken.sum(),
                        converged[0],
                        taken[0],
                        viscosity[live[0]],
                        share[live[0]],
                        resting[live[0]],
                        factor[0] + step[0, -1],
                        (x[live[0]] + step[0]) @ self._load / elastic_work[live[0]],
                    )
                )

            failed = live[~converged]
            share[failed] = np.maximum(share[failed] / P["shrink"], growth / 16)
            if not self._body.elements.plane_stress:
                viscosity[failed] = np.clip(P["up"] * viscosity[failed], P["first"], 0.9)
            done, step, applied = live[converged], step[converged], applied[converged]
            stress, error = self._trial[done], np.zeros(len(done))
            if (viscous := viscosity[done] > 0).any():
                r = self._residual(done[viscous], step[viscous], np.zeros(n))
                error[viscous] = np.linalg.norm(r, axis=1) / applied[viscous]
            self.stress[done] = stress
            x[done] += step
            moved = ~resting[done] & (step @ self._load > 0)
            rate[done[moved]] = step[moved] / (step[moved] @ self._load)[:, None]
            easy = done[taken[converged] <= P["easy"]]
            share[easy] = np.minimum(2 * share[easy], growth)
            viscosity[easy] /= P["down"]
            viscosity[viscosity < P["least"]] = 0

            is_full = x[done, -1] >= most * (1 - 1e-12)
            resting[done] = error > np.where(is_full, TOLERANCE, P["rest"])
            settled = done[~resting[done]]
            factor, work = x[settled, -1], x[settled] @ self._load
            self.peak[settled] = np.maximum(self.peak[settled], factor)
            rose = factor > mark[settled] * (1 + PLATEAU) + TOLERANCE
            mark[settled[rose]], mark_work[settled[rose]] = factor[rose], work[rose]
            self.finished[settled] = is_full[~resting[done]]
            self.collapsed[settled] = (work >= 1.999 * mark_work[settled]) & ~self.finished[settled]
            if record and len(settled):
                record()
            live = live[~(self.finished | self.collapsed)[live]]
        lost = ~(self.finished | self.collapsed)
        x[lost] = self.peak[lost] = np.nan
        if record and lost.any():
            record()
