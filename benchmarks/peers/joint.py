"""The usual quick route: batman and SciPy on the white curve, then a linear fit of each channel.

It does less than `joint`: no prior on spectra, and limb darkening and orbit are not integrated out.
"""

import batman
import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.optimize import least_squares


def batman_and_scipy(curves, star):
    time, flux = curves.time, curves.flux / curves.flux.mean(axis=0, dtype=float)
    white = np.average(flux, axis=1, weights=np.diff(flux, axis=0).var(axis=0) ** -1)
    drift = legvander(np.linspace(-1, 1, len(time)), 4)
    orthogonal = np.linalg.qr(drift)[0]

    def transit(values):
        orbit = batman.TransitParams()
        orbit.per, orbit.ecc, orbit.w, orbit.limb_dark = star.period, 0, 90, "quadratic"
        orbit.rp, orbit.t0, orbit.a, orbit.inc, *orbit.u = values
        return batman.TransitModel(orbit, time).light_curve(orbit)

    def residuals(values):
        left = np.log(white / transit(values))
        return left - orthogonal @ (orthogonal.T @ left)

    dip = time[white < (white.max() + white.min()) / 2]
    start = [np.sqrt(np.ptp(white)), dip.mean(), star.a_rs, star.inclination, 0.1, 0.1]
    fitted = least_squares(residuals, start, method="lm", x_scale="jac").x
    design = np.c_[(transit(fitted) - 1) / fitted[0] ** 2, drift]
    return np.linalg.solve(design.T @ design, design.T @ flux)[0]
