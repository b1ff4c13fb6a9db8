"""Chapter 5's cells: each is one network trained on one number of samples.

At the thesis's settings a cell takes from a minute to hours. So a lesson runs the cells that it is
told to in full and the rest reduced, and reads back the full cells that have been recorded.
"""

import dataclasses
import re
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ucqlab import arguments
from ucqlab.course.lesson import Lesson
from ucqlab.progress import LONG_RUN
from ucqlab.surrogates.recipes import PRESETS, Recipe

type Key = tuple[str, int]
type Experiment = Callable[[Recipe, int, int, list[int], Path | None], Mapping[str, Any]]
"""From a recipe, the training samples, the runs, a seed and a checkpoint, to numbers and arrays."""


@dataclasses.dataclass(frozen=True)
class Cell:
    """What an experiment returned, and the `settings` that it ran at, in words."""

    results: Mapping[str, Any]
    settings: str
    is_full: bool

    def __getitem__(self, name: str) -> Any:
        return np.asarray(self.results[name])[()]


def _selected(full: str, keys: Sequence[Key]) -> list[Key]:
    """The cells named by text such as "none", "all", "1000" or "tanh-1000, tanh-5000"."""
    names: dict[str, set[Key]] = {"none": set(), "all": set(keys)}
    for key in keys:
        for name in (key[0], str(key[1]), f"{key[0]}-{key[1]}"):
            names.setdefault(name, set()).add(key)
    chosen: set[Key] = set()
    for word in re.findall(r"[^,\s]+", full):
        arguments.choice("Each word of full", word, names)
        chosen |= names[word]
    return sorted(chosen, key=lambda key: (key[1], keys.index(key)))


def _rounded(results: Mapping[str, Any]) -> dict[str, Any]:
    """To five figures, which keeps a record small."""
    to_five = np.vectorize(lambda value: float(f"{value:.5g}"))
    return {name: to_five(value) for name, value in results.items()}


def _seconds_per_sample(recipe: Recipe, inputs: int, outputs: int) -> float:
    """The time for one sample in one epoch, from a second or so of training on noise."""
    from ucqlab.surrogates.training import Training

    rng, samples = np.random.default_rng(0), 10
    x, y = rng.random((samples, inputs)), rng.random((samples, outputs))
    training = Training(x, y, recipe.changed(epochs=10**6, learning_rate=[1e-7]), rng=0)
    training.advance(1)
    epochs, seconds = 1, 0.0
    while seconds < 0.5:
        epochs *= 2
        started = time.perf_counter()
        training.advance(epochs)
        seconds = time.perf_counter() - started
    return seconds / (epochs * samples)


