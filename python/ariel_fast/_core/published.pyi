from __future__ import annotations
import numpy
import numpy.typing
import typing
__all__: list[str] = ['find_dip', 'fit_window', 'window_derivatives']
def find_dip(x: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], degree: typing.SupportsInt | typing.SupportsIndex) -> tuple[float, float, float]:
    ...
def fit_window(x: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], y: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], start: tuple[typing.SupportsFloat | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex], degree: typing.SupportsInt | typing.SupportsIndex) -> tuple[tuple[float, float, float], float, numpy.typing.NDArray[numpy.float64], float]:
    ...
def window_derivatives(x: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], window: tuple[typing.SupportsFloat | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex, typing.SupportsFloat | typing.SupportsIndex], depth: typing.SupportsFloat | typing.SupportsIndex, drift: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]) -> numpy.typing.NDArray[numpy.float64]:
    ...
