"""The two detectors of the challenge, and the part of each that is read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sensor:
    """A detector as the files lay it out: pixel (y, x) is signal column `y * width + x`.

    Attributes:
        dispersed: Whether each column is a wavelength. Otherwise the image is one channel.
        crop: The rows and columns that the organisers keep.
        lit: The part of the crop that holds enough of the star, or of the foreground beside it,
            to be worth decoding.
    """

    name: str
    height: int
    width: int
    dispersed: bool
    crop: tuple[slice, slice]
    lit: tuple[slice, slice]


FGS1 = Sensor("FGS1", 32, 32, False, (slice(0, 32), slice(0, 32)), (slice(7, 25), slice(7, 25)))
AIRS = Sensor(
    "AIRS-CH0", 32, 356, True, (slice(0, 32), slice(39, 321)), (slice(0, 32), slice(39, 321))
)
SENSORS = (FGS1, AIRS)
"""In the order of a submission's channels."""
