"""The `bayes` model as its author describes it: one Gaussian system in all 2,000 or so unknowns.

The model and its constants are Jeroen Cottaar's (CC BY 4.0). The tests check against this too.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.interpolate import CubicHermiteSpline
from scipy.ndimage import uniform_filter1d

FRAME = 4.8 / 3600
AIRS_DRIFT = 1.6, [21.9, 83.3, 1158, 2559, 543], 2.56
FGS1_DRIFT = 0.4, [26.3, 5.46, 13.8, 193, 1284, 2109, 1167], 2.13
COLOUR_DRIFT = {
    3.2: [30.9, 7.51, 129, 16.5, 14.8],
    6.4: [4.62, 14.2, 114, 1882, 265],
    12.8: [44.7, 28.3, 1195, 180, 118],
}
SPECTRUM = [  # by the number of shapes: amplitudes from 2 µm down, white, FGS1
    ([0.32, 0.47, 1.43, 85.6, 0.04, 0.06, 26.0, 8.10], 0.086, 114),
    ([1.01, 1.44, 3.72, 44.1, 12.5, 9.75, 12.0, 6.70], 0.044, 53.5),
    ([0.07, 0.08, 0.12, 0.23, 17.1, 4.16, 7.15, 4.99], 0.017, 35.2),
]
HALF = np.array([0.575, 0.649, 0.722, 0.791, 0.853, 0.911, 0.959, 0.989, 1])
RISE = np.r_[1 - HALF[::-1], 0.5, HALF]
RAMP = CubicHermiteSpline(
    np.linspace(-0.09, 0.09, 19), RISE, np.r_[0, np.gradient(RISE, 0.01)[1:-1], 0]
)


def kernel(points, shortest, ppm, white=0.0):
    gap = np.subtract.outer(points, points)
    terms = (size**2 * np.exp(-((gap / (shortest * 2**i)) ** 2)) for i, size in enumerate(ppm))
    return 1e-12 * (sum(terms) + white**2 * np.eye(len(points)))


def root(covariance, zero=None):
    """A root of the covariance, given that `zero @ x` is 0."""
    if zero is not None:
        cross = zero @ covariance
        covariance = covariance - cross.T @ linalg.pinvh(cross @ zero.T, rtol=1e-12) @ cross
    values, vectors = linalg.eigh(covariance)
    return vectors * np.sqrt(values.clip(0))


def interpolation(points, step):
    """Nodes about `step` apart, and the matrix that interpolates from them to `points`."""
    nodes = np.linspace(points.min(), points.max(), round(np.ptp(points) / step) + 1)
    return nodes, np.array([np.interp(points, nodes, unit) for unit in np.eye(len(nodes))]).T


def guess_edges(hours, flux):
    cadence = np.median(np.diff(hours))
    width, lag = (max(round(frames * FRAME / cadence), 1) for frames in (250, 150))
    white = uniform_filter1d(flux[:, 1:].sum(axis=1), width)
    white -= np.polynomial.Polynomial.fit(hours, white, 5)(hours)
    change = white[lag:] - white[:-lag]
    return hours[[change.argmin() + lag // 2, change.argmax() + lag // 2]]


def bin_curves(hours, flux, edges):
    """The bins' times, their fluxes over the channel's mean, and the weights of those."""
    flux = flux / flux.mean(axis=0)
    window = int(np.clip(101 * FRAME / np.median(np.diff(hours)), 3, 101)) | 1
    scatter = (flux - uniform_filter1d(flux, window, axis=0))[window // 2 : -(window // 2)]
    variance = np.mean(scatter**2, axis=0) / (1 - 1 / window)
    starts = [0]
    for row, time in enumerate(hours):
        if time - hours[starts[-1]] > (4.5 if np.abs(edges - time).min() < 0.3 else 20.5) * FRAME:
            starts.append(row)
    count = np.diff([*starts, len(hours)])[:, None]
    times = np.add.reduceat(hours, starts) / count[:, 0]
    return times, np.add.reduceat(flux, starts) / count, count / variance


def drift_model(times, wavelength, colour_step):
    """The sparse map from A, FGS1's A and B's nodes to all samples, and their priors' roots."""
    fgs1 = np.eye(len(wavelength), 1)
    time_nodes, along = interpolation(times, 0.4)
    colour_nodes, across = interpolation(wavelength[1:], colour_step)
    colour = sum(
        np.kron(1e12 * kernel(time_nodes, length, [1]), kernel(colour_nodes, 0.4, ppm))
        for length, ppm in COLOUR_DRIFT.items()
    )
    colour += 0.019e-6**2 * np.eye(len(colour))
    mean, each = np.ones((1, len(times))), sparse.eye(len(times))
    design = sparse.hstack(
        [
            sparse.kron(each, sparse.csr_matrix(1 - fgs1)),
            sparse.kron(each, sparse.csr_matrix(fgs1)),
            sparse.kron(*map(sparse.csr_matrix, (along, np.vstack([0 * across[0], across])))),
        ],
        format="csr",
    )
    return design, [
        root(kernel(times, *AIRS_DRIFT), mean),
        root(kernel(times, *FGS1_DRIFT), mean),
        root(colour, np.kron(mean @ along, np.eye(len(colour_nodes)))),
    ]


