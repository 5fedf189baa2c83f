"""Checks that the kernels share."""

import operator

from numpy.typing import ArrayLike

from ariel_fast._core import kernels
from ariel_fast.base.arrays import Reals, as_reals
from ariel_fast.base.errors import InputError


def as_columns(values: ArrayLike, name: str) -> Reals:
    """View one curve, or a table with a curve in each column."""
    table = as_reals(values, name)
    if table.ndim not in (1, 2):
        raise InputError(f"{name} must have one or two dimensions, not shape {table.shape}")
    return table


def as_whole(value: int, name: str, least: int, most: int) -> int:
    """An integer within limits."""
    try:
        if least <= (whole := operator.index(value)) <= most:
            return whole
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


def as_degree(degree: int) -> int:
    """The degree of a polynomial."""
    return as_whole(degree, "degree", 0, kernels.HIGHEST_DEGREE)
