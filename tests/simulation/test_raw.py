"""The reads, put through the organisers' recipe in plain NumPy."""

import numpy as np
import pytest

from ariel_fast.simulation import Scenario, detector, raw
from ariel_fast.simulation.planets import draw_planets

STILL = {"noise": 0, "drift": 0, "jitter": 0, "dead": 0, "outliers": 0, "foreground": 0}


def observe(dispersed, threads=1, **options):
    """The planet, the (y, x, pairs) electrons, and the maps."""
    scenario = Scenario(**{"times": 40} | STILL | options)
    (planet,) = draw_planets(scenario, 1, seed=1)
    reads, maps = raw.read_sensor(planet, 0, scenario, dispersed, threads)
    gain, offset = detector.converters(planet)[dispersed]
    level = reads.reshape(*maps["flat"].shape, -1) / gain + offset
    linear = np.polyval(maps["linear_corr"].reshape(6, 32, -1, 1)[::-1], level)
    dark = maps["dark"][..., None] * (4.5 if dispersed else 0.1)
    flat = np.where(maps["dead"], 1, maps["flat"])[..., None]
    return planet, (linear[..., 1::2] - linear[..., ::2] - dark) / flat, maps


@pytest.mark.parametrize("year", [2024, 2025])
@pytest.mark.parametrize(("dispersed", "column"), [(False, slice(None)), (True, [300])])
def test_the_recipe_recovers_the_light_and_the_depth(year, dispersed, column):
    planet, cube, _ = observe(dispersed, year=year, limb_law="uniform", depth=0.02)
    channel, light = 301 * dispersed, cube[:, column].sum(axis=(0, 1))
    assert light[0] == pytest.approx(planet.electrons()[channel], rel=1e-3)
    assert 1 - light.min() / light[0] == pytest.approx(planet.depth[channel], rel=0.03)


@pytest.mark.parametrize("dispersed", [False, True])
def test_the_noise_is_that_of_photons_and_two_reads(dispersed):
    _, clean, maps = observe(dispersed)
    pulls = (observe(dispersed, noise=1)[1] - clean) / np.sqrt(
        clean + 2 * maps["read"][..., None] ** 2
    )
    for pixels in (clean > 3000, clean < 50):
        assert pulls[pixels].std() == pytest.approx(1, abs=0.03)


def test_threads_change_no_bit():
    assert np.array_equal(*(observe(False, threads, noise=1)[1] for threads in (1, 3)))


def test_only_2025_has_the_stars_wings_in_the_outer_rows():
    shares = [
        1 - cube[8:24].sum() / cube.sum()
        for _, cube, _ in (observe(True, year=year) for year in (2024, 2025))
    ]
    assert shares[0] < 1e-3
    assert 0.015 < shares[1] < 0.035


def test_the_foreground_does_not_transit():
    star = observe(False)[1]
    glow = (observe(False, foreground=0.05)[1] - star)[8:24, 8:24].sum(axis=(0, 1))
    dip = star.sum(axis=(0, 1)) / star[..., 0].sum() - 1
    assert glow.mean() == pytest.approx(0.05 * star[..., 0].sum(), rel=0.02)
    assert abs(np.polyfit(dip, glow / glow.mean(), 1)[0]) < 0.5


def test_jitter_moves_the_image_and_the_summed_light_follows():
    cube = observe(False, jitter=1, depth=0)[1]
    light = cube.sum(axis=(0, 1))
    centroids = np.array([np.arange(32) @ cube.sum(axis=axis) / light for axis in (0, 1)])
    assert centroids.std(axis=1) == pytest.approx(0.1, rel=0.2)
    design = np.vstack([centroids, np.ones_like(light)]).T
    left = light - design @ np.linalg.lstsq(design, light, rcond=None)[0]
    assert light.std() / light.mean() > 1e-3 > 4 * left.std() / light.mean()


def test_bad_pixels_and_cosmic_rays_come_at_their_rates():
    _, cube, maps = observe(True, dead=0.02, outliers=1e-3, depth=0)
    assert maps["dead"].mean() == pytest.approx(0.02, rel=0.25)
    assert (maps["dark"] > 0.05).mean() == pytest.approx(0.007, rel=0.4)
    level = np.median(cube, axis=2, keepdims=True)
    assert level[maps["dead"]].max() < 0.05 * level.max()
    assert (cube > level + 100).mean() == pytest.approx(1e-3, rel=0.2)
