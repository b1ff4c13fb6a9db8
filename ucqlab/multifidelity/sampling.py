"""Sample the cheap model, directly or by subset simulation, and remember each sample's inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers, Seed
from ucqlab.evaluation import Event, LimitState
from ucqlab.model import Model, StandardNormal, batch_size
from ucqlab.multifidelity.population import Population, cheap_outputs
from ucqlab.normals import standard_normal
from ucqlab.progress import progress
from ucqlab.reliability.levels import subset_levels

type Sampling = Literal["auto", "direct", "subset"]
type CheapModels = Model | Sequence[Model]

_MOST_LEVELS = 10
_KEPT_A_LEVEL = 1000


@dataclass(frozen=True)
class CheapRuns:
    """Runs of the cheap models, any `repeatable` one of which the expensive model can repeat.

    Attributes:
        models: The cheap models.
        population: Their outputs.
        calls: The number of inputs that they were run on.
        repeatable: The samples whose inputs can be had again.
        normals: Gives the `(n, dimension)` inputs of `(n,)` rows of `repeatable`.
    """

    models: tuple[Model, ...]
    population: Population
    calls: int
    repeatable: Population
    normals: Callable[[Integers], Floats]

    @property
    def values(self) -> Floats:
        """`(n, k)` the cheap outputs."""
        return self.population.values


def as_models(cheap: CheapModels) -> tuple[Model, ...]:
    """One model or several on the same inputs, as a tuple."""
    models = tuple(cheap) if isinstance(cheap, list | tuple) else (cheap,)
    for model in models or (cheap,):
        if not isinstance(model, Model):
            raise TypeError(
                "cheap must be a uq.Model or a list of them; wrap a function as "
                "uq.Model(g, x=its_input). For arrays of outputs use uq.fit_multifidelity."
            )
        require_same_inputs(models[0], model)
    return models


def require_same_inputs(first: Model, second: Model) -> None:
    """Refuse models that would read one z as different inputs."""
    if first.dimension != second.dimension:
        raise ValueError(
            f"The models must have the same random inputs, but one takes {first.dimension:,} "
            f"numbers and another {second.dimension:,}. Give each the fine inputs, and let a "
            "cheap model's function coarsen them."
        )
    one, other = (list(each.from_normal(np.zeros((1, each.dimension)))) for each in (first, second))
    if one != other and sorted(one) == sorted(other):
        raise ValueError(
            f"The models must list their random inputs in one order; got ({', '.join(one)}) and "
            f"({', '.join(other)})."
        )


def _outputs(models: Sequence[Model], z: Floats) -> Floats:
    outputs = np.column_stack([model.evaluate(z) for model in models])
    if not np.isfinite(outputs).all():
        raise ValueError(
            "The cheap model returned NaN or infinity. It may be wrong, but it must give a number "
            "for every input: cap it, as in model.map(lambda x: np.fmin(x, largest))."
        )
    return cheap_outputs("The cheap model's response", outputs)


def sample_cheap(cheap: CheapModels, samples: int, rng: Seed = None) -> CheapRuns:
    """Run the cheap models on `samples` independent inputs, to use for any number of estimates.

    The inputs are not stored. Each batch has its own seed, from which they can be drawn again.
    """
    models = as_models(cheap)
    samples = arguments.count("samples", samples, least=100, most=10**8)
    dimension = models[0].dimension
    step, seed = batch_size(dimension), int(arguments.generator(rng).integers(2**63))

    def batch(number: int, size: int) -> Floats:
        return standard_normal(np.random.default_rng([seed, number]), (size, dimension))

    def normals(rows: Integers) -> Floats:
        return np.array([batch(row // step, row % step + 1)[-1].copy() for row in rows])

    parts = []
    with progress("Cheap model", samples) as bar:
        for start in range(0, samples, step):
            parts.append(_outputs(models, batch(start // step, min(step, samples - start))))
            bar.update(len(parts[-1]))
    population = Population.of(np.concatenate(parts))
    return CheapRuns(models, population, samples, population, normals)


def sample_tail(
    models: tuple[Model, ...],
    predict: Callable[[Floats], Floats],
    event: Event,
    samples: int,
    rng: np.random.Generator,
) -> CheapRuns:
    """Subset simulation towards the cheap outputs from which `predict` expects the event.

    A level's samples that do not pass on describe their own slice of the distribution, so all
    levels together describe the whole of it. Each has a tenth of the `samples`.
    """
    outputs_by_score: dict[float, Floats] = {}

    def predicted(z: Floats) -> Floats:
        outputs = _outputs(models, z)
        prediction = predict(outputs)
        outputs_by_score.update(zip((event.sign * prediction).tolist(), outputs, strict=True))
        return prediction

    state = LimitState(Model(predicted, z=StandardNormal(models[0].dimension)), event)
    parts, kept = [], []
    levels = subset_levels(state, max(samples // _MOST_LEVELS, 100), 0.1, rng)
    for depth, level in enumerate(levels, start=1):
        is_last = depth == _MOST_LEVELS or level.limit == event.limit
        rows = np.flatnonzero(~level.passed | is_last)
        weights = np.full(len(rows), level.mass / len(level.score))
        values = np.array([outputs_by_score[score] for score in level.score[rows].tolist()])
        parts.append((values, weights, level.ancestor[rows]))
        few = slice(None, None, 1 + len(rows) // _KEPT_A_LEVEL)
        kept.append((values[few], weights[few] * few.step, level.z[rows[few]]))
        if is_last:
            break
    values, weights, families = map(np.concatenate, zip(*parts, strict=True))
    few_values, few_weights, z = map(np.concatenate, zip(*kept, strict=True))
    return CheapRuns(
        models,
        Population(values, weights / weights.sum(), families),
        state.calls,
        Population.of(few_values, few_weights),
        z.__getitem__,
    )
