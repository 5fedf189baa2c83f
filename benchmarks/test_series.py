import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_limits

from ariel_fast import series
from harness import Peers

peers = Peers("series")
CHUNK = 150_000


def orbits(rows, count):
    """Smooth sums of tones, rounded as an ephemeris is: nearly singular systems."""
    rng, ticks = np.random.default_rng(0), np.arange(rows)[:, None]
    tones = (
        1e4 / 3**k * np.sin(ticks * rng.uniform(0.05, 0.6, count) + rng.uniform(0, 6, count))
        for k in range(12)
    )
    return sum(tones).round(6)


def recording(chunks):
    """Two cycles, in which a chunk lasts a second."""
    blocks = series.simulate_cycles([chunks / 2] * 2, rate=CHUNK)
    return map(np.concatenate, zip(*blocks, strict=True))


@pytest.mark.parametrize(("rows", "count"), [(518, 1800), (518, 18), (20_000, 6)])
def test_autoregression(bench, quick, rows, count):
    y = orbits(rows, min(count, 2) if quick else count)
    case = bench("AutoRegressor fit and forecast", f"{rows:,} x {count:,}, 346 steps")
    case.ours(lambda threads: series.AutoRegressor(48, threads=threads).fit(y).forecast(346))
    with threadpool_limits(1):  # systems this small are quicker without BLAS's threads
        case.peer("lstsq loop", lambda: peers.lstsq_forecast(y, 48, 346))
        if count < 100:
            case.peer("scikit-learn, step by step", lambda: peers.sklearn_forecast(y, 48, 346))


def test_forecast_command(bench, quick, tmp_path):
    count, source, output = 2 if quick else 300, tmp_path / "in.csv", tmp_path / "out.csv"
    labels = {"t": np.repeat(900 * np.arange(518), count), "sat": np.tile(np.arange(count), 518)}
    values = dict(zip("xyzuvw", orbits(518, 6 * count).reshape(-1, 6).T, strict=True))
    pl.DataFrame(labels | values).write_csv(source)
    case = bench("ariel-fast series forecast", "518 x 1,800, 346 steps")
    case.command("series", "forecast", source, "--by", "sat", "--steps", 346, "-o", output)
    with threadpool_limits(1):
        case.peer("pandas and lstsq", lambda: peers.pandas_forecast(source, output, 48, 346))


@pytest.mark.parametrize("chunks", [1, 32])
def test_chunk_features(bench, quick, chunks):
    signal = next(recording(1 if quick else chunks))
    case = bench("chunk_features", f"{chunks} x 150,000")
    case.ours(lambda threads: series.chunk_features(signal, threads=threads))
    case.peer("NumPy and SciPy", lambda: peers.numpy_features(signal))
    np.testing.assert_allclose(
        series.chunk_features(signal[:CHUNK]), peers.numpy_features(signal[:CHUNK]), 1e-9, 1e-9
    )


def test_files_of_cycles(bench, quick, tmp_path):
    chunks, source, folder = 12 if quick else 32, tmp_path / "train.csv", tmp_path / "test"
    signal, left = recording(chunks)
    table = pl.DataFrame({"acoustic_data": signal, "time_to_failure": left})
    table.write_csv(source, float_precision=10)
    case = bench("series.read_cycles", f"{len(signal):,} rows")
    case.ours(lambda threads: series.read_cycles(source, threads=threads))
    case.peer("pandas, NumPy and SciPy", lambda: peers.pandas_recording(source))
    case.limit("parsing alone", lambda: pl.read_csv(source))

    folder.mkdir()
    for i, segment in enumerate(table.select("acoustic_data").iter_slices(CHUNK)):
        segment.write_csv(folder / f"seg_{i}.csv")
    model = series.FailureModel().fit(series.read_cycles(source))

    def predict(threads):
        model.threads = threads
        return model.predict_segments(folder)

    case = bench("FailureModel.predict_segments", f"{chunks} segments")
    case.ours(predict)
    case.peer("pandas, NumPy and SciPy", lambda: peers.pandas_segments(folder))

    cycles = series.read_cycles(source)
    case = bench("FailureModel.fit", f"{len(cycles)} chunks")
    case.ours(lambda threads: series.FailureModel(threads=threads).fit(cycles))

    saved, output = tmp_path / "model.npz", tmp_path / "times.csv"
    case = bench("ariel-fast series train", f"{len(signal):,} rows")
    case.command("series", "train", source, "--no-validate", "-o", saved)
    case = bench("ariel-fast series predict", f"{chunks} segments")
    case.command("series", "predict", folder, "--model", saved, "-o", output)
