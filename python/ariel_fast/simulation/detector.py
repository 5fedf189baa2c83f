"""A detector's pixels and converter, and the calibration maps that describe them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ariel_fast.base.arrays import Arrays, Floats
from ariel_fast.simulation import instrument
from ariel_fast.simulation.planets import Planet
from ariel_fast.simulation.scenario import Scenario, either

_HOT = 0.007  # the share of pixels
_DROOP = 0.03 / 60_000  # the share of the charge that is lost, for each electron
_ADC_2024 = {"0": ((1.03, -400), (1.51, -900)), "1": ((0.85, -400), (0.93, -900))}


@dataclass(frozen=True, eq=False)
class Pixels:
    """Maps of (rows, columns). A charge q reads as q (1 - droop q)."""

    dark: Floats
    dead: NDArray[np.bool_]
    flat: Floats
    read: Floats
    droop: Floats

    def maps(self) -> Arrays:
        """As the challenge stores them. The linearity correction is the series of the inverse."""
        inverse = [count * self.droop**power for power, count in enumerate((1, 1, 2, 5, 14))]
        linear_corr = np.concatenate([np.zeros_like(self.droop), *inverse])
        names = ("dark", "dead", "flat", "read")
        return {name: getattr(self, name) for name in names} | {"linear_corr": linear_corr}


def draw_pixels(rng: np.random.Generator, scenario: Scenario, shape: tuple[int, int]) -> Pixels:
    dead = rng.random(shape) < either(scenario.dead, rng.uniform(0.001, 0.003))
    hot = rng.random(shape) < _HOT
    return Pixels(
        dark=np.where(hot, 10 ** rng.uniform(-1, 1.1, shape), rng.lognormal(-5.1, 0.2, shape)),
        dead=dead,
        flat=np.where(dead, rng.normal(0, 0.01, shape), rng.normal(1.01, 0.013, shape)),
        read=instrument.READ_NOISE * np.exp(0.1 * rng.standard_t(5, shape).clip(-4, 24)),
        droop=rng.normal(_DROOP, 0.05 * _DROOP, shape),
    )


def converters(planet: Planet) -> list[tuple[float, float]]:
    """The ADC gain and offset of FGS1 and of AIRS. They vary with the star in 2024 only."""
    if planet.listed.name is None:
        return [(0.4369, -1000.0)] * 2
    rng = planet.stream(0, "converters")
    return [
        (gain * rng.uniform(0.98, 1.02), offset * rng.uniform(0.8, 1.25))
        for gain, offset in _ADC_2024[planet.listed.name]
    ]
