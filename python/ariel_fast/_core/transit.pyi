from __future__ import annotations
import typing
__all__: list[str] = ['channels']
def channels(time: typing.Any, radius_ratio: typing.Any, limb_darkening: typing.Any, exposure: typing.SupportsFloat | typing.SupportsIndex, mid_time: typing.SupportsFloat | typing.SupportsIndex, period: typing.SupportsFloat | typing.SupportsIndex, a_rs: typing.SupportsFloat | typing.SupportsIndex, impact: typing.SupportsFloat | typing.SupportsIndex, eccentricity: typing.SupportsFloat | typing.SupportsIndex, periastron: typing.SupportsFloat | typing.SupportsIndex, with_slopes: bool, threads: typing.SupportsInt | typing.SupportsIndex, convert: typing.Any) -> typing.Any:
    ...
