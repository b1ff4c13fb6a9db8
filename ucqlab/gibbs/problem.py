"""A residual as a probability (Green 2018, section 6.2).

An ordinary solver returns the y with the least residual H(y|x). The Gibbs measure keeps every y,
with density P(y|x) = exp(-β H(y|x)) / Z, and so gives the input and output a joint density.
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import interpolate, special, stats

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.evaluation import Event
from ucqlab.gibbs.integrals import converged, log_integrals
from ucqlab.marginals import Distribution, Marginal

type Residual = Callable[[Floats, Floats], ArrayLike]
type Normalisation = Literal["each", "joint"]
type Bounds = tuple[float, float]

# One normalisation can pull the mass far into the input's tail; one for each x cannot.
_REACH = {"each": 8.5, "joint": 30.0}


def _ordered(name: str, bounds: Floats) -> Bounds:
    if bounds.shape != (2,) or not bounds[0] < bounds[1]:
        raise ValueError(f"{name} must be (low, high) with low < high; got {bounds.tolist()}.")
    return float(bounds[0]), float(bounds[1])


class Problem:
    """A residual, the distribution of its input x, and the range of its output y.

    Args:
        residual: `residual(y, x)` is H(y|x), entry by entry, for arrays that broadcast together.
            +∞ rules a y out; NaN is an error.
        x: The input's distribution, from `uq.normal`, `uq.lognormal` or `scipy.stats`.
        bounds: The lowest and highest y.
        beta: β. The larger it is, the less residual is tolerated.
        normalise: "each" has one Z for each x, so that x keeps its distribution. "joint" has one
            Z over x and y together (eq. 6.114), which favours inputs with a low residual.
        x_bounds: Limits to which the input is cut.
        names: What to call the input and the output in messages.

    Attributes:
        box: `(2, 2)`: the lowest (z, y), then the highest, where z is the input's normal score.
        calls: How many values of the residual have been computed.
    """

    def __init__(
        self,
        residual: Residual,
        x: Distribution,
        bounds: Bounds,
        *,
        beta: float = 1,
        normalise: Normalisation = "each",
        x_bounds: Bounds = (-math.inf, math.inf),
        names: tuple[str, str] = ("x", "y"),
    ) -> None:
        if not callable(residual):
            raise TypeError(f"residual must be a function of (y, x), not {residual!r}.")
        arguments.choice("normalise", normalise, Normalisation)
        self.residual, self.normalise, self.names = residual, normalise, names
        self.input = Marginal(x, "x")
        if self.input.median.ndim or not hasattr(x, "logpdf"):
            raise ValueError("x must be the distribution of one continuous number.")
        self.bounds = _ordered("bounds", arguments.finite("bounds", bounds))
        self.beta = arguments.positive("beta", beta)
        ends = self.score(np.array(_ordered("x_bounds", arguments.floats("x_bounds", x_bounds))))
        self.box: Floats = np.column_stack(
            [ends.clip(-_REACH[normalise], _REACH[normalise]), self.bounds]
        )
        self._inside = stats.truncnorm(*self.box[:, 0])
        if not (mass := -np.diff(special.ndtr(-self.box[:, 0]))[0]) > 0:
            raise ValueError(f"x_bounds {x_bounds} hold none of the input's distribution.")
        self._log_constant = -math.log(mass * math.sqrt(2 * math.pi))
        self.calls = 0

    def score(self, x: Floats) -> Floats:
        """The standard normal score z = Φ⁻¹(F(x)) of each input."""
        return self.input.to_score(x)

    def draw_inputs(self, samples: int, rng: np.random.Generator) -> Floats:
        """`(samples,)` independent inputs within `x_bounds`."""
        z = rng.standard_normal(samples)
        outside = (z < self.box[0, 0]) | (z > self.box[1, 0])
        z[outside] = self._inside.rvs(outside.sum(), random_state=rng)
        return self.input.from_score(z)

    def energy(self, y: Any, x: Any) -> Floats:
        """β H(y|x), with the shape to which y and x broadcast."""
        energy = self.beta * arguments.floats("The residual", self.residual(y, x))
        shape = np.broadcast(y, x).shape
        if energy.shape != shape:
            if energy.shape != np.shape(y):
                raise ValueError(
                    f"The residual returned shape {energy.shape} for arrays that broadcast to "
                    f"{shape}. It must work entry by entry, with no sum over them."
                )
            energy = np.broadcast_to(energy, shape)
        self.calls += energy.size
        if not energy.min(initial=np.inf) > -np.inf:
            first = np.argmin(energy > -np.inf)
            at_y, at_x, value = (each.flat[first] for each in np.broadcast_arrays(y, x, energy))
            raise ValueError(
                f"The residual returned {'NaN' if np.isnan(value) else '-∞'} at {self.names[1]} = "
                f"{at_y:.6g}, {self.names[0]} = {at_x:.6g}. Narrow the bounds, or return +∞ for "
                "a value that is not allowed."
            )
        return energy

    def _log_partitions(self, z: Floats) -> Floats:
        x = self.input.from_score(z)
        found = converged(partial(log_integrals, self.energy, x, self.bounds), 2048)
        if np.isinf(found).any():
            raise ValueError(
                f"The residual is infinite for every {self.names[1]} in the bounds at "
                f"{self.names[0]} = {x[found.argmin()]:.6g}. Widen bounds or narrow x_bounds."
            )
        return found

    @cached_property
    def _log_partition(self) -> Any:
        """ln Z as a spline in z, with knots added wherever it misses by 10⁻⁴."""
        z = np.linspace(self.box[0, 0], self.box[1, 0], 65)
        values, trials = self._log_partitions(z), (z[1:] + z[:-1]) / 2
        while len(trials):
            found = self._log_partitions(trials)
            missed = abs(interpolate.CubicSpline(z, values)(trials) - found) > 1e-4
            z, order = np.unique(np.r_[z, trials], return_index=True)
            values, at = np.r_[values, found][order], z.searchsorted(trials[missed])
            at = at[z[at + 1] - z[at] > 2e-4]  # a jump in Z would be chased for ever
            trials = np.r_[z[at - 1] + z[at], z[at] + z[at + 1]] / 2
        return interpolate.CubicSpline(z, values)

    def log_likelihood(self, y: Floats, x: Floats, z: Floats | None = None) -> Floats:
        """ln P(y|x); for "joint", just -β H. Passing the scores z of x saves time."""
        if self.normalise == "joint":
            return -self.energy(y, x)
        scores = (self.score(x) if z is None else z).clip(*self.box[:, 0])
        return np.asarray(-self.energy(y, x) - self._log_partition(scores))

    def log_density(self, z: Floats, y: Floats) -> Floats:
        """ln P(z, y) inside the `box`; for "joint", up to a constant."""
        prior = self._log_constant - 0.5 * z * z
        return self.log_likelihood(y, self.input.from_score(z), z) + prior

    def event(self, above: float | None, below: float | None) -> Event:
        """The event y > above or y ≤ below, whose threshold must lie within the bounds."""
        event = Event(above, below)
        arguments.between("A threshold within the bounds", event.threshold, *self.bounds)
        return event

    def inverse(self, output: Distribution, bounds: Bounds, *, prior: bool = True) -> Problem:
        """The problem of finding x, given the distribution of y (section 6.4.5).

        Its input is our y and its output our x, within `bounds`, so every method applies to it.
        With `prior` its density is Bayes' rule, P(x|y) ∝ P(y|x) P(x). Without, its residual is
        still H, as in an ordinary inverse solver.
        """

        def surprise(x: Floats, y: Floats) -> Floats:
            return np.asarray(-self.log_likelihood(y, x) - self.input.distribution.logpdf(x))

        def swapped(x: Floats, y: Floats) -> Floats:
            return self.energy(y, x)

        low, high = _ordered("bounds", arguments.finite("bounds", bounds))
        least, most = self.input.from_score(self.box[:, 0]) if prior else (low, high)
        return Problem(
            surprise if prior else swapped,
            output,
            (max(low, least), min(high, most)),
            x_bounds=self.bounds,
            names=(self.names[1], self.names[0]),
        )
