from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ariel_fast
from ariel_fast import Flag, InputError, LightCurves, Model, StarInfo
from ariel_fast._core import bayes as core
from ariel_fast.methods import Bayes, MeasuredPlanet
from support.reference import reference_file

SMALL = {"year": 2024, "channels": 16, "times": 375}


def simulated(planets=1, **options):
    return ariel_fast.simulate_curves(planets, **SMALL | options)


def changed(curves, **parts):
    kept = {name: getattr(curves, name) for name in ("time", "wavelength", "flux", "sensor")}
    return LightCurves(**kept | parts)


def z_rms(spectra, truth):
    errors = [(each.depth - true) / each.sigma for each, true in zip(spectra, truth, strict=True)]
    return np.sqrt(np.mean(np.square(errors)))


def rmse(spectra, truth):
    """About each planet's mean error, which no shape can reduce."""
    return np.sqrt(np.var([each.depth for each in spectra] - truth, axis=1).mean())


@pytest.fixture(scope="module")
def batch():
    planets = simulated(80, channels=60, molecules=("CH4", "CO2"))
    measured = [MeasuredPlanet([Bayes().measure(each.curves, StarInfo())]) for each in planets]
    return measured, np.array([each.depth for each in planets])


@pytest.mark.parametrize("shapes", [0, 1, 2])
def test_agrees_with_the_dense_model(shapes):
    pytest.importorskip("scipy")
    from threadpoolctl import threadpool_limits

    from peers.bayes import fit

    (planet,) = simulated(seed=shapes, depth=3e-3, drift=5e-4, drift_degree=2, times=225)
    wavelength = planet.curves.wavelength
    given = 1e-4 * np.array([np.sin(3 * wavelength), np.cos(7 * wavelength)])[:shapes]
    with threadpool_limits(1):
        depth, sigma, amplitude = fit(planet.curves, given, colour_step=0.15)
    spectrum = Bayes(learnt={"shapes": given})(planet.curves)
    assert np.abs((spectrum.depth - depth) / sigma).max() < 0.1
    np.testing.assert_allclose(spectrum.sigma, sigma, rtol=0.02)
    assert spectrum.statistics["amplitude"] == pytest.approx(amplitude, rel=0.03)


def test_shapes_are_the_leading_singular_vectors():
    spectra = np.random.default_rng(0).normal(size=(30, 12)) * np.arange(12)
    _, values, vectors = np.linalg.svd(spectra - spectra.mean(axis=1, keepdims=True))
    expected = vectors[:2] * values[:2, None] / np.sqrt(30)
    shapes = core.learn_shapes(spectra, 2)
    np.testing.assert_allclose(shapes.T @ shapes, expected.T @ expected, atol=1e-10)


def test_a_batch_teaches_itself_and_sigma_is_honest(batch):
    planets, truth = batch
    spectra = Bayes().combine(planets, 1)
    assert rmse(spectra, truth) < 0.9 * rmse(Bayes(shapes=0).combine(planets), truth)
    assert 0.8 < z_rms(spectra, truth) < 1.25
    assert np.linalg.eigvalsh(spectra[0].covariance).min() > 0
    for one, three in zip(spectra, Bayes().combine(planets, 3), strict=True):
        assert (one.depth.tobytes(), one.sigma.tobytes()) == (
            three.depth.tobytes(),
            three.sigma.tobytes(),
        )


@pytest.mark.parametrize("labelled", [True, False])
def test_a_small_batch_uses_the_shapes_of_training(batch, labelled):
    planets, truth = batch
    trained = Bayes().train(planets[:60], truth[:60] if labelled else None)
    alone = Bayes().combine(planets[60:])
    assert rmse(trained.combine(planets[60:]), truth[60:]) < 0.9 * rmse(alone, truth[60:])


def test_training_removes_the_bias_of_a_foreground(batch):
    planets, truth = batch
    trained = Bayes().train(planets[:60], 1.05 * truth[:60])
    assert z_rms(Bayes().combine(planets[60:]), 1.05 * truth[60:]) > 2
    assert z_rms(trained.combine(planets[60:]), 1.05 * truth[60:]) < 1.25


