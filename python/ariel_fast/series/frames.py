"""The columns and times of a pandas input, carried over to its forecast."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError
from ariel_fast.series.times import next_times

_REMEMBERED = 256  # times, from which the step is found


def is_pandas(y: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(y, pandas.DataFrame | pandas.Series)


@dataclass(frozen=True)
class Labels:
    """The names of the series, and the newest times."""

    columns: Any
    times: Any

    @classmethod
    def of(cls, y: Any) -> "Labels":
        import pandas as pd

        return cls(y.columns if y.ndim == 2 else pd.Index([y.name]), _checked(y.index))

    def joined(self, y: Any) -> tuple[Any, "Labels"]:
        """`y` with its columns in this order, and the labels once it has been added."""
        import pandas as pd

        if y.ndim == 1 and (len(self.columns) > 1 or y.index.equals(self.columns)):
            timed = y.name is not None  # a row of a DataFrame is named after its time
            y = y.to_frame().T if timed else y.to_frame().T.reset_index(drop=True)
        if y.ndim == 2 and not y.columns.equals(self.columns):
            if len(y.columns) != len(self.columns) or set(y.columns) != set(self.columns):
                raise InputError("y's columns are not those that the model was fitted to")
            y = y[self.columns]
        if y.index.equals(pd.RangeIndex(len(y))):  # the default index tells no time
            return y, self.advanced(len(y))
        return y, replace(self, times=_checked(self.times.append(y.index)))

    def advanced(self, rows: int) -> "Labels":
        import pandas as pd

        if self.times.equals(pd.RangeIndex(1)):
            return replace(self, times=pd.RangeIndex(1 + rows))
        return replace(self, times=self.times.append(next_times(self.times, rows)))

    def trimmed(self, missed: NDArray[np.int64]) -> "Labels":
        """Without the times that no forecast needs, so that an update's cost stays constant."""
        return replace(self, times=self.times[-max(_REMEMBERED, missed.max()) :])

    def wrap(self, values: Floats, missed: NDArray[np.int64], single: bool) -> Any:
        """(steps, series) values as pandas. Each series ended `missed` rows before the table."""
        import pandas as pd

        values, index = stagger(values, missed, self.times)
        frame = pd.DataFrame(values, index, self.columns, copy=False)
        return frame.iloc[:, 0] if single else frame


def stagger(values: Floats, missed: NDArray[np.int64], times: Any) -> tuple[Floats, Any]:
    """Forecasts on one time axis, when each series ended `missed` rows before the last of `times`.

    Where a series has no forecast there is NaN.
    """
    steps, earliest = len(values), missed.max()
    ahead = next_times(times, steps)
    if not earliest:
        return values, ahead
    table = np.full((steps + earliest - missed.min(), len(missed)), np.nan)
    table[np.arange(steps)[:, None] + earliest - missed, np.arange(len(missed))] = values
    past = times[-earliest:]
    axis = np.append(past, ahead) if isinstance(times, np.ndarray) else past.append(ahead)
    return table, axis[: len(table)]


def _checked(index: Any) -> Any:
    if index.dtype.kind not in "iufmM" and not index.dtype.name.startswith("period"):
        raise InputError("y's index must hold numbers or times: see pandas.to_datetime")
    if len(index) > 1:
        next_times(index, 1)
    return index
