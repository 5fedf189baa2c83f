from __future__ import annotations
import numpy
import numpy.typing
import typing
__all__: list[str] = ['BAND_EDGES', 'ENVELOPE_PERCENTS', 'POWER_PERCENTS', 'SIGNAL_PERCENTS', 'absorb', 'describe', 'forecast', 'solve']
def absorb(sums: numpy.typing.NDArray[numpy.float64], head: numpy.typing.NDArray[numpy.float64], recent: numpy.typing.NDArray[numpy.float64], counts: numpy.typing.NDArray[numpy.int64], samples: numpy.ndarray, start: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], stop: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], threads: typing.SupportsInt | typing.SupportsIndex) -> None:
    ...
def describe(chunk: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], spectrum: typing.Annotated[numpy.typing.ArrayLike, numpy.complex128], part_spectra: numpy.ndarray) -> numpy.typing.NDArray[numpy.float64]:
    ...
def forecast(weights: numpy.ndarray, recent: numpy.ndarray, steps: typing.SupportsInt | typing.SupportsIndex, threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
    ...
def solve(sums: numpy.typing.NDArray[numpy.float64], head: numpy.typing.NDArray[numpy.float64], recent: numpy.typing.NDArray[numpy.float64], counts: numpy.typing.NDArray[numpy.int64], threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
    ...
BAND_EDGES: list = [0, 20, 40, 60, 80, 100, 125, 150, 200, 300, 500, 750, 1000]
ENVELOPE_PERCENTS: list = [5, 10, 25, 50, 75, 90, 95]
POWER_PERCENTS: list = [25, 50, 75]
SIGNAL_PERCENTS: list = [0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 100]
