"""A method of your own, alone and in an ensemble with a built-in one."""

from dataclasses import dataclass

import numpy as np

import ariel_fast
from ariel_fast.methods import Ensemble, Measurement, Method


@dataclass(frozen=True, eq=False, kw_only=True)
class Bands(Method):
    """A spectrum that is flat within each of a few bands. The fields are the method's options."""

    name = "bands"
    bands: int = 4

    def measure(self, curves, star):
        """Reduce one visit to a few arrays."""
        contacts = ariel_fast.find_breakpoints(np.nansum(curves.flux, axis=1), threads=1)
        depth, sigma = np.empty((2, len(curves.wavelength)))
        for band in np.array_split(np.arange(len(depth)), self.bands):
            each = ariel_fast.search_depth(curves.flux[:, band], contacts, 5, guard=3, threads=1)
            depth[band] = np.nanmedian(each)
            sigma[band] = np.hypot(np.nanstd(each) / np.sqrt(len(band)), 30e-6)
        return Measurement(curves.wavelength, {"depth": depth, "sigma": sigma}, curves.flags)

    def combine(self, planets, threads=None):
        """Turn each planet's visits into its spectrum."""
        return [
            ariel_fast.Spectrum(
                planet.visits[0].wavelength,
                np.mean([visit.values["depth"] for visit in planet.visits], axis=0),
                np.mean([visit.values["sigma"] for visit in planet.visits], axis=0),
            )
            for planet in planets
        ]


if __name__ == "__main__":
    curves = ariel_fast.simulate("curves", year=2024, planets=30, curves=True)
    ensemble = Ensemble(members=(Bands(bands=3), "piecewise"))
    print(ariel_fast.compare(curves, [Bands(bands=3), "piecewise", ensemble], folds=3))

    model = ariel_fast.train(curves, method=ensemble, folds=0)
    print(ariel_fast.predict(curves, "submission.csv", model=model))
