"""The usual way to a spectrum: batman and SciPy, one channel at a time."""

import batman
import numpy as np
from scipy.optimize import least_squares


def fit_channels(time, flux, t0, period, a_rs, inc, depth):
    """Each channel's depth and sigma, with two limb terms and a line. The orbit is given."""
    params = batman.TransitParams()
    params.t0, params.per, params.a, params.inc = t0, period, a_rs, inc
    params.ecc, params.w, params.rp = 0, 90, depth**0.5
    params.limb_dark, params.u = "quadratic", [0.2, 0.2]
    model = batman.TransitModel(params, time)  # the separations are worked out once
    offset = time - time.mean()

    def residuals(x, curve):
        params.rp, params.u = x[0], [x[1], x[2]]
        return model.light_curve(params) * (x[3] + x[4] * offset) - curve

    results = []
    for curve in (flux / flux[:20].mean(axis=0)).T:
        found = least_squares(residuals, [depth**0.5, 0.2, 0.2, 1, 0], method="lm", args=(curve,))
        variance = 2 * found.cost / (len(time) - 5) * np.linalg.inv(found.jac.T @ found.jac)[0, 0]
        results.append((found.x[0] ** 2, 2 * found.x[0] * variance**0.5))
    return np.array(results).T


def bin_channels(wavelength, flux, resolution):
    """Means of normalised channels, weighted by their scatter, that pass over NaN."""
    _, starts = np.unique(np.floor(resolution * np.log(wavelength)), return_index=True)
    relative = flux / np.nanmean(flux, axis=0)
    weights = np.isfinite(flux) / np.nanmean(np.abs(np.diff(relative, axis=0)), axis=0) ** 2
    sums = np.add.reduceat(np.nan_to_num(relative) * weights, starts, axis=1)
    return sums / np.add.reduceat(weights, starts, axis=1)
