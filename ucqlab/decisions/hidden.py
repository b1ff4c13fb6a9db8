"""Hidden Markov models (Green 2018, section 2.5.2.2).

P(x₀…x_T, e₁…e_T) = P(x₀) Π P(x_t | x_{t-1}) P(e_t | x_t). Row t of each result is time t, so row
0 is before the first observation. The recursions run on logarithms, since a state that a long
record makes very unlikely can be revived by one later observation.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers, Seed
from ucqlab.decisions.probability import probabilities

type Observations = Sequence[int | None] | Integers
"""The number of the reading at times 1, 2, ...; None or NaN where nobody looked."""
_MANY_STATES = 20


def _log(table: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(table)


def _step(table: Floats, *, best: bool = False) -> Callable[[Floats], Floats]:
    """The map from ln m to ln Σⱼ tableᵢⱼ mⱼ or, if `best`, to the largest term's logarithm."""
    logs, combine = _log(table), np.maximum if best else np.logaddexp

    def by_terms(message: Floats) -> Any:
        return combine.reduce(logs + message, 1)

    def by_product(message: Floats) -> Any:
        top = message.max(initial=-1e300)
        sums = table @ np.exp(message - top)
        if sums.min() > 1e-280:
            return np.log(sums) + top
        mixed, underflowed = _log(sums) + top, sums < 1e-280
        mixed[underflowed] = combine.reduce(logs[underflowed] + message, 1)
        return mixed

    return by_terms if best or len(table) < _MANY_STATES else by_product


class HiddenMarkovModel:
    """A state that changes at random, seen through an imperfect sensor.

    Args:
        initial: P(x₀), `(states,)`.
        transition: P(next | state), `(states, states)`.
        sensor: P(reading | state), `(states, readings)`.
    """

    def __init__(self, initial: ArrayLike, transition: ArrayLike, sensor: ArrayLike) -> None:
        self.initial = probabilities("initial", initial, states=None)
        states = len(self.initial)
        self.transition = probabilities("transition", transition, states=states, next_states=states)
        self.sensor = probabilities("sensor", sensor, states=states, readings=None)

    def _log_likelihoods(self, observations: Observations) -> Floats:
        """ln P(e_t | x_t), `(T, states)`."""
        readings = arguments.floats("observations", cast(ArrayLike, observations))
        kinds, missing = self.sensor.shape[1], np.isnan(readings)
        if readings.ndim != 1 or not np.isin(readings[~missing], range(kinds)).all():
            raise ValueError(
                f"observations must be a flat list of readings from 0 to {kinds - 1}, with None "
                "where there was none."
            )
        table = np.vstack([_log(self.sensor.T), np.zeros(len(self.initial))])
        return np.asarray(table[np.where(missing, kinds, readings).astype(int)])

    def _forward(self, likelihoods: Floats, *, best: bool = False) -> Floats:
        """ln P(x_t, e₁…e_t); if `best`, that of the best single history to each x_t."""
        move = _step(self.transition.T, best=best)
        messages = np.vstack([_log(self.initial), likelihoods])
        for earlier, later in pairwise(messages):
            later += move(earlier)
        if (impossible := np.isneginf(messages).all(axis=1)).any():
            raise ValueError(
                f"The observation at time {impossible.argmax()} has probability zero, given the "
                "model and the observations before it."
            )
        return messages

    def filter(self, observations: Observations) -> Floats:
        """P(x_t | e₁…e_t), `(T + 1, states)`: what was known at each time."""
        return np.asarray(special.softmax(self._forward(self._log_likelihoods(observations)), 1))

    def predict(self, observations: Observations, steps: int) -> Floats:
        """P(x_{T+k} | e₁…e_T) for k = 0…steps, `(steps + 1, states)`."""
        beliefs = [self.filter(observations)[-1]]
        for _ in range(arguments.count("steps", steps, most=10**7)):
            beliefs.append(beliefs[-1] @ self.transition)
        return np.array(beliefs)

    def smooth(self, observations: Observations) -> Floats:
        """P(x_t | e₁…e_T), `(T + 1, states)`: each time with hindsight (forward-backward)."""
        likelihoods = self._log_likelihoods(observations)
        messages, move = self._forward(likelihoods), _step(self.transition)
        backward = [np.zeros(len(self.initial))]
        for likelihood in likelihoods[::-1]:
            backward.append(move(likelihood + backward[-1]))
        return np.asarray(special.softmax(messages + backward[::-1], axis=1))

    def most_likely(self, observations: Observations) -> Integers:
        """The single most probable history x₀…x_T, by Viterbi's algorithm."""
        best = self._forward(self._log_likelihoods(observations), best=True)
        moves, history = _log(self.transition), [best[-1].argmax()]
        for earlier in best[-2::-1]:
            history.append((earlier + moves[:, history[-1]]).argmax())
        return np.array(history[::-1])

    def sample(self, steps: int, rng: Seed = None) -> tuple[Integers, Integers]:
        """A true history `(steps + 1,)` and its readings `(steps,)`."""
        rng = arguments.generator(rng)
        (states, kinds), readings = self.sensor.shape, []
        history = [rng.choice(states, p=self.initial)]
        for _ in range(arguments.count("steps", steps, most=10**7)):
            history.append(rng.choice(states, p=self.transition[history[-1]]))
            readings.append(rng.choice(kinds, p=self.sensor[history[-1]]))
        return np.array(history), np.array(readings)
