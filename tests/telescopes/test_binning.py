import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ariel_fast import InputError, LightCurves
from ariel_fast.telescopes import bin_curves, bin_widths

TIME = np.arange(600) / 1440
DIP = 1 - 0.02 * (np.abs(TIME - TIME.mean()) < 0.05)


def noisy_curves(seed, channels=40, noise=1e-3):
    rng = np.random.default_rng(seed)
    level = rng.uniform(1e3, 1e5, channels)
    errors = np.tile(level * noise * rng.uniform(1, 3, channels), (len(TIME), 1))
    flux = rng.normal(DIP[:, None] * level, errors)
    return LightCurves(TIME, np.linspace(1, 2, channels), flux, errors)


@given(st.integers(0, 99), st.floats(1, 80))
def test_bins_are_inverse_variance_means_of_normalised_channels(seed, resolution):
    curves = noisy_curves(seed)
    binned = bin_curves(curves, resolution)
    slot = np.floor(resolution * np.log(curves.wavelength))
    level = curves.flux.mean(axis=0)
    weights = (slot[:, None] == np.unique(slot)) * (level / curves.flux_err[0])[:, None] ** 2
    assert_allclose(binned.flux, curves.flux / level @ weights / weights.sum(axis=0), rtol=1e-9)
    assert_allclose(binned.flux_err[0], weights.sum(axis=0) ** -0.5, rtol=1e-9)
    assert_array_equal(bin_curves(curves, resolution, threads=1).flux, binned.flux)


def test_points_masked_in_transit_do_not_change_the_depth():
    curves = noisy_curves(0, noise=1e-9)
    curves.flux[DIP < 1, ::2] = np.nan
    flux = bin_curves(curves, edges=[1, 2]).flux[:, 0]
    assert_allclose(flux / flux[0], DIP, atol=1e-6)


def test_orders_stay_apart_and_widths_are_reported():
    curves = noisy_curves(1, channels=400)
    curves.sensor = np.array(["a", "b"] * 200)
    binned = bin_curves(curves, 10)
    assert list(binned.sensor) == ["a"] * 7 + ["b"] * 7
    assert_allclose((binned.wavelength / binned.bin_width)[:6], 10, rtol=2e-3)


def test_a_wild_or_empty_channel_does_not_spoil_its_bin():
    curves = noisy_curves(2)
    clean = bin_curves(curves, edges=[1, 2]).flux[:, 0]
    curves.flux[:, 3] *= np.random.default_rng(0).normal(1, 0.2, len(TIME))
    curves.flux[:, 4] = np.nan
    assert np.std(bin_curves(curves, edges=[1, 2]).flux[:, 0] - clean) < 2e-4


def test_widths_do_not_span_a_gap():
    assert_allclose(bin_widths([1.0, 1.1, 1.2, 2.0, 2.1]), 0.1)


@pytest.mark.parametrize("options", [{}, {"resolution": -1}, {"edges": [2, 1]}, {"edges": [7, 8]}])
def test_bad_bins_are_refused(options):
    with pytest.raises(InputError):
        bin_curves(noisy_curves(0), **options)
