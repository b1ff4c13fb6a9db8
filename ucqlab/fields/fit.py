"""A fitted field: its parameters, how well they are known, and the field that they give."""

import dataclasses
import html
import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.fields import validation, variogram
from ucqlab.fields.domain import Where
from ucqlab.fields.likelihood import Exact, Regression, Sample
from ucqlab.fields.random_field import RandomField
from ucqlab.fields.surface import JITTER, Parameters, Surface
from ucqlab.fields.trend import Trend

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Problem:
    """The readings and the choices of a fit. `sample` has its points measured from `centre`."""

    points: Floats
    values: Floats
    marginal: str
    method: str
    sample: Sample
    centre: tuple[float, ...]
    sloping: list[int]
    surface: Surface

    def trend(self, coefficients: Floats) -> Trend:
        slopes = np.zeros(len(self.centre))
        slopes[self.sloping] = coefficients[1:]
        centre = tuple(map(float, self.centre))
        return Trend(float(coefficients[0]), tuple(slopes.tolist()), centre)


class FieldModel:
    """One set of parameters for the readings. For a lognormal field they describe ln(value).

    Attributes:
        kernel: The correlation, with its lengths.
        std: The standard deviation of the field about its trend.
        noise: The standard deviation of a reading about the field.
        trend: The mean, as a function of `(n, d)` points.
        parameters: The lengths by name, `std` and `noise`.
    """

    def __init__(self, problem: Problem, parameters: Parameters, error: Floats | float = 0) -> None:
        self._problem = problem
        names = [*problem.surface.directions, "std", "noise"]
        self.parameters = {name: parameters[name] for name in names}
        self.points, self.values, self.marginal = problem.points, problem.values, problem.marginal
        self.kernel = problem.surface.kernel_at(parameters)
        self.std, self.noise = parameters["std"], parameters["noise"]
        self._regression = problem.surface.regression(parameters)
        self.trend = problem.trend(self._regression.coefficients(self.std * error))

    def __repr__(self) -> str:
        shown = self.parameters | {"level": self.trend.level}
        return f"FieldModel({', '.join(f'{name}={value:.4g}' for name, value in shown.items())})"

    def field(self, points: Where, *, conditioned: bool = True) -> RandomField:
        """The field at other points, with its trend, and conditioned on the readings unless not."""
        lognormal = self.marginal == "lognormal"
        marginal = stats.lognorm(self.std) if lognormal else stats.norm(0, self.std)
        field = RandomField(self.kernel, points, marginal, trend=self.trend)
        for name, direction in self._problem.surface.directions.items():
            across = field.points[:, direction.axes]
            seen = self.points[0, direction.axes] if conditioned else across[0]
            if math.isinf(self.parameters[name]) and (across != seen).any():
                raise ValueError(
                    f"The readings say nothing of the {name} length, and these points need it. "
                    f"Take one from experience, as in fit_field(..., lengths={{{name!r}: 20}})."
                )
        if not conditioned:
            return field
        if self._problem.sample.groups.any():
            raise ValueError(
                "Readings in unrelated groups have no place in one field. Fit them with their "
                "positions, or ask for conditioned=False."
            )
        # With the fit's own jitter, so that whatever it could explain can be conditioned on.
        noise = math.sqrt(self.noise**2 + JITTER * self.std**2)
        return field.condition(self.points, self.values, noise=noise)


