from __future__ import annotations
import numpy
import numpy.typing
import typing
__all__: list[str] = ['read_out']
def read_out(image: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], pointing: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], light: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], glow: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], read_noise: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], droop: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], drift: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], colour: typing.Annotated[numpy.typing.ArrayLike, numpy.float32], early_share: typing.SupportsFloat | typing.SupportsIndex, noise: typing.SupportsFloat | typing.SupportsIndex, adc_gain: typing.SupportsFloat | typing.SupportsIndex, adc_offset: typing.SupportsFloat | typing.SupportsIndex, seed: typing.SupportsInt | typing.SupportsIndex, threads: typing.SupportsInt | typing.SupportsIndex) -> numpy.typing.NDArray[numpy.uint16]:
    ...
