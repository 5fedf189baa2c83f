import numpy as np
import pytest
import scipy.fft
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ariel_fast import InputError
from ariel_fast.series import chunk_features
from support.reference import reference_file

CHUNK = 150_000


def by_definition(x, name):
    x = x.astype(float)
    amplitude = np.abs(scipy.fft.rfft(x, norm="ortho"))[1:]
    bins, power, nyquist = np.arange(1, len(amplitude) + 1), amplitude**2, len(x) / 2
    centroid = np.average(bins, weights=power)
    match name.split("_"):
        case ["fft", "band", low, high]:
            inside = (1000 * bins > int(low) * nyquist) & (1000 * bins <= int(high) * nyquist)
            return amplitude[inside].mean()
        case ["fft", share] if share[0] == "q":
            summed = np.append(0, power.cumsum()) / power.sum()
            return np.interp(int(share[1:]) / 100, summed, np.append(0, bins) + 0.5) / nyquist
        case ["envelope", share]:
            return np.percentile(x.reshape(-1, 10).std(axis=1), int(share[1:]))
        case [share] if share[0] == "q":
            return np.percentile(x, int(share[1:])) - x.mean()
    return {
        "mean": x.mean,
        "std": x.std,
        "skewness": lambda: scipy.stats.skew(x),
        "kurtosis": lambda: scipy.stats.kurtosis(x),
        "fft_peak": amplitude.max,
        "fft_centroid": lambda: centroid / nyquist,
        "fft_spread": lambda: np.average((bins - centroid) ** 2, weights=power) ** 0.5 / nyquist,
    }[name]()


def check(signal, part):
    row = chunk_features(signal).iloc[0]
    for prefix, x in ("chunk_", signal), (f"sub{part:02}_", signal.reshape(100, -1)[part]):
        found = row.filter(like=prefix)
        assert len(found) == 40
        expected = [by_definition(x, name.removeprefix(prefix)) for name in found.index]
        assert_allclose(found, expected, rtol=1e-9, atol=1e-9)


@settings(max_examples=6)
@given(st.integers(0, 999), st.integers(0, 99), st.sampled_from(["i2", "u2", ">i4", "f4", "f8"]))
def test_each_feature_is_what_its_name_says(seed, part, dtype):
    check((2000 + 5 * np.random.default_rng(seed).standard_t(5, CHUNK)).astype(dtype), part)


def test_a_real_chunk():
    check(np.loadtxt(reference_file("series/seg_00030f.csv"), np.int16, skiprows=1), 99)


def test_shapes_names_and_threads():
    signal = np.random.default_rng(0).normal(size=2 * CHUNK + 77)
    features = chunk_features(signal, threads=3)
    assert features.shape == (2, 4040) and features.columns.is_unique
    assert_array_equal(features, chunk_features(signal[:-77].reshape(2, -1), threads=1))


def test_a_flat_signal_has_only_a_mean():
    row = chunk_features(np.full(CHUNK, 0.1)).iloc[0]
    assert_array_equal(row, np.where(row.index.str.endswith("mean"), 0.1, 0))


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
def test_bad_signals(bad):
    signal = np.zeros(2 * CHUNK)
    with pytest.raises(InputError, match="at least 150,000 samples"):
        chunk_features(signal[:1000])
    signal[CHUNK + 5] = bad
    with pytest.raises(InputError, match="chunk 1"):
        chunk_features(signal)
