"""The Jupyter kernels in which notebooks run headless."""

import asyncio
import os
import signal
from contextlib import suppress
from typing import Any

import zmq
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.channels import AsyncZMQSocketChannel
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager


class _Shell(AsyncZMQSocketChannel):
    """A channel that does not miss a reply that arrives just before it sends.

    nbclient answers an output widget on the socket where it awaits the cell's reply. Sending uses
    up the socket's one wake-up, so the notebook would hang; reading its events wakes it again.
    """

    def send(self, msg: dict[str, Any]) -> None:
        super().send(msg)
        self.socket.get(zmq.EVENTS)


class _Client(AsyncKernelClient):
    shell_channel_class = _Shell


class Kernels:
    """Starts kernels of this interpreter, even where the user has another named python3.

    Each gets `threads` threads, if that is given.
    """

    def __init__(self, threads: int | None = None) -> None:
        started: list[AsyncKernelManager] = []
        limit = {"OMP_NUM_THREADS": str(threads)} if threads else {}

        class Manager(AsyncKernelManager):
            def __init__(self, **options: Any) -> None:
                specs = KernelSpecManager(kernel_dirs=[])
                super().__init__(kernel_spec_manager=specs, client_factory=_Client, **options)

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                await super().start_kernel(env=os.environ | limit, **options)
                started.append(self)

        self.manager, self._started = Manager, started

    def stop(self) -> None:
        """End those that are running. They are in sessions of their own, so Ctrl-C does not."""
        for manager in self._started:
            with suppress(RuntimeError, OSError):  # it has ended
                asyncio.run(manager.signal_kernel(signal.SIGTERM))
