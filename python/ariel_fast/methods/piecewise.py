"""The piecewise fit of greySnow's 4th place in the 2024 Ariel Data Challenge."""

from dataclasses import dataclass

from ariel_fast.methods.flat_transit import ChannelDepths
from ariel_fast.methods.sides import Sides
from ariel_fast.methods.smoothing import SmoothedMethod
from ariel_fast.methods.visit import Visit


@dataclass(frozen=True, eq=False, kw_only=True)
class Piecewise(SmoothedMethod):
    """A quadratic and a step across each ramp, in every channel."""

    name = "piecewise"

    def _measure(self, visit: Visit) -> ChannelDepths:
        sides = Sides.of(visit)
        fits = [sides.fit(visit, number, 2) for number in (0, 1)]
        depths = [fit.amounts[-1] / fit.amounts[0] for fit in fits]
        return sides.blend(depths, [fit.variance for fit in fits])
