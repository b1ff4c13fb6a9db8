"""A model as an estimator sees it: one score a run, a failure event, and a rule for NaN."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats
from ucqlab.estimate import Samples
from ucqlab.model import Model, describe

type Invalid = Literal["raise", "count_as_failure", "discard"]


class Event:
    """Failure: y > `above`, or y ≤ `below`.

    Estimators work with the score, which is y or -y so that it rises towards failure. The event
    is then always score > `limit`.
    """

    def __init__(self, above: float | None = None, below: float | None = None) -> None:
        if (above is None) == (below is None):
            raise TypeError(
                "Give exactly one of above= (y > threshold) and below= (y ≤ threshold)."
            )
        if below is None:
            self.sign, self.threshold = 1.0, arguments.number("above", above)
            self.limit = self.threshold
        else:
            self.sign, self.threshold = -1.0, arguments.number("below", below)
            self.limit = float(np.nextafter(-self.threshold, -np.inf))

    def occurs(self, score: Floats) -> Booleans:
        """Which scores are failures; NaN is not."""
        return score > self.limit

    def __str__(self) -> str:
        return f"y {'>' if self.sign > 0 else '≤'} {self.threshold:g}"


def events(above: ArrayLike | None, below: ArrayLike | None) -> tuple[list[Event], bool]:
    """The events for one threshold or a list of them, and whether it was a list."""
    thresholds = {
        name: arguments.finite(name, value)
        for name, value in {"above": above, "below": below}.items()
        if value is not None
    }
    if len(thresholds) != 1:
        raise TypeError("Give exactly one of above= (y > threshold) and below= (y ≤ threshold).")
    ((side, values),) = thresholds.items()
    if values.ndim > 1 or values.size == 0:
        raise ValueError(f"{side} must be one threshold or a flat list; got shape {values.shape}.")
    return [Event(**{side: value}) for value in values.ravel()], values.ndim == 1


class LimitState:
    """Runs a model for one estimate, and counts the runs and the NaN among them."""

    def __init__(self, model: Model, event: Event, invalid: Invalid = "raise") -> None:
        if not isinstance(model, Model):
            raise TypeError(
                "model must be a uq.Model; wrap a function as uq.Model(g, x=its_input)."
            )
        arguments.choice("invalid", invalid, Invalid)
        self.model, self.event, self.policy = model, event, invalid
        self.calls = 0
        self.invalid = 0

    def score(self, z: Floats, excused: Booleans | bool = False) -> Floats:
        """The scores `(n,)` of `(n, dimension)` normals.

        A NaN response raises, scores +∞ when it counts as a failure, or stays NaN for the
        estimator to discard. Runs that are `excused`, as too unlikely to matter, do not raise.
        """
        score = self.model.evaluate(z)
        if score.ndim != 1:
            raise ValueError(
                f"An estimator needs one number a sample, shape ({len(z)},), and the model "
                f"returned {score.shape}. Pick one with model.map(lambda y: y[:, 0])."
            )
        score *= self.event.sign
        self.calls += len(z)
        missing = np.isnan(score)
        if missing.any():
            self.invalid += int(missing.sum())
            if self.policy == "raise" and (counted := missing & ~np.asarray(excused)).any():
                raise ValueError(self.nan_message(z[counted.argmax()]))
            if self.policy == "count_as_failure":
                score[missing] = np.inf
        return score

    def nan_message(self, z: Floats) -> str:
        """What to tell the user of a NaN at the `(dimension,)` normals."""
        inputs = describe({name: each[0] for name, each in self.model.from_normal(z[None]).items()})
        return (
            f"The model returned NaN in {self.invalid:,} of {self.calls:,} runs. Mend the model or "
            'its inputs, or pass invalid="count_as_failure" (the safe side) or invalid="discard". '
            f"One such input: {inputs}"
        )

    def samples(self, z: Floats, score: Floats) -> Samples:
        """Runs in physical units. A NaN that counted as a failure has an infinite response."""
        if len(z) == 0:
            return Samples({}, score, z)
        return Samples(self.model.from_normal(z), self.event.sign * score, z)

    def notes(self) -> tuple[str, ...]:
        """What became of the NaN, if there were any."""
        if not self.invalid:
            return ()
        fate = {
            "discard": "were discarded",
            "count_as_failure": "count as failures",
            "raise": "were set aside, since they only probed far out in the tails",
        }[self.policy]
        return (f"{self.invalid:,} runs returned NaN and {fate}.",)

    def require_valid(self, valid: int) -> None:
        """Refuse to estimate from no valid run."""
        if valid == 0:
            raise ValueError(f"All {self.calls:,} runs returned NaN, so there is nothing to count.")
