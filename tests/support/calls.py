"""One call of each compiled routine, as `call(table, threads) -> array`."""

from functools import cache

import numpy as np
import pandas as pd

import ariel_fast
from ariel_fast import calibration, series, telescopes
from support.scene import Scene

TIMES, CHANNELS = 1200, 128
TIME, WAVELENGTH = np.linspace(-0.15, 0.15, TIMES), np.linspace(2, 4, CHANNELS)
CONTACTS = (320, 380, 820, 880)


def transit(radius_ratio, threads=None):
    return ariel_fast.transit_model(
        TIME, radius_ratio, period=4, a_rs=10, limb_darkening=(0.2, 0.1), threads=threads
    )


@cache
def flux():
    """A noisy transit with one masked point, which single precision holds exactly."""
    table = transit(np.linspace(0.1, 0.11, CHANNELS))
    table += np.random.default_rng(0).normal(0, 5e-4, table.shape)
    table[5, 7] = np.nan
    return np.ascontiguousarray(table.astype(np.float32), np.float64)


@cache
def _reads():
    return Scene(pairs=301).reads


def _curves(table):
    return ariel_fast.LightCurves(TIME, WAVELENGTH, table)


def _predict(table, threads, method):
    batch = {planet: _curves(table) for planet in (1, 2)}
    return ariel_fast.predict(batch, method=method, threads=threads, strict=True).depth


def _column(table):
    return table.iloc[:, 0] if isinstance(table, pd.DataFrame) else table[:, 0]


TABLE_CALLS = {
    "polyfit": lambda y, threads: ariel_fast.polyfit(TIME, y, 3, threads=threads).coefficients,
    "weighted polyfit": lambda y, threads: ariel_fast.polyfit(TIME, y, 3, y, threads=threads)[0],
    "search_depth": lambda y, threads: ariel_fast.search_depth(y, CONTACTS, threads=threads),
    "find_breakpoints": lambda y, threads: ariel_fast.find_breakpoints(_column(y), threads=threads),
    "transit_model": lambda y, threads: transit(_column(y)[:50] / 8, threads),
    "bin_curves": lambda y, threads: telescopes.bin_curves(_curves(y), 20, threads=threads).flux,
    "joint": lambda y, threads: _predict(y, threads, "joint"),
    "piecewise": lambda y, threads: _predict(y, threads, "piecewise"),
    "fit": lambda y, threads: ariel_fast.fit(TIME, WAVELENGTH, y, period=4, threads=threads).depth,
}
CALLS = TABLE_CALLS | {
    "calibrate_reads": lambda _, threads: (
        calibration.calibrate_reads(_reads(), threads=threads).flux
    ),
    "AutoRegressor": lambda y, threads: (
        series.AutoRegressor(8, threads=threads).fit(y[10:]).forecast(5)
    ),
    "chunk_features": lambda y, threads: series.chunk_features(
        y[10:].ravel(), threads=threads
    ).to_numpy(),
}


def run(name, threads=None):
    return CALLS[name](flux(), threads)


def _read_only(table):
    view = table.view()
    view.flags.writeable = False
    return view


VIEWS = {
    "float32": lambda table: table.astype(np.float32),
    "Fortran": np.asfortranarray,
    "Fortran float32": lambda table: np.asfortranarray(table, np.float32),
    "reversed": lambda table: table[::-1, ::-1].copy()[::-1, ::-1],
    "strided": lambda table: np.repeat(table, 2, axis=1)[:, ::2],
    "read-only": _read_only,
    "DataFrame": pd.DataFrame,
}
