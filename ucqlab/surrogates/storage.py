"""Surrogates and checkpoints on disk: safetensors files with a format version."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ucqlab.files import write_whole

VERSION = "1"


def write(path: Path, kind: str, arrays: Mapping[str, Any], description: str) -> None:
    """Replace the file in one step, so that an interruption leaves the old one whole."""
    metadata = {"format": f"ucqlab {kind}", "version": VERSION, "description": description}
    content = save({name: np.ascontiguousarray(each) for name, each in arrays.items()}, metadata)
    write_whole(path.expanduser(), content)


def read(path: Path, kind: str) -> tuple[dict[str, Any], str]:
    """The arrays and the description that `write` was given."""
    try:
        with safe_open(path.expanduser(), "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != f"ucqlab {kind}":
                raise ValueError(f"{path} is not a ucqlab {kind}.")
            if metadata.get("version") != VERSION:
                raise ValueError(
                    f"{path} has format version {metadata.get('version')}, and this ucqlab reads "
                    f"version {VERSION}. Upgrade ucqlab."
                )
            return {name: file.get_tensor(name) for name in file.keys()}, metadata["description"]  # noqa: SIM118
    except SafetensorError as error:
        raise ValueError(f"{path} is not a ucqlab {kind}, or is cut short: {error}") from None
