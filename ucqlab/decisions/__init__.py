"""Reasoning and deciding with a finite set of possibilities (Green 2018, chapter 2)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
