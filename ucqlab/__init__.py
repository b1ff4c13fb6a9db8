"""Uncertainty quantification for computational mechanics.

Every random input is a map from independent standard normals, and every model takes a batch.
So any input works with any solver and any estimator.

Names load on first use; `__init__.pyi` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
