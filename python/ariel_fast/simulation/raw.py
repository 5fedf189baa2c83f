"""The raw reads of one sensor during one visit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ariel_fast._core import simulation
from ariel_fast.base.arrays import Arrays, Floats
from ariel_fast.simulation import detector, instrument, optics
from ariel_fast.simulation.planets import Planet
from ariel_fast.simulation.scenario import Scenario, either

FIRST_READ = 0.1
"""Seconds from a reset to the early read."""
_DAY = 86_400


class Cadence(NamedTuple):
    """A sensor's exposures: how many in one of AIRS, and the seconds between their two reads."""

    each: int
    integration: float

    def read_times(self, pairs: int) -> Floats:
        """(exposures, 2): when the steps up to the early and the late read begin, in seconds.

        Fewer `pairs` than the instrument takes are spread evenly over the visit.
        """
        slot = instrument.VISIT * _DAY / (pairs * self.each)
        idle = slot * (1 - pairs / instrument.PAIRS)
        resets = np.arange(pairs * self.each) * slot + idle / 2
        return resets[:, None] + [FIRST_READ, 2 * FIRST_READ]


FGS1_CADENCE, AIRS_CADENCE = Cadence(instrument.FGS1_PAIRS_EACH, 0.1), Cadence(1, 4.5)


def read_sensor(
    planet: Planet, visit: int, scenario: Scenario, dispersed: bool, threads: int
) -> tuple[NDArray[np.uint16], Arrays]:
    """The (pixels, reads) signal and the calibration maps of AIRS if `dispersed`, else of FGS1."""
    pairs = scenario.times or instrument.PAIRS
    cadence, channels = (AIRS_CADENCE, slice(1, None)) if dispersed else (FGS1_CADENCE, slice(1))
    time = (cadence.read_times(pairs)[:, 1] + cadence.integration / 2) / _DAY
    exposure = cadence.integration / _DAY * instrument.PAIRS / pairs
    depth, limb = planet.depth[channels], planet.limb_darkening[channels]
    light = planet.transit(visit, time, exposure, depth, limb).T

    rng = planet.stream(visit, "AIRS gain" if dispersed else "FGS1 gain")
    drift, colour = instrument.draw_gain(rng, scenario, time, len(light))
    light *= 1 + instrument.draw_flicker(rng, scenario, len(time))

    rng = planet.stream(visit, "AIRS pixels" if dispersed else "FGS1 pixels")
    image, foreground = _draw_scene(rng, planet, scenario, dispersed)
    pixels = detector.draw_pixels(rng, scenario, image.shape[:2])
    response = np.maximum(pixels.flat, 0)
    shift = optics.draw_pointing(planet.stream(visit, "pointing"), pairs, scenario.jitter)[
        dispersed
    ]
    adc_gain, adc_offset = detector.converters(planet)[dispersed]
    reads = simulation.read_out(
        image=(image * response[..., None]).reshape(response.size, -1),
        pointing=optics.pointing_weights(shift),
        light=light,
        glow=foreground * response + pixels.dark * cadence.integration,
        read_noise=pixels.read,
        droop=pixels.droop,
        drift=drift,
        colour=colour,
        early_share=FIRST_READ / cadence.integration,
        noise=scenario.noise,
        adc_gain=adc_gain,
        adc_offset=adc_offset,
        seed=int(rng.integers(2**63)),
        threads=threads,
    )
    _add_cosmic_rays(rng, reads, either(scenario.outliers, 1e-6 * (scenario.year == 2025)))
    return reads, pixels.maps()


def _draw_scene(
    rng: np.random.Generator, planet: Planet, scenario: Scenario, dispersed: bool
) -> tuple[Floats, Floats]:
    """The shapes of the star's image, and the foreground in a pixel of each column."""
    share = either(scenario.foreground, rng.uniform(0.005, 0.009))
    electrons = planet.electrons()
    if not dispersed:
        return optics.draw_fgs1_image(rng, electrons[0]), share * electrons[:1] / 16**2
    wavelength = planet.wavelength[1:]
    image = optics.draw_airs_image(rng, electrons[1:], wavelength, wings=scenario.year == 2025)
    # It passes through the same optics as the star's light, but is redder.
    return image, share * electrons[1:] * (wavelength / 2.5) ** rng.uniform(0.3, 1.5) / 16


def _add_cosmic_rays(rng: np.random.Generator, reads: NDArray[np.uint16], share: float) -> None:
    late = reads.reshape(-1)[1::2]
    hits = rng.integers(len(late), size=rng.binomial(len(late), share))
    late[hits] = np.minimum(late[hits] + 10 ** rng.uniform(2.5, 4.3, len(hits)), 65_535)
