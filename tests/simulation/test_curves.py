import numpy as np
import pytest

from ariel_fast import InputError, simulate_curves
from ariel_fast.simulation.instrument import wander
from support.transit import flux_by_rings, separation

SMALL = {"times": 150, "channels": 12}


def one(**options):
    return simulate_curves(**SMALL | options)[0]


@pytest.mark.parametrize("law", ["uniform", "quadratic", "nonlinear"])
def test_the_labels_are_the_squared_radius_ratios(law):
    planet = one(times=1500, noise=0, drift=0, limb_law=law, mid_time=3.5, duration=3, impact=0.6)
    truth, curves = planet.truth, planet.curves
    z = separation(curves.time[::9], 3.5 / 24, truth.period, truth.a_rs, 0.6)
    for channel in (0, 7):
        expected = flux_by_rings(z, planet.depth[channel] ** 0.5, planet.limb_darkening[channel])
        assert abs(curves.flux[::9, channel] / curves.flux[0, channel] - expected).max() < 2e-6
    dimmed = (curves.flux[:, 7] < curves.flux[0, 7]).sum()
    assert 24 * dimmed * curves.exposure == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize(("year", "low", "high"), [(2024, 0.0015, 0.0035), (2025, 0.01, 0.02)])
def test_each_year_has_its_character(year, low, high):
    planets = simulate_curves(100, year=year, times=8, channels=3)
    assert low < np.mean([planet.depth for planet in planets]) < high
    assert len({planet.id for planet in planets}) == 100
    assert {len(planet.visits) for planet in planets} == ({1} if year == 2024 else {1, 2})
    assert {planet.star.name for planet in planets} == ({"0", "1"} if year == 2024 else {None})
    assert planets[0].limb_darkening.shape == (3, 0 if year == 2024 else 2)


def test_the_errors_are_the_scatter():
    noisy, clean = (one(channels=283, noise=noise).curves for noise in (2, 0))
    assert clean.flux_err is None
    assert np.std((noisy.flux - clean.flux) / noisy.flux_err) == pytest.approx(1, abs=0.02)


def test_a_planet_depends_on_its_seed_and_place_alone():
    few, many = (simulate_curves(count, seed=3, **SMALL) for count in (2, 5))
    assert np.array_equal(few[1].curves.flux, many[1].curves.flux)
    assert one(seed=4).id != few[0].id
    changed = one(seed=3, drift=0.01, limb_law="uniform", orbit_error=0, visits=3)
    assert np.array_equal(changed.depth, few[0].depth)
    assert changed.truth.mid_times[0] == few[0].truth.mid_times[0]
    assert changed.star.a_rs == pytest.approx(changed.truth.a_rs)


def test_the_drift_has_the_size_and_degree_asked_for():
    curves = one(depth=0, noise=0, drift=0.004, drift_degree=6, channels=283).curves
    gain, x = curves.flux[:, 140] / curves.flux[:, 140].mean(), np.linspace(-1, 1, 150)
    assert np.ptp(gain) == pytest.approx(0.004, rel=0.3)
    misfit = [np.polyfit(x, gain, degree, full=True)[1][0] for degree in (5, 6)]
    assert misfit[1] < 1e-20 < 1e-12 < misfit[0]


def test_features_molecules_and_damage():
    assert one(features=0, depth=0.01).depth == pytest.approx(0.01)
    spectra = [p.depth for p in simulate_curves(9, times=8, molecules=("CH4",))]
    peak = 1 + np.mean(spectra, axis=0)[1:].argmax()
    assert one(channels=283).curves.wavelength[peak] == pytest.approx(3.32, abs=0.03)
    damaged, clean = (one(channels=283, **x).curves for x in ({"dead": 0.1, "outliers": 0.01}, {}))
    assert np.isnan(damaged.flux).all(axis=0).mean() == pytest.approx(0.1, abs=0.05)
    assert (damaged.flux > clean.flux).mean() == pytest.approx(0.009, abs=0.002)


def test_red_noise_has_unit_variance_and_its_memory():
    series = wander(np.random.default_rng(0), 100_000, memory=10)
    assert series.var() == pytest.approx(1, abs=0.05)
    assert np.mean(series[10:] * series[:-10]) == pytest.approx(np.exp(-1), abs=0.05)


@pytest.mark.parametrize(
    "options",
    [
        {"year": 2023},
        {"planets": 0},
        {"seed": -1},
        {"times": 10.5},
        {"depth": np.nan},
        {"noise": None},
        {"limb_law": "linear"},
        {"molecules": ("TiO",)},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        simulate_curves(**options)


def test_extreme_options_give_finite_curves():
    for options in ({"impact": 2}, {"depth": 0.25, "features": 30}, {"duration": 12, "times": 8}):
        assert all(np.isfinite(p.curves.flux).all() for p in simulate_curves(9, **SMALL | options))
