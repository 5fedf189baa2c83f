"""A trivial method and tiny curves, for tests of everything around a method."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ariel_fast import Flag, InputError, LightCurves, Method, Spectrum
from ariel_fast.methods import Measurement

TOY = "support.toy:Toy"
WAVELENGTH = np.r_[0.7, np.linspace(1.95, 3.9, 282)]
SENSOR = np.array(["FGS1"] + ["AIRS-CH0"] * 282)
NOISE = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class Toy(Method):
    """The middle third of a visit against the rest.

    It adds a line with its process id to the file $TOY_LOG for each visit, waits while a file of
    that name with the suffix .hold exists, and sleeps $TOY_SLEEP seconds. These are not options, so
    they do not change what a cache may reuse.
    """

    name = "toy"
    scale: float = 1.0

    def measure(self, curves, star):
        if log := os.environ.get("TOY_LOG"):
            with Path(log).open("a") as stream:
                stream.write(f"{os.getpid()}\n")
            while Path(log).with_suffix(".hold").exists():
                time.sleep(0.01)
        if seconds := float(os.environ.get("TOY_SLEEP", 0)):
            time.sleep(seconds)
        if len(curves.time) < 3:
            raise InputError("too few times")
        before, during, after = (part.mean(0) for part in np.array_split(curves.flux, 3))
        depth = self.scale * (1 - 2 * during.astype(float) / (before + after))
        flat = {Flag.NO_TRANSIT} if np.nanmean(depth) < NOISE else ()
        return Measurement(curves.wavelength, {"depth": depth}, frozenset(flat))

    def combine(self, planets, threads=None):
        spectra = []
        for planet in planets:
            depths = np.array([visit.values["depth"] for visit in planet.visits])
            with np.errstate(invalid="ignore", divide="ignore"):
                count = np.isfinite(depths).sum(0)
                depth, sigma = np.nansum(depths, 0) / count, NOISE / np.sqrt(8 * count)
            flags = frozenset().union(*(visit.flags for visit in planet.visits))
            spectra.append(Spectrum(planet.visits[0].wavelength, depth, sigma, flags))
        return spectra


@dataclass(frozen=True, eq=False, kw_only=True)
class Fatal(Toy):
    """A transit deeper than 1.4% ends its process, as a lack of memory would."""

    def measure(self, curves, star):
        measurement = super().measure(curves, star)
        if measurement.values["depth"].mean() > 0.014:
            os._exit(1)
        return measurement


def true_depth(planet):
    return 0.01 + 1e-4 * (planet % 50) + 1e-4 * np.sin(3 * WAVELENGTH)


def toy_arrays(planet, visit=0, times=36):
    flux = 1 + NOISE * np.random.default_rng([planet, visit]).normal(size=(times, 283))
    flux[times // 3 : 2 * times // 3] -= true_depth(planet)
    time = np.linspace(0, 0.3, times)
    return {"time": time, "wavelength": WAVELENGTH, "flux": flux.astype("f4"), "sensor": SENSOR}


def toy_curves(planet, visit=0):
    return LightCurves(**toy_arrays(planet, visit))


def toy_labels(planets):
    import pandas as pd  # not at the top, so that a test sees what predict itself imports

    ids, names = pd.Index(planets, name="planet_id"), [f"wl_{i}" for i in range(1, 284)]
    return pd.DataFrame([true_depth(planet) for planet in planets], ids, names)


def toy_folder(folder, planets, twice=()):
    """A labelled 2025 curves folder of plain `numpy.savez` files."""
    folder.mkdir(parents=True)
    for planet in planets:
        for visit in range(1 + (planet in twice)):
            np.savez(folder / f"{planet}_{visit}.npz", **toy_arrays(planet, visit))
    labels = toy_labels(planets)
    labels.to_csv(folder / "train.csv")
    stars = {"Ts": 5500.5, "P": 4.25, "sma": 10.5, "i": 88.5}
    labels[[]].assign(**stars).to_csv(folder / "train_star_info.csv")
    return folder
