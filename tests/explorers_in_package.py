"""Every explorer, found by looking, so that a new one is tested without being listed."""

import importlib
import inspect
import pkgutil

import ucqlab.explorers
from ucqlab.explorers.base import Explorer


def _defined_in(module):
    return [
        member
        for _, member in inspect.getmembers(module, inspect.isclass)
        if issubclass(member, Explorer)
        and member.__module__ == module.__name__
        and "title" in vars(member)
    ]


EXPLORERS = [
    explorer
    for module in pkgutil.iter_modules(ucqlab.explorers.__path__, "ucqlab.explorers.")
    for explorer in _defined_in(importlib.import_module(module.name))
]
