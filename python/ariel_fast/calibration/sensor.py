"""A detector's geometry and timing."""

from dataclasses import dataclass
from typing import TypeAlias

Region: TypeAlias = tuple[slice, slice]
"""Rows and columns."""


@dataclass(frozen=True, eq=False)
class Sensor:
    """A detector that is read twice in each exposure. Pixel (y, x) has number `y * width + x`.

    Attributes:
        shape: Its height and width in pixels.
        dispersed: Whether each column is a wavelength. Otherwise the image is one channel.
        cycle: Seconds from one pair of reads to the next.
        integration: Seconds from the reset to the early read, and from that to the late read.
        oversampling: Its pairs for each pair of the instrument's slowest sensor.
        crop: The part that images show.
        window: The part that a plain sum adds up.
        aperture: The part that a noise-weighted sum uses.
        near: Parts in the star's faint wings.
        far: Parts as far from the star as the detector allows.
        wing_ratio: The starlight in a `far` pixel, over the excess of a `near` pixel above it.
    """

    name: str
    shape: tuple[int, int]
    dispersed: bool
    cycle: float
    integration: tuple[float, float]
    oversampling: int
    crop: Region
    window: Region
    aperture: Region
    near: tuple[Region, ...]
    far: tuple[Region, ...]
    wing_ratio: float

    @property
    def height(self) -> int:
        return self.shape[0]

    @property
    def width(self) -> int:
        return self.shape[1]
