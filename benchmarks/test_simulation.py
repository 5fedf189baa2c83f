import shutil

import numpy as np
import pytest

import ariel_fast


def test_simulate(bench, quick, tmp_path):
    folder, times = tmp_path / "data", 20 if quick else None

    def simulate(threads):
        shutil.rmtree(folder, ignore_errors=True)
        options = {"planets": 1, "test_planets": 0, "visits": 1, "times": times, "progress": False}
        ariel_fast.simulate(folder, threads=threads, **options)

    case = bench("simulate", "one raw visit")
    case.ours(simulate, threads=(2,), once=True)
    import polars

    signals = [polars.read_parquet(path) for path in folder.rglob("*_signal_0.parquet")]
    case.limit(
        "encoding the Parquet",
        lambda: [signal.write_parquet(tmp_path / "copy.parquet") for signal in signals],
        once=True,
    )


@pytest.mark.parametrize("planets", [1, 50])
def test_report(bench, quick, tmp_path, planets):
    curves = ariel_fast.simulate(tmp_path / "curves", curves=True, planets=1 if quick else planets)
    case = bench("ariel-fast report", f"curves, {planets} planet{'s' * (planets > 1)}")
    case.command("report", curves, "-o", tmp_path / "report.html")


def test_simulate_command(bench, quick, tmp_path):
    options = (
        "--planets",
        1,
        "--test-planets",
        0,
        "--set",
        f"visits=1,times={20 if quick else 5625}",
    )
    case = bench("ariel-fast simulate", "one raw visit")
    case.command("simulate", tmp_path / "data", *options, threads=(2,), once=True)


def test_simulate_curves(bench):
    case = bench("simulate_curves", "a planet, 1,125 x 283", per=5)
    case.ours(lambda _: ariel_fast.simulate_curves(5, visits=1), threads=(1,))
    rng = np.random.default_rng(0)
    case.limit("drawing the noise", lambda: rng.standard_normal((5, 1125, 283), np.float32))


def test_demo(bench, quick, tmp_path):
    case = bench("ariel-fast demo", "3 raw visits")
    case.command("demo", "-o", tmp_path, "--planets", 1 if quick else 3, threads=(2,), once=True)
