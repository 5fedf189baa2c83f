"""The fused pass against the recipe done step by step, and against published values."""

import numpy as np
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.polynomial import polyval

from ariel_fast import InputError
from ariel_fast.calibration import (
    Adc,
    Calibration,
    Dark,
    Flat,
    Linearity,
    Maps,
    MaskHot,
    Reads,
    calibrate_images,
    calibrate_reads,
    hot_pixels,
)
from ariel_fast.challenge.layout import MAPS
from ariel_fast.challenge.sensors import AIRS, FGS1
from support.reference import reference_file
from support.scene import CAMERA, GAIN, OFFSET, SPECTROGRAPH, as_reads, random_reads

RECIPE = Calibration.organisers()


def step_by_step(reads, frames, pairs):
    maps, (early, late) = reads.maps, reads.sensor.integration
    plain = frames / GAIN + OFFSET
    signal = polyval(plain, maps.linear_corr[:, None], tensor=False)
    signal -= maps.dark * np.resize([early, early + late], len(frames))[:, None, None]
    signal = np.where(maps.dead, plain, signal / maps.flat)
    images = signal[1::2] - signal[::2]
    images = images[: len(images) // pairs * pairs]
    return images.reshape(-1, pairs, *images.shape[1:]).mean(1)[(slice(None), *reads.sensor.crop)]


@given(
    st.sampled_from([SPECTROGRAPH, CAMERA]), st.integers(1, 40), st.integers(0, 70), st.booleans()
)
def test_the_fused_pass_is_the_recipe(sensor, pairs, more, double):
    reads, frames = random_reads(sensor, pairs + more, seed=more)
    cube = calibrate_images(reads, Calibration(RECIPE.steps, pairs, double=double)).cube()
    assert cube.dtype == (np.float64 if double else np.float32)
    expected = step_by_step(reads, frames, pairs)
    np.testing.assert_allclose(cube, expected, rtol=0, atol=1e-8 if double else 0.05)


def test_steps_apply_in_the_order_given():
    reads, frames = random_reads(SPECTROGRAPH, 3, dead=())
    settings = Calibration([Adc(), Flat(), Linearity(), Dark()], binning=1, double=True)
    maps = reads.maps
    signal = polyval((frames / GAIN + OFFSET) / maps.flat, maps.linear_corr[:, None], tensor=False)
    expected = signal[1::2] - signal[::2] - 4.5 * maps.dark
    np.testing.assert_allclose(calibrate_images(reads, settings).cube(), expected[:, :, 1:-1])
    with pytest.raises(InputError, match="fifth degree"):
        calibrate_images(reads, Calibration([Linearity(), Linearity()], binning=1))


LAYOUTS = {
    "pixel-major": lambda frames: np.asfortranarray(frames.reshape(len(frames), -1)),
    "fortran": np.asfortranarray,
    "reversed": lambda frames: frames[::-1].copy()[::-1],
    "strided": lambda frames: np.repeat(frames, 2, axis=2)[:, :, ::2],
    "read-only": lambda frames: np.broadcast_to(frames, frames.shape),
    "big-endian": lambda frames: frames.astype(">u2"),
    "float": lambda frames: frames.astype(float),
    "polars": lambda frames: polars.DataFrame(frames.reshape(len(frames), -1), orient="row"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("threads", [1, 3])
def test_any_layout_and_thread_count_gives_the_same_bits(layout, threads):
    reads, frames = random_reads(SPECTROGRAPH, 70)
    other = as_reads(SPECTROGRAPH, LAYOUTS[layout](frames), reads.maps)
    np.testing.assert_array_equal(
        calibrate_images(other, threads=threads).cube(), calibrate_images(reads, threads=2).cube()
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frames: frames[:-1], "whole pairs"),
        (lambda frames: frames[:0], "whole pairs"),
        (lambda frames: frames[:4], "do not fill a bin"),
        (lambda frames: frames.swapaxes(1, 2), "shape"),
        (lambda frames: frames + 0.5, "whole numbers"),
        (lambda frames: frames.astype(int) - 500, "whole numbers"),
        (lambda frames: frames * np.nan, "whole numbers"),
    ],
)
def test_bad_arrays_are_named(change, message):
    reads, frames = random_reads(SPECTROGRAPH, 10)
    with pytest.raises(InputError, match=message):
        calibrate_reads(as_reads(SPECTROGRAPH, change(frames), reads.maps))


def excerpt(sensor):
    folder = reference_file("adc2025/excerpt_342072318")
    maps = folder / f"{sensor.name}_calibration_0"
    signal = polars.read_parquet(folder / f"{sensor.name}_signal_0.parquet").to_numpy()
    arrays = {name: polars.read_parquet(maps / f"{name}.parquet").to_numpy() for name in MAPS}
    wavelength = np.linspace(4, 1.6, sensor.width) if sensor.dispersed else 0.7
    return Reads(sensor, signal.reshape(50, -1), Maps(**arrays), 0.4369, -1000, wavelength)


@pytest.mark.parametrize(
    ("sensor", "pixel", "value", "dead", "hot"),
    [(AIRS, (16, 312), 58493.738, 12, 65), (FGS1, (15, 16), 21911.987, 3, 11)],
    ids=["AIRS", "FGS1"],
)
def test_the_real_excerpt_gives_the_check_values(sensor, pixel, value, dead, hot):
    reads = excerpt(sensor)
    images = calibrate_images(reads, RECIPE, pairs=1)
    assert images.values[images.index[pixel], 0] == pytest.approx(value, abs=5e-4)
    assert images.bad.sum() == dead
    assert hot_pixels(reads.maps.dark[sensor.crop]).sum() == hot


def test_the_errors_describe_the_real_excerpt():
    curves = calibrate_reads(excerpt(AIRS), Calibration(binning=1))
    scatter = ((curves.flux - curves.flux.mean(0)) / curves.flux_err).std(axis=0, ddof=1)
    assert np.sqrt(np.mean(scatter**2)) == pytest.approx(1, abs=0.04)
    assert curves.flux[:, 0].mean() > 15 * curves.flux[:, -1].mean()
    assert not curves.flags


@given(st.integers(0, 1000))
def test_hot_pixels_are_those_of_astropy(seed):
    stats = pytest.importorskip("astropy.stats")
    dark = np.random.default_rng(seed).lognormal(-5, 1.5, (32, 32))
    np.testing.assert_array_equal(hot_pixels(dark), stats.sigma_clip(dark, 5, maxiters=5).mask)


def test_hot_pixels_are_kept_unless_asked():
    reads, _ = random_reads(SPECTROGRAPH, 30, dead=())
    hot = hot_pixels(reads.maps.dark[SPECTROGRAPH.crop])
    assert hot.any()
    assert not calibrate_images(reads).bad.any()
    np.testing.assert_array_equal(
        calibrate_images(reads, RECIPE.with_steps(MaskHot())).bad, hot.ravel()
    )
