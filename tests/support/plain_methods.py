"""The flat-transit methods in plain NumPy and SciPy: dense fits and general optimisers.

They take complete, evenly spaced curves of one sensor. Tests compare the fast forms with them, and
benchmarks time them.
"""

import itertools

import numpy as np
from scipy import sparse
from scipy.ndimage import uniform_filter1d
from scipy.optimize import least_squares
from scipy.sparse.linalg import spsolve

chebval = np.polynomial.chebyshev.chebval


def axis(values):
    return np.linspace(-1, 1, len(values))


def rows_of(frames, flux):
    return max(1, round(frames * len(flux) / 5625))


def window(x, ingress, egress, ramp):
    a, b = (np.clip((x - middle) / ramp + 0.5, 0, 1) for middle in (ingress, egress))
    return a * a * (3 - 2 * a) - b * b * (3 - 2 * b)


def full_fit(y, start):
    """Depth, ingress, egress, ramp, then the drift's coefficients."""
    x = axis(y)

    def residuals(p):
        return 1e4 * (chebval(x, p[4:]) * (1 - p[0] * window(x, *p[1:4])) - y)

    return least_squares(residuals, start, method="lm", x_scale="jac").x


def check_transit(white, cells=48):
    """The best box on a grid, the window fit from there, and how round the bottom is."""
    x = axis(white)
    drift = np.polynomial.chebyshev.chebvander(x, 4)

    def box_error(edges):
        box = (x > edges[0]) & (x < edges[1])
        return np.linalg.lstsq(np.c_[drift, box], white, rcond=None)[1].sum()

    edges = min(itertools.combinations(np.linspace(-1, 1, cells)[1:-1], 2), key=box_error)
    fit = full_fit(white, [np.ptp(white) / 2, *edges, 0.05, 1, 0, 0, 0, 0])
    inside = window(x, *fit[1:4])
    flat = (inside == 0) | (inside > 1 - 1e-12)
    bowl = inside * (1 - np.sqrt(np.abs(1 - ((2 * x - fit[1] - fit[2]) / (fit[2] - fit[1])) ** 2)))
    return fit, np.linalg.lstsq(np.c_[drift, inside, bowl][flat], white[flat], rcond=None)[0][-1]


def derivative_contacts(white):
    slope = np.diff(uniform_filter1d(white, rows_of(20, white)))
    contacts = []
    for steepness in (-slope, slope):
        peak, level = steepness.argmax(), np.r_[0, np.flatnonzero(steepness <= 0), len(slope)]
        contacts += [level[level < peak].max() + 1, level[level > peak].min()]
    return contacts


def baseline(white, contacts):
    (p1, p2, p3, p4), n = contacts, rows_of(50, white)
    inside, outside = np.r_[p2 : p2 + n, p3 - n : p3], np.r_[p1 - n : p1, p4 : p4 + n]
    return 1 - white[inside].mean() / white[outside].mean()


def breakpoints(white):
    """The published search: strides of 100, 20 and 1 frames."""

    def quadratic(y):
        return np.polyval(np.polyfit(axis(y), y, 2), axis(y))

    def search(y):
        def cost(pair):
            left, right = quadratic(y[: pair[0]]), quadratic(y[pair[1] :])
            line = np.linspace(left[-1], right[0], pair[1] - pair[0] + 2)[1:-1]
            return np.sum((np.r_[left, line, right] - y) ** 2)

        best, reach = (0, 0), len(y)
        for stride in (rows_of(100, white), rows_of(20, white), 1):
            near = [range(max(p - reach, 10), min(p + reach, len(y) - 10), stride) for p in best]
            best = min(((p, q) for p, q in itertools.product(*near) if p < q), key=cost)
            reach = stride
        return np.array(best)

    half = len(white) // 2
    return (*search(white[:half]), *search(white[half:]) + half)


