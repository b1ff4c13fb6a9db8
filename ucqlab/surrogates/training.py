"""One network's training, which can be advanced, looked at, saved and resumed."""

import dataclasses
import hashlib
import json
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.progress import progress
from ucqlab.surrogates import storage
from ucqlab.surrogates.architecture import Architecture
from ucqlab.surrogates.data import Layout, Scaling, spread_of
from ucqlab.surrogates.loop import Learner, Stretch, choose_device, step_work
from ucqlab.surrogates.recipes import Recipe
from ucqlab.surrogates.surrogate import Surrogate, build

_FEWEST_SAMPLES = 10
_WORK_PER_STRETCH = 2e9  # parameters times samples: about 0.2 s, the longest wait for Ctrl-C
_LARGEST_COMPILED_BATCH = 256
_SECONDS_BETWEEN_CHECKPOINTS = 2
_TRAINING_PER_SAVING = 50


def _completed(recipe: Recipe, samples: int) -> Recipe:
    """The recipe with a batch size and epochs that suit this many training samples."""
    batch_size = min(recipe.batch_size or int(np.clip(samples // 32, 16, 256)), samples)
    steps = 6000 * max(1, samples / 1000) ** 0.5
    epochs = recipe.epochs or math.ceil(steps / math.ceil(samples / batch_size))
    return recipe.changed(batch_size=batch_size, epochs=epochs)


class Training:
    """A network on its way to being a `Surrogate`. The arguments are those of `fit_surrogate`.

    Attributes:
        recipe: The recipe, with any default batch size and epochs filled in.
        device: Where it trains: "cpu", "cuda" or "mps".
        epochs: The number of epochs in the whole training.
        losses: The training and validation loss of each epoch so far.
        loss_of_the_mean: The training loss of a network that always returns the mean.
    """

    def __init__(
        self,
        x: Any,
        y: ArrayLike,
        recipe: Recipe,
        *,
        rng: Seed = None,
        checkpoint: str | os.PathLike[str] | None = None,
        device: str | None = None,
    ) -> None:
        self._layout = Layout.of(x)
        self._x, y = np.hstack(self._layout.columns(x)), arguments.finite("y", y)
        if y.shape[:1] != (len(self._x),) or not y.size or len(y) < _FEWEST_SAMPLES:
            raise ValueError(
                f"x and y must have one row a sample, and at least {_FEWEST_SAMPLES} samples; "
                f"x has {len(self._x):,} rows and y has shape {y.shape}."
            )
        self._shape, self._y = y.shape[1:], y.reshape(len(y), -1)
        held = min(max(2, round(recipe.held_out * len(y))), len(y) - 2) if recipe.held_out else 0
        self.recipe = recipe = _completed(recipe, len(y) - held)
        self.epochs, self._batch_size = recipe.epochs or 0, recipe.batch_size or 0
        self._network = build(recipe, self._layout.width, self._shape, copies=7)
        self._work = step_work(self._network, self._batch_size)
        self.device = choose_device(device, recipe.precision, self._work)

        self._seed = int(arguments.generator(rng).integers(2**62))
        self._checkpoint = None if checkpoint is None else Path(checkpoint).expanduser()
        resumed = self._read_checkpoint(any_seed=rng is None)
        shuffled = np.random.default_rng(self._seed).permutation(len(y))
        validation, self._test, train = np.split(shuffled, [math.ceil(held / 3), held])
        self._scaling = (
            Scaling.fit(self._x[train], self._y[train])
            if recipe.standardise
            else Scaling.identity(self._x.shape[1], self._y.shape[1])
        )
        self._network.initialise(self._seed, scattered=recipe.standardise)
        self._validation = self._tensors(validation)
        is_dense = not Architecture(recipe.architecture).is_recurrent
        self._learner = Learner(
            self._network,
            *self._tensors(train),
            batch_size=self._batch_size,
            weight_decay=recipe.weight_decay,
            compiled=is_dense
            and self.device == "cpu"
            and self._batch_size <= _LARGEST_COMPILED_BATCH,
        )
        self._samples = len(train)
        self._steps_per_epoch = math.ceil(self._samples / self._batch_size)
        self.loss_of_the_mean = 0.5 * float(self._learner.y.var(dim=0, correction=0).sum())
        self._untrained_loss = max(self._training_loss(), self.loss_of_the_mean)
        self.losses: list[tuple[float, float]] = []
        self._best, self._best_loss = torch.empty(0), math.inf
        self._seconds = 0.0
        self._has_failed = False
        if resumed:
            self._learner.state.copy_(torch.from_numpy(resumed["state"]))
            self.losses = [(a, b) for a, b in resumed["losses"].tolist()]
            self._best, self._seconds = torch.from_numpy(resumed["best"]), resumed["seconds"].item()
            self._best_loss = min(
                (b for _, b in self.losses if not math.isnan(b)), default=math.inf
            )

    def _tensors(self, rows: Any) -> tuple[torch.Tensor, torch.Tensor]:
        scaled = self._scaling.inputs(self._x[rows])
        x, y = map(torch.from_numpy, (scaled, self._scaling.targets(self._y[rows])))
        return x.to(self._network.dtype).contiguous(), y.to(self._network.dtype).contiguous()

    def _loss(self, x: torch.Tensor, y: torch.Tensor) -> float:
        if not len(x):
            return math.nan
        device = self._learner.device
        return (
            0.5
            * float((self._network.evaluate(x.to(device)) - y.to(device)).square().sum())
            / len(x)
        )

    def _training_loss(self) -> float:
        """The loss as the weights stand, on a few batches."""
        some = slice(0, 10 * self._batch_size)
        return self._loss(self._learner.x[some], self._learner.y[some])

    def _read_checkpoint(self, *, any_seed: bool) -> dict[str, Any]:
        if self._checkpoint is None:
            return {}
        digest = hashlib.sha256(repr((self.recipe, self._layout, self._shape)).encode())
        for array in (self._x, self._y):
            # In single precision, so that the last digits of a solver may differ on another day.
            digest.update(array.astype(np.float32).tobytes())
        self._digest = digest.hexdigest()
        if not self._checkpoint.exists():
            return {}
        arrays, text = storage.read(self._checkpoint, "checkpoint")
        digest_then, seed = json.loads(text)
        if digest_then != self._digest or not (any_seed or seed == self._seed):
            raise ValueError(
                f"{self._checkpoint} is the checkpoint of a training with other data, settings or "
                "rng. Give another file name, or delete it to start again."
            )
        self._seed = seed
        return arrays

    def _write_checkpoint(self, path: Path) -> None:
        started = time.perf_counter()
        arrays = {
            "state": self._learner.state.cpu().numpy(),
            "best": self._best.numpy(),
            "losses": np.array(self.losses),
            "seconds": np.array([self._seconds]),
        }
        storage.write(path, "checkpoint", arrays, json.dumps([self._digest, self._seed]))
        self._clock = time.perf_counter()
        wait = max(_SECONDS_BETWEEN_CHECKPOINTS, _TRAINING_PER_SAVING * (self._clock - started))
        self._checkpoint_due = self._clock + wait

    @property
    def is_finished(self) -> bool:
        return len(self.losses) == self.epochs

    def _stretches(self, epochs: range) -> Iterator[Stretch]:
        per_epoch, size = self._steps_per_epoch, self._batch_size
        length = max(1, int(_WORK_PER_STRETCH / self._work))
        for epoch in epochs:
            order = np.random.default_rng([self._seed, epoch + 1]).permutation(self._samples)
            done = epoch * per_epoch
            rates = self.recipe.rates(np.arange(done, done + per_epoch), self.epochs * per_epoch)
            for first in range(0, per_epoch, length):
                last = first + length
                yield Stretch(order[first * size : last * size], rates[first:last], done + first)

    def _diverged(self) -> ValueError:
        return ValueError(
            f"Training diverged: in epoch {len(self.losses) + (not self.is_finished):,} the loss "
            "is above that of the untrained network, or not finite. Lower the learning rate"
            + ("." if self.recipe.standardise else ", or standardise the data.")
        )

    def _end_epoch(self, loss: float) -> None:
        validation = self._loss(*self._validation)
        self.losses.append((loss, validation))
        if validation < self._best_loss:
            self._best, self._best_loss = self._learner.state[0].to("cpu", copy=True), validation
        now = time.perf_counter()
        self._seconds, self._clock = self._seconds + now - self._clock, now
        if self.is_finished and not self._training_loss() <= 2 * self._untrained_loss:
            raise self._diverged()
        if self._checkpoint and (self.is_finished or now >= self._checkpoint_due):
            self._write_checkpoint(self._checkpoint)

    def advance(self, epochs: int | None = None) -> None:
        """Train for some more epochs, or to the end. Pausing does not change the result."""
        if self._has_failed:
            raise ValueError("This training was interrupted or diverged. Start a new one.")
        left = self.epochs - len(self.losses)
        wanted = left if epochs is None else min(left, arguments.count("epochs", epochs))
        if not wanted:
            return
        summed = 0.0

        def report(stretch: Stretch, loss: float) -> None:
            nonlocal summed
            if not math.isfinite(loss):
                raise self._diverged()
            summed += loss
            if (stretch.done + len(stretch.rates)) % self._steps_per_epoch == 0:
                self._end_epoch(summed / self._samples)
                summed = 0.0
            bar.update(len(stretch.rates))

        self._has_failed = True
        self._checkpoint_due = self._clock = time.perf_counter()
        with progress("Training", wanted * self._steps_per_epoch, "steps") as bar:
            upcoming = range(len(self.losses), len(self.losses) + wanted)
            self._learner.learn(self._stretches(upcoming), report, self.device)
        self._has_failed = False

    def surrogate(self) -> Surrogate:
        """The network as it stands or, if samples are held out, at its best epoch so far."""
        if self._has_failed:
            raise ValueError("This training was interrupted or diverged, so it has no result.")
        network = build(self.recipe, self._layout.width, self._shape)
        network.load_state_dict(self._network.state_dict())
        if len(self._best):
            trained = [each for each in network.parameters() if each.requires_grad]
            torch.nn.utils.vector_to_parameters(self._best.clone(), trained)
        losses = np.reshape(self.losses, (-1, 2))
        held_out = np.empty((2, 0, self._y.shape[1]))
        parts = self.recipe, self._layout, self._shape, self._scaling, network, losses
        surrogate = Surrogate(*parts, held_out, math.nan, self._seconds)
        if not len(self._test):
            return surrogate
        truth, predicted = self._y[self._test], surrogate.predict_rows(self._x[self._test])
        error = _relative_error(predicted - truth, spread_of(self._y))
        return dataclasses.replace(surrogate, held_out=np.array([truth, predicted]), error=error)


def _relative_error(misses: Floats, spread: Floats) -> float:
    varies = spread > 0
    return (
        float(np.sqrt(np.mean((misses[:, varies] / spread[varies]) ** 2))) if varies.any() else 0.0
    )
