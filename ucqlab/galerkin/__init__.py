"""The Galerkin method on any basis, and bases learned by a network (Green 2018, chapter 7)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
