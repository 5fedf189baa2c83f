"""A signal file, decoded and calibrated a batch of pixels at a time."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from ariel_fast._core import calibration as core
from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError
from ariel_fast.calibration.reads import Job
from ariel_fast.challenge.parquet import ParquetFile

# Each batch costs the decoder a fixed few milliseconds, and about twice its size in memory.
_BATCH_BYTES = 14 << 20
_MOST_LANES = 4


class SignalFile:
    """One row for each read and one column for each pixel. It is a `calibration.reads.Signal`."""

    def __init__(self, path: Path, reads: int, pixels: int) -> None:
        self._file = ParquetFile(path)
        self._file.require_shape(reads, pixels)

    def __len__(self) -> int:
        return self._file.rows

    def bin(self, job: Job, threads: int) -> Floats:
        pixels, responses, pairs, cosmic_sigma, out = job
        # Each lane decodes a batch and calibrates it, so arithmetic and decoding overlap.
        lanes = min(threads, _MOST_LANES)
        count = lanes * -(-2 * len(self) * len(pixels) // (_BATCH_BYTES * lanes))
        size = -(-len(pixels) // count)

        def work(first: int) -> Floats:
            batch = slice(first, first + size)
            table = self._file.counts(pixels[batch].tolist())
            try:
                return core.bin_table(table, responses[batch], pairs, cosmic_sigma, out[batch], 1)
            except ValueError as error:
                raise InputError(f"{self._file.path}: {error}") from error

        starts = range(0, len(pixels), size)
        if lanes == 1:
            return np.concatenate([work(first) for first in starts])
        with ThreadPoolExecutor(lanes, thread_name_prefix="ariel_fast") as pool:
            return np.concatenate(list(pool.map(work, starts)))
