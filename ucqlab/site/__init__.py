"""Site data: soundings and spreadsheets, as tables and as readings to fit."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
