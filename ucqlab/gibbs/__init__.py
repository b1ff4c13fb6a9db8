"""Solving an equation as inference: a residual becomes a probability (Green 2018, chapter 6)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
