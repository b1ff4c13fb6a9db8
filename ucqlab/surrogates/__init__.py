"""Neural networks that stand in for a solver (Green 2018, chapter 5).

Designing a network needs no PyTorch; it is loaded when one is first trained or read from a file.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
