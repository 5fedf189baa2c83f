"""Figures, reprs and data frames of curves and spectra."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

from ariel_fast import Estimate, Flag, LightCurves, Spectrum
from ariel_fast.plotting.panels import binned_rms

CURVES = LightCurves(
    [0, 0.01, np.nan, 0.03],
    [2.0, 1.0],
    [[10, 20], [9, np.nan], [10, 20], [11, 20]],
    sensor=["<b>", "a"],
    regressors={"flux": [1, 2, 3, 4]},
)
SPECTRUM = Spectrum(
    np.array([2.0, 1.0]),
    np.array([0.02, 0.01]),
    np.array([2e-4, 1e-4]),
    frozenset({Flag.RED_NOISE}),
    parameters={"a_rs": Estimate(11.41234, 0.0341)},
    notes=("<script>",),
)


@pytest.fixture(autouse=True)
def no_window():
    pyplot.switch_backend("Agg")
    yield
    pyplot.close("all")


def test_curves_become_one_row_a_point():
    frame = CURVES.to_dataframe()
    assert list(frame) == ["time", "wavelength", "flux", "sensor", "regressor_flux"]
    assert list(frame.iloc[-1]) == [0.03, 1.0, 20, "a", 4]


def test_a_spectrum_becomes_one_row_a_channel():
    assert SPECTRUM.to_dataframe().iloc[1].to_dict() == {
        "wavelength": 1,
        "depth": 0.01,
        "depth_err": 1e-4,
    }


def test_reprs_give_the_essentials_and_keep_text_as_text():
    assert "4 times x 2 channels" in repr(CURVES) and "1 to 2 µm" in repr(CURVES)
    assert all(part in repr(SPECTRUM) for part in ("15,000 ppm", "11.412 +/- 0.034", "red_noise"))
    assert "&lt;b&gt;" in CURVES._repr_html_() and "&lt;script&gt;" in SPECTRUM._repr_html_()


def test_the_white_curve_does_not_jump_where_a_channel_is_missing():
    figure = CURVES.plot()
    figure.canvas.draw()
    assert_allclose(figure.axes[0].lines[0].get_ydata(), [1, 0.9, 1, 31 / 30])


def test_a_spectrum_is_drawn_in_ppm_by_rising_wavelength():
    assert_array_equal(SPECTRUM.plot().axes[0].lines[0].get_xydata(), [[1, 1e4], [2, 2e4]])


def test_white_noise_bins_down_as_the_square_root():
    sizes, rms = binned_rms(np.random.default_rng(0).normal(size=(600, 200)))
    assert_allclose(rms * np.sqrt(sizes), 1, atol=0.12)


def test_the_types_need_neither_matplotlib_nor_pandas():
    code = (
        "import sys; sys.modules['matplotlib'] = sys.modules['pandas'] = None\n"
        "from ariel_fast import LightCurves\n"
        "curves = LightCurves([0, 1], [1], [1, 1]); repr(curves); curves.plot()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "MissingExtraError" in done.stderr and "'plots' extra" in done.stderr
