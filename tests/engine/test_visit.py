"""One visit: the right depths, whatever form the curves come in."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ariel_fast import Estimate, Flag, InputError, LightCurves, simulate_curves, transit_model
from ariel_fast.engine import Assumptions, fit_transit, fit_white, fitted_curves

TIME = np.linspace(0, 0.3, 400)
WAVELENGTH = np.linspace(2, 4, 16)
DEPTH = 0.01 + 1e-4 * np.sin(5 * WAVELENGTH)
ORBIT = {"period": 4.0, "a_rs": 10.0, "impact": 0.4, "mid_time": 0.14}
LIMB = (0.2, 0.15)
FIXED = Assumptions(limb=LIMB, **{name: Estimate(value, 0) for name, value in ORBIT.items()})


def flux_of(seed=0, noise=3e-4, depth=DEPTH, limb=LIMB):
    transit = transit_model(TIME, np.sqrt(depth), limb_darkening=limb, **ORBIT)
    return transit + np.random.default_rng(seed).normal(0, noise, transit.shape)


def fit(flux, known=None, time=TIME, wavelength=WAVELENGTH, **more):
    return fit_transit([LightCurves(time, wavelength, flux, **more)], known)


def mean_error(spectrum):
    return (spectrum.depth - DEPTH).mean() / np.sqrt(spectrum.covariance.mean())


def test_a_linear_problem_matches_least_squares():
    flux = flux_of()
    spectrum = fit(flux, replace(FIXED, drift_degree=1, independent=True))
    for channel, depth in enumerate(DEPTH):
        model, deeper = (
            transit_model(TIME, np.sqrt(depth + step), limb_darkening=LIMB, **ORBIT)
            for step in (0, 1e-7)
        )
        design = np.c_[(deeper - model) / 1e-7, model, model * TIME]
        solution, squares, *_ = np.linalg.lstsq(design, flux[:, channel], rcond=None)
        sigma = np.sqrt(squares[0] / (len(TIME) - 3) * np.linalg.inv(design.T @ design)[0, 0])
        assert spectrum.depth[channel] == pytest.approx(depth + solution[0], abs=0.03 * sigma)
        assert spectrum.sigma[channel] == pytest.approx(sigma, rel=0.04)


@pytest.mark.parametrize("year", [2024, 2025])
def test_curves_without_noise_give_their_depths(year):
    for planet in simulate_curves(4, year=year, seed=3, noise=0, times=400, channels=60):
        spectrum = fit_transit(planet.visits, Assumptions.from_star(planet.star))
        np.testing.assert_allclose(spectrum.depth, planet.depth, atol=3e-6)


def test_a_channel_far_from_the_white_depth_is_right():
    depth = np.where(np.arange(16) == 5, 0.012, DEPTH)
    spectrum = fit(flux_of(noise=3e-6, depth=depth), FIXED)
    np.testing.assert_allclose(spectrum.depth, depth, atol=3e-6)


def test_the_orbit_and_limb_darkening_are_reported():
    spectrum = fit(flux_of(noise=1e-4), Assumptions(period=Estimate(4.0, 0)))
    truth = ORBIT | {"inclination": np.degrees(np.arccos(0.04))}
    for name in ("mid_time", "a_rs", "impact", "inclination"):
        value, sigma = spectrum.parameters[name]
        assert abs(value - truth[name]) < 3.5 * sigma < 0.1 * truth[name]
    np.testing.assert_allclose(spectrum.limb_darkening.sum(axis=1), sum(LIMB), atol=0.06)
    assert np.linalg.eigvalsh(spectrum.covariance).min() > 0
    assert not spectrum.flags


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**31), st.floats(-30, 30), st.sampled_from([0, 59743.25, 2459743.75]))
def test_order_unit_and_zero_point_do_not_matter(seed, log_unit, zero):
    flux, rng = flux_of(), np.random.default_rng(seed)
    rows, columns = rng.permutation(len(TIME)), rng.permutation(16)
    moved = fit(flux[rows][:, columns] * 10**log_unit, None, TIME[rows] + zero, WAVELENGTH[columns])
    plain = fit(flux)
    np.testing.assert_allclose(moved.depth, plain.depth[columns], atol=1e-7)
    np.testing.assert_allclose(moved.sigma, plain.sigma[columns], rtol=1e-2)


def test_rows_without_a_time_are_ignored():
    flux, time = flux_of(), TIME.copy()
    time[50:70], flux[50:70] = np.nan, 5
    kept = np.isfinite(time)
    np.testing.assert_array_equal(
        fit(flux, None, time).depth, fit(flux[kept], None, time[kept]).depth
    )


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 0, -3, 1e30, 1.02])
def test_bad_points_cost_only_themselves(bad):
    flux = flux_of()
    plain = fit(flux)
    flux[np.random.default_rng(1).random(flux.shape) < 0.01] = bad
    spectrum = fit(flux)
    assert np.abs((spectrum.depth - plain.depth) / plain.sigma).max() < 0.5
    np.testing.assert_allclose(spectrum.sigma, plain.sigma, rtol=0.1)


def test_a_burst_of_bad_frames_costs_only_itself():
    flux = flux_of()
    plain = fit(flux)
    flux[30:34] *= 0.9
    flux[200:202] *= 1.05
    assert np.abs((fit(flux).depth - plain.depth) / plain.sigma).max() < 0.5


@pytest.mark.parametrize("rows", [slice(0, 60), slice(300, 340), slice(170, 190)])
def test_frames_filled_with_zeros_are_gaps(rows):
    zeros, gaps = flux_of(), flux_of()
    zeros[rows], gaps[rows] = 0, np.nan
    np.testing.assert_allclose(fit(zeros).depth, fit(gaps).depth, atol=1e-5)


def test_a_huge_error_masks_its_point():
    flux, errors = flux_of(), np.full((400, 16), 3e-4)
    flux[160:200, 3] += 1e-3
    errors[160:200, 3] = 1e9
    spectrum = fit(flux, flux_err=errors)
    assert abs(spectrum.depth[3] - DEPTH[3]) < 3 * spectrum.sigma[3]


@pytest.mark.parametrize("dead", [np.nan, 0, 1, -1])
def test_a_dead_channel_is_nan_without_the_prior_and_filled_with_it(dead):
    flux = flux_of()
    flux[:, 4] = dead
    curves = LightCurves(TIME, WAVELENGTH, flux)
    plain, smoothed = fit_transit([curves]), fit_transit([curves], prior=True)
    assert np.flatnonzero(np.isnan(plain.depth)).tolist() == [4]
    assert Flag.DEAD_CHANNELS in plain.flags & smoothed.flags
    assert abs(smoothed.depth[4] - DEPTH[4]) < 3 * smoothed.sigma[4] < 1e-3


def test_a_channel_that_misses_most_of_the_transit_has_a_wider_sigma():
    flux = flux_of()
    flux[120:250, 7] = np.nan
    spectrum = fit(flux, FIXED)
    assert spectrum.sigma[7] > 1.5 * spectrum.sigma[6]
    assert abs(spectrum.depth[7] - DEPTH[7]) < 3 * spectrum.sigma[7]


def red_noise(rng):
    from scipy.signal import lfilter

    return 1e-4 * np.sqrt(1 - 0.9**2) * lfilter([1], [1, -0.9], rng.normal(size=600))[200:, None]


@pytest.mark.parametrize(
    "shared", [lambda rng: rng.normal(0, 4e-4, (400, 1)), red_noise], ids=["jitter", "red"]
)
def test_noise_that_channels_share_is_in_sigma(shared):
    rng = np.random.default_rng(5)
    errors = [mean_error(fit(flux_of(seed) + shared(rng), FIXED)) for seed in range(60)]
    assert 0.7 < np.sqrt(np.mean(np.square(errors))) < 1.3


def test_the_foreground_error_is_in_sigma():
    plain, unsure = fit(flux_of()), fit(flux_of(), foreground_err=np.full((1, 16), 0.01))
    np.testing.assert_allclose(unsure.sigma, np.hypot(plain.sigma, 0.01 * DEPTH), rtol=0.02)


def test_a_regressor_is_fitted_in_every_channel():
    rng = np.random.default_rng(2)
    position = np.sin(25 * TIME) + rng.normal(0, 0.3, 400)
    flux = flux_of() * (1 + np.outer(position, rng.normal(0, 1e-3, 16)))
    spectrum = fit(flux, regressors={"position": 7 + 1e-4 * position, "flat": np.ones(400)})
    assert np.abs((spectrum.depth - DEPTH) / spectrum.sigma).max() < 3.5
    assert spectrum.sigma.max() < 2 * fit(flux_of()).sigma.max()


def test_broad_bands_may_differ_in_limb_darkening():
    wavelength, depth = np.array([0.5, 1.0, 4.0]), np.full(3, 0.01)
    flux = flux_of(depth=depth, limb=[[0.56, 0.2], [0.26, 0.24], [0.06, 0.16]], noise=6e-4)
    spectrum = fit(flux, wavelength=wavelength, sensor=["a"] * 3)
    assert np.abs((spectrum.depth - depth) / spectrum.sigma).max() < 3


def test_visits_that_disagree_widen_sigma():
    visits = [LightCurves(TIME, WAVELENGTH, flux_of(s, depth=DEPTH + s * 6e-4)) for s in (0, 1)]
    spectrum = fit_transit(visits)
    assert Flag.VISITS_DISAGREE in spectrum.flags
    assert abs(mean_error(spectrum)) < 1.5


def test_two_visits_halve_the_variance():
    visits = [LightCurves(TIME + 4 * s, WAVELENGTH, flux_of(s)) for s in (0, 1)]
    one, both = fit_transit(visits[:1]), fit_transit(visits)
    assert (both.sigma / one.sigma).mean() == pytest.approx(0.5**0.5, abs=0.07)
    assert both.parameters["mid_time_1"].value == pytest.approx(4.14, abs=1e-4)


def test_the_fitted_curves_leave_noise():
    curves = LightCurves(TIME, WAVELENGTH, flux_of() * (1 + 0.01 * TIME[:, None]))
    fitted, white = fitted_curves(curves), fit_white(curves)
    assert fitted.residuals.std() == pytest.approx(3e-4, rel=0.05)
    assert np.std(fitted.white - fitted.white_model) == pytest.approx(white.noise, rel=0.1)
    assert white.noise == pytest.approx(3e-4 / 4, rel=0.15)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": np.zeros(400)}, "all times are the same"),
        ({"time": np.where(np.arange(400) < 9, TIME, np.nan)}, "only 9 times"),
        ({"flux": np.full((400, 16), np.nan)}, "no channel"),
        ({"flux": np.ones((400, 16))}, "no channel"),
        ({"known": Assumptions(a_rs=Estimate(9, 0))}, "need the period"),
        ({"known": Assumptions(period=Estimate(-1, 0))}, "period must be positive"),
        ({"known": Assumptions(limb=(0.1, 0.2, 0.3))}, "2 or 4 coefficients"),
        ({"known": Assumptions(limb=(3, 3))}, "not physical"),
        ({"known": Assumptions(drift_degree=40)}, "from 0 to 12"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        fit(**{"flux": flux_of()} | change)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 2**31), st.integers(16, 80), st.integers(1, 12), st.booleans())
def test_any_curves_give_a_finite_spectrum_or_an_input_error(seed, rows, channels, prior):
    rng = np.random.default_rng(seed)
    time = np.cumsum(rng.exponential(size=rows) ** rng.choice([0, 1, 4])) * 10 ** rng.uniform(-5, 1)
    shapes = [rng.normal(size=(rows, 1)).cumsum(0), rng.standard_cauchy((rows, channels))]
    shapes += [-1.0 * (np.abs(np.arange(rows) - rng.integers(rows)) < rng.integers(rows))[:, None]]
    flux = 1 + sum(10 ** rng.uniform(-7, 0) * shape for shape in shapes)
    flux[rng.random(flux.shape) < rng.choice([0, 0.1, 0.6])] = np.nan
    try:
        spectrum = fit_transit(
            [LightCurves(time, rng.uniform(0.3, 12, channels), flux)], prior=prior
        )
    except InputError:
        return
    alive = np.isfinite(spectrum.depth)
    assert alive.all() or Flag.DEAD_CHANNELS in spectrum.flags
    assert alive.any()
    assert (spectrum.sigma[alive] > 0).all()
    assert np.isfinite(spectrum.sigma[alive]).all()
