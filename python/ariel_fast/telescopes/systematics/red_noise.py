"""Whether a term is needed, or correlated noise explains the data as well."""

import numpy as np

from ariel_fast.base.arrays import Floats

BANDS = 40  # of frequency
TIMESCALES = 5
# The power of the correlated noise at the lowest frequencies, over that of the white noise.
STRENGTHS = np.geomspace(0.3, 3e4, 13)


def gain_despite_red_noise(series: Floats, basis: Floats, term: Floats) -> float:
    """The rise in the log likelihood of (times, k) `series` when `term` joins `basis`.

    The noise is white plus a damped random walk, whose size and time scale are fitted afresh with
    and without the term. Such noise is nearly independent between cosine frequencies, so a few
    sums of products give the restricted likelihood of every noise model.
    """
    rows, known = basis.shape
    waves = _cosine_transform(np.column_stack([basis, term, series]))
    edges = np.unique(np.append(0, np.geomspace(1, rows, BANDS).round())).astype(np.intp)
    products = np.array([band.T @ band for band in np.split(waves, edges[1:-1])])
    frequency = 2 * np.sin(np.pi * (edges[:-1] + edges[1:] - 1) / (4 * rows))
    roll_off = 1 / (1 + np.outer(np.geomspace(1, rows / 8, TIMESCALES), frequency) ** 2)
    power = 1 + np.vstack([0 * frequency, np.kron(STRENGTHS[:, None], roll_off)])
    gram = np.tensordot(1 / power, products, 1)

    own, shared = gram[:, :known, :known], gram[:, :known, known:]
    left = gram[:, known:, known:] - shared.transpose(0, 2, 1) @ np.linalg.solve(own, shared)
    without = np.diagonal(left, axis1=1, axis2=2)[:, 1:] + 1e-300
    explained = left[:, 0, 1:] ** 2 / np.maximum(
        left[:, 0, :1], 1e-12 * gram[:, known, known, None]
    )
    volume = series.shape[1] * (np.log(power) @ np.diff(edges) + np.linalg.slogdet(own)[1])
    costs = [
        np.min(volume + (rows - known) * np.log(squares).sum(axis=1))
        for squares in (without, np.maximum(without - explained, 1e-12 * without))
    ]
    return float(costs[0] - costs[1]) / 2


def _cosine_transform(columns: Floats) -> Floats:
    """The orthonormal DCT-II, times a constant."""
    rows = len(columns)
    spectrum = np.fft.rfft(columns, 2 * rows, axis=0)[:rows]
    waves = (spectrum * np.exp(-0.5j * np.pi * np.arange(rows) / rows)[:, None]).real
    waves[0] /= np.sqrt(2)
    return waves
