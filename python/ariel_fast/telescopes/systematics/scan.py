"""Trying every candidate of a family at once, with the transit held to its linear terms."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ariel_fast.base.arrays import Floats
from ariel_fast.engine import WhiteFit
from ariel_fast.kernels.transit import transit_model
from ariel_fast.telescopes.systematics.red_noise import gain_despite_red_noise
from ariel_fast.telescopes.systematics.terms import Family, Term, legendre

COLOUR_DEGREE = 4  # smoother changes of colour are the drift's
IMPACTS = (0.25, 0.55, 0.75, 0.9)
SPIKE = 5.0  # sigmas
MAD_TO_SIGMA = 1.4826


class Gains(NamedTuple):
    """Rises in the log likelihood from one term.

    Attributes:
        white: Of the white curve.
        colour: Of the differences between bands, less the cost of their amplitudes.
    """

    white: float
    colour: float


class Scan:
    """The white curve and the colours of a visit, less all that `terms` and the transit explain."""

    def __init__(
        self, time: Floats, fit: "Linearised", colours: Floats, terms: Sequence[Term], degree: int
    ) -> None:
        powers = legendre(time, max(degree, COLOUR_DEGREE))
        others = np.column_stack([fit.slopes, *(term.values for term in terms)])
        self._white = _Series(fit.baseline, np.hstack([powers[:, : degree + 1], others]))
        self._colours = _Series(colours, np.hstack([powers, others]))

    def best(self, family: Family) -> tuple[Term, Gains]:
        """The best candidate, and its gains if the noise is uncorrelated."""
        white = self._white.gains(family)
        colour = self._colours.gains(family) if family.in_colour else 0 * white
        at = int(np.argmax(white + colour))
        if family.finer:
            return self.best(family.finer(at))
        return family.term(at), Gains(white[at], self._net(colour[at]))

    def test(self, term: Term, in_colour: bool) -> Gains:
        """The gains from `term` where correlated noise may take its place."""
        colour = self._colours.gain_despite_red_noise(term) if in_colour else 0
        return Gains(self._white.gain_despite_red_noise(term), self._net(colour))

    def _net(self, gain: float) -> float:
        """The evidence for amplitudes drawn with the spread that suits them best."""
        count = self._colours.residuals.shape[1]
        excess = max(2 * gain / max(count, 1), 1)
        return count * (excess - 1 - math.log(excess)) / 2


class _Series:
    """Columns with a basis projected out."""

    def __init__(self, values: Floats, basis: Floats) -> None:
        self.basis = _orthonormal(basis)
        self.residuals = values - self.basis @ (self.basis.T @ values)

    def gains(self, family: Family) -> Floats:
        rows, known = self.basis.shape
        overlap, signal = np.hsplit(
            family.products(np.hstack([self.basis, self.residuals])), [known]
        )
        own = family.squares - (overlap**2).sum(axis=1)
        explained = signal**2 / np.where(own > 1e-7 * family.squares + 1e-12, own, np.inf)[:, None]
        share = np.minimum(explained / ((self.residuals**2).sum(axis=0) + 1e-300), 1 - 1e-12)
        return -max(rows - known - 1, 1) / 2 * np.log1p(-share).sum(axis=1)

    def gain_despite_red_noise(self, term: Term) -> float:
        if not self.residuals.size:
            return 0.0
        return gain_despite_red_noise(self.residuals, self.basis, term.values)


class Linearised(NamedTuple):
    """A white fit as a linear problem: the curve without its transit, and how that could change."""

    baseline: Floats
    slopes: Floats

    @classmethod
    def of(cls, time: Floats, fit: WhiteFit) -> "Linearised":
        noise = without_spikes((fit.white / fit.model)[:, None])
        return cls(noise * (fit.model / fit.transit)[:, None], _transit_slopes(time, fit))


def _transit_slopes(time: Floats, fit: WhiteFit) -> Floats:
    """(times, k) ways in which the transit could change, from a like one on a wide orbit."""
    radius, a_rs = np.sqrt(max(1 - fit.transit.min(), 1e-6) / 1.1), 30.0

    def model(impact: float, **options: Any) -> Any:
        period = np.pi * a_rs * fit.duration / np.sqrt((1 + radius) ** 2 - impact**2)
        orbit = {"period": period, "a_rs": a_rs, "impact": impact, "mid_time": fit.mid_time}
        return transit_model(time, radius, **orbit, limb_darkening=(0.2, 0.2), threads=1, **options)

    impact = min(IMPACTS, key=lambda impact: np.sum((model(impact) - fit.transit) ** 2))
    _, by = model(impact, derivatives=True)
    del by["period"]
    # A planet's morning and evening limbs can differ. That leaves the depth alone, but it dents
    # one end of the transit and raises the other, which must not be taken for a spot.
    lopsided = [by[key] * (time - fit.mid_time) for key in ("impact", "a_rs")]
    return np.column_stack([*by.values(), *lopsided])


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
