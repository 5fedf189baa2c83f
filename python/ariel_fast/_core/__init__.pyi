from __future__ import annotations
from . import runtime
from . import calibration
from . import kernels
from . import published
from . import bayes
from . import transit
from . import simulation
from . import engine
from . import series
__all__: list[str] = ['bayes', 'calibration', 'engine', 'kernels', 'published', 'runtime', 'series', 'simulation', 'transit']
