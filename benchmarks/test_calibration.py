"""Raw reads to light curves, cubes and spectra. Times are for one visit."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars
import pytest

import ariel_fast
from ariel_fast.calibration import Calibration, Reads, calibrate_reads
from ariel_fast.challenge.layout import open_raw
from ariel_fast.challenge.parquet import ParquetFile
from ariel_fast.challenge.raw import calibrate_visit, open_reads, recipe_cubes
from ariel_fast.challenge.sensors import AIRS, SENSORS
from harness import Peers

peers = Peers("calibration")


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    """Two visits of 300 AIRS pairs. The slowest peer needs many gigabytes for a whole visit."""
    folder = tmp_path_factory.mktemp("short") / "data"
    return ariel_fast.simulate(folder, planets=2, test_planets=0, visits=1, times=300)


@pytest.fixture
def whole(simulated, short, quick):
    return short if quick else simulated(2025, 4)


def decode(visit, regions):
    """Decode the pixels of `regions(sensor)` in one piece, and do nothing with them."""
    for sensor in SENSORS:
        wanted = np.zeros(sensor.shape, bool)
        for region in regions(sensor):
            wanted[region] = True
        ParquetFile(visit.signal_file(sensor)).counts(np.flatnonzero(wanted).tolist())


def add_decoding(case, visits, regions):
    def both_cores():
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda visit: decode(visit, regions), visits))

    case.limit("decoding the needed columns", both_cores)


def used_by_default(sensor):
    return sensor.aperture, *sensor.near, *sensor.far


def add_peer(case, name, function, visits, binning, once=False):
    def call():
        for visit in visits:
            peers.from_files(getattr(peers, function), visit, binning)

    case.peer(name, call, once=once)


def test_files_to_spectrum(bench, whole):
    visits = open_raw(whole, "train").visits
    case = bench("predict, raw files to spectrum", f"{len(visits)} visits", per=len(visits))
    case.ours(
        lambda threads: ariel_fast.predict(whole, split="train", threads=threads, progress=False)
    )
    case.peer("pandas.read_parquet alone", lambda: list(map(peers.read_signals, visits)))
    add_decoding(case, visits, used_by_default)


@pytest.mark.parametrize("size", ["short", "whole"])
def test_files_to_curves(bench, request, size):
    # Two visits in turn, so that no call finds its maps already decoded.
    visits = open_raw(request.getfixturevalue(size), "train").visits[:2]
    case = bench("calibrate_visit", f"a {size} visit", per=2)
    case.ours(lambda threads: [calibrate_visit(visit, threads=threads) for visit in visits])
    case.peer("pandas.read_parquet alone", lambda: list(map(peers.read_signals, visits)))
    add_peer(case, "pandas and Numba", "with_numba", visits, 5)
    add_peer(case, "pandas and NumPy", "with_numpy", visits, 5, once=True)
    if size == "short":
        add_peer(case, "ariel-data-preprocessing", "with_package", visits, 5, once=True)
    add_decoding(case, visits, used_by_default)


def test_files_to_cubes(bench, whole):
    visits = open_raw(whole, "train").visits[:2]
    case = bench("recipe_cubes", "a whole visit", per=2)
    case.ours(lambda threads: [recipe_cubes(visit, threads=threads) for visit in visits])
    add_peer(case, "pandas and Numba", "with_numba", visits, 30)
    add_decoding(case, visits, lambda sensor: [sensor.crop])


@pytest.mark.parametrize(("order", "layout"), [("fortran", "by pixel"), ("c", "by frame")])
def test_arrays_to_curves(bench, whole, order, layout):
    visit = open_raw(whole, "train").visits[0]
    stored = open_reads(visit, AIRS)
    frames = polars.read_parquet(visit.signal_file(AIRS)).to_numpy(order=order)
    adc = stored.gain, stored.offset
    reads = Reads(AIRS, frames, stored.maps, *adc, stored.wavelength)
    case = bench("calibrate_reads", f"AIRS in memory, {layout}")
    case.ours(lambda threads: calibrate_reads(reads, Calibration(), threads=threads))
    case.peer("Numba", lambda: peers.with_numba(AIRS, frames, vars(stored.maps), *adc, 5))
    case.limit("one read of the input", frames.max)