def sides(flux, contacts):
    """For ingress and egress: the rows, their time from the ramp's middle, and which are inside."""
    (p1, p2, p3, p4), x = contacts, axis(flux)
    for rows, ends in (
        (np.r_[:p1, p2:p3], [p1 - 1, p2]),
        (np.r_[p2:p3, p4 : len(x)], [p3 - 1, p4]),
    ):
        yield rows, x[rows] - x[ends].mean(), 1.0 * ((rows >= p2) & (rows < p3))


def piecewise(flux, contacts):
    """(2, channels) depths."""
    depths = []
    for rows, t, inside in sides(flux, contacts):
        design = np.c_[np.vander(t, 3), -inside]
        fits = np.array([np.linalg.lstsq(design, y, rcond=None)[0] for y in flux[rows].T])
        depths.append(fits[:, 3] / fits[:, 2])
    return np.array(depths)


def surface(flux, wavelength, noise, contacts, degrees):
    """(2, channels) depths, from one system over all samples. `noise` is relative to the level."""
    z = flux / flux[np.r_[: contacts[0], contacts[3] : len(flux)]].mean(axis=0, dtype=float) - 1
    colour, depths = wavelength - wavelength.mean(), []
    for (rows, t, inside), own in zip(sides(flux, contacts), degrees, strict=True):
        terms = [(power, order) for power, most in enumerate(own) for order in range(most + 1)]
        drift = np.array([np.outer(t**i, colour**k / noise).ravel() for i, k in terms]).T
        design = sparse.hstack(
            [drift, sparse.kron(-inside[:, None], sparse.diags(1 / noise))]
        ).tocsc()
        fit = spsolve((design.T @ design).tocsc(), design.T @ (z[rows] / noise).ravel())
        middle = np.polyval(fit[own[0] :: -1], colour)
        depths.append(fit[len(terms) :] / (1 + middle))
    return np.array(depths)


def separable(flux, wavelength, noise, contacts):
    """Depths under a drift 1 + f(t) g(wavelength), with level and depth in closed form."""
    p1, p2, p3, p4 = contacts
    rows = np.r_[:p1, p2:p3, p4 : len(flux)]
    x, y, inside = axis(flux)[rows], flux[rows] / flux.mean(axis=0), (rows >= p2) & (rows < p3)
    colour = 2 * (wavelength - wavelength.min()) / np.ptp(wavelength) - 1

    def fit(p):
        drift = 1 + 1e-3 * np.outer(chebval(x, np.r_[0, p[:4]]), chebval(colour, p[4:]))
        high, low = ((y * drift)[k].sum(0) / (drift**2)[k].sum(0) for k in (~inside, inside))
        return (y - drift * np.where(inside[:, None], low, high)) / noise, 1 - low / high

    return fit(least_squares(lambda p: fit(p)[0].ravel(), np.eye(9)[0] + np.eye(9)[4]).x)[1]


def subsample(flux, start, draws):
    """One run's mean records, NaN with none. Channels are in the order that `draws` counts."""
    y, x = flux / flux.mean(axis=0, dtype=float), axis(flux)
    total, count = np.zeros((2, flux.shape[1]))
    for draw in range(draws.draw[-1] + 1):
        picks = np.flatnonzero(draws.draw == draw)
        fit = full_fit(y[:, draws.channels[picks]].mean(axis=1), start)
        drift = chebval(x, fit[4:])
        dip = drift * window(x, *fit[1:4])
        for group in np.unique(draws.group[picks]):
            members = picks[draws.group[picks] == group]
            depth = (drift - y[:, draws.channels[members]].mean(axis=1)) @ dip / (dip @ dip)
            total[draws.channels[members[draws.recorded[members]]]] += depth
            count[draws.channels[members[draws.recorded[members]]]] += 1
    return total / np.where(count > 0, count, np.nan)


def post_process(depths):
    """The published spectrum from the two sides' depths."""
    f = uniform_filter1d(np.average(depths, axis=0, weights=[1.9, 1]), 30)
    flat = f[:221].mean() + 0.08 * (f - f.mean())
    return flat if np.ptp(f[:221]) <= 850e-6 else np.r_[f[:230], flat[230:]]
