"""The steps that act on single reads."""

from dataclasses import dataclass

import numpy as np

from ariel_fast.base.errors import InputError
from ariel_fast.calibration.readout import Readout
from ariel_fast.calibration.step import Step


@dataclass(frozen=True)
class Adc(Step):
    """Turn counts into electrons: `raw / gain + offset`. Negative values are kept."""

    def on_reads(self, readout: Readout) -> None:
        readout.apply([readout.reads.offset, 1 / readout.reads.gain])


@dataclass(frozen=True)
class Linearity(Step):
    """Apply each pixel's correction polynomial to every read."""

    def on_reads(self, readout: Readout) -> None:
        readout.apply(list(readout.reads.maps.linear_corr))


@dataclass(frozen=True)
class Dark(Step):
    """Subtract the dark current gathered since the reset."""

    def on_reads(self, readout: Readout) -> None:
        early, added = readout.reads.sensor.integration
        dark = readout.reads.maps.dark
        readout.apply([-dark * early, 1], [-dark * (early + added), 1])


@dataclass(frozen=True)
class Flat(Step):
    """Divide by the flat field. A pixel where it is zero becomes bad."""

    def on_reads(self, readout: Readout) -> None:
        flat = readout.reads.maps.flat
        readout.bad |= flat == 0
        readout.apply([0, 1 / np.where(readout.bad, 1, flat)])


@dataclass(frozen=True)
class CosmicRays(Step):
    """Replace a pair that stands `sigma` above its neighbours in time by their median.

    The scatter is each pixel's own, so it includes pointing jitter.
    """

    sigma: float = 8.0

    def __post_init__(self) -> None:
        if not self.sigma > 0:
            raise InputError(f"the sigma of CosmicRays must be above 0, not {self.sigma}")

    def on_reads(self, readout: Readout) -> None:
        readout.cosmic_sigma = self.sigma


@dataclass(frozen=True)
class DropLastPair(Step):
    """Leave out the last pair, and so its bin. It is wrong when a transit outlasts the visit."""

    def on_reads(self, readout: Readout) -> None:
        readout.pairs -= 1
