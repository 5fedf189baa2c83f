"""Calibration as challenge teams do it. Each function takes one sensor's frames and settings."""

import numba
import numpy as np
import pandas as pd

from ariel_fast.challenge.layout import MAPS
from ariel_fast.challenge.raw_tables import read_adc
from ariel_fast.challenge.sensors import SENSORS


def read_signals(visit):
    for sensor in SENSORS:
        pd.read_parquet(visit.signal_file(sensor))


def from_files(calibrate, visit, binning):
    """Read with pandas, then `calibrate` each sensor."""
    results = []
    for sensor in SENSORS:
        frames = pd.read_parquet(visit.signal_file(sensor)).to_numpy()
        maps = {name: pd.read_parquet(visit.map_file(sensor, name)).to_numpy() for name in MAPS[:4]}
        maps["linear_corr"] = maps["linear_corr"].reshape(6, *sensor.shape)
        pairs = binning * sensor.oversampling
        results.append(calibrate(sensor, frames, maps, *read_adc(visit, sensor), pairs))
    return results


def _cropped(sensor, frames, maps):
    crop = (..., *sensor.crop)
    return frames.reshape(-1, *sensor.shape)[crop], {name: m[crop] for name, m in maps.items()}


def _binned(images, pairs):
    return images[: len(images) // pairs * pairs].reshape(-1, pairs, *images.shape[1:]).sum(1)


def with_numpy(sensor, frames, maps, gain, offset, pairs):
    """The recipe, one row of the detector at a time to stay within memory."""
    frames, maps = _cropped(sensor, frames, maps)
    rows = []
    for y in range(sensor.height):
        electrons = frames[:, y] / gain + offset
        linear = np.zeros_like(electrons)
        for coefficient in maps["linear_corr"][::-1, y]:
            linear *= electrons
            linear += coefficient
        sums = _binned(linear[1::2] - linear[::2], pairs)
        rows.append((sums - pairs * sensor.integration[1] * maps["dark"][y]) / maps["flat"][y])
    return np.stack(rows, axis=2)


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def _difference_sums(series, pixels, coefficients, scale, offset, pairs):
    sums = np.empty((len(pixels), series.shape[1] // (2 * pairs)))
    for at in numba.prange(len(pixels)):
        reads, c = series[pixels[at]], coefficients[at]
        linear = np.empty(len(reads))
        for t in range(len(reads)):
            s = reads[t] * scale + offset
            linear[t] = s * (c[1] + s * (c[2] + s * (c[3] + s * (c[4] + s * c[5]))))
        for row in range(sums.shape[1]):
            total = 0.0
            for k in range(row * pairs, (row + 1) * pairs):
                total += linear[2 * k + 1] - linear[2 * k]
            sums[at, row] = total
    return sums


def with_numba(sensor, frames, maps, gain, offset, pairs):
    """The recipe in one threaded, vectorised pass."""
    pixels = np.arange(sensor.height * sensor.width).reshape(sensor.shape)[sensor.crop].ravel()
    coefficients = maps["linear_corr"].reshape(6, -1).T[pixels]
    series = np.ascontiguousarray(frames.T)
    sums = _difference_sums(series, pixels, coefficients, 1 / gain, offset, pairs)
    sums -= pairs * sensor.integration[1] * maps["dark"].take(pixels)[:, None]
    sums /= maps["flat"].take(pixels)[:, None]
    return sums


def with_package(sensor, frames, maps, gain, offset, pairs):
    """The steps of ariel-data-preprocessing, which needs only astropy for these."""
    from ariel_data_preprocessing import signal_correction_functions as steps

    frames, maps = _cropped(sensor, frames, maps)
    signal = steps.mask_hot_dead(
        steps.ADC_convert(frames, gain, offset), maps["dead"], maps["dark"]
    )
    signal = steps.apply_linear_corr(maps["linear_corr"], signal)
    seconds = np.resize(np.cumsum(sensor.integration), len(signal))
    signal = steps.get_cds(steps.clean_dark(signal, maps["dead"], maps["dark"], seconds))
    return _binned(steps.correct_flat_field(signal, maps["flat"], maps["dead"]), pairs)
