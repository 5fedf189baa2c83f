"""Finding pixels that cannot be used, and filling them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ariel_fast.base.arrays import as_reals
from ariel_fast.base.errors import InputError
from ariel_fast.calibration.images import Images
from ariel_fast.calibration.readout import Readout
from ariel_fast.calibration.step import Step

_CLIPPING_ROUNDS = 5


def hot_pixels(dark: ArrayLike, sigma: float = 5.0) -> NDArray[np.bool_]:
    """Where the organisers' sigma clip of a dark map, already cropped, rejects a value."""
    values = as_reals(dark, "dark")
    kept, inside = values[np.isfinite(values)], np.zeros(values.shape, bool)
    for _ in range(_CLIPPING_ROUNDS if kept.size else 0):
        centre, reach = np.median(kept), sigma * kept.std()
        inside, kept = np.abs(values - centre) <= reach, kept[np.abs(kept - centre) <= reach]
        if not kept.size:
            break
    return ~inside


@dataclass(frozen=True)
class MaskDead(Step):
    """Mark the pixels of the dead map as bad. Later steps on the reads pass them over."""

    def on_reads(self, readout: Readout) -> None:
        readout.bad |= readout.reads.maps.dead


@dataclass(frozen=True)
class MaskHot(Step):
    """Mark the pixels whose dark current is `sigma` from the median as bad."""

    sigma: float = 5.0

    def __post_init__(self) -> None:
        if not self.sigma > 0:
            raise InputError(f"the sigma of MaskHot must be above 0, not {self.sigma}")

    def on_reads(self, readout: Readout) -> None:
        crop = readout.reads.sensor.crop
        readout.bad[crop] |= hot_pixels(readout.reads.maps.dark[crop], self.sigma)


@dataclass(frozen=True)
class MaskSaturated(Step):
    """Mark saturated pixels as bad: they would show too shallow a transit."""

    keeps_level = True

    def on_images(self, images: Images) -> None:
        images.bad |= images.saturated


@dataclass(frozen=True)
class FillBad(Step):
    """Interpolate bad pixels from their nearest good neighbours, along wavelength for a spectrum.

    Weighted extraction takes only their mean level, so no depth leaks between channels.
    """

    keeps_level = True

    def on_images(self, images: Images) -> None:
        images.values[images.bad] = images.interpolate(images.values)
        images.level = images.smooth_level()
        images.filled |= images.bad
