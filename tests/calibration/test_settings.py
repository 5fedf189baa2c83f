"""Settings are recorded without loss, and users can add steps of their own."""

import json
import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

from ariel_fast import InputError
from ariel_fast.calibration import (
    Calibration,
    CosmicRays,
    Jitter,
    Step,
    calibrate_images,
    calibrate_reads,
)
from support.scene import Scene


@dataclass(frozen=True)
class Everywhere(Step):
    """Multiplies by one factor in each stage."""

    factors: tuple = (2.0, 3.0, 5.0)

    def on_reads(self, readout):
        readout.apply([0, self.factors[0]])

    def on_images(self, images):
        images.values *= self.factors[1]

    def on_curves(self, curves):
        curves.flux *= self.factors[2]


@pytest.mark.parametrize(
    "settings",
    [
        Calibration(),
        Calibration.organisers(),
        Calibration(binning=np.int64(2)).with_steps(Everywhere()),
    ],
)
def test_settings_survive_json_and_pickle(settings):
    record = json.loads(json.dumps(settings.to_dict()))
    assert record == settings.to_dict()
    assert Calibration.from_dict(record) == pickle.loads(pickle.dumps(settings)) == settings
    assert hash(Calibration.from_dict(record)) == hash(settings)


def test_steps_are_replaced_in_place_added_and_removed():
    default = Calibration()
    changed = default.with_steps(Everywhere(), CosmicRays(20))
    assert changed.steps[default.steps.index(CosmicRays())] == CosmicRays(20)
    assert changed.steps[-2:] == (Jitter(), Everywhere())
    assert changed.without(Everywhere).with_steps(CosmicRays()) == default
    assert Calibration(["Jitter", {"step": "CosmicRays", "sigma": 9}]).steps == (
        Jitter(),
        CosmicRays(9),
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bining": 3}, "no setting 'bining'"),
        ({"binning": 0}, "binning"),
        ({"binning": 2.5}, "binning"),
        ({"extraction": "best"}, "extraction"),
        ({"double": "no"}, "double"),
        ({"version": 2}, "Upgrade"),
        ({"steps": "Adc"}, "list"),
        ({"steps": [3]}, "a calibration step is"),
        ({"steps": [Jitter]}, "a calibration step is"),
        ({"steps": ["Polish"]}, "no calibration step 'Polish'"),
        ({"steps": [{"step": "Adc", "gain": 2}]}, "gain"),
        ({"steps": [{"step": "CosmicRays", "sigma": -1}]}, "above 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        Calibration.from_dict(settings)


def test_a_users_step_acts_in_each_stage():
    reads, plain = Scene(pairs=31).reads, Calibration.organisers(5)
    own = plain.with_steps(Everywhere())
    np.testing.assert_allclose(
        calibrate_reads(reads, own).flux, 30 * calibrate_reads(reads, plain).flux
    )
    np.testing.assert_allclose(
        calibrate_images(reads, own).level, 6 * calibrate_images(reads, plain).level
    )


def test_a_users_step_can_ask_for_pixels_and_pass_on_a_regressor():
    @dataclass(frozen=True)
    class Corner(Step):
        def on_reads(self, readout):
            readout.wanted[3, 0] = True

        def on_images(self, images):
            images.regressors["corner"] = images.values[images.index[3, 0]]

    scene, default = Scene(pairs=31, sky=500), Calibration()
    curves = calibrate_reads(scene.reads, replace(default, steps=[Corner(), *default.steps]))
    np.testing.assert_array_equal(curves.flux, calibrate_reads(scene.reads).flux)
    assert list(curves.regressors) == ["corner"]
    assert curves.regressors["corner"].shape == (6,)
