"""A made-up acoustic signal with cycles, for trying the model without the competition's data."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ariel_fast.base.arrays import Floats
from ariel_fast.series.features import CHUNK

_RING = np.arange(600)


def simulate_cycles(
    lengths: Sequence[float], *, rate: float = 4e6, seed: int = 0
) -> Iterator[tuple[NDArray[np.int16], Floats]]:
    """Consecutive (signal, time to failure) blocks of cycles that last `lengths` seconds.

    The signal is white noise and ringing bursts, at `rate` samples a second. Bursts have a heavy
    tail of sizes, and grow larger and more frequent through a cycle. Each cycle has its own gain
    and noise, and the activity also varies at random from block to block.
    """
    rng = np.random.default_rng(seed)
    for length in lengths:
        count, gain, noise = round(length * rate), rng.lognormal(0, 0.1), rng.normal(2.8, 0.05)
        for first in range(0, count, CHUNK):
            size, progress = min(CHUNK, count - first), first / count
            signal = rng.normal(4.5, noise, size + len(_RING))
            bursts = rng.poisson((25 + 60 * progress) * rng.lognormal(0, 0.15) * size / CHUNK)
            heights = gain * (3 + 3 * progress) * (1 + rng.pareto(1.8, bursts))
            for height in heights:
                ringing = np.exp(-_RING / 120) * np.sin(_RING * rng.normal(0.35, 0.08))
                signal[rng.integers(size) + _RING] += height * ringing
            left = (count - first - np.arange(size)) / rate
            yield signal[:size].round().clip(-6000, 6000).astype(np.int16), left
