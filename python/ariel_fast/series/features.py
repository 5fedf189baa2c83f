"""FFT and quantile features of an acoustic signal. NumPy does the FFTs, and the core the rest."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ariel_fast._core import series as core
from ariel_fast.base.arrays import Floats, as_reals
from ariel_fast.base.errors import InputError
from ariel_fast.base.runtime import thread_count

if TYPE_CHECKING:
    import pandas as pd

CHUNK = 150_000
PARTS = 100
FEATURES = (
    *("mean", "std", "skewness", "kurtosis"),
    *(f"q{percent:02}" for percent in core.SIGNAL_PERCENTS),
    *(f"envelope_q{percent:02}" for percent in core.ENVELOPE_PERCENTS),
    *(f"fft_band_{low:03}_{high:03}" for low, high in pairwise(core.BAND_EDGES)),
    *("fft_peak", "fft_centroid", "fft_spread"),
    *(f"fft_q{percent:02}" for percent in core.POWER_PERCENTS),
)
COLUMNS = (1 + PARTS) * len(FEATURES)
_ROWS = 300


def chunk_features(signal: ArrayLike, *, threads: int | None = None) -> "pd.DataFrame":
    """A row of 4,040 features for each chunk of 150,000 samples.

    The chunk's own 40 come first, as `chunk_<feature>`, then those of its 100 sub-chunks, as
    `sub00_<feature>` to `sub99_<feature>`.

    Args:
        signal: (samples,), of which a last part short of a chunk is left out, or (chunks, 150000).
        threads: None for all.
    """
    import pandas as pd

    return pd.DataFrame(feature_matrix(signal, threads), columns=_column_names().view(), copy=False)


def feature_matrix(signal: ArrayLike, threads: int | None) -> Floats:
    """The values of `chunk_features`."""
    chunks = _as_chunks(signal)
    features = np.empty((len(chunks), 1 + PARTS, len(FEATURES)))
    if (workers := min(thread_count(threads), len(chunks))) == 1:
        list(map(_describe, chunks, features))
    else:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(_describe, chunks, features))
    if not (finite := np.isfinite(features).all(axis=(1, 2))).all():
        raise InputError(f"chunk {finite.argmin()} of the signal holds a NaN or a vast value")
    return features.reshape(len(chunks), COLUMNS)


def _as_chunks(signal: ArrayLike) -> NDArray[Any]:
    # Digitiser counts are left as they are: all of them as floats would take four times the room.
    is_counts = isinstance(signal, np.ndarray | np.memmap) and signal.dtype.kind in "iu"
    values: Any = (
        signal if is_counts and not np.ma.is_masked(signal) else as_reals(signal, "signal")
    )
    if values.shape[1:] in ((), (1,)) and values.size >= CHUNK:
        values = values[: len(values) // CHUNK * CHUNK].reshape(-1, CHUNK)
    if values.shape[1:] != (CHUNK,) or not len(values):
        raise InputError(
            f"signal must hold at least {CHUNK:,} samples in one column, or have shape "
            f"(chunks, {CHUNK}), not shape {values.shape}"
        )
    return np.asarray(values)


def _describe(chunk: NDArray[Any], out: Floats) -> None:
    samples = np.ascontiguousarray(chunk, np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        spectra = _long_spectrum(samples), np.fft.rfft(samples.reshape(PARTS, -1))
    out[:] = core.describe(samples, *spectra)


def _long_spectrum(chunk: Floats) -> NDArray[np.complex128]:
    """`rfft` of a chunk but for its phases, from two rounds of short transforms (Bailey 1990).

    NumPy plans each call anew and vectorises only across rows, so this is three times as fast.
    """
    twiddles, order = _long_plan()
    columns = np.fft.rfft(chunk.reshape(_ROWS, -1), axis=0)
    columns *= twiddles
    return np.fft.fft(columns).ravel().take(order)


@cache
def _long_plan() -> tuple[NDArray[np.complex128], NDArray[np.intp]]:
    width, bins = CHUNK // _ROWS, np.arange(CHUNK // 2 + 1)
    turns = np.outer(np.arange(_ROWS // 2 + 1), np.arange(width)) / CHUNK
    bins = np.where(bins % _ROWS <= _ROWS // 2, bins, CHUNK - bins)  # or else its mirror image
    return np.exp(-2j * np.pi * turns), bins % _ROWS * width + bins // _ROWS


@cache
def _column_names() -> "pd.Index[str]":
    import pandas as pd

    stretches = ["chunk", *(f"sub{part:02}" for part in range(PARTS))]
    return pd.Index([f"{stretch}_{name}" for stretch in stretches for name in FEATURES])
