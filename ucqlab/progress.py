"""The one progress bar."""

import sys
from typing import Never

from tqdm import tqdm


def progress(description: str, total: int | None, unit: str = "runs") -> "tqdm[Never]":
    """A bar that appears after two seconds and clears itself. Use it in a `with` block.

    It is plain text, so it works in a terminal, a notebook and a log alike. The environment
    variable `TQDM_DISABLE=1` hides it.
    """
    return tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        unit_scale=total is None or total >= 10_000,
        delay=2,
        mininterval=0.5,
        leave=False,
        # A notebook paints stderr red, like a warning.
        file=sys.stdout if "ipykernel" in sys.modules else sys.stderr,
    )
