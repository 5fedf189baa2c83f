"""The same forecasts and features from NumPy, SciPy and scikit-learn."""

from itertools import pairwise

import numpy as np
import pandas as pd
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler

SIGNAL = np.array([0, 1, 5, 10, 25, 50, 75, 90, 95, 99, 100]) / 100
ENVELOPE = np.array([5, 10, 25, 50, 75, 90, 95]) / 100
EDGES = np.array([0, 20, 40, 60, 80, 100, 125, 150, 200, 300, 500, 750, 1000])


def lstsq_forecast(y, order, steps):
    """A `lstsq` call for each series, then each step for all the series at once."""
    slopes, levels = np.empty((y.shape[1], order)), np.empty(y.shape[1])
    for i, series in enumerate(np.ascontiguousarray(y.T)):
        rows = sliding_window_view(series, order + 1)
        mean, scale = rows.mean(axis=0), rows[:, :-1].std(axis=0)
        rows = rows - mean
        slopes[i] = np.linalg.lstsq(rows[:, :-1] / scale, rows[:, -1], rcond=None)[0] / scale
        levels[i] = mean[-1] - mean[:-1] @ slopes[i]
    values = np.empty((y.shape[1], order + steps))
    values[:, :order] = y[-order:].T
    for step in range(steps):
        window = values[:, step : step + order]
        values[:, order + step] = np.einsum("ij,ij->i", slopes, window) + levels
    return values[:, order:].T


def sklearn_forecast(y, order, steps):
    """A model for each series and a `predict` for each step, scaled outside a slower pipeline."""
    values = np.concatenate([y[-order:], np.empty((steps, y.shape[1]))])
    for series, out in zip(y.T, values.T, strict=True):
        rows = sliding_window_view(series, order + 1)
        scaler = StandardScaler()
        model = LinearRegression().fit(scaler.fit_transform(rows[:, :-1]), rows[:, -1])
        for step in range(steps):
            window = (out[None, step : step + order] - scaler.mean_) / scaler.scale_
            out[order + step] = model.predict(window)[0]
    return values[order:]


def numpy_features(signal, batch=4):
    """A few chunks at a time, which stay in the cache, with the FFT on all cores."""
    chunks, rows = signal.reshape(-1, 150_000), []
    for first in range(0, len(chunks), batch):
        part = chunks[first : first + batch]
        subchunks = _describe(part.reshape(-1, 1500)).reshape(len(part), -1)
        rows.append(np.hstack([_describe(part), subchunks]))
    return np.vstack(rows)


def _quantiles(rows, shares):
    """One sort is several times as fast as `np.quantile`."""
    ordered, at = np.sort(rows), shares * (rows.shape[1] - 1)
    low = ordered[:, np.floor(at).astype(int)].astype(float)
    return low + (ordered[:, np.ceil(at).astype(int)] - low) * (at % 1)


def _describe(rows):
    count = rows.shape[1]
    mean = rows.mean(axis=1, dtype=float, keepdims=True)
    centred = rows - mean
    squares = centred * centred
    variance = squares.mean(axis=1)
    windows = centred.reshape(len(rows), -1, 10)
    windows = windows - np.einsum("ijk->ij", windows)[..., None] / 10
    envelope = np.sqrt(np.einsum("ijk,ijk->ij", windows, windows) / 10)
    amplitude = np.abs(scipy.fft.rfft(centred, norm="ortho", workers=-1)[:, 1:])
    power, frequency = amplitude * amplitude, np.arange(1, count // 2 + 1) / (count / 2)
    summed = power.cumsum(axis=1)
    total, each = summed[:, -1], np.arange(len(rows))
    centroid = power @ frequency / total
    columns = [
        mean,
        np.sqrt(variance),
        np.einsum("ij,ij->i", squares, centred) / count / variance**1.5,
        np.einsum("ij,ij->i", squares, squares) / count / variance**2 - 3,
        _quantiles(rows, SIGNAL) - mean,
        _quantiles(envelope, ENVELOPE),
        *(amplitude[:, low:high].mean(axis=1) for low, high in pairwise(EDGES * count // 2000)),
        amplitude.max(axis=1),
        centroid,
        np.sqrt(power @ frequency**2 / total - centroid**2),
    ]
    for share in (0.25, 0.5, 0.75):
        at = (summed >= share * total[:, None]).argmax(axis=1)
        excess = (summed[each, at] - share * total) / power[each, at]
        columns.append((at + 1.5 - excess) / (count / 2))
    return np.column_stack(columns)


def pandas_forecast(source, output, order, steps):
    """What `series forecast --by sat` does, for groups of one length."""
    table = pd.read_csv(source, engine="pyarrow").set_index(["t", "sat"]).unstack()
    times = table.index[-1] + np.arange(1, steps + 1) * (table.index[1] - table.index[0])
    values = lstsq_forecast(table.to_numpy(), order, steps)
    pd.DataFrame(values, times, table.columns).stack().to_csv(output)


def pandas_recording(path):
    """The features of a labelled table, streamed, with no labelling."""
    with pd.read_csv(path, chunksize=1_200_000, dtype={"acoustic_data": np.int16}) as blocks:
        return [numpy_features(block["acoustic_data"].to_numpy()) for block in blocks]


def pandas_segments(folder):
    """The features of a folder of segments, with no model run on them."""
    tables = (pd.read_csv(path, engine="pyarrow") for path in sorted(folder.iterdir()))
    return [numpy_features(table["acoustic_data"].to_numpy()) for table in tables]