def window(times, ingress, egress, log_width):
    """W, and its slopes in the three arguments."""
    width = np.exp(log_width)
    first, second = (np.clip((times - edge) / width, -0.09, 0.09) for edge in (ingress, egress))
    up, down = RAMP(first, 1), RAMP(second, 1)
    slopes = np.c_[-up / width, down / width, down * second - up * first]
    return RAMP(first) - RAMP(second), slopes


def times_blocks(matrix, blocks):
    """`matrix` times the block-diagonal matrix of `blocks`."""
    parts = np.split(matrix, np.cumsum([len(block) for block in blocks])[:-1], axis=1)
    return np.hstack([part @ block for part, block in zip(parts, blocks, strict=True)])


def fit(curves, shapes=(), rounds=7, cap=1.0, colour_step=0.05):
    """Depth, sigma and amplitude from one visit whose first channel is FGS1 and which has no NaN.

    `shapes` holds each U_k times the sigma of its c_k.
    """
    hours, wavelength = (curves.time - curves.time[0]) * 24, curves.wavelength
    flux, channels = curves.flux.astype(float), len(wavelength)
    guess = np.r_[guess_edges(hours, flux), 0]
    times, data, weight = bin_curves(hours, flux, guess[:2])
    drift_design, drift_roots = drift_model(times, wavelength, colour_step)
    ppm, white, fgs1 = SPECTRUM[min(len(shapes), 2)]
    smooth = linalg.block_diag((fgs1 * 1e-6) ** 2, kernel(wavelength[1:], 1 / 64, ppm[::-1], white))
    features = root(smooth + sum(np.outer(shape, shape) for shape in shapes))
    each_channel = sparse.kron(np.ones((len(times), 1)), sparse.eye(channels), format="csr")
    each_time = sparse.kron(sparse.eye(len(times)), np.ones((channels, 1)), format="csr")

    # The unknowns are the edges, S - 1, the drifts and D, in this order.
    cuts = np.cumsum([3, channels, drift_design.shape[1]])
    unknowns = np.r_[np.zeros(cuts[-1]), np.full(channels, 1e-3)]
    log_square, before = 0.0, 0.0
    for number in range(-3, rounds + 1):  # three rounds first, to settle the edges
        amplitude = np.exp(log_square / 2)
        amplitude = max(amplitude, 0.2) if number == rounds else amplitude
        edges, level, drift, depth = np.split(unknowns, cuts)
        shade, slopes = window(times, *(guess + edges))
        star = np.tile(1 + level, len(times))
        gain, transit = 1 + drift_design @ drift, 1 - np.outer(shade, depth).ravel()
        jacobian = sparse.hstack(
            [
                sparse.diags(-star * gain * np.tile(depth, len(times)))
                @ (each_time @ sparse.csr_matrix(slopes)),
                sparse.diags(gain * transit) @ each_channel,
                sparse.diags(star * transit) @ drift_design,
                sparse.diags(-star * gain * np.repeat(shade, channels)) @ each_channel,
            ],
            format="csr",
        )
        target = data.ravel() - star * gain * transit + jacobian @ unknowns
        weighted = (sparse.diags(weight.ravel()) @ jacobian).T
        depth_root = np.c_[np.full(channels, 0.01), amplitude * features]
        roots = [np.eye(3), 0.1 * np.eye(channels), *drift_roots, depth_root]
        normal = times_blocks(times_blocks((weighted @ jacobian).toarray(), roots).T, roots)
        factor = linalg.cho_factor(normal + np.eye(len(normal)))
        whitened = linalg.cho_solve(factor, times_blocks((weighted @ target)[None], roots)[0])
        unknowns = times_blocks(whitened[None], [block.T for block in roots])[0]
        # The last block of a triangular factor gives the last block of the inverse.
        corner = linalg.solve_triangular(
            factor[0][-channels - 1 :, -channels - 1 :], np.eye(channels + 1)
        )
        if 0 <= number < rounds:
            step = 4 * (np.sum(whitened[-channels:] ** 2) + np.sum(corner[1:] ** 2) - channels) / 2
            cap /= 2 if step * before < 0 else 1
            log_square, before = log_square + np.clip(step, -cap, cap), step
    return unknowns[-channels:], np.linalg.norm(depth_root @ corner, axis=1), amplitude
