"""What all five flat-transit methods promise, trained or not."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ariel_fast import (
    Flag,
    InputError,
    LightCurves,
    Method,
    Model,
    Spectrum,
    StarInfo,
    simulate_curves,
)
from ariel_fast.methods import Ensemble, MeasuredPlanet, Measurement, Piecewise, get_method
from support.reference import reference_file

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NAMES = ["baseline", "piecewise", "surface", "surface:model=separable", "subsample", "ensemble"]
every_method = pytest.mark.parametrize("name", NAMES)


@cache
def planets(count=4, seed=0, **options):
    return simulate_curves(
        count,
        seed=seed,
        **{"year": 2024, "channels": 48, "times": 375, "drift_degree": 2} | options,
    )


def measured(method, batch, star=None):
    return [
        MeasuredPlanet([method.measure(visit, p.star) for visit in p.visits], star or p.star)
        for p in batch
    ]


def truth(batch):
    return np.array([planet.depth for planet in batch])


def z_scores(spectra, batch):
    return (np.array([s.depth for s in spectra]) - truth(batch)) / [s.sigma for s in spectra]


def rms(values, axis=None):
    return np.sqrt(np.mean(np.square(values), axis))


@cache
def trained(name, foreground=0.0):
    if name == "subsample":
        pytest.importorskip("lightgbm")
    method, batch = get_method(name), planets(60, seed=1)
    return method.train(measured(method, batch), truth(batch) * (1 + foreground))


def changed(curves, rows=slice(None), channels=slice(None), flux=None, time=None):
    flux, time = curves.flux if flux is None else flux, curves.time if time is None else time
    return LightCurves(
        time[rows],
        curves.wavelength[channels],
        flux[rows][:, channels],
        sensor=curves.sensor[channels],
    )


@every_method
@pytest.mark.parametrize("is_trained", [False, True])
def test_sound_visits_get_honest_and_useful_sigmas(name, is_trained):
    method, batch = trained(name) if is_trained else get_method(name), planets(30)
    spectra = method.combine(measured(method, batch))
    assert 0.6 < rms(z_scores(spectra, batch)) < 1.35
    assert np.median([s.sigma for s in spectra]) < (110e-6 if name == "baseline" else 70e-6)
    assert sum(bool(s.flags) for s in spectra) <= 1


BROKEN = {
    "limb darkening": ({"year": 2025, "visits": 1}, Flag.ASSUMPTION_BROKEN),
    "off centre": ({"mid_time": 2.2, "duration": 2}, Flag.ASSUMPTION_BROKEN),
    "short baseline": ({"duration": 6.5, "depth": 3e-3}, Flag.ASSUMPTION_BROKEN),
    "cut start": ({"mid_time": 0.3}, Flag.PARTIAL_TRANSIT),
    "cut end": ({"mid_time": 7.3}, Flag.PARTIAL_TRANSIT),
    "grazing": ({"impact": 1.0, "depth": 5e-3}, Flag.GRAZING),
    "no planet": ({"depth": 0}, Flag.NO_TRANSIT),
    "missed": ({"mid_time": 20}, Flag.NO_TRANSIT),
    "red noise": ({"red_noise": 2e-4, "depth": 5e-3}, Flag.POOR_FIT),
}


@every_method
@pytest.mark.parametrize("case", BROKEN)
def test_broken_assumptions_are_flagged_and_covered(name, case):
    options, flag = BROKEN[case]
    for method in (get_method(name), trained(name)):
        spectra = method.combine(measured(method, planets(**options)))
        assert all(flag in spectrum.flags for spectrum in spectra)
        assert rms(z_scores(spectra, planets(**options)), axis=1).max() < 2.5


@every_method
@pytest.mark.parametrize(
    "options",
    [
        {"times": 30},
        {"times": 5625},
        {"channels": 2},
        {"channels": 7},
        {"noise": 0},
        {"noise": 4},
        {"drift_degree": 4},
        {"dead": 0.2},
        {"outliers": 0.002},
        {"features": 10},
        {"visits": 3},
    ],
    ids=str,
)
def test_other_kinds_of_curves(name, options):
    method, batch = get_method(name), planets(3, depth=4e-3, **options)
    z = z_scores(method.combine(measured(method, batch)), batch)
    assert rms(z) < 2 and np.abs(z).max() < 5


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    name=st.sampled_from(NAMES),
    seed=st.integers(0, 99),
    masked=st.sampled_from([0, 0.05, 0.5]),
    gap=st.tuples(st.integers(0, 374), st.integers(0, 150)),
    channels=st.sampled_from([slice(None), slice(1, 2), slice(0, 5), slice(1, None)]),
)
def test_gaps_and_masks_never_give_a_confident_wrong_depth(name, seed, masked, gap, channels):
    planet, rng = planets()[seed % 4], np.random.default_rng(seed)
    flux = np.where(rng.random(planet.curves.flux.shape) < masked, np.nan, planet.curves.flux)
    flux[gap[0] : sum(gap)] = np.nan
    spectrum = get_method(name)(changed(planet.curves, channels=channels, flux=flux))
    assert rms((spectrum.depth - planet.depth[channels]) / spectrum.sigma) < 3.5


@every_method
def test_order_units_and_zero_point_do_not_matter(name):
    curves, rng, method = planets()[0].curves, np.random.default_rng(0), get_method(name)
    rows, channels = rng.permutation(375), rng.permutation(48)
    flux = curves.flux * rng.uniform(1e-18, 1e-15, 48)
    other = method(changed(curves, rows, channels, flux, curves.time + 2_460_000))
    np.testing.assert_allclose(other.depth, method(curves).depth[channels], atol=1e-8)
    np.testing.assert_allclose(other.sigma, method(curves).sigma[channels], atol=1e-8)


@every_method
def test_spoilt_rows_are_left_out(name):
    curves, method = planets()[0].curves, get_method(name)
    flux, time = curves.flux.copy(), curves.time.copy()
    flux[30] *= 1.05
    flux[200], time[300] = np.nan, np.nan
    expected = method(changed(curves, np.delete(np.arange(375), [30, 200, 300])))
    np.testing.assert_allclose(method(changed(curves, flux=flux, time=time)).depth, expected.depth)


@every_method
@pytest.mark.parametrize("value", [np.nan, 0.0, -1.0])
def test_dead_channels_get_a_wide_sigma(name, value):
    planet = planets()[1]
    flux = planet.curves.flux.copy()
    flux[:, [0, 20]] = value
    spectrum = get_method(name)(changed(planet.curves, flux=flux))
    assert Flag.DEAD_CHANNELS in spectrum.flags and spectrum.sigma[20] > spectrum.sigma[19]
    assert np.abs((spectrum.depth - planet.depth) / spectrum.sigma).max() < 4


@every_method
def test_visits(name):
    method, planet = get_method(name), planets(visits=2, depth=3e-3)[0]
    first, second = planet.visits
    assert not method(first, second).flags
    absent = planets(depth=0)[0].curves
    np.testing.assert_array_equal(method(first, absent).depth, method(first).depth)
    assert Flag.VISIT_LOST in method(first, absent).flags
    mixed = method(first, planets(depth=5e-3)[0].curves)
    assert Flag.VISITS_DISAGREE in mixed.flags and mixed.sigma.min() > 8e-4
    with pytest.raises(InputError, match="share their channels"):
        method(first, planets(channels=7)[0].curves)


@pytest.mark.parametrize(
    ("flux", "message"),
    [
        (np.ones((10, 2)), "at least 20 times"),
        (np.ones((99, 2)), "no channel"),
        (np.full((99, 2), np.nan), "no channel"),
    ],
)
def test_unusable_curves_are_refused(flux, message):
    with pytest.raises(InputError, match=message):
        Piecewise()(LightCurves(np.arange(len(flux)), [1, 2], flux))


@pytest.mark.parametrize(
    "name",
    [
        "baseline:sigma=x",
        "piecewise:sigma=x",
        "surface:model=C",
        "subsample:sizes=1",
        "ensemble:members=os.path",
        "ensemble:weights=1+2",
    ],
)
def test_bad_options_are_refused(name):
    with pytest.raises(InputError):
        get_method(name)


@pytest.mark.parametrize("name", [*NAMES[1:], "piecewise:sigma=binned", "piecewise:sigma=linear"])
def test_training_removes_a_bias_and_survives_a_file(name, tmp_path):
    batch = planets(30)
    Model(trained(name, 0.03), batch[0].curves.wavelength).save(tmp_path / "model")
    method = Model.load(tmp_path / "model").method
    depth = np.array([spectrum.depth for spectrum in method.combine(measured(method, batch))])
    assert depth.mean() / truth(batch).mean() == pytest.approx(1.03, abs=0.008)


@pytest.mark.parametrize("sigma", ["scaled", "constant"])
def test_baseline_learns_an_offset_for_each_star(sigma):
    method, batch = get_method(f"baseline:sigma={sigma}"), planets(60, seed=1)
    offsets = np.array([2e-4 * (planet.star.name == batch[0].star.name) for planet in batch])
    visits = measured(method, batch)
    spectra = method.train(visits, truth(batch) + offsets[:, None]).combine(visits)
    shifts = np.array([s.depth.mean() for s in spectra]) - truth(batch).mean(axis=1)
    for offset in (0, 2e-4):
        assert shifts[offsets == offset].mean() == pytest.approx(offset, abs=1e-9)


@every_method
def test_an_unseen_star_gets_a_wider_sigma(name):
    method = trained(name)
    seen, unseen = (method.combine(measured(method, planets(), s)) for s in (None, StarInfo("new")))
    for known, new in zip(seen, unseen, strict=True):
        assert new.flags - known.flags == {Flag.UNSEEN_STAR}
        assert new.sigma.mean() > known.sigma.mean()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("count", [1, 3])
def test_a_few_planets_do_not_make_it_overconfident(name, count):
    trained(name)  # skips without its extra
    method, batch = get_method(name), planets(12, seed=2)
    assert method.train(measured(method, batch[:count]), None).learnt == {}
    method = method.train(measured(method, batch[:count]), truth(batch[:count]))
    assert rms(z_scores(method.combine(measured(method, batch[count:])), batch[count:])) < 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Memoriser(Method):
    """Exact on the planets that it was trained on, and useless on others."""

    name = "memoriser"

    def measure(self, curves, star):
        return Measurement(curves.wavelength, {"key": np.array(curves.flux.sum())})

    def train(self, planets, truth, threads=None):
        keys = np.array([planet.visits[0].values["key"] for planet in planets])
        return Memoriser(learnt={"keys": keys, "truth": truth})

    def combine(self, planets, threads=None):
        def spectrum(visit):
            row = np.argmax(self.learnt["keys"] == visit.values["key"]) if self.learnt else None
            depth = np.full(48, 2e-3) if row is None else self.learnt["truth"][row]
            return Spectrum(visit.wavelength, depth, np.full(48, 1e-3))

        return [spectrum(planet.visits[0]) for planet in planets]


def test_the_untrained_ensemble_is_the_published_blend():
    curves = planets()[0].curves
    a, b, c = (get_method(name)(curves) for name in Ensemble().members)
    np.testing.assert_allclose(Ensemble()(curves).depth, (a.depth + b.depth + c.depth) / 3)
    np.testing.assert_allclose(Ensemble()(curves).sigma, (0.2 * a.sigma + b.sigma) / 1.2, rtol=0.2)


def test_an_own_member_is_blended_by_its_held_out_predictions(tmp_path):
    method, batch = Ensemble(members=("piecewise", Memoriser())), planets(30)
    curves = batch[0].curves
    np.testing.assert_allclose(method(curves).depth, (Piecewise()(curves).depth + 2e-3) / 2)
    fitted = method.train(measured(method, batch), truth(batch))
    assert fitted.learnt["blend/weights"][1] < 0.02
    Model(fitted, curves.wavelength).save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model", method).method
    np.testing.assert_array_equal(loaded(curves).depth, fitted(curves).depth)


def test_the_others_stand_in_for_a_member_without_a_depth():
    blank = Memoriser(learnt={"keys": np.zeros(1), "truth": np.full((1, 48), np.nan)})
    curves = planets()[0].curves
    np.testing.assert_allclose(
        Ensemble(members=("piecewise", blank))(curves).depth, Piecewise()(curves).depth
    )


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_real_visit_with_uneven_times(name):
    with np.load(reference_file("adc2024/planet_724899303_airs.npz")) as real:
        spectrum = get_method(name)(LightCurves(real["time"], real["wavelength"], real["flux"]))
        error = spectrum.depth - real["ref_depth"]
    assert rms(error) < 60e-6 and rms(error / spectrum.sigma) < 1.5