class Study:
    """The cells of one lesson.

    Args:
        lesson: The lesson.
        item: The table or figure that the cells fill.
        networks: Names in `PRESETS`.
        sizes: The numbers of training samples.
        shape: The numbers of inputs and outputs in one sample.

    Attributes:
        cells: After `run`, this run's cell for each network and size.
        recorded: The cells that an earlier run made at the thesis's settings.
    """

    def __init__(
        self,
        lesson: Lesson,
        item: str,
        networks: Sequence[str],
        sizes: Sequence[int],
        shape: tuple[int, int],
    ) -> None:
        self._lesson, self._item, self._shape = lesson, item, shape
        self.networks, self.sizes = list(networks), list(sizes)
        self._keys = [(name, size) for name in networks for size in sizes]
        self.cells: dict[Key, Cell] = {}
        self.recorded: dict[Key, Cell] = {}
        for name, size in self._keys:
            if record := lesson.recall(f"{name}-{size}"):
                self.recorded[name, size] = Cell(record["results"], record["settings"], True)

    def run(
        self,
        experiment: Experiment,
        *,
        full: str,
        precision: str,
        narrower: int,
        epochs: int,
        runs: int,
        seed: int,
        out: str | None,
    ) -> None:
        """Run the `full` cells as the thesis did, and the others `narrower` and for `epochs`.

        Under `out`, each full cell keeps a checkpoint while it trains, and then a file in
        `recorded/` that can be copied to the chapter's folder of that name.
        """
        chosen = _selected(full, self._keys)
        if chosen:
            self._announce(chosen, precision)
        staged = self._lesson.stage(experiment)
        for name, size in [*chosen, *(key for key in self._keys if key not in chosen)]:
            recipe = PRESETS[name].changed(precision=precision)
            settings, checkpoint = f"the thesis's settings, {precision}", None
            if not (is_full := (name, size) in chosen):
                recipe = recipe.narrowed(narrower).changed(epochs=epochs)
                settings = f"1/{narrower} of the widths, {epochs} epochs, {precision}"
            elif out:
                checkpoint = Path(out, "cache", f"{name}-{size}-{precision}-{seed}.checkpoint")
            results = staged(
                recipe, size, runs, [seed, zlib.crc32(name.encode()), size], checkpoint
            )
            self.cells[name, size] = Cell(results, settings, is_full)
            if checkpoint:
                name = f"{name}-{size}"
                record = {"settings": settings, "results": _rounded(results)}
                self._lesson.record(
                    name, record, seed=seed, full=name, precision=precision, runs=runs
                )
                checkpoint.unlink(missing_ok=True)

    @property
    def note(self) -> str:
        """The settings of this run's networks, for the small print of a figure."""
        names: dict[str, list[str]] = {}
        for (name, size), cell in self.cells.items():
            names.setdefault(cell.settings, []).append(f"{name}-{size}")
        commonest = max(names, key=lambda settings: len(names[settings]))
        others = [f"{', '.join(names[each])}: {each}" for each in names if each != commonest]
        return "; ".join([f"This run's networks: {commonest}", *others]) + "."

    def fullest(self, name: str, size: int) -> Cell:
        """The cell at the thesis's settings if this run or a record has it, else this run's."""
        cell = self.cells[name, size]
        return cell if cell.is_full else self.recorded.get((name, size), cell)

    def values(self, direct: Sequence[float]) -> dict[str, float]:
        """This run's density errors, with the `direct` ones, named as the table's quantities."""
        errors = {f"direct-{n}": error for n, error in zip(self.sizes, direct, strict=True)}
        return errors | {f"{name}-{n}": cell["error"] for (name, n), cell in self.cells.items()}

    def trends(self, monte_carlo: Mapping[str, Sequence[float]]) -> dict[str, dict[str, Any]]:
        """Rows of density errors by size: as published, from this run, and as recorded."""
        published = self._lesson.published(self._item)
        labels = {"Monte Carlo": "direct"} | {name: name for name in self.networks}
        groups: dict[str, dict[str, Any]] = {
            "As published": {
                label: [published[f"{name}-{n}"] for n in self.sizes]
                for label, name in labels.items()
            }
        }
        sources = {"This run": self.cells, "Recorded, at the thesis's settings": self.recorded}
        for title, cells in sources.items():
            if cells:
                groups[title] = {f"Monte Carlo, {k}": row for k, row in monte_carlo.items()} | {
                    name: [
                        cells[name, n]["error"] if (name, n) in cells else np.nan
                        for n in self.sizes
                    ]
                    for name in self.networks
                }
        return groups

    def table(self, monte_carlo: Mapping[str, Sequence[float]]) -> pd.DataFrame:
        """The density errors beside the published ones, under the given rows for Monte Carlo."""
        published = self._lesson.published(self._item)

        def printed(name: str) -> list[str]:
            return ["as published", *(f"{published[f'{name}-{n}']:.3f}" for n in self.sizes)]

        def marked(cells: Sequence[Cell]) -> list[str]:
            return [f"{cell['error']:.3f}{'' if cell.is_full else ' †'}" for cell in cells]

        rows = [["Monte Carlo", *printed("direct")]]
        rows += [["", label, *(f"{e:.3f}" for e in row)] for label, row in monte_carlo.items()]
        for name in self.networks:
            rows.append([name, *printed(name)])
            rows.append(["", "this run", *marked([self.cells[name, n] for n in self.sizes])])
            fullest = [self.fullest(name, n) for n in self.sizes]
            if stored := {
                c.settings for c in fullest if any(c is r for r in self.recorded.values())
            }:
                label = f"recorded at {' or '.join(sorted(stored))}"
                rest = "" if all(cell.is_full for cell in fullest) else "; † from this run"
                rows.append(["", label + rest, *marked(fullest)])
        return pd.DataFrame(rows, columns=["Method", "Source", *(f"N = {n:,}" for n in self.sizes)])

    def _announce(self, chosen: Sequence[Key], precision: str) -> None:
        seconds = 0.0
        for name in {name for name, _ in chosen}:
            recipe = PRESETS[name].changed(precision=precision)
            samples = sum(size for each, size in chosen if each == name)
            seconds += samples * (recipe.epochs or 0) * _seconds_per_sample(recipe, *self._shape)
        print(
            f"{LONG_RUN}training {len(chosen)} network(s) at the thesis's settings takes about "
            f"{max(1, seconds / 60):,.0f} min here, less what an earlier run has done.",
            flush=True,
        )
