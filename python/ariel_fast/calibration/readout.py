"""The plan for one pass over a sensor's raw reads."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ariel_fast._core import calibration as core
from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError
from ariel_fast.calibration.images import Images
from ariel_fast.calibration.reads import POWERS, Job, Reads

# A cosmic ray may saturate a read now and then, and a converter may be scaled to the highest one.
_SATURATED_SHARE, _SATURATED_PAIRS = 1e-3, 2


class Readout:
    """What will be done to each pixel's reads. Steps add to it, and the core does it all at once.

    Attributes:
        reads: The raw data, with its sensor, maps, gain and offset.
        wanted: (height, width): the pixels to decode.
        bad: (height, width): pixels without a usable signal. `apply` passes them over.
        pairs: How many pairs to use, from the first.
        cosmic_sigma: The threshold for cosmic rays; 0 for none.
    """

    def __init__(self, reads: Reads) -> None:
        self.reads = reads
        self.wanted: NDArray[np.bool_] = np.zeros(reads.sensor.shape, bool)
        self.bad: NDArray[np.bool_] = np.zeros(reads.sensor.shape, bool)
        self.pairs = len(reads.time)
        self.cosmic_sigma = 0.0
        self._steps: list[tuple[Sequence[ArrayLike], Sequence[ArrayLike], NDArray[np.bool_]]] = []

    def apply(self, early: Sequence[ArrayLike], late: Sequence[ArrayLike] | None = None) -> None:
        """Replace each read by a polynomial of it. Together, all steps may reach the fifth degree.

        Args:
            early: The coefficients, lowest power first. Each is a number or a map.
            late: Those for late reads, if they differ.
        """
        late = early if late is None else late
        if max(len(early), len(late)) > POWERS:
            raise InputError(f"a step on the reads has at most {POWERS} coefficients")
        self._steps.append((early, late, self.bad.copy()))

    def run(self, pairs: int, double: bool, threads: int) -> Images:
        """Decode, calibrate and bin the wanted pixels, with `pairs` in each bin."""
        reads, sensor = self.reads, self.reads.sensor
        bins = min(self.pairs, len(reads.time)) // pairs
        if bins < 1:
            raise InputError(f"{sensor.name}: {self.pairs} pairs do not fill a bin of {pairs}")
        pixels = np.flatnonzero(self.wanted)
        values = np.empty((len(pixels), bins), np.float64 if double else np.float32)
        job = Job(pixels, self._responses(pixels), pairs, self.cosmic_sigma, values)
        level, saturated, cosmic_rays = reads.signal.bin(job, threads).T.copy()
        return Images(
            reads,
            pixels,
            values,
            level,
            pairs,
            bad=self.bad.take(pixels) | ~np.isfinite(level),
            saturated=saturated > max(_SATURATED_PAIRS, _SATURATED_SHARE * bins * pairs),
            cosmic_rays=cosmic_rays.astype(int),
        )

    def _responses(self, pixels: NDArray[np.intp]) -> Floats:
        """(pixels, 2, 6): the polynomials that all steps together make of early and late reads."""
        unchanged = np.eye(POWERS)[1]
        responses = np.tile(unchanged, (len(pixels), 2, 1))
        for *both, bad in self._steps:
            step = np.zeros_like(responses)
            for read, coefficients in enumerate(both):
                for power, value in enumerate(coefficients):
                    step[:, read, power] = (
                        np.broadcast_to(value, bad.shape).take(pixels) if np.ndim(value) else value
                    )
            step[bad.take(pixels)] = unchanged
            try:
                responses = core.compose(responses, step)
            except ValueError as error:
                raise InputError(str(error)) from error
        return responses
