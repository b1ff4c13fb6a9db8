"""The training loop, on PyTorch Lightning, with nothing printed, logged or left behind."""

import logging
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from torch import Tensor

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.parallel import torch_threads
from ucqlab.surrogates import backpropagation
from ucqlab.surrogates.network import Network

_LEAST_WORK_FOR_GPU = 4e6  # a GPU's smallest step takes a millisecond, and a CPU does this in one


class Stretch(NamedTuple):
    """Consecutive steps, which Lightning sees as one: its own overhead exceeds a small step's."""

    order: Integers
    rates: Floats
    done: int


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """An idle unit's running means decay into denormal numbers, which are many times slower."""
    was_flushing = np.float32(1e-30) * np.float32(1e-10) == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(bool(was_flushing))


@contextmanager
def _contained() -> Iterator[None]:
    """Silence Lightning, and put back the settings that it or we change."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            # An LSTM's weights are views of `Learner.state`, so cuDNN copies them, and says so.
            warnings.filterwarnings("ignore", "RNN module weights are not part of single")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        if on_interrupt and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_interrupt)


def step_work(network: Network, batch_size: int) -> int:
    """Parameters times samples times time steps: roughly a step's multiplications forwards."""
    return sum(each.numel() for each in network.parameters()) * network.times * batch_size


def choose_device(wanted: str | None, precision: str, work: int) -> str:
    """The `wanted` device or, by default, a GPU if there is one and the `step_work` repays it."""
    devices = ["cpu"]
    if torch.cuda.is_available():
        devices.append("cuda")
    elif torch.backends.mps.is_available() and precision == "float32":
        devices.append("mps")
    if wanted is None:
        return devices[-1] if work > _LEAST_WORK_FOR_GPU else "cpu"
    arguments.choice("device", wanted, dict.fromkeys(devices))
    return wanted


class Learner(pl.LightningModule):
    """A network, its training data and Adam's state.

    Args:
        compiled: Take the steps of `backpropagation`, which needs a dense network on a CPU, in
            place of PyTorch's automatic differentiation.

    Attributes:
        state: `(3, parameters)`: the weights, and Adam's two running means.
    """

    state: Tensor
    x: Tensor
    y: Tensor

    def __init__(
        self,
        network: Network,
        x: Tensor,
        y: Tensor,
        *,
        batch_size: int,
        weight_decay: float,
        compiled: bool,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.network = network
        self._batch_size, self._weight_decay, self._compiled = batch_size, weight_decay, compiled
        self._trained = [each for each in network.parameters() if each.requires_grad]
        sizes = [each.numel() for each in self._trained]
        # NumPy asks for huge pages, which speed up a sweep through a wide network.
        state = torch.from_numpy(np.zeros((3, sum(sizes)), x.numpy().dtype))
        state[0] = torch.nn.utils.parameters_to_vector(self._trained).detach()
        for name, tensor in {"state": state, "x": x, "y": y}.items():
            self.register_buffer(name, tensor)
        self._sizes = sizes
        self._widths = np.array(network.widths)
        self._codes = np.array([backpropagation.CODES.index(each) for each in network.activations])
        self._share_state()

    def _share_state(self) -> list[dict[str, Tensor]]:
        """Make the network's parameters views of `state`; return Adam's views of it for each."""
        self._trained = [each for each in self.network.parameters() if each.requires_grad]
        moments = []
        for parameter, part in zip(
            self._trained, torch.split(self.state, self._sizes, 1), strict=True
        ):
            parameter.data, mean, square = (row.view_as(parameter) for row in part)
            moments.append({"exp_avg": mean, "exp_avg_sq": square})
        return moments

    def configure_optimizers(self) -> Any:
        moments = self._share_state()  # moving to a device has parted them
        if self._compiled:
            return None
        self._adam = torch.optim.AdamW(
            self._trained,
            betas=(backpropagation.FIRST_DECAY, backpropagation.SECOND_DECAY),
            eps=backpropagation.EPSILON,
            weight_decay=self._weight_decay,
            fused=True,
        )
        for parameter, each in zip(self._trained, moments, strict=True):
            self._adam.state[parameter] = each | {"step": torch.zeros((), device=self.device)}
        return self._adam

    def transfer_batch_to_device(self, batch: Any, *_: Any) -> Any:
        return batch

    def training_step(self, stretch: Stretch) -> None:
        with _denormals_flushed():
            loss = (
                self._compiled_steps(stretch) if self._compiled else self._autograd_steps(stretch)
            )
        self._report(stretch, loss)

    def _compiled_steps(self, stretch: Stretch) -> float:
        return backpropagation.adam_steps(
            self._widths,
            self._codes,
            self.state.numpy(),
            self.x.numpy(),
            self.y.numpy(),
            stretch.order,
            self._batch_size,
            stretch.rates,
            stretch.done,
            self._weight_decay,
        )

    def _autograd_steps(self, stretch: Stretch) -> float:
        for each in self._adam.state.values():
            each["step"].fill_(stretch.done)
        total = self.x.new_zeros(())
        batches = torch.split(torch.from_numpy(stretch.order).to(self.device), self._batch_size)
        for rows, rate in zip(batches, stretch.rates, strict=True):
            loss = 0.5 * (self.network(self.x[rows]) - self.y[rows]).square().sum()
            self._adam.zero_grad()
            (loss / len(rows)).backward()
            self._adam.param_groups[0]["lr"] = float(rate)
            self._adam.step()
            total += loss.detach()
        return float(total)

    def learn(
        self, stretches: Iterable[Stretch], report: Callable[[Stretch, float], None], device: str
    ) -> None:
        """Take the steps, and call `report` with each stretch and its summed loss."""
        self._report = report
        with torch_threads(step_work(self.network, self._batch_size)), _contained():
            trainer = pl.Trainer(
                accelerator=device,
                devices=1,
                max_epochs=1,
                barebones=True,
                # Or, inside a cluster's job, Lightning would take this for a distributed run.
                plugins=[LightningEnvironment()],
            )
            try:
                trainer.fit(self, stretches)
            except SystemExit:
                if trainer.interrupted:  # Lightning's answer to Ctrl-C would end the kernel
                    raise KeyboardInterrupt from None
                raise
            finally:
                self.cpu()
                self._share_state()
                self.trainer = self._report = None  # type: ignore[assignment]  # cycles hold memory
