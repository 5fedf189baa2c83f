"""Long instrument series: many autoregressions at once, and the time left in a cycle."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
