from __future__ import annotations
import numpy
import numpy.typing
import typing
__all__: list[str] = ['csv_rows']
def csv_rows(ids: typing.Annotated[numpy.typing.ArrayLike, numpy.int64], values: numpy.ndarray, threads: typing.SupportsInt | typing.SupportsIndex) -> bytes:
    ...
