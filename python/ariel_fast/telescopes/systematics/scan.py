"""Trying every candidate of a family at once, with the transit held to its linear terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ariel_fast.base.arrays import Floats
from ariel_fast.engine import WhiteFit
from ariel_fast.kernels.transit import transit_model
from ariel_fast.telescopes.systematics.terms import Family, Term

COLOUR_DEGREE = 3  # smoother changes of colour are the drift's
FEWEST_BINS = 12
SPIKE = 5.0  # sigmas
MAD_TO_SIGMA = 1.4826


class Proposal(NamedTuple):
    """A family's best candidate. Gains are rough rises in the log evidence.

    Attributes:
        white_gain: From the white curve, were its noise uncorrelated.
        redness: The white residuals' variance on long time scales over that of white noise.
        colour_gain: From the differences between bands, with their own redness allowed for.
    """

    term: Term
    white_gain: float
    redness: float
    colour_gain: float


class Scan:
    """The white curve and the colours of a visit, less all that `terms` and the fit explain."""

    def __init__(
        self, time: Floats, fit: WhiteFit, colours: Floats, terms: Sequence[Term], degree: int
    ) -> None:
        x = 2 * (time - time[0]) / (time[-1] - time[0]) - 1
        powers = np.polynomial.legendre.legvander(x, max(degree, COLOUR_DEGREE))
        others = np.column_stack([transit_slopes(time, fit), *(term.values for term in terms)])
        white = (
            without_spikes((fit.white / fit.model)[:, None]) * (fit.model / fit.transit)[:, None]
        )
        self._white = _Series(white, np.hstack([powers[:, : degree + 1], others]))
        self._colours = _Series(colours, np.hstack([powers, others]))

    def best(self, family: Family, in_colour: bool) -> Proposal:
        white = self._white.improvements(family)
        colour = self._colours.improvements(family) if in_colour else 0 * white
        at = int(np.argmax(white + colour))
        if family.finer:
            return self.best(family.finer(at), in_colour)
        term, count = family.term(at), self._colours.residuals.shape[1]
        colour_gain = 0.0
        if colour[at] > count:
            # The evidence for amplitudes drawn with the spread that suits them best.
            excess = max(colour[at] / self._colours.redness(term) / count, 1)
            colour_gain = count * (excess - 1 - np.log(excess)) / 2
        return Proposal(term, white[at] / 2, self._white.redness(term), colour_gain)


class _Series:
    """Columns with a basis projected out."""

    def __init__(self, values: Floats, basis: Floats) -> None:
        self.basis = _orthonormal(basis)
        self.residuals = values - self.basis @ (self.basis.T @ values)
        self.freedom = max(len(values) - self.basis.shape[1] - 1, 1)

    def improvements(self, family: Family) -> Floats:
        """How far each candidate lowers chi-square, at the noise that it leaves."""
        overlap, signal = np.hsplit(
            family.products(np.hstack([self.basis, self.residuals])), [self.basis.shape[1]]
        )
        own = family.squares - (overlap**2).sum(axis=1)
        explained = signal**2 / np.where(own > 1e-7 * family.squares + 1e-12, own, np.inf)[:, None]
        total = (self.residuals**2).sum(axis=0) + 1e-300
        return -self.freedom * np.log1p(-np.minimum(explained / total, 1 - 1e-12)).sum(axis=1)

    def redness(self, term: Term) -> float:
        """How much more slowly than white noise the residuals bin down, once `term` is fitted."""
        own = term.values - self.basis @ (self.basis.T @ term.values)
        left = self.residuals - np.outer(own, own @ self.residuals / (own @ own + 1e-300))
        size = len(left) // (2 * FEWEST_BINS)
        if size < 3 or not left.any():
            return 1.0
        sums = np.cumsum(left / (left.std(axis=0) + 1e-300), axis=0)
        return max(1.0, *(np.mean((sums[n:] - sums[:-n]) ** 2) / n for n in (size, 2 * size)))


def transit_slopes(time: Floats, fit: WhiteFit) -> Floats:
    """(times, 6) ways in which the transit could change, from a like one on a wide orbit."""
    radius, a_rs = np.sqrt(max(1 - fit.transit.min(), 1e-6) / 1.1), 30.0
    best, least = np.empty(0), np.inf
    for impact in (0.25, 0.55, 0.75, 0.9):
        period = np.pi * a_rs * fit.duration / np.sqrt((1 + radius) ** 2 - impact**2)
        orbit = {"period": period, "a_rs": a_rs, "impact": impact, "mid_time": fit.mid_time}
        flux, by = transit_model(
            time, radius, **orbit, limb_darkening=(0.2, 0.2), derivatives=True, threads=1
        )
        if (misfit := np.sum((flux - fit.transit) ** 2)) < least:
            best, least = np.column_stack([by[key] for key in by if key != "period"]), misfit
    return best


def colours_of(bands: Floats, white: Floats) -> Floats:
    """The bands' departures from the white curve, combined so that their noise is independent."""
    ratios = bands / white[:, None]
    rows = np.arange(len(white))
    for ratio in ratios.T:
        known = np.isfinite(ratio)
        ratio[:] = np.interp(rows, rows[known], ratio[known]) if known.any() else 1
    changes = np.diff(ratios := without_spikes(ratios), axis=0)
    variances, directions = np.linalg.eigh(changes.T @ changes)
    # The weakest direction is the white curve's own, which was divided out.
    return ratios @ directions[:, 1:][:, variances[1:] > 1e-20]


def without_spikes(series: Floats) -> Floats:
    """Columns with lone wild points replaced. A step or a bump of three rows stays."""
    windows = sliding_window_view(np.pad(series, ((2, 2), (0, 0)), "reflect"), 5, axis=0)
    smooth = np.sort(windows, axis=-1)[..., 2]
    noise = MAD_TO_SIGMA * np.median(np.abs(np.diff(series, axis=0)), axis=0) / np.sqrt(2)
    return np.where(np.abs(series - smooth) > SPIKE * noise, smooth, series)


def _orthonormal(columns: Floats) -> Floats:
    columns = columns / (np.linalg.norm(columns, axis=0) + 1e-300)
    sizes, directions = np.linalg.eigh(columns.T @ columns)
    kept = sizes > 1e-11 * sizes[-1]
    return columns @ (directions[:, kept] / np.sqrt(sizes[kept]))
