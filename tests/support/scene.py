"""Raw reads of a small detector, made from light whose every part is known."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial.polynomial import polyval

from ariel_fast.calibration import Maps, Reads
from ariel_fast.challenge.sensors import AIRS, FGS1

GAIN, OFFSET, WIDTH = 0.45, -900.0, 12


def _narrow(region):
    return region[0], slice(1, WIDTH - 1)


SPECTROGRAPH = replace(
    AIRS,
    shape=(32, WIDTH),
    **{name: _narrow(getattr(AIRS, name)) for name in ("crop", "window", "aperture")},
    **{name: tuple(map(_narrow, getattr(AIRS, name))) for name in ("near", "far")},
)
CAMERA = replace(FGS1, oversampling=1, cycle=AIRS.cycle)


def random_maps(sensor, rng, dead=()):
    """`dead` lists (y, x). The other maps hold rubbish there, as real ones do."""
    shape = sensor.shape
    is_dead = np.zeros(shape, bool)
    for pixel in dead:
        is_dead[pixel] = True
    typical = np.array([0.2, 1, 3e-8, 1e-11, -6e-17, 1e-22])[:, None, None]
    return Maps(
        dark=rng.lognormal(-4, 2, shape),
        dead=is_dead,
        flat=np.where(is_dead, -0.01, rng.normal(1.01, 0.013, shape)),
        linear_corr=typical * rng.normal(1, 0.005, (6, *shape)),
        read=rng.uniform(12, 15, shape),
    )


def random_reads(sensor, pairs, seed=0, dead=((15, 4),)):
    """Noise over the converter's range, and the frames that hold it."""
    rng = np.random.default_rng(seed)
    frames = rng.integers(0, 40_000, (2 * pairs, *sensor.shape), np.uint16)
    return as_reads(sensor, frames, random_maps(sensor, rng, dead)), frames


def as_reads(sensor, frames, maps):
    wavelength = np.linspace(4, 2, sensor.width) if sensor.dispersed else 0.7
    return Reads(sensor, frames, maps, GAIN, OFFSET, wavelength)


@dataclass
class Scene:
    """A box transit over the middle third. `sky` and `light` are electrons in one pair."""

    sensor: object = SPECTROGRAPH
    pairs: int = 1501
    depth: float = 0.02
    light: float = 1e5
    sky: float = 0.0
    wings: float = 0.1
    wing_power: float | None = None
    jitter: float = 0.0
    flux_per_shift: float = 0.0
    drift: float = 0.0
    dead: tuple = ()
    seed: int = 0

    def __post_init__(self):
        rng, sensor = np.random.default_rng(self.seed), self.sensor
        phase = np.linspace(-1, 1, self.pairs)[:, None, None]
        self.transit = 1 - self.depth * (np.abs(phase) < 1 / 3)
        shift = rng.normal(0, self.jitter, (2, self.pairs, 1, 1))
        star = self._image(*shift) * self.transit * (1 + self.flux_per_shift * shift[0])
        light = (star + self.sky) * (1 + self.drift * (phase + phase**2))
        self.maps = maps = random_maps(sensor, rng, self.dead)
        early, late = sensor.integration
        signal = light * np.where(maps.dead, 0, maps.flat) + maps.dark * late
        first = signal * early / late
        charge = np.stack([first, first + signal + np.sqrt(signal) * rng.normal(size=signal.shape)])
        seen = charge.copy()
        for _ in range(4):
            seen -= polyval(seen, maps.linear_corr[:, None, None], tensor=False) - charge
        seen += maps.read * rng.normal(size=seen.shape)
        counts = np.clip(np.rint((seen - OFFSET) * GAIN), 0, 65535).astype(np.uint16)
        self.frames = counts.swapaxes(0, 1).reshape(-1, *sensor.shape)

    def _image(self, down, across):
        sensor = self.sensor
        y, x = np.indices(sensor.shape)
        squared = (y - 15.6 - down) ** 2 + (0 if sensor.dispersed else (x - 15.4 - across) ** 2)
        power = self.wing_power or (2 if sensor.dispersed else 3)
        image = np.exp(-squared / 2.5) + self.wings * (1 + squared) ** (-power / 2)
        total = image.sum(axis=1 if sensor.dispersed else (1, 2), keepdims=True)
        return self.light * image / total.mean(axis=0)

    @property
    def reads(self):
        return as_reads(self.sensor, self.frames, self.maps)

    def fit(self, curves):
        """The white curve's depth, its error from the stated errors, and scatter over error."""
        flux, error = curves.flux.sum(1, dtype=float), np.sqrt((curves.flux_err**2).sum(1))
        rows, phase = len(flux), np.linspace(-1, 1, len(flux))
        dip = (1 - self.transit.ravel()[: 5 * rows]).reshape(rows, 5).mean(1) / self.depth
        drift = [phase, phase**2] if self.drift else []
        design = np.transpose([dip, np.ones(rows), *drift]) * (flux / error)[:, None]
        solution, squares, *_ = np.linalg.lstsq(design, np.log(flux) * flux / error, rcond=None)
        sigma = np.sqrt(np.linalg.inv(design.T @ design)[0, 0])
        return -np.expm1(solution[0]), sigma, np.sqrt(squares[0] / (rows - len(solution)))
