"""`pytest benchmarks` times the cases, merges them with earlier runs, and writes the results."""

import json
import os
from functools import cache
from pathlib import Path

# On a larger machine, hold the peers' thread pools to the two cores that we get.
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

import pytest
from pytest_benchmark.plugin import get_cpu_info

import ariel_fast
from harness import Case
from harness.table import describe_machine, markdown

RESULTS = Path(__file__).parent / "results"
ROWS = pytest.StashKey[dict]()


@pytest.fixture
def bench(benchmark, request):
    """`bench(name, size, per=1)` starts a case. A test may start any number."""
    area = request.path.stem.removeprefix("test_")
    rows = request.config.stash.setdefault(ROWS, {}).setdefault(request.node.nodeid, [])

    def start(name, size, per=1):
        case = Case(benchmark, area, name, size, per)
        if not benchmark.disabled:
            rows.append(case.row)
        return case

    return start


@pytest.fixture
def quick(benchmark):
    """True under --benchmark-disable, which only checks that the cases run: shrink slow inputs."""
    return benchmark.disabled


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """`simulated(year, planets)` is a full-size raw data folder, made once for the whole run."""

    @cache
    def make(year, planets):
        folder = tmp_path_factory.mktemp("simulated") / "data"
        ariel_fast.simulate(folder, year=year, planets=planets, seed=0)
        return folder

    return make


def pytest_configure(config):
    # The cases time copies of it.
    config.addinivalue_line("filterwarnings", "ignore:Benchmark fixture was not used")


def pytest_benchmark_group_stats():
    return []  # our table takes the place of the plugin's


def pytest_terminal_summary(terminalreporter, config):
    by_test = {
        test: timed
        for test, rows in config.stash.get(ROWS, {}).items()
        if (timed := [row for row in rows if row["ours"]])
    }
    if not by_test:
        return
    from harness.chart import save_chart

    fresh = [row for rows in by_test.values() for row in rows]
    machine = describe_machine(get_cpu_info().get("brand_raw", "an unknown CPU"))
    for row in fresh:
        row["machine"] = machine
    store = RESULTS / "results.json"
    merged = (json.loads(store.read_text()) if store.exists() else {}) | by_test
    rows = sorted((row for rows in merged.values() for row in rows), key=lambda row: row["area"])
    RESULTS.mkdir(exist_ok=True)
    store.write_text(json.dumps(merged, indent=1))
    (RESULTS / "table.md").write_text(markdown(rows), encoding="utf-8")
    save_chart(rows, RESULTS / "chart.png")
    terminalreporter.write(f"\n{markdown(fresh)}\nThe table and the chart are in {RESULTS}\n")
