"""The default steps recover a known depth, with errors that describe the scatter."""

from dataclasses import replace

import numpy as np
import pytest

from ariel_fast import Flag
from ariel_fast.calibration import (
    Calibration,
    CosmicRays,
    Foreground,
    Jitter,
    MaskSaturated,
    calibrate_images,
    calibrate_reads,
)
from support.scene import CAMERA, SPECTROGRAPH, Scene

DEFAULT = Calibration()
BOTH = pytest.mark.parametrize("sensor", [SPECTROGRAPH, CAMERA], ids=["spectrum", "camera"])


def assert_sound(scene, calibration=DEFAULT):
    curves = calibrate_reads(scene.reads, calibration)
    depth, sigma, scatter = scene.fit(curves)
    foreground = scene.depth * np.hypot.reduce(curves.foreground_err.sum(1)) / curves.flux[0].sum()
    assert abs(depth - scene.depth) < 3.5 * np.hypot(sigma, foreground)
    assert scatter == pytest.approx(1, abs=0.13)
    return curves


@BOTH
@pytest.mark.parametrize("extraction", ["weighted", "sum"])
def test_a_plain_scene(sensor, extraction):
    curves = assert_sound(Scene(sensor, sky=20), Calibration(extraction=extraction))
    assert not curves.flags
    assert not curves.regressors
    assert curves.flux.dtype == np.float32
    assert (np.diff(curves.wavelength) > 0).all()
    assert curves.exposure == pytest.approx(24 / 86400)
    assert curves.time[0] * 86400 == pytest.approx(2 * 4.8 + 0.2 + sensor.integration[1] / 2)


def test_weights_beat_a_plain_sum_on_a_faint_star():
    reads = Scene(light=5e3).reads
    weighted, plain = (
        calibrate_reads(reads, Calibration(extraction=kind)).flux[:90]
        for kind in ("weighted", "sum")
    )
    assert (weighted / weighted.mean(0)).std() < 0.9 * (plain / plain.mean(0)).std()


def subtracted(scene):
    """The foreground of each decoded pixel, and its stated error."""
    images = calibrate_images(scene.reads)
    before = calibrate_images(scene.reads, DEFAULT.without(Foreground))
    return (before.level - images.level).mean(), np.hypot.reduce(images.foreground_err.mean(1))


@pytest.mark.parametrize(("wings", "power"), [(0, 2), (0.3, 2), (0.3, 1.6), (1, 2.8)])
def test_the_foreground_is_found_whatever_the_wings(wings, power):
    scene = Scene(sky=300, wings=wings, wing_power=power, depth=0.08, drift=0.003)
    found, error = subtracted(scene)
    assert abs(found - 300) < 3 * error + 0.3
    assert error < 3
    assert_sound(scene)
    depth, sigma, _ = scene.fit(calibrate_reads(scene.reads, DEFAULT.without(Foreground)))
    assert depth < scene.depth - 10 * sigma


@BOTH
def test_without_a_transit_the_foreground_keeps_its_prior_error(sensor):
    found, error = subtracted(Scene(sensor, sky=50, wings=0.3, depth=0))
    assert abs(found - 50) < error
    assert error > subtracted(Scene(sensor, sky=50, wings=0.3, depth=0.3))[1]


def test_a_foreground_that_cannot_be_measured_is_flagged():
    dead = tuple((y, x) for y in (0, 1, 30, 31) for x in range(SPECTROGRAPH.width))
    assert Flag.FOREGROUND_UNCERTAIN in calibrate_reads(Scene(pairs=51, dead=dead).reads).flags


@pytest.mark.parametrize(
    "options",
    [
        {"sensor": CAMERA, "jitter": 0.1, "flux_per_shift": 0.05},
        {"sensor": CAMERA, "jitter": 0.1, "dead": ((15, 15), (15, 16), (16, 16), (13, 14))},
        {"jitter": 0.03, "dead": ((15, 3), (15, 4), (15, 5), (14, 4), (15, 7), (0, 2), (7, 9))},
    ],
    ids=["flux follows the centroid", "dead camera pixels", "dead clusters"],
)
def test_jitter_is_removed(options):
    scene = Scene(sky=10, **options)
    assert_sound(scene)
    assert scene.fit(calibrate_reads(scene.reads, DEFAULT.without(Jitter)))[2] > 1.5


