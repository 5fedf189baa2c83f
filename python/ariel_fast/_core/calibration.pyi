from __future__ import annotations
import numpy
import numpy.typing
import typing
__all__: list[str] = ['bin_frames', 'bin_table', 'compose']
def bin_frames(frames: numpy.ndarray, pixels: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], responses: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], pairs: typing.SupportsInt | typing.SupportsIndex, cosmic_sigma: typing.SupportsFloat | typing.SupportsIndex, out: numpy.ndarray, threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
    ...
def bin_table(table: typing.Any, responses: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], pairs: typing.SupportsInt | typing.SupportsIndex, cosmic_sigma: typing.SupportsFloat | typing.SupportsIndex, out: numpy.ndarray, threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.float64]:
    ...
def compose(first: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], second: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]) -> numpy.typing.NDArray[numpy.float64]:
    ...