def test_visits_add_up_unless_they_disagree_or_are_broken():
    (planet,) = simulated(visits=3, depth=3e-3, features=0.0)
    one, three = Bayes()(planet.curves), Bayes()(*planet.visits)
    assert three.sigma.mean() < 0.8 * one.sigma.mean()
    assert z_rms([three], [planet.depth]) < 2
    assert Flag.VISITS_DISAGREE not in three.flags

    mixed = Bayes()(planet.curves, simulated(depth=4e-3, features=0.0)[0].curves)
    assert Flag.VISITS_DISAGREE in mixed.flags
    assert mixed.sigma.min() > 4e-4
    spared = Bayes()(planet.curves, simulated(depth=3e-3, mid_time=0.2)[0].curves)
    np.testing.assert_array_equal(spared.depth, one.depth)
    assert Flag.VISIT_LOST in spared.flags


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"year": 2025}, Flag.ASSUMPTION_BROKEN),
        ({"mid_time": 1.9, "duration": 2.5}, Flag.ASSUMPTION_BROKEN),
        ({"duration": 7.0}, Flag.ASSUMPTION_BROKEN),
        ({"mid_time": 7.2}, Flag.PARTIAL_TRANSIT),
        ({"mid_time": 20.0}, Flag.NO_TRANSIT),
        ({"red_noise": 2e-4}, Flag.POOR_FIT),
    ],
)
def test_a_broken_assumption_is_flagged_and_covered(options, flag):
    for planet in simulated(6, depth=8e-3, **options):
        spectrum = Bayes()(planet.curves)
        assert flag in spectrum.flags
        assert z_rms([spectrum], [planet.depth]) < 2.5


def test_a_drift_far_beyond_the_prior_stays_out_of_the_depths():
    planets = simulated(6, drift=0.05, depth=5e-3)
    spectra = [Bayes()(planet.curves) for planet in planets]
    assert z_rms(spectra, [planet.depth for planet in planets]) < 1.5
    assert max(each.sigma.mean() for each in spectra) < 1.5e-4


def test_noise_that_the_channels_share_widens_sigma():
    spectra, planets = [], simulated(40, depth=8e-3, channels=60, features=0.0)
    for seed, planet in enumerate(planets):
        jitter = 1 + 5e-4 * np.random.default_rng(seed).normal(size=(375, 1))
        jitter = np.where(planet.curves.sensor == "FGS1", 1, jitter)
        spectra.append(Bayes()(changed(planet.curves, flux=planet.curves.flux * jitter)))
    assert z_rms(spectra, [planet.depth for planet in planets]) < 1.4


def test_the_error_of_the_foreground_is_carried():
    curves = simulated(depth=8e-3)[0].curves
    spectrum = Bayes()(changed(curves, foreground_err=0.05 * curves.flux[:1]))
    np.testing.assert_allclose(spectrum.sigma, 0.05 * 8e-3, rtol=0.1)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.floats(1e-6, 1e9))
def test_order_units_and_empty_rows_do_not_matter(seed, unit):
    curves, rng = simulated(seed=seed, depth=4e-3)[0].curves, np.random.default_rng(seed)
    rows, columns = rng.permutation(376), rng.permutation(16)
    flux = np.vstack([curves.flux, np.full(16, np.nan)]) * unit
    time = np.append(curves.time, np.nan) + 60_000
    parts = {"wavelength": curves.wavelength[columns], "sensor": curves.sensor[columns]}
    other = Bayes()(LightCurves(time[rows], flux=flux[rows][:, columns], **parts))
    spectrum = Bayes()(curves)
    assert np.abs((other.depth - spectrum.depth[columns]) / other.sigma).max() < 0.02


def test_gaps_and_dead_channels_are_bridged():
    (planet,) = simulated(depth=4e-3)
    flux = planet.curves.flux.copy()
    flux[np.random.default_rng(0).uniform(size=flux.shape) < 0.1] = np.nan
    flux[:, 0], flux[:, 5] = np.nan, 0
    spectrum, whole = Bayes()(changed(planet.curves, flux=flux)), Bayes()(planet.curves)
    assert Flag.DEAD_CHANNELS in spectrum.flags
    assert (spectrum.sigma[[0, 5]] > whole.sigma[[0, 5]]).all()
    assert z_rms([spectrum], [planet.depth]) < 2


def test_what_cannot_be_used_is_refused():
    curves = simulated()[0].curves
    with pytest.raises(InputError, match="100 hours"):
        Bayes()(changed(curves, time=curves.time * 24))
    with pytest.raises(InputError, match="trained on 3 channels"):
        Bayes(learnt={"shapes": np.ones((1, 3))})(curves)
    with pytest.raises(InputError, match="shapes must be"):
        Bayes(shapes=-1)


def test_a_model_of_format_1_still_opens():
    model = Model.load(Path(__file__).with_name("bayes_format_1.model"))
    assert (model.year, model.method.shapes, model.validation["planets"]) == (2024, 1, 30)
    (planet,) = simulated(seed=1, depth=3e-3)
    model.check(2024, planet.curves.wavelength)
    spectrum = model.method(planet.curves)
    assert z_rms([spectrum], [planet.depth]) < 2
    assert not np.allclose(spectrum.sigma, Bayes()(planet.curves).sigma, rtol=0.05, atol=0)


def test_real_curves_of_2024():
    path = reference_file("adc2024/planet_724899303_airs.npz")
    spectrum = Bayes()(ariel_fast.load_curves(path))
    assert not spectrum.flags
    assert z_rms([spectrum], [np.load(path)["ref_depth"]]) < 1.5
    assert spectrum.sigma.mean() < 4e-5
