import numpy as np
import pytest

import ariel_fast
from harness import Peers

peers = Peers("kernels")


def transit(rows, columns):
    contacts = tuple(int(rows * share) for share in (0.32, 0.34, 0.66, 0.68))
    x = np.arange(rows) / rows
    white = (1 + 2e-3 * x - 1e-3 * x**3) * (1 - np.interp(x * rows, contacts, [0, 2e-3, 2e-3, 0]))
    noise = np.random.default_rng(0).normal(1, 2e-6 * np.sqrt(rows * columns), (rows, columns))
    return x, white[:, None] * noise, contacts


@pytest.mark.parametrize(("rows", "columns"), [(100, 1), (5625, 1), (187, 282), (5625, 282)])
def test_polyfit(bench, rows, columns):
    x, y, _ = transit(rows, columns)
    case = bench("polyfit", f"{rows:,} x {columns}")
    case.ours(lambda threads: ariel_fast.polyfit(x, y, 3, threads=threads))
    case.peer("numpy.polyfit", lambda: np.polyfit(x, y, 3))
    case.peer("NumPy normal equations", lambda: peers.normal_equations(x, y, 3))
    if columns > 1:
        case.limit("one read of the input", y.max)


@pytest.mark.parametrize("rows", [187, 5625])
def test_weighted_polyfit(bench, rows):
    x, y, _ = transit(rows, 282)
    weights = np.random.default_rng(1).uniform(0.5, 2, y.shape)
    case = bench("polyfit, a weight for each point", f"{rows:,} x 282")
    case.ours(lambda threads: ariel_fast.polyfit(x, y, 3, weights, threads=threads))
    case.peer("numpy.polyfit loop", lambda: peers.polyfit_loop(x, y, 3, weights))
    case.peer("NumPy normal equations", lambda: peers.normal_equations(x, y, 3, weights))
    case.limit("one read of the inputs", lambda: (y.max(), weights.max()))


@pytest.mark.parametrize("rows", [187, 5625])
def test_find_breakpoints(bench, quick, rows):
    y = transit(rows, 1)[1][:, 0]
    case = bench("find_breakpoints", f"{rows:,} samples")
    case.ours(lambda threads: ariel_fast.find_breakpoints(y, threads=threads))
    case.peer("ruptures", lambda: peers.ruptures_breakpoints(y))
    if not quick:  # they take seconds to compile
        case.peer("Numba, as published", lambda: peers.numba_breakpoints(y, tuned=False))
        case.peer("Numba, tuned", lambda: peers.numba_breakpoints(y, tuned=True))


@pytest.mark.parametrize(("rows", "columns"), [(187, 1), (1125, 282), (5625, 282)])
def test_search_depth(bench, quick, rows, columns):
    _, flux, contacts = transit(rows, 4 if quick else columns)
    case = bench("search_depth", f"{rows:,} x {columns}")
    case.ours(lambda threads: ariel_fast.search_depth(flux, contacts, threads=threads))
    case.peer("Nelder-Mead", lambda: peers.nelder_mead_depths(flux, contacts), once=columns > 1)
    case.peer("NumPy closed form", lambda: peers.numpy_depths(flux, contacts))
    if columns > 1:
        case.limit("one read of the input", flux.max)


def test_robust_search_depth(bench, quick):
    _, flux, contacts = transit(1125, 4 if quick else 282)
    case = bench("search_depth, absolute loss", "1,125 x 282")
    case.ours(
        lambda threads: ariel_fast.search_depth(flux, contacts, loss="absolute", threads=threads)
    )
    case.peer("Nelder-Mead", lambda: peers.nelder_mead_depths(flux, contacts, np.abs), once=True)
