import shutil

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
