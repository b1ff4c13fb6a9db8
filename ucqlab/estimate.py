"""What every estimator returns: a probability, how sure it is, and what it cost."""

import html
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


def binomial_interval(failures: int, samples: int, level: float = 0.95) -> tuple[float, float]:
    """The exact (Clopper-Pearson) interval for a probability; valid at zero failures."""
    tail = (1 - level) / 2
    survivors = samples - failures
    low = special.betaincinv(failures, survivors + 1, tail) if failures else 0.0
    high = special.betainccinv(failures + 1, survivors, tail) if survivors else 1.0
    return float(low), float(high)


def log_interval(
    probability: float, cov: float, level: float, freedom: float = math.inf
) -> tuple[float, float]:
    """The interval p·exp(±t·s) with s² = ln(1 + cov²), for an estimate with a lognormal error.

    `t` is Student's quantile, for a variance known to `freedom` degrees of freedom.
    """
    quantile = float(special.stdtrit(min(freedom, 1e9), (1 + level) / 2))
    reach = min(quantile * math.sqrt(math.log1p(cov**2)), 700)
    return probability * math.exp(-reach), min(1.0, probability * math.exp(reach))


@dataclass(frozen=True)
class Samples:
    """Model runs: `inputs` by name in physical units, their `response`, and their normals `z`."""

    inputs: dict[str, Any]
    response: Floats
    z: Floats

    def __len__(self) -> int:
        return len(self.response)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Estimate:
    """An estimated probability. Each estimator subclasses it with its own interval and details.

    Attributes:
        probability: The estimate; 0 if no failure was found.
        cov: Its standard error over itself; infinite if no failure was found.
        calls: The number of model runs.
        method: The estimator's name.
        event: The event in words, such as "y > 0.12".
        invalid: How many runs returned NaN.
        reliable: False when the run's own diagnostics say not to trust the interval.
        notes: What the user should know about this run, in plain words.
        failures: Some of the runs that failed.
    """

    probability: float
    cov: float
    calls: int
    method: str
    event: str
    invalid: int = 0
    reliable: bool = True
    notes: tuple[str, ...] = ()
    failures: Samples | None = None

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The confidence interval `(low, high)`."""
        return self._interval(arguments.between("level", level, 0, 1))

    def _interval(self, level: float) -> tuple[float, float]:
        return log_interval(self.probability, self.cov, level)

    def details(self) -> dict[str, float | int | str | bool]:
        """The estimator's own diagnostics, as one value a name."""
        return {}

    def charts(self) -> list[Any]:
        """The estimator's diagnostic charts, as HoloViews objects."""
        from ucqlab.plots import estimates

        return [estimates.comparison({self.method: self})]

    def plot(self) -> "Figure":
        """The `charts` as a Matplotlib figure: it shows in a notebook, and has `savefig`."""
        from ucqlab.plots import estimates

        return estimates.figure(self.charts(), self._finding())

    def to_frame(self) -> "pd.DataFrame":
        """One row, with the 95% interval and the `details`. `pd.concat` compares several."""
        import pandas as pd

        low, high = self.interval()
        row = {
            "method": self.method,
            "event": self.event,
            "probability": self.probability,
            "low": low,
            "high": high,
            "cov": self.cov,
            "calls": self.calls,
            "invalid": self.invalid,
            "reliable": self.reliable,
        }
        return pd.DataFrame([row | self.details()])

    def _finding(self) -> str:
        low, high = self.interval()
        if self.probability == 0:
            return f"No failure found: P({self.event}) < {high:.3g} with 95% confidence"
        return (
            f"P({self.event}) = {self.probability:.3g}, 95% interval [{low:.3g}, {high:.3g}], "
            f"cov {self.cov:.2g}"
        )

    def __repr__(self) -> str:
        warning = () if self.reliable else ("This estimate is unreliable.",)
        return "\n".join(
            [self._finding(), f"{self.method}, {self.calls:,} model runs", *warning, *self.notes]
        )

    def _repr_html_(self) -> str:
        finding, *rest = html.escape(repr(self)).splitlines()
        colour = "#0072B2" if self.reliable else "#D55E00"
        return (
            f'<div style="border-left: 4px solid {colour}; padding: 4px 10px">'
            f"<b>{finding}</b><br>{'<br>'.join(rest)}</div>"
        )
