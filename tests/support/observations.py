"""Simulated transits as JWST and HST see them, and real ones beside their published spectra."""

import numpy as np

from ariel_fast import LightCurves, transit_model
from support.reference import reference_file

ORBIT = {"period": 4.0, "t0": 60000.25, "a_rs": 11.0, "inc": 87.8}
LIMB = (0.2, 0.2)


def continuous(times=400):
    return ORBIT["t0"] + np.linspace(-0.16, 0.12, times)


def hubble_orbits():
    minutes = 95.4 * np.arange(5)[:, None] + 2.5 * np.arange(18)
    return ORBIT["t0"] + (minutes.ravel() - 225) / 1440


def transits(time, depth, limb=LIMB, exposure=None, t0=ORBIT["t0"]):
    return transit_model(
        time,
        np.sqrt(depth),
        period=ORBIT["period"],
        mid_time=t0,
        a_rs=ORBIT["a_rs"],
        inclination=ORBIT["inc"],
        limb_darkening=limb,
        exposure=np.median(np.diff(time)) if exposure is None else exposure,
    )


def observe(time=None, channels=8, noise=3e-4, seed=0, effect=0, **model):
    """Curves and their true depths. `effect` is (times,) or (times, channels), a fraction."""
    rng = np.random.default_rng(seed)
    time = continuous() if time is None else time
    depth = 0.02 + 3e-4 * np.sin(np.arange(channels))
    drift = 1 + np.outer(time - time.mean(), rng.normal(0, 2e-3, channels))
    flux = transits(time, depth, **model) * (drift + np.atleast_2d(np.transpose(effect)).T)
    flux += rng.normal(0, noise, flux.shape)
    wavelength = np.geomspace(1, 5, channels)
    return LightCurves(time, wavelength, flux * rng.uniform(1e4, 5e4, channels)), depth


def real_set(name):
    path = reference_file(f"telescopes/{name}.npz")
    return path, dict(np.load(path))


def in_bins(wavelength, depth, sigma, low, high):
    """Inverse-variance means and their errors between pairs of edges; NaN where there is none."""
    weights = ((wavelength >= low[:, None]) & (wavelength < high[:, None])) / sigma**2
    total = np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)
    return weights @ depth / total, total**-0.5


def beside_reference(spectrum, arrays):
    """Our depth and sigma, then the reference's, in the bins of the coarser of the two."""
    ours = spectrum.wavelength, spectrum.depth, spectrum.sigma
    theirs = [np.atleast_1d(arrays[f"ref_{key}"]) for key in ("wavelength", "depth", "depth_err")]
    if len(ours[0]) == len(theirs[0]):
        return np.array([*ours[1:], *(each[np.argsort(theirs[0])] for each in theirs[1:])])
    if "ref_bin_width" in arrays:
        centre, half = theirs[0], arrays["ref_bin_width"] / 2
        columns = np.array([*in_bins(*ours, centre - half, centre + half), *theirs[1:]])
    else:
        centre, half = ours[0], spectrum.bin_width / 2
        columns = np.array([*ours[1:], *in_bins(*theirs, centre - half, centre + half)])
    return columns[:, np.isfinite(columns).all(axis=0)]
