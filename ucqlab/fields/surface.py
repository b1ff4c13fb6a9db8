"""The likelihood as a surface over a field's parameters: its peak, its profiles, and draws."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import stats
from scipy.spatial import KDTree

from ucqlab.arguments import Floats
from ucqlab.fields.kernels import Kernel
from ucqlab.fields.likelihood import Regression, Whitener
from ucqlab.fields.searches import crossing, descend, slice_step

Parameters = dict[str, float]
"""Each length by name, then "std" and "noise"."""

JITTER = 1e-10
"""Added to the diagonal, so that smooth kernels factorise."""

_MOST_NUGGET = 1e4
_IMPOSSIBLE = 1e12


@dataclass(frozen=True)
class Direction:
    """Axes that share a length, with the readings' close `spacing` and `extent` along them."""

    axes: tuple[int, ...]
    spacing: float
    extent: float

    @classmethod
    def of(cls, points: Floats, axes: tuple[int, ...]) -> Direction:
        places = np.unique(points[:, axes], axis=0)
        if len(places) == 1:
            return cls(axes, 1.0, 0.0)
        nearest = KDTree(places).query(places, 2)[0][:, 1]
        return cls(axes, float(np.median(nearest)), float(np.linalg.norm(np.ptp(places, axis=0))))

    @property
    def limits(self) -> tuple[float, float]:
        """Lengths beyond which the readings look unrelated, or all alike."""
        return self.spacing / 10, self.extent * 10


