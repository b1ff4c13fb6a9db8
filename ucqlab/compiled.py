"""The one way to compile a hot loop."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, cast

import numba


def _compiled_imports(module: ModuleType) -> set[ModuleType]:
    """This module and every module of the package whose compiled code it can call."""
    found = {module}
    for value in list(vars(module).values()):
        if isinstance(value, ModuleType):
            is_compiled = value.__name__.startswith("ucqlab.") and "compiled" in vars(value)
            source = value if is_compiled else module
        elif numba.extending.is_jitted(value):
            source = sys.modules[value.__module__]
        else:
            continue
        if source is not module:
            found |= _compiled_imports(source)
    return found


@cache
def _fingerprint(module_name: str) -> str:
    files = sorted(str(module.__file__) for module in _compiled_imports(sys.modules[module_name]))
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()[:8]


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with Numba: serial, without the GIL, cached on disk, dividing as NumPy does.

    Numba's own cache goes stale when a function called from another file changes. The cache is
    filed under the function's name, so the name carries a hash of those files.
    """
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    kernel = numba.njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    with suppress(RuntimeError):  # a read-only install with no home folder has nowhere to cache
        kernel.enable_caching()
    return cast(Function, kernel)
