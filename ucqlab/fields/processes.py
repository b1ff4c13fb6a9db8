"""The Ornstein-Uhlenbeck process: a random field in time (Green 2018, section 3.2.1)."""

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.fields.field import Field
from ucqlab.fields.markov import Markov


class OrnsteinUhlenbeck(Field):
    """Paths of dx = rate (mean - x) dt + volatility dW at increasing `times`.

    A path has the value `start` at the first time or, without one, is drawn from the long-run
    distribution, N(mean, volatility² / (2 rate)). The default steps are exact at any spacing;
    `scheme="euler"` takes Euler-Maruyama steps.
    """

    def __init__(
        self,
        times: ArrayLike,
        *,
        rate: float = 1.0,
        mean: float = 0.0,
        volatility: float = 1.0,
        start: float | None = None,
        scheme: str = "exact",
    ) -> None:
        arguments.choice("scheme", scheme, ["exact", "euler"])
        self.times = arguments.finite("times", times).copy()
        if self.times.ndim != 1 or self.times.size < 2 or np.diff(self.times).min() <= 0:
            raise ValueError("times must be two or more numbers, in increasing order.")
        self.shape = self.times.shape
        rate, mean = arguments.positive("rate", rate), arguments.number("mean", mean)
        long_run = arguments.positive("volatility", volatility) / np.sqrt(2 * rate)
        steps = rate * np.diff(self.times)
        if scheme == "exact":
            carry, fresh = np.exp(-steps), long_run * np.sqrt(-np.expm1(-2 * steps))
        elif steps.max() < 2:
            carry, fresh = 1 - steps, long_run * np.sqrt(2 * steps)
        else:
            raise ValueError(
                f"Euler steps grow without limit unless they are under 2 / rate = {2 / rate:g}. "
                "Use closer times, or scheme='exact'."
            )
        offset = 0.0 if start is None else arguments.number("start", start) - mean
        self._centre = mean + offset * np.append(1, carry.cumprod())
        fresh = np.append(long_run if start is None else 0, fresh)
        self._recursion = Markov(np.append(0, carry), fresh, np.arange(len(fresh)))

    @property
    def dimension(self) -> int:
        return self._recursion.dimension

    def _values(self, normals: Floats) -> Floats:
        return np.asarray(self._recursion.apply(normals) + self._centre)
