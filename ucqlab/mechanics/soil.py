"""Mohr-Coulomb soil in plane strain, on any scikit-fem mesh, for a batch of random soils."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import skfem
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats, Integers
from ucqlab.mechanics import elements
from ucqlab.mechanics.body import Body
from ucqlab.mechanics.loading import Loading
from ucqlab.mechanics.solver import BatchedSolver
from ucqlab.mechanics.stepping import Settings
from ucqlab.parallel import run_chunks

_SETTINGS = Settings(growth=0.25, tolerance=1e-6, iterations=12)
_RANGES = {
    "modulus": (np.inf, "finite and above zero"),
    "cohesion": (np.inf, "finite and at least zero"),
    "friction_angle": (90, "at least 0 and below 90 degrees"),
}


@dataclass(frozen=True)
class State:
    """Soils under load, one a row. A soil that collapsed is shown at its last step.

    A soil that is not valid, or whose solve did not converge, has NaN throughout.

    Attributes:
        load_factor: `(n,)` the share of the load carried; on collapse, the most that was.
        collapsed: `(n,)`.
        displacement: `(n, dofs)` in metres, without that under self-weight.
        stress: `(n, points, 4)` σxx, σyy, σxy and σzz in Pa, tension positive.
        plastic_strain: `(n, points)` the size of the permanent shear strain; 0 if never yielded.
    """

    load_factor: Floats
    collapsed: Booleans
    displacement: Floats
    stress: Floats
    plastic_strain: Floats


class _Trial(NamedTuple):
    """Soils solved as if elastic: displacements under the load and under self-weight, and the
    share of each that is surely taken without yield."""

    properties: Floats
    valid: Booleans
    loaded: Floats
    first_yield: Floats
    resting: Any = None
    resting_yield: Any = None


class SoilSolver:
    """Elastic-perfectly plastic Mohr-Coulomb soil under its own weight, then under a load.

    Each property is one number, `(n, 1)` for uniform soils, `(n, elements)`, or `(n, points)`.
    Moduli and cohesions are in Pa and angles in degrees. A soil is not valid, and gives NaN, if
    anywhere its modulus is not positive, its cohesion is negative, or its friction angle lies
    outside [0°, 90°).

    Args:
        basis: A scikit-fem basis of plane displacements, with y up.
        fixed: The degrees of freedom that are held at zero.
        load: The `(dofs,)` nodal forces.
        dilation_angle: A smaller friction angle takes its place, so 90 means associated flow.
        unit_weight: In N/m³.
        preload: `(dofs,)` nodal forces that act with the self-weight, before the load.
        b_bar: Give each element one change of area and one pressure. It is the default for bilinear
            quadrilaterals, which lock without it. Six-node triangles are best without.

    Attributes:
        points: `(points, 2)` integration points, element by element.
        linear: The `BatchedSolver` of the elastic problem, with a modulus for each element.
    """

    def __init__(
        self,
        basis: skfem.CellBasis,
        fixed: Any,
        load: ArrayLike,
        *,
        poisson_ratio: float = 0.3,
        dilation_angle: float = 1.0,
        unit_weight: float = 0.0,
        preload: ArrayLike | None = None,
        b_bar: bool | None = None,
    ) -> None:
        if basis.mesh.dim() != 2 or not isinstance(basis.elem, skfem.ElementVector):
            raise ValueError("basis must be of a skfem.ElementVector on a plane mesh.")
        poisson_ratio = arguments.between("poisson_ratio", poisson_ratio, -1, 0.5)
        if not 0 <= arguments.number("dilation_angle", dilation_angle) <= 90:
            raise ValueError(f"dilation_angle must be from 0 to 90 degrees, not {dilation_angle}.")
        if arguments.number("unit_weight", unit_weight) < 0:
            raise ValueError(f"unit_weight must not be negative; got {unit_weight}.")
        self._load = _nodal("load", load, basis)
        self._basis, self._fixed = basis, fixed
        self.points: Floats = np.reshape(basis.global_coordinates(), (2, -1)).T

        if b_bar is None:
            b_bar = isinstance(basis.elem.elem, skfem.ElementQuad1)
        self.b_bar = b_bar
        strain = elements.strain_matrices(basis, b_bar=b_bar)
        shear = 1 / (2 + 2 * poisson_ratio)
        bulk = shear / (1 - 2 * poisson_ratio)
        unit = np.array(
            [[bulk + shear, bulk - shear, 0], [bulk - shear, bulk + shear, 0], [0, 0, shear]]
        )
        self._stiffness = basis.dx[..., None, None] * (strain.mT @ unit @ strain)
        self.linear = BatchedSolver(basis, self._stiffness.sum(axis=1), fixed)
        free = self.linear.free
        unknown = np.full(basis.N, -1)
        unknown[free] = np.arange(len(free))
        self._body = Body(basis, unknown, poisson_ratio, dilation_angle, b_bar)
        # The kernels' vectors end in a spare entry.
        self._dofs = np.append(free, free[0])
        self._forces = self._body.widened(self._load[free])
        if not self._forces.any():
            raise ValueError("load is zero on every degree of freedom that can move.")
        weight = np.zeros(basis.N) if preload is None else _nodal("preload", preload, basis)
        if unit_weight:
            weight = weight + skfem.LinearForm(lambda v, _: -unit_weight * v[1]).assemble(basis)
        self._weight = weight if weight[free].any() else None

    @cached_property
    def _by_point(self) -> BatchedSolver:
        return BatchedSolver(self._basis, list(self._stiffness.swapaxes(0, 1)), self._fixed)

    def _property(self, name: str, value: ArrayLike) -> Floats:
        """`(n, elements, points)`, with 1 along any axis on which the value does not vary."""
        array, count = arguments.floats(name, value), self._body.element_count
        if array.ndim == 0:
            limit, wanted = _RANGES[name]
            if not 0 <= array < limit or (array == 0 and name == "modulus"):
                raise ValueError(f"{name} must be {wanted}, not {array}.")
            return array.reshape(1, 1, 1)
        if array.ndim != 2 or array.shape[1] not in (1, count, len(self.points)):
            raise ValueError(
                f"{name} must be one number, (n, {count}) with a value for each element, "
                f"(n, {len(self.points)}) for each integration point, or (n, 1) for n uniform "
                f"soils; got shape {array.shape}. Use {name}[None] for one sample, or "
                f"{name}[:, None] for uniform soils."
            )
        across = min(count, array.shape[1])
        return array.reshape(len(array), across, array.shape[1] // across)

    def _soils(self, *values: ArrayLike) -> tuple[int, list[Floats]]:
        names = "modulus", "cohesion", "friction_angle"
        soils = [self._property(name, value) for name, value in zip(names, values, strict=True)]
        counts = {len(each) for each in soils} - {1}
        if len(counts) > 1:
            rows = ", ".join(f"{name} {len(each)}" for name, each in zip(names, soils, strict=True))
            raise ValueError(f"The properties must have one row a soil; their rows are: {rows}.")
        return max(counts, default=1), soils

    def _elastic(self, modulus: Floats, load: Floats, dofs: Any) -> Floats:
        n, across, points = modulus.shape
        if points > 1:
            return self._by_point.solve(modulus.mT.reshape(n, across * points), load, dofs=dofs)
        moduli = modulus[..., 0]
        if across == 1:
            moduli = np.broadcast_to(moduli, (n, self._body.element_count))
        return self.linear.solve(moduli, load, dofs=dofs)

    def elastic(self, modulus: ArrayLike, *, dofs: Any = None) -> Floats:
        """The displacements `(n, dofs)` under the load, of soils that never yield."""
        return self._elastic(self._property("modulus", modulus), self._load, dofs)

    def displacement(
        self, modulus: ArrayLike, cohesion: ArrayLike, friction_angle: ArrayLike, *, dof: int
    ) -> tuple[Floats, Booleans]:
        """One degree of freedom's displacement `(n,)` under the load, and which soils collapsed."""
        n, soils = self._soils(modulus, cohesion, friction_angle)
        moved, collapsed, column = np.empty(n), np.zeros(n, bool), self._body.unknown[dof]
        if column == self._body.unknowns:
            raise ValueError(f"dof {dof} is held, so it does not move.")

        def work(rows: slice) -> None:
            trial = self._try_elastic(soils, rows)
            moved[rows] = np.where(trial.valid, trial.loaded[:, column], np.nan)
            if len(yielding := np.flatnonzero(trial.valid & (trial.first_yield < 1))):
                loading, _ = self._follow(trial, yielding, 1.0)
                moved[rows][yielding] = loading.x[:, column]
                collapsed[rows][yielding] = loading.collapsed

        run_chunks(work, n, self._body.chunk)
        return moved, collapsed

    def collapse_factor(
        self, modulus: ArrayLike, cohesion: ArrayLike, friction_angle: ArrayLike, *, most: float
    ) -> Floats:
        """The multiples `(n,)` of the load at which soils collapse; infinite if beyond `most`."""
        n, soils = self._soils(modulus, cohesion, friction_angle)
        factor = np.full(n, np.nan)

        def work(rows: slice) -> None:
            trial = self._try_elastic(soils, rows)
            loading, _ = self._follow(trial, np.flatnonzero(trial.valid), most)
            stood = ~loading.collapsed & ~np.isnan(loading.carried)
            factor[rows][trial.valid] = np.where(stood, np.inf, loading.carried)

        run_chunks(work, n, self._body.chunk)
        return factor

    def solve(self, modulus: ArrayLike, cohesion: ArrayLike, friction_angle: ArrayLike) -> State:
        """The state of each soil under the full load, or at its collapse."""
        n, soils = self._soils(modulus, cohesion, friction_angle)
        points, dofs = len(self.points), self._basis.N
        arguments.require_memory(
            f"Returning the stresses of {n:,} soils",
            doubles=n * (5 * points + dofs),
            fix="Solve fewer at a time.",
        )
        arrays = (np.full(shape, np.nan) for shape in ((n, dofs), (n, points, 4), (n, points)))
        state = State(np.full(n, np.nan), np.zeros(n, bool), *arrays)

        def work(rows: slice) -> None:
            trial = self._try_elastic(soils, rows)
            part = self._state(*self._follow(trial, np.flatnonzero(trial.valid), 1.0))
            for name, value in vars(part).items():
                getattr(state, name)[rows][trial.valid] = value

        run_chunks(work, n, self._body.chunk)
        return state

    def path(self, modulus: ArrayLike, cohesion: ArrayLike, friction_angle: ArrayLike) -> State:
        """One soil's state after each load step, from its first yield to the end."""
        n, soils = self._soils(modulus, cohesion, friction_angle)
        if n != 1:
            raise ValueError(f"A load path is of one soil, not {n}; pass one row of each property.")
        trial, steps = self._try_elastic(soils, slice(0, 1)), []
        if not trial.valid[0]:
            raise ValueError(
                "Everywhere the modulus must be positive, the cohesion at least 0, and the "
                "friction angle at least 0 and below 90 degrees."
            )
        self._follow(trial, np.arange(1), 1.0, lambda *now: steps.append(vars(self._state(*now))))
        return State(**{name: np.concatenate([step[name] for step in steps]) for name in steps[0]})

    def _try_elastic(self, soils: list[Floats], rows: slice) -> _Trial:
        """Solve as if elastic, and find how much of the load each soil takes before it yields."""
        modulus, cohesion, angle = (each if len(each) == 1 else each[rows] for each in soils)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            sine = np.sin(np.radians(angle))
            strength = 2 * cohesion * np.sqrt(1 - sine * sine)
            properties = self._body.properties(modulus, strength, sine)

            def elastic(load: Floats) -> Floats:
                x = self._elastic(modulus, load, self._dofs)
                return x if len(x) == len(properties) else x.repeat(len(properties), axis=0)

            def utilisation(x: Floats) -> Floats:
                return elements.utilisation(self._body.elements, properties, x)

            loaded = elastic(self._load)
            valid = np.isfinite(loaded[:, 0]) & _within(cohesion, np.inf) & _within(angle, 90)
            if self._weight is None:
                return _Trial(properties, valid, loaded, 1 / utilisation(loaded))
            resting = elastic(self._weight)
            before, after = utilisation(resting), utilisation(resting + loaded)
            # Utilisation is convex along the way, so it stays below this chord.
            chord = np.where(after > 1, (1 - before) / (after - before), 1)
            first_yield = np.where(before < 1, chord, 0)
            return _Trial(properties, valid, loaded, first_yield, resting, 1 / before)

    def _follow(
        self,
        trial: _Trial,
        chosen: Integers,
        most: float,
        record: Callable[[Loading, Floats], object] | None = None,
    ) -> tuple[Loading, Floats]:
        """Load the chosen soils by steps. Also gives their displacements under self-weight."""
        widened = self._body.widened
        loading = Loading(self._body, trial.properties[chosen], _SETTINGS)
        if self._weight is not None:
            weight, resting = widened(self._weight[self._dofs]), widened(trial.resting[chosen])
            loading.add(weight, resting, trial.resting_yield[chosen], most=1.0)
        resting = loading.x.copy()
        after_step = record and partial(record, loading, resting)
        loaded, first_yield = widened(trial.loaded[chosen]), trial.first_yield[chosen]
        loading.add(self._forces, loaded, first_yield, most=most, record=after_step)
        return loading, resting

    def _state(self, loading: Loading, resting: Floats) -> State:
        body, n = self._body, len(resting)
        stress = body.by_point(loading.stress)
        # The plastic strain is the part of the strain that causes no stress.
        shed = body.by_point(body.elastic_stress(loading.properties, resting + loading.x)) - stress
        normal = shed[..., [0, 1, 3]]
        size = np.sqrt(1.5 * normal.var(axis=-1) + shed[..., 2] ** 2)
        size[size < 1e-9 * np.abs(stress).max(axis=(1, 2, 3), keepdims=True)[..., 0]] = 0
        modulus = body.by_point(loading.properties.transpose(0, 3, 2, 1, 4))[..., 0]
        lost = np.where(np.isnan(loading.carried), np.nan, 1.0)[:, None]
        return State(
            loading.carried,
            loading.collapsed,
            lost * np.where(body.unknown < body.unknowns, loading.x[:, body.unknown], 0),
            lost[..., None] * stress.reshape(n, len(self.points), 4),
            (size / (body.elements.shear * modulus)).reshape(n, len(self.points)),
        )


def _nodal(name: str, forces: ArrayLike, basis: skfem.CellBasis) -> Floats:
    array = arguments.finite(name, forces)
    if array.shape != (basis.N,):
        raise ValueError(f"{name} must have shape ({basis.N},); got {array.shape}.")
    return array


def _within(values: Floats, limit: float) -> Booleans:
    """Whether each soil's values are all from 0 up to, and not at, the limit."""
    return np.asarray(((values >= 0) & (values < limit)).all(axis=(1, 2)))
