"""What every table kernel promises a pipeline that embeds it."""

import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from ariel_fast import find_breakpoints, polyfit, search_depth
from support.calls import VIEWS

ROWS = 1200
X = np.linspace(0, 1, ROWS)
TABLE = np.random.default_rng(0).normal(1, 1e-3, (ROWS, 250)).astype(np.float32).astype(float)
TABLE[400:800] -= 2**-7
TABLE[5, 7] = np.nan

KERNELS = {
    "polyfit": lambda y, **options: polyfit(X, y, 3, **options).coefficients,
    "weighted": lambda y, **options: polyfit(X, y, 3, y, **options).coefficients,
    "search_depth": lambda y, **options: search_depth(y, (390, 410, 790, 810), **options),
}


COPIES = {
    "big-endian": lambda table: table.astype(">f4"),
    "masked": lambda table: np.ma.array(np.nan_to_num(table), mask=np.isnan(table)),
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("form", VIEWS | COPIES)
def test_every_form_gives_the_same_result(kernel, form):
    given = (VIEWS | COPIES)[form](TABLE)
    np.testing.assert_allclose(KERNELS[kernel](given), KERNELS[kernel](TABLE), atol=1e-12)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("form", VIEWS)
def test_tables_are_not_copied(kernel, form):
    given = VIEWS[form](TABLE)
    KERNELS[kernel](given)
    tracemalloc.start()
    KERNELS[kernel](given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < TABLE.nbytes / 20


@pytest.mark.parametrize("kernel", KERNELS)
def test_bits_do_not_depend_on_threads(kernel):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda count: KERNELS[kernel](TABLE, threads=count), (1, 2, 3)))
    assert len({result.tobytes() for result in results}) == 1


def test_breakpoints_take_any_vector():
    y = TABLE[:, 0]
    forms = (y.astype(np.float32), pd.Series(y), VIEWS["read-only"](y), y.tolist())
    assert {find_breakpoints(form) for form in forms} == {find_breakpoints(y.copy(), threads=1)}


def test_the_gil_is_released():
    ran, interval = threading.Event(), sys.getswitchinterval()
    go = threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    search_depth(TABLE, (390, 410, 790, 810))
    other.start()
    sys.setswitchinterval(1000)  # so that only a call that lets go of the GIL can yield
    try:
        go.set()
        for _ in range(2000):
            if ran.is_set():
                break
            search_depth(TABLE, (390, 410, 790, 810), threads=1)
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()
