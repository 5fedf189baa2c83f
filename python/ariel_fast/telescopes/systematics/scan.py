"""Trying every candidate of a family at once, with the transit held to its linear terms."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ariel_fast.base.arrays import Floats
from ariel_fast.telescopes.systematics.linearised import Linearised
from ariel_fast.telescopes.systematics.red_noise import gain_despite_red_noise
from ariel_fast.telescopes.systematics.terms import Family, Term, legendre

COLOUR_DEGREE = 4  # smoother changes of colour are the drift's


class Gains(NamedTuple):
    """Rises in the log likelihood from one term.

    Attributes:
        white: Of the white curve.
        colour: Of the differences between bands, less the cost of their amplitudes.
    """

    white: float
    colour: float


class Scan:
    """The white curve and the colours of a visit, less all that `known` and the transit explain."""

    def __init__(
        self, time: Floats, fit: Linearised, colours: Floats, known: Sequence[Floats], degree: int
    ) -> None:
        powers = legendre(time, max(degree, COLOUR_DEGREE))
        others = np.column_stack([fit.slopes, *known])
        self._white = _Series(fit.baseline, np.hstack([powers[:, : degree + 1], others]), fit.floor)
        self._colours = _Series(colours, np.hstack([powers, others]), fit.floor)

    def best(self, family: Family, least: float = 0.0) -> tuple[Term, Gains]:
        """The best candidate, and its gains if the noise is uncorrelated.

        One whose gain is below `least` is not worth a closer look.
        """
        white = self._white.gains(family)
        colour = self._colours.gains(family) if family.in_colour else 0 * white
        at = int(np.argmax(white + colour))
        if family.finer and white[at] >= least:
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

    def __init__(self, values: Floats, basis: Floats, floor: float) -> None:
        self.basis = _orthonormal(basis)
        self.residuals = values - self.basis @ (self.basis.T @ values)
        self.squares = (self.residuals**2).sum(axis=0) + len(values) * floor**2

    def gains(self, family: Family) -> Floats:
        rows, known = self.basis.shape
        products = family.products(np.hstack([self.basis, self.residuals]))
        overlap, signal = products[:, :known], products[:, known:]
        own = family.squares - (overlap**2).sum(axis=1)
        explained = signal**2 / np.where(own > 1e-7 * family.squares + 1e-12, own, np.inf)[:, None]
        share = np.minimum(explained / self.squares, 1 - 1e-12)
        return -max(rows - known - 1, 1) / 2 * np.log1p(-share).sum(axis=1)

    def gain_despite_red_noise(self, term: Term) -> float:
        if not self.residuals.size:
            return 0.0
        return gain_despite_red_noise(self.residuals, self.basis, term.values)


def _orthonormal(columns: Floats) -> Floats:
    columns = columns / (np.linalg.norm(columns, axis=0) + 1e-300)
    sizes, directions = np.linalg.eigh(columns.T @ columns)
    kept = sizes > 1e-11 * sizes[-1]
    return columns @ (directions[:, kept] / np.sqrt(sizes[kept]))
