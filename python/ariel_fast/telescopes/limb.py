"""Limb-darkening coefficients that a user gives, carried over to the fitted channels."""

import os

import numpy as np
from numpy.typing import ArrayLike

from ariel_fast.base.arrays import Floats, as_reals
from ariel_fast.base.errors import InputError
from ariel_fast.data.curves import LightCurves
from ariel_fast.files.tables import read_table
from ariel_fast.telescopes.readers.headings import WAVELENGTH, Headings
from ariel_fast.telescopes.readers.units import MICRONS
from ariel_fast.telescopes.settings import File

LAWS = (2, 4)
REACH = 0.05  # how far past its ends a table is used, as a fraction of the wavelength


def limb_of_channels(given: ArrayLike | File, read: Floats, fitted: LightCurves) -> Floats:
    """(channels, coefficients) for `fitted`. `read` has the wavelengths before any binning."""
    if isinstance(given, str | os.PathLike):
        wavelength, rows = _read_table(given, fitted.wavelength)
    else:
        wavelength, rows = read, as_reals(given, "limb_darkening").astype(np.float64)
    if rows.ndim not in (1, 2) or rows.shape[-1] not in LAWS or not np.isfinite(rows).all():
        raise InputError("limb darkening takes two or four finite coefficients for each channel")
    if rows.ndim == 1:
        return np.tile(rows, (len(fitted.wavelength), 1))
    if len(rows) != len(wavelength):
        if len(rows) == len(fitted.wavelength):
            return rows
        raise InputError(f"limb_darkening has {len(rows)} rows for {len(wavelength)} channels")
    order = np.argsort(wavelength, kind="stable")
    return np.column_stack(
        [np.interp(fitted.wavelength, wavelength[order], u) for u in rows[order].T]
    )


def _read_table(path: File, needed: Floats) -> tuple[Floats, Floats]:
    table = read_table(path, expect=("wavelength",))
    headings = Headings(table, {})
    at = headings.find(WAVELENGTH) or int(table.has_index)
    columns = list(range(int(table.has_index), len(table.names)))
    columns.remove(at)
    if len(columns) not in LAWS:
        raise InputError(f"{path}: it needs a wavelength column and two or four coefficients")
    if all(names := [headings.stems[column] for column in columns]):
        digits = [name[-1] for name in names]
        if sorted(digits) == list("1234"[: len(columns)]):
            columns = [column for _, column in sorted(zip(digits, columns, strict=True))]
        if any(name.startswith("q") for name in names):
            raise InputError(f"{path}: give u1 and u2, not Kipping's q1 and q2")
    wavelength = table.column(at) * headings.factor(at, MICRONS)
    least, most = wavelength.min(), wavelength.max()
    if not (least * (1 - REACH) <= needed.min() and needed.max() <= most * (1 + REACH)):
        raise InputError(
            f"{path}: it covers {least:g} to {most:g} µm, and the channels {needed.min():.4g} "
            f"to {needed.max():.4g} µm"
        )
    return wavelength, table.numbers(columns)
