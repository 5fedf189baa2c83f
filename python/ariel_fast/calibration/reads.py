"""What calibration starts from: one sensor's raw reads, its maps and its converter."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ariel_fast._core import calibration as core
from ariel_fast.base.arrays import Floats, Reals, as_reals, as_vector
from ariel_fast.base.errors import InputError
from ariel_fast.calibration.sensor import Sensor

POWERS = 6
"""The coefficients in each pixel's linearity correction."""

SECONDS_A_DAY = 86400


class Maps:
    """A detector's calibration maps, each (height, width).

    Args:
        dark: Electrons a second.
        dead: True where a pixel gives no signal. The other maps may hold anything there.
        flat: Each pixel's relative response.
        linear_corr: (6, height, width), or the six stacked as rows. The lowest power is first.
        read: The noise of one read, in electrons.
        describe: Turns a map's name into what messages call it, such as its file.
    """

    def __init__(
        self,
        dark: ArrayLike,
        dead: ArrayLike,
        flat: ArrayLike,
        linear_corr: ArrayLike,
        read: ArrayLike,
        *,
        describe: Callable[[str], object] = "the {} map".format,
    ) -> None:
        flags = as_reals(dead, str(describe("dead")))
        if flags.ndim != 2 or not ((flags == 0) | (flags == 1)).all():
            raise InputError(f"{describe('dead')}: it must be an image of true and false")
        self.dead: NDArray[np.bool_] = flags == 1
        if self.dead.all():
            raise InputError(f"{describe('dead')}: every pixel is dead")
        self.dark = self._check(dark, 1, describe("dark"))[0]
        self.flat = self._check(flat, 1, describe("flat"))[0]
        self.linear_corr = self._check(linear_corr, POWERS, describe("linear_corr"))
        self.read = self._check(read, 1, describe("read"))[0]
        if not np.median(self.flat[~self.dead]) > 0:
            raise InputError(f"{describe('flat')}: most of its values are not above zero")

    def _check(self, values: ArrayLike, layers: int, name: object) -> Floats:
        array = as_reals(values, str(name))
        height, width = self.dead.shape
        if array.shape not in ((layers * height, width), (layers, height, width)):
            raise InputError(f"{name}: its shape is {array.shape}, not {(layers * height, width)}")
        array = np.ascontiguousarray(array, np.float64).reshape(layers, height, width)
        if unknown := np.count_nonzero(~np.isfinite(array).all(axis=0) & ~self.dead):
            raise InputError(f"{name}: NaN or infinite at {unknown:,} of the live pixels")
        return array


class Job(NamedTuple):
    """One pass over raw reads. `responses` is (pixels, 2, 6), and `out` is (pixels, bins)."""

    pixels: NDArray[np.intp]
    responses: Floats
    pairs: int
    cosmic_sigma: float
    out: Reals


@runtime_checkable
class Signal(Protocol):
    """Raw reads, wherever they are kept. Its length is the number of reads."""

    def __len__(self) -> int: ...

    def bin(self, job: Job, threads: int) -> Floats:
        """Do the job. Returns each pixel's level, saturated pairs and cosmic rays: (pixels, 3)."""


class Reads:
    """One sensor's raw data for one visit.

    Args:
        sensor: Such as `ariel_fast.challenge.sensors.AIRS`.
        signal: (reads, height, width) or (reads, height * width), early and late reads in turn.
            uint16 data of any strides is not copied; other whole numbers are.
        maps: Its calibration maps.
        gain: Counts for each electron.
        offset: Electrons at a count of zero.
        wavelength: In µm: one for each column of a dispersed sensor, otherwise one in all.
            Images need none.
        time: The middle of each pair, in days. The default follows from the sensor's cycle.
    """

    def __init__(
        self,
        sensor: Sensor,
        signal: ArrayLike | Signal,
        maps: Maps,
        gain: float,
        offset: float,
        wavelength: ArrayLike | None = None,
        time: ArrayLike | None = None,
    ) -> None:
        self.sensor, self.maps, self.gain, self.offset = sensor, maps, float(gain), float(offset)
        self.signal: Signal = signal if isinstance(signal, Signal) else _Frames(signal, sensor)
        pairs, odd = divmod(len(self.signal), 2)
        if odd or not pairs:
            raise InputError(f"{sensor.name}: {len(self.signal)} reads do not make whole pairs")
        if maps.dead.shape != sensor.shape:
            raise InputError(f"{sensor.name}: the maps are {maps.dead.shape}, not {sensor.shape}")
        if not (0 < self.gain < np.inf and np.isfinite(self.offset)):
            raise InputError(f"{sensor.name}: gain {gain} and offset {offset} are not possible")
        self.wavelength: Floats | None = None
        if wavelength is not None:
            channels = sensor.width if sensor.dispersed else 1
            self.wavelength = as_vector(np.atleast_1d(wavelength), "wavelength", channels)
        if time is None:
            early, late = sensor.integration
            time = (np.arange(pairs) * sensor.cycle + 2 * early + late / 2) / SECONDS_A_DAY
        self.time: Floats = as_vector(time, "time", pairs)


class _Frames:
    """Reads held in an array."""

    def __init__(self, signal: ArrayLike, sensor: Sensor) -> None:
        frames: NDArray[Any] = np.asarray(signal)
        if frames.shape[1:] not in (sensor.shape, (sensor.height * sensor.width,)):
            raise InputError(
                f"{sensor.name}: the signal's shape is {frames.shape}, "
                f"not (reads, {sensor.height}, {sensor.width})"
            )
        if frames.dtype != np.uint16 or not frames.flags.aligned:
            with np.errstate(invalid="ignore"):
                counts = frames.astype(np.uint16) if frames.dtype.kind in "iuf" else None
            if counts is None or not np.array_equal(counts, frames):
                raise InputError(f"{sensor.name}: raw reads are whole numbers from 0 to 65535")
            frames = counts
        self._frames = frames.reshape(len(frames), *sensor.shape)

    def __len__(self) -> int:
        return len(self._frames)

    def bin(self, job: Job, threads: int) -> Floats:
        return core.bin_frames(self._frames, *job, threads)
