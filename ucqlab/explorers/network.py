"""Design a network for the Poisson problem, and watch it learn."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn
import param
from scipy import stats

import ucqlab as uq
from ucqlab import plots
from ucqlab.arguments import Floats
from ucqlab.explorers.base import SlowExplorer, View
from ucqlab.mechanics.diffusion import Poisson
from ucqlab.plots import networks as pictures
from ucqlab.surrogates.architecture import Architecture
from ucqlab.surrogates.densities import density, density_error, rule_of_thumb
from ucqlab.surrogates.notation import ACTIVATIONS
from ucqlab.surrogates.recipes import PRESETS, Recipe, draw_inputs

_INPUTS, _OUTPUTS = 162, 81
_RUNS = 10_000
_GRID = np.linspace(-0.25, 0.25, 251)
_MOST_PARAMETERS = 3_000_000  # an epoch then takes seconds, and Stop has to wait for one
_SECONDS_BETWEEN_VIEWS = 0.5
_FEWEST_VIEWS = 12
_STARTS = {"A small network": "D(64,E)^2, D(O,L)", "No hidden layer": "D(O,L)"} | {
    f"Thesis: {name}": str(PRESETS[name].architecture)
    for name in ("rectified", "wide-sigmoid", "perceptron")
}


@dataclass(frozen=True)
class _Run:
    number: int
    losses: Floats
    density: Floats
    summary: str


class NetworkExplorer(SlowExplorer):
    """Type or assemble a network, train it on the Poisson problem, and watch its loss fall and its
    density approach the solver's. The last five runs stay on the charts.

    The network and the solver get the same 10,000 inputs, so a perfect network would have no error.
    """

    title = "Design a surrogate"
    action = "Train"

    architecture = param.String(_STARTS["A small network"], label="Architecture")
    spread = param.Number(1.0, bounds=(0.5, 3), step=0.1, label="Widening λ")
    samples = param.Selector(
        default=1000, objects=[50, 100, 200, 500, 1000, 2000, 5000], label="Solves N"
    )
    learning_rate = param.Selector(
        default=1e-3, objects=[1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.1, 1.0], label="Learning rate"
    )
    epochs = param.Selector(default=100, objects=[10, 30, 100, 300, 1000], label="Epochs")
    standardise = param.Boolean(False, label="Standardise the data")
    anneal = param.Boolean(False, label="Let the rate fall to zero")

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._plate = plate = Poisson()
        kernel = uq.SquaredExponential(length=0.5)
        conductivity = uq.RandomField(kernel, plate.nodes, stats.lognorm(0.25))
        source = uq.RandomField(kernel, plate.nodes)
        self._model = uq.Model(plate.at_centre, coefficient=conductivity, source=source)
        self._trial = draw_inputs(self._model, _RUNS, rng=1)
        self._truth = plate.at_centre(**self._trial)
        self._bandwidth = rule_of_thumb(self._truth)
        self._reference = density(self._truth, _GRID, self._bandwidth)
        self._runs: tuple[_Run, ...] = ()

    def _widget(self, name: str) -> Any:
        if name != "architecture":
            return super()._widget(name)
        start = pn.widgets.Select(label="Start from", options=_STARTS, width=180)
        start.link(self, value="architecture")
        units = pn.widgets.Select(
            label="Units", options=["16", "64", "256", "O", "I", "2*I"], value="64", width=75
        )
        kinds = {words: letter for letter, words in ACTIVATIONS.items()}
        kind = pn.widgets.Select(label="Activation", options=kinds, value="R", width=100)
        buttons = {
            "Add layer": lambda _: self.add_layer(units.value, kind.value),
            "Remove layer": lambda _: self.remove_layer(),
        }
        return pn.FlexBox(
            start,
            pn.widgets.TextInput.from_param(self.param.architecture, width=390),
            units,
            kind,
            *(pn.widgets.Button(label=words, on_click=act) for words, act in buttons.items()),
            align_items="flex-end",
        )

    def _buttons(self) -> list[Any]:
        return [*super()._buttons(), pn.widgets.Button(label="Clear runs", on_click=self.clear)]

    def _edit(self, drop: int, added: list[str]) -> None:
        try:
            *hidden, last = map(str, Architecture(self.architecture).layers)
            layers = [*hidden[: len(hidden) - drop], *added, last]
            self.architecture = str(Architecture(", ".join(layers)))
        except ValueError as error:
            self._refuse(error)

    def add_layer(self, units: str, activation: str) -> None:
        """Put a dense layer before the output layer."""
        self._edit(0, [f"D({units},{activation})"])

    def remove_layer(self) -> None:
        """Take away the last hidden layer."""
        self._edit(1, [])

    def clear(self, *_: object) -> None:
        """Forget the earlier runs."""
        self._runs = ()
        self._changed()

    def _say(self, words: str) -> None:
        # The pointer under a typo lines up only in a fixed-width font.
        has_pointer = words.endswith("^")
        self.summary.styles = (
            {"font-family": "monospace", "white-space": "pre-wrap"} if has_pointer else {}
        )
        super()._say(words)

    def _recipe(self) -> Recipe:
        design = Architecture(self.architecture)
        if design.is_recurrent:
            raise ValueError("This problem has no time, so it takes dense layers (D) only.")
        if (count := design.parameter_count(_INPUTS, _OUTPUTS)) > _MOST_PARAMETERS:
            raise ValueError(
                f"That is {count:,} parameters, and this page trains up to {_MOST_PARAMETERS:,}. "
                "Use narrower layers here, or uq.fit_surrogate."
            )
        return PRESETS["rectified"].changed(
            architecture=design,
            epochs=self.epochs,
            learning_rate=self.learning_rate if self.anneal else [self.learning_rate],
            standardise=self.standardise,
            spread=self.spread,
            precision="float32",
        )

    def _view(self, recipe: Recipe, runs: tuple[_Run, ...]) -> View:
        losses = [
            plots.line(
                [1, recipe.epochs or 1],
                [1, 1],
                "predicting the mean",
                colour="exact",
                dash="dashed",
                width=1,
            )
        ]
        densities = [plots.line(_GRID, self._reference, "solver", colour="exact", width=3)]
        for run in runs:
            colour = pictures.COLOURS[(run.number - 1) % len(pictures.COLOURS)]
            epochs = np.arange(1, len(run.losses) + 1)
            losses.append(plots.line(epochs, run.losses, f"run {run.number}", colour=colour))
            densities.append(plots.line(_GRID, run.density, f"run {run.number}", colour=colour))
        charts = [
            pictures.layers(Architecture(recipe.architecture), _INPUTS, _OUTPUTS),
            plots.chart(
                *losses,
                x="Epoch",
                y="Training loss, relative",
                log="y",
                ylim=(min([0.1, *(run.losses.min() for run in runs)]) / 2, 30),
            ),
            plots.chart(*densities, x="u(0.5, 0.5)", y="Probability density", ylim=(0, 12)),
        ]
        summary = "\n".join(run.summary for run in reversed(runs))
        return View(charts, summary or "Press Train. Each step takes 10 samples, as in the thesis.")

    def view(self) -> View:
        return self._view(self._recipe(), self._runs)

    def run(self) -> Generator[View]:
        recipe, samples, earlier = self._recipe(), self.samples, self._runs[-4:]
        settings = f"{recipe.architecture}; N = {samples:,}, λ = {recipe.spread:g}, "
        settings += f"rate {self.learning_rate:g}" + " falling" * self.anneal
        settings += ", standardised" * self.standardise
        from ucqlab.surrogates.training import Training  # seconds, so not on the page's thread

        x = draw_inputs(self._model, samples, spread=recipe.spread, rng=0)
        training = Training(x, self._plate.solve(**x), recipe, rng=0)
        number, stride = earlier[-1].number + 1 if earlier else 1, 1
        while not training.is_finished:
            started = time.perf_counter()
            training.advance(stride)
            in_time = _SECONDS_BETWEEN_VIEWS * stride / (time.perf_counter() - started)
            stride = max(1, int(min(in_time, 2 * stride, training.epochs / _FEWEST_VIEWS)))
            predicted = training.surrogate().predict(self._trial)[:, self._plate.centre]
            estimate = density(predicted, _GRID, self._bandwidth)
            miss = np.sqrt(np.mean((predicted - self._truth) ** 2)) / self._truth.std()
            summary = (
                f"Run {number} ({settings}), epoch {len(training.losses)} of {training.epochs}: "
                f"misses by {miss:.1%} of the standard deviation; density error "
                f"{density_error(estimate, self._reference, _GRID):.2g}."
            )
            losses = np.array(training.losses)[:, 0] / training.loss_of_the_mean
            runs = (*earlier, _Run(number, losses, estimate, summary))
            if self._wanted:  # not after Stop or Clear
                self._runs = runs
            yield self._view(recipe, runs)

    def code(self) -> str:
        recipe = self._recipe()
        return f"""\
from scipy import stats

import ucqlab as uq
from ucqlab.mechanics.diffusion import Poisson

plate, kernel = Poisson(), uq.SquaredExponential(length=0.5)
g = uq.RandomField(kernel, plate.nodes, stats.lognorm(0.25))
model = uq.Model(plate.at_centre, coefficient=g, source=uq.RandomField(kernel, plate.nodes))
x = uq.surrogates.draw_inputs(model, {self.samples}, spread={self.spread:g}, rng=0)
surrogate = uq.fit_surrogate(
    x, plate.solve(**x), architecture="{recipe.architecture}", epochs={self.epochs}, batch_size=10,
    learning_rate={recipe.learning_rate}, standardise={self.standardise},
    held_out=0, weight_decay=0, rng=0,
)
trial = uq.surrogates.draw_inputs(model, {_RUNS}, rng=1)
truth, predicted = plate.at_centre(**trial), surrogate.predict(trial)[:, plate.centre]
print(f"It misses by {{((predicted - truth) ** 2).mean() ** 0.5 / truth.std():.1%}}")"""