class FieldFit(FieldModel):
    """The most likely `FieldModel`, with its intervals and checks. Print it for a summary.

    Attributes:
        method: "exact" or "vecchia": the likelihood that was maximised.
        log_likelihood: The log density of the values themselves, so that normal and lognormal
            fits compare.
        aic: 2 × fitted parameters - 2 `log_likelihood`; lower is better.
    """

    def __init__(self, problem: Problem, parameters: Parameters) -> None:
        super().__init__(problem, parameters)
        self.method = problem.method
        self.log_likelihood = self._log_likelihood(self._regression)
        if not math.isfinite(self.log_likelihood):
            raise ValueError(
                f"{self.kernel_name} cannot fit these readings. Let the noise be fitted."
            )
        fitted = len(self.parameters) - len(problem.surface.held) + 1 + len(problem.sloping)
        self.aic = 2 * fitted - 2 * self.log_likelihood
        self._restricted = problem.surface.holding({})
        self._intervals: dict[tuple[str, float], tuple[float, float]] = {}

    def _log_likelihood(self, regression: Regression) -> float:
        stretch = np.log(self.values).sum() if self.marginal == "lognormal" else 0
        return float(-regression.deviance(self.std, restricted=False) / 2 - stretch)

    @property
    def _nugget(self) -> float:
        return (self.noise / self.std) ** 2 + JITTER

    @property
    def kernel_name(self) -> str:
        """The kernel's class, with its shape but not its lengths."""
        shape = dataclasses.asdict(self.kernel).items()
        words = [f"{k}={v:g}" for k, v in shape if k not in ("length", "angle", "nugget")]
        return type(self.kernel).__name__ + (f"({', '.join(words)})" if words else "")

    def exact_log_likelihood(self) -> float:
        """The log likelihood at these parameters with no approximation, to check Vecchia's."""
        exact = Regression.of(Exact(self._problem.sample), self.kernel, self._nugget)
        return self._log_likelihood(exact)

    @cached_property
    def _restricted_peak(self) -> tuple[float, Parameters]:
        return self._restricted.nearby_peak(self.parameters)

    def interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The profile likelihood interval of one of `parameters`.

        It uses the restricted likelihood, which allows for having fitted the trend. An end that
        the readings do not bound is 0 or infinity.
        """
        arguments.choice("name", name, self.parameters)
        level, value = arguments.between("level", level, 0, 1), self.parameters[name]
        if name in self._restricted.held:
            return (0.0 if math.isinf(value) else value, value)
        if (name, level) not in self._intervals:
            low, high = self._restricted.interval(
                name, level, self.parameters, *self._restricted_peak
            )
            self._intervals[name, level] = (min(low, value), max(high, value))
        return self._intervals[name, level]

    def profile(self, name: str, values: ArrayLike) -> Floats:
        """The restricted log likelihood below its peak, with one parameter held at each value.

        The others take their best values. A 95% interval is where this is above -1.92.
        """
        arguments.choice("name", name, self.parameters)
        least, peak = self._restricted_peak
        latest, drops = peak, []
        for value in arguments.finite("values", values).ravel():
            surface = self._restricted.holding({name: arguments.positive("Each value", value)})
            deviance, latest = surface.nearby_peak(peak, latest)
            drops.append(min(least - deviance, 0) / 2)
        return np.array(drops)

    def _trend_rows(self, level: float) -> dict[str, tuple[float, float, float]]:
        """The trend's terms, with Student's t on as many readings as are independent."""
        peak = self._restricted_peak[1]
        root = self._restricted.regression(peak).root[:-1, :-1]
        errors = peak["std"] * np.linalg.norm(np.linalg.inv(root), axis=1)
        independent = (peak["std"] ** 2 + peak["noise"] ** 2) / errors[0] ** 2
        reach = errors * stats.t.ppf(0.5 + level / 2, max(independent - len(root), 1))
        last = len(self.trend.slopes) - 1
        names = [
            "slope" if axis == last else f"slope_{'xy'[axis]}" for axis in self._problem.sloping
        ]
        terms = zip(["level", *names], self._regression.coefficients(), reach, strict=True)
        return {name: (value, value - half, value + half) for name, value, half in terms}

    def to_frame(self, level: float = 0.95) -> "pd.DataFrame":
        """Every parameter and term of the trend, with its `estimate`, `low` and `high`."""
        import pandas as pd

        rows = {name: (x, *self.interval(name, level)) for name, x in self.parameters.items()}
        rows |= self._trend_rows(level)
        return pd.DataFrame.from_dict(rows, orient="index", columns=["estimate", "low", "high"])

    @property
    def notes(self) -> list[str]:
        """What the readings cannot tell, in words."""
        notes = []
        for name, direction in self._restricted.directions.items():
            low, high = self.interval(name)
            what = f"The readings cannot tell the {name}{' length' * (name != 'length')}"
            if not direction.extent and math.isinf(high):
                notes.append(f"{what}: they do not spread that way.")
            elif low == 0 and math.isinf(high):
                notes.append(f"{what}: any value fits them.")
            elif low == 0:
                notes.append(
                    f"{what}, only that it is under {high:.3g}. They are about "
                    f"{direction.spacing:.3g} apart; closer ones would tell."
                )
            elif math.isinf(high):
                notes.append(
                    f"{what}, only that it is over {low:.3g}. They span {direction.extent:.3g}; "
                    "a trend or a change of layer also looks like this."
                )
        return notes

    def __repr__(self) -> str:
        scale = "ln(value)" if self.marginal == "lognormal" else "value"
        how = "exact" if self.method == "exact" else "Vecchia's approximation"
        lines = [
            f"{self.kernel_name} fit to {scale} at {len(self.values):,} readings",
            f"Log likelihood {self.log_likelihood:.1f} ({how})",
            f"{'':<20}{'estimate':>10}   95% interval",
        ]
        for name, (value, low, high) in self.to_frame().iterrows():
            is_length = name in self._restricted.directions
            label = f"{name} length" if is_length and name != "length" else name
            is_open = math.isinf(high) or (is_length and low == 0)
            estimate = f"({value:.4g})" if is_open else f"{value:.4g}"
            lines.append(f"{label:<20}{estimate:>10}   {_in_words(low, high)}")
        return "\n".join([*lines, *self.notes])

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'

    def draw(self, count: int, rng: Seed = None) -> list[FieldModel]:
        """Sets of parameters, trend included, in proportion to how well they explain the readings.

        Run an analysis on each one's `field` to carry the fit's own uncertainty into its answer.
        They are successive states of a Markov chain, and so a little correlated.
        """
        count, rng = arguments.count("count", count, most=10**6), arguments.generator(rng)
        drawn = self._restricted.draws(self.parameters, count, rng)
        # The trend moves an answer most, so its errors are spread evenly, as a Latin hypercube.
        cube = stats.qmc.LatinHypercube(1 + len(self._problem.sloping), rng=rng)
        errors = stats.norm.ppf(cube.random(count))
        return [FieldModel(self._problem, *each) for each in zip(drawn, errors, strict=True)]

    def _semivariance(self, length: float, lag: Floats) -> Floats:
        return self.noise**2 + self.std**2 * (1 - self.kernel.profile(lag / length))

    def variograms(self, bins: int = 15) -> dict[str, variogram.Variogram]:
        """For each length, the variogram of the readings about the trend, beside the fitted one."""
        sample, found = self._problem.sample, {}
        residuals = sample.columns[:, -1] - self.trend(self.points)
        for name, direction in self._restricted.directions.items():
            if direction.extent:
                empirical = variogram.variogram(
                    sample.points, residuals, direction.axes, bins=bins, groups=sample.groups
                )
                fitted = partial(self._semivariance, self.parameters[name])
                found[name] = dataclasses.replace(empirical, fitted=fitted)
        return found

    def cross_validate(self, leave_out: str = "auto") -> validation.CrossValidation:
        """Predict each "sounding" or "reading" from the others; "auto" prefers soundings."""
        return validation.cross_validate(
            self._problem.sample, self.kernel, self.std, self._nugget, leave_out
        )

    def charts(self, title: str = "") -> list[Any]:
        """The variograms and the cross-validation."""
        from ucqlab.plots.fitting import diagnostics

        return diagnostics(self.variograms(), self.cross_validate(), title)

    def plot(self) -> "Figure":
        """The `charts`, as a Matplotlib figure."""
        from ucqlab.plots.estimates import figure

        return figure(self.charts())


def _in_words(low: float, high: float) -> str:
    if low == high:
        return "held"
    if math.isinf(high):
        return f"over {low:.4g}" if low else "any"
    return f"{low:.4g} to {high:.4g}" if low else f"under {high:.4g}"