def test_the_jitter_step_leaves_a_deep_transit_alone():
    scene = Scene(depth=0.1, jitter=0.02)
    kept, fitted = (
        scene.fit(calibrate_reads(scene.reads, c)) for c in (DEFAULT.without(Jitter), DEFAULT)
    )
    assert abs(fitted[0] - kept[0]) < kept[1]


def test_dead_pixels_leave_the_level_and_a_dead_column_is_flagged():
    whole = calibrate_reads(Scene(pairs=51).reads)
    dead = ((15, 3), (16, 3), (15, 4), *((y, 8) for y in range(32)))
    curves = calibrate_reads(Scene(pairs=51, dead=dead).reads)
    lost = np.isnan(curves.flux).any(0)
    assert np.flatnonzero(lost).tolist() == [2]  # the channels run against the columns
    assert curves.flags == {Flag.DEAD_CHANNELS}
    np.testing.assert_allclose(curves.flux.mean(0)[~lost], whole.flux.mean(0)[~lost], rtol=3e-3)


def test_a_dead_pixel_takes_no_depth_from_its_neighbours():
    deep, shallow = (
        Scene(pairs=601, depth=depth, dead=((15, 5), (16, 5))) for depth in (0.1, 0.01)
    )
    deep.frames[:, :, 5] = shallow.frames[:, :, 5]
    flux = calibrate_reads(deep.reads).flux[:, 5]
    assert 1 - flux[45:75].mean() / flux[:35].mean() == pytest.approx(0.01, abs=1e-3)


@BOTH
def test_cosmic_rays_are_replaced_and_nothing_else(sensor):
    scene = Scene(sensor, jitter=0.03, depth=0.08)
    assert not calibrate_images(scene.reads).cosmic_rays.any()
    hits = [(0, 13, 10), (400, 13, 10), (401, 13, 10), (900, 15, 10), (1499, 20, 10)]
    for pair, y, x in hits:
        scene.frames[2 * pair + 1, y, x] += 15000
    scene.frames[2 * 700 + 1, 13, 10] = 65535
    assert calibrate_images(scene.reads).cosmic_rays.sum() == len(hits) + 1
    assert not assert_sound(scene).flags
    assert scene.fit(calibrate_reads(scene.reads, DEFAULT.without(CosmicRays)))[2] > 1.5


def test_saturated_pixels_are_flagged_and_left_out():
    scene = Scene()
    scene.frames[1::2, 15:17, 3:6] = 65535
    assert assert_sound(scene).flags == {Flag.SATURATED}
    kept = calibrate_reads(scene.reads, DEFAULT.without(MaskSaturated))
    assert kept.flags == {Flag.SATURATED}
    assert scene.fit(kept)[0] < 0.9 * scene.depth


def test_the_last_pair_is_not_used():
    scene = Scene(pairs=50)
    before = calibrate_reads(scene.reads).flux
    scene.frames[-1] //= 2
    np.testing.assert_array_equal(calibrate_reads(scene.reads).flux, before)


def test_two_sensors_share_their_times_and_keep_their_foregrounds_apart():
    camera = replace(CAMERA, oversampling=3, cycle=1.6)
    reads = [Scene(camera, pairs=603).reads, Scene(pairs=201).reads]
    curves = calibrate_reads(reads)
    assert curves.flux.shape == (40, 11)
    assert curves.sensor.tolist() == ["FGS1"] + ["AIRS-CH0"] * 10
    assert (curves.foreground_err != 0).sum(1).tolist() == [1, 10, 10, 10]
    with pytest.raises(ValueError, match="same times"):
        calibrate_reads([reads[0], Scene(pairs=101).reads])
