from .curves import SimulatedCurves as SimulatedCurves
from .curves import simulate_curves as simulate_curves
from .planets import Planet as Planet
from .scenario import Scenario as Scenario