class Surface:
    """The deviance, -2 log likelihood, with the parameters in `held` fixed.

    The search coordinates are the logarithms of the free lengths, and at most one more for the
    noise or the std. What they leave open is at its best value, which is known in closed form.
    """

    def __init__(
        self,
        whiten: Whitener,
        kernel: Kernel,
        directions: Mapping[str, Direction],
        held: Parameters,
        *,
        restricted: bool,
    ) -> None:
        self.whiten, self.kernel, self.directions = whiten, kernel, directions
        self.held, self.restricted = held, restricted
        self._regression = lru_cache(maxsize=64)(lambda *at: Regression.of(whiten, *at))
        # Far beyond the limits, or one length's bound would pass for a bound on another.
        bounds = {
            name: (each.limits[0], 100 * each.limits[1])
            for name, each in directions.items()
            if name not in held
        }
        if "noise" not in held:
            bounds["nugget"] = (JITTER, _MOST_NUGGET)
        elif held["noise"] and "std" not in held:
            bounds["std"] = (held["noise"] / _MOST_NUGGET**0.5, held["noise"] / JITTER)
        self._names = list(bounds)
        self._bounds = np.log(list(bounds.values())).reshape(-1, 2)

    def holding(self, more: Parameters, *, restricted: bool = True) -> Surface:
        held = self.held | more
        return Surface(self.whiten, self.kernel, self.directions, held, restricted=restricted)

    def kernel_at(self, parameters: Parameters) -> Kernel:
        lengths = {i: parameters[name] for name, each in self.directions.items() for i in each.axes}
        per_axis = tuple(lengths[axis] for axis in sorted(lengths))
        return replace(self.kernel, length=per_axis if len(self.directions) > 1 else per_axis[0])

    def regression(self, parameters: Parameters) -> Regression:
        nugget = (parameters["noise"] / parameters["std"]) ** 2
        return self._regression(self.kernel_at(parameters), nugget + JITTER)

    def _at(self, x: Floats) -> tuple[float, Parameters]:
        found = dict(zip(self._names, map(math.exp, x), strict=True)) | self.held
        if "nugget" in found:
            nugget = found.pop("nugget") - JITTER
            nugget = nugget if nugget > 1e-6 * JITTER else 0.0
        else:
            nugget = found["noise"] and (found["noise"] / found["std"]) ** 2
        fit = self._regression(self.kernel_at(found), nugget + JITTER)
        std = found.get("std") or fit.best_std(self.restricted)
        found |= {"std": std, "noise": found.get("noise", std * math.sqrt(nugget))}
        return min(fit.deviance(std, self.restricted), _IMPOSSIBLE), found

    def _deviance(self, x: Floats) -> float:
        return self._at(x)[0]

    def _coordinates(self, parameters: Parameters) -> Floats:
        given = parameters | self.held
        given["nugget"] = (given["noise"] / given["std"]) ** 2 + JITTER
        x = np.log([given[name] for name in self._names])
        return np.asarray(np.clip(x, *self._bounds.T))

    def _scanned(self, x: Floats, indices: Iterable[int]) -> Floats:
        """The best point on a coarse line along each of these coordinates in turn."""
        for index in indices:
            trials = np.tile(x, (15, 1))
            trials[1:, index] = np.linspace(self._bounds[index, 0], self._bounds[index, 1], 14)
            x = min(trials, key=self._deviance)
        return x

    def _settled(self, x: Floats, tolerance: float, *, thorough: bool) -> tuple[float, Parameters]:
        """Descend, then look further along the coordinates in which the surface is flat.

        It is flat at very short and very long lengths, and at very little noise.
        """
        for _ in range(4):
            x = descend(self._deviance, x, self._bounds, tolerance)
            least = self._deviance(x)
            inwards = np.diag(np.where(x < self._bounds.mean(axis=1), 0.3, -0.3))
            flat = [thorough or abs(self._deviance(x + step) - least) < 0.03 for step in inwards]
            x = self._scanned(x, np.flatnonzero(flat))
            if self._deviance(x) > least - tolerance:
                break
        return self._at(x)

    def nearby_peak(self, *starts: Parameters) -> tuple[float, Parameters]:
        """The least deviance downhill of the best of the `starts`, and its parameters."""
        x = min(map(self._coordinates, starts), key=self._deviance)
        return self._settled(x, 5e-3, thorough=False)

    def peak(self, start: Parameters) -> tuple[float, Parameters]:
        """The least deviance, and its parameters, from a rough `start`."""
        x = self._coordinates(start)
        vertical_first = np.roll(np.arange(len(x))[::-1], -1)
        return self._settled(self._scanned(x, vertical_first), 1e-5, thorough=True)

    def interval(
        self, name: str, level: float, estimate: Parameters, least: float, peak: Parameters
    ) -> tuple[float, float]:
        """The values whose best deviance is within χ²₁ of the `least`, which is at `peak`.

        An end is 0 or infinity if it is past the limits, which the `estimate` sets for a std.
        """
        if name in self.directions:
            limits = self.directions[name].limits
        else:
            scatter = math.hypot(estimate["std"], estimate["noise"])
            limits = (1e-4 * scatter, 5 * scatter)
        wanted = stats.norm.ppf(0.5 + level / 2)
        centre = math.log(max(peak[name], limits[0]))

        def end(limit: float, side: int) -> float | None:
            starts = {centre: peak}

            def along_ridge(at: float) -> Parameters:
                """A guess that moves on from the peak as the last solution did."""
                last = list(starts)[-1]
                share = (at - centre) / (last - centre) if last != centre else 0
                moved = {key: starts[last][key] / x for key, x in peak.items() if 0 < x < math.inf}
                return peak | {key: peak[key] * ratio**share for key, ratio in moved.items()}

            def distance(at: float) -> float:
                # Start from the inner side: far out, the other parameters may sit on a plateau.
                inner = [each for each in starts if abs(each - centre) <= abs(at - centre)]
                start = starts[min(inner, key=lambda each: abs(each - at))]
                surface = self.holding({name: math.exp(at)})
                deviance, starts[at] = surface.nearby_peak(start, along_ridge(at))
                return math.sqrt(max(deviance - least, 0))

            room = side * (math.log(limit) - centre)
            step = crossing(lambda step: distance(centre + side * step), wanted, room)
            return None if step is None else centre + side * step

        low, high = map(end, limits, (-1, 1), strict=True)
        return (0.0 if low is None else math.exp(low), math.inf if high is None else math.exp(high))

    def draws(self, start: Parameters, count: int, rng: np.random.Generator) -> list[Parameters]:
        """Draws from the posterior of a restricted surface, by slice sampling (Neal 2003).

        The prior is flat in the logarithms of the std and the lengths, and falls away as 1 / length
        beyond the site's own extent; noise / std is half-Cauchy. A closed-form std has a χ² law.
        """
        extents = [self.directions[name].extent for name in self._names if name in self.directions]

        def log_density(x: Floats) -> float:
            if (x < self._bounds[:, 0]).any() or (x > self._bounds[:, 1]).any():
                return -math.inf
            prior = -np.log1p(np.exp(x[: len(extents)]) / extents).sum()
            if "nugget" in self._names:
                prior += x[-1] / 2 - np.logaddexp(0, x[-1])
            return float(prior - self._deviance(x) / 2)

        x, widths, warm_up = self._coordinates(start), np.ptp(self._bounds, axis=1), 15
        chain: list[Floats] = []
        for sweep in range(warm_up + count):
            if sweep == warm_up:
                widths = np.minimum(widths, 8 * np.std(chain, axis=0))
            for index, width in enumerate(widths):
                x = slice_step(log_density, x, index, width, rng)
            chain.append(x)

        drawn = []
        for x in chain[warm_up:]:
            parameters = self._at(x)[1]
            if not self.held.get("noise"):
                freedom = self.regression(parameters).freedom(restricted=True)
                factor = math.sqrt(freedom / rng.chisquare(freedom))
                parameters |= {name: parameters[name] * factor for name in ("std", "noise")}
            drawn.append(parameters)
        return drawn
