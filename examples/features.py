"""Features for a model of your own: a table with one row for each planet."""

import numpy as np
import pandas as pd

import ariel_fast
from ariel_fast.learning import PolynomialSigma, make_folds

# For real data, run `ariel-fast calibrate` and read each file with `ariel_fast.load_curves`.
planets = ariel_fast.simulate_curves(30, year=2024, seed=0)


def describe(curves):
    white = np.nansum(curves.flux, axis=1)
    p1, p2, p3, p4 = contacts = ariel_fast.find_breakpoints(white, time=curves.time)

    outside = white.copy()
    outside[p1:p4] = np.nan
    drift = ariel_fast.polyfit(curves.time, outside, degree=5)
    depths = ariel_fast.search_depth(curves.flux, contacts, 5, time=curves.time)
    return {
        "depth": ariel_fast.search_depth(white, contacts, 5, time=curves.time, guard=3),
        "colour": np.nanmedian(depths[:140]) - np.nanmedian(depths[140:]),
        "noise": np.nanstd(outside / drift(curves.time)),
        "slope": drift.coefficients[1] / drift.coefficients[0],
        "floor": (p3 - p2) / (p4 - p1),
    }


features = pd.DataFrame({planet.id: describe(planet.curves) for planet in planets}).T
print(features.head())

# Any regressor can take it from here. This is least squares on the mean depth, out of fold.
truth = np.array([planet.depth.mean() for planet in planets])
design = features[["depth", "colour"]].assign(constant=1.0).to_numpy()
errors = np.empty(len(truth))
for kept, held in make_folds(len(truth)):
    weights = np.linalg.lstsq(design[kept], truth[kept], rcond=None)[0]
    errors[held] = truth[held] - design[held] @ weights

noise = features[["noise"]].to_numpy()
sigma = PolynomialSigma(degree=1).fit(noise, errors).predict(noise)
print(f"error {1e6 * errors.std():.0f} ppm, mean sigma {1e6 * sigma.mean():.0f} ppm")
assert errors.std() < 0.1 * truth.std()
