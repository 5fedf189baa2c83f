from __future__ import annotations
import numpy
import numpy.typing
import typing
__all__: list[str] = ['channels']
def channels(time: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], radius_ratio: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], limb: typing.Annotated[numpy.typing.ArrayLike, numpy.float64], exposure: typing.SupportsFloat | typing.SupportsIndex, mid_time: typing.SupportsFloat | typing.SupportsIndex, period: typing.SupportsFloat | typing.SupportsIndex, a_rs: typing.SupportsFloat | typing.SupportsIndex, impact: typing.SupportsFloat | typing.SupportsIndex, eccentricity: typing.SupportsFloat | typing.SupportsIndex, periastron: typing.SupportsFloat | typing.SupportsIndex, with_slopes: bool, threads: typing.SupportsInt | typing.SupportsIndex) -> tuple:
    ...
