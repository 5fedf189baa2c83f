"""Series of any lengths, checked and laid out for the core."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ariel_fast.base.arrays import Floats, Reals, as_reals, as_vector
from ariel_fast.base.errors import InputError

LARGEST = 1e100  # sums of squares must stay finite


@dataclass(frozen=True)
class Samples:
    """Series i is `values[start[i]:stop[i], i]`, and lies from `low[i]` to `high[i]`.

    Attributes:
        aligned: Whether a row of `values` is one time for all the series.
        names: What messages call the series; by default their positions.
        single: Whether the caller gave one series as a vector.
    """

    values: Reals
    start: NDArray[np.int64]
    stop: NDArray[np.int64]
    low: Floats
    high: Floats
    aligned: bool
    names: Sequence[Any] = ()
    single: bool = False

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, series: int) -> Reals:
        return self.values[self.start[series] : self.stop[series], series]

    def name(self, series: int | np.integer[Any]) -> str:
        return f"series {self.names[int(series)] if len(self.names) else series}"


def is_list_of_series(y: Any) -> bool:
    """A list of arrays is one of series, and so is a ragged one. Other nested lists are rows."""
    if not isinstance(y, list | tuple) or not y or not all(map(np.ndim, y)):
        return False
    return not isinstance(y[0], list | tuple) or len(set(map(len, y))) > 1


def from_matrix(y: Any, names: Sequence[Any] = ()) -> Samples:
    """From time x series, where NaN may pad either end of a series."""
    values = as_reals(y, "y")
    if values.ndim != 2 or not values.size:
        raise InputError(f"y must be time x series and not empty, but has shape {values.shape}")
    rows, count = values.shape
    start, stop = np.zeros(count, np.int64), np.full(count, rows, np.int64)
    low, high = values.min(axis=0).astype(np.float64), values.max(axis=0).astype(np.float64)
    samples = Samples(values, start, stop, low, high, True, names)
    for i in np.flatnonzero(np.isnan(low)):
        start[i], stop[i], low[i], high[i] = _extent(values[:, i], samples.name(i))
    return _checked(samples)


def from_list(y: Sequence[Any], names: Sequence[Any] = ()) -> Samples:
    """From one array a series, which are put end to end."""
    series = [as_vector(values, "each series") for values in y]
    joined, count = np.concatenate(series), len(series)
    values = np.broadcast_to(joined[:, None], (len(joined), count))
    start, stop = np.empty((2, count), np.int64)
    samples = Samples(values, start, stop, np.empty(count), np.empty(count), False, names)
    offset = 0
    for i, one in enumerate(series):
        first, end, samples.low[i], samples.high[i] = _extent(one, samples.name(i))
        start[i], stop[i], offset = offset + first, offset + end, offset + len(one)
    return _checked(samples)


def _extent(values: Reals, name: str) -> tuple[int, int, float, float]:
    known = ~np.isnan(values)
    if not known.any():
        return 0, 0, np.inf, -np.inf
    start, stop = int(known.argmax()), len(known) - int(known[::-1].argmax())
    if not known[start:stop].all():
        raise InputError(
            f"{name} has a gap: sample {start + known[start:].argmin()} (counting from 0, in time "
            "order) is missing. Fill the gap, or keep only what follows it"
        )
    return start, stop, float(values[start:stop].min()), float(values[start:stop].max())


def _checked(samples: Samples) -> Samples:
    if (vast := (samples.low < -LARGEST) | (samples.high > LARGEST)).any():
        raise InputError(f"{samples.name(vast.argmax())} is infinite or beyond {LARGEST:g}")
    return samples
