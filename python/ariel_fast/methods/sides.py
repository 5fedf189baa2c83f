"""A transit as two steps, each fitted on its own: the frame of `piecewise` and `surface`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ariel_fast._core import kernels
from ariel_fast.base.arrays import Floats
from ariel_fast.kernels.breakpoints import Contacts, find_breakpoints
from ariel_fast.methods.flat_transit import ChannelDepths
from ariel_fast.methods.visit import ChannelFits, Visit, moving_mean

SMOOTHING_FRAMES = 3
INGRESS_WEIGHT = 1.9
# A real ramp has rounded ends, which reach this share of its length beyond the straight one.
GUARD = 0.15

_MARGIN = 10
# Errors from the drift's cubic term cancel between the sides, so a larger shift does harm.
_MOST_SHIFT = 0.05


class Side(NamedTuple):
    """The rows in transit, and those on one side of it.

    Attributes:
        x: (times,) from the middle of this side's ramp.
        inside: (times,) 1 in transit, else 0.
        kept: (times,) 1 for the rows of this side, else 0.
    """

    x: Floats
    inside: Floats
    kept: Floats

    def shapes(self, degree: int) -> Floats:
        """The powers of x up to `degree`, then the step, whose amount is the drop in flux."""
        shapes = np.ones((degree + 2, len(self.x)))
        for power in range(1, degree + 1):
            shapes[power] = shapes[power - 1] * self.x
        shapes[-1] = -self.inside
        return shapes


class Sides:
    """The ingress and the egress of a visit, with their fits. Use `Sides.of`.

    Attributes:
        contacts: The breakpoints, widened by the guard.
        shares: The weights of the two sides' depths.
    """

    def __init__(self, visit: Visit) -> None:
        self.contacts = p1, p2, p3, p4 = _guarded(_breakpoints(visit), len(visit.x))
        inside, before, after = np.zeros((3, len(visit.x)))
        inside[p2:p3] = before[:p1] = after[p4:] = 1
        self.sides = (
            Side(visit.x - (visit.x[p1 - 1] + visit.x[p2]) / 2, inside, inside + before),
            Side(visit.x - (visit.x[p3 - 1] + visit.x[p4]) / 2, inside, inside + after),
        )
        first, second = (1 + _mismatch(side, visit.white) for side in self.sides)
        shift = _MOST_SHIFT * (second - first) / (second + first)
        share = INGRESS_WEIGHT / (INGRESS_WEIGHT + 1) + (shift if math.isfinite(shift) else 0)
        self.shares: Floats = np.array([share, 1 - share])
        self._fits: dict[tuple[int, int], ChannelFits] = {}

    @classmethod
    def of(cls, visit: Visit) -> "Sides":
        """The one that all methods share for this visit."""
        if not isinstance(found := visit.shared.get("sides"), cls):
            found = visit.shared["sides"] = cls(visit)
        return found

    def fit(self, visit: Visit, number: int, degree: int) -> ChannelFits:
        """Each channel's polynomial and step on side 0 or 1."""
        if (number, degree) not in self._fits:
            side = self.sides[number]
            self._fits[number, degree] = visit.fit_channels(side.shapes(degree), side.kept)
        return self._fits[number, degree]

    def level(self, visit: Visit) -> Floats:
        """Each channel's mean out of transit, which its two fits keep."""
        total, count = np.zeros(len(visit.level)), 0.0
        for number, side in enumerate(self.sides):
            sums = side.shapes(2) @ (side.kept - side.inside)
            total, count = total + sums @ self.fit(visit, number, 2).amounts, count + sums[0]
        return total / count

    def blend(self, depths: Sequence[Floats], variances: Sequence[Floats]) -> ChannelDepths:
        """The weighted mean of the two sides' depths, with their gap."""
        gap = depths[0] - depths[1]
        variance = self.shares**2 @ variances
        return ChannelDepths(self.shares @ depths, variance, np.where(np.isfinite(gap), gap, 0))


def _breakpoints(visit: Visit) -> Contacts:
    """Those of the piecewise search, unless they miss the ramps of the checked window."""
    window = visit.transit.fit.window
    near = visit.rows_at(window.contacts())
    white = moving_mean(visit.white, visit.rows(SMOOTHING_FRAMES))
    # The search takes no time twice.
    white = np.where(np.diff(visit.x, prepend=-2) > 0, white, np.nan)
    split = int(np.searchsorted(visit.x, (window.ingress + window.egress) / 2))
    margin = max(3, min(_MARGIN, near[0], len(white) - near[3], (near[2] - near[1]) // 4))
    try:
        found = find_breakpoints(white, time=visit.x, split=split, margin=margin, threads=1)
    except ValueError:  # too few rows, or too many
        return near
    reach = max(near[1] - near[0], near[3] - near[2], visit.rows(100))
    return found if all(abs(a - b) <= reach for a, b in zip(found, near, strict=True)) else near


def _guarded(contacts: Contacts, rows: int) -> Contacts:
    p1, p2, p3, p4 = contacts
    guard = math.ceil(GUARD * (p2 - p1 + p4 - p3) / 2)
    guard = min(guard, p1 // 2, (rows - p4) // 2, (p3 - p2) // 4)
    return p1 - guard, p2 + guard, p3 - guard, p4 + guard


def _mismatch(side: Side, white: Floats) -> float:
    """The chi-square by which slope and curvature differ across the ramp, for each of the two."""
    shapes = side.shapes(2)
    shapes = np.concatenate([shapes, shapes[1:3] * side.inside])
    amounts, covariance = kernels.fit_columns(shapes.T, white[:, None], side.kept)
    residuals = (white - amounts[:, 0] @ shapes) * side.kept
    variance = residuals @ residuals / side.kept.sum()
    (slope, curvature), ((a, b), (_, c)) = amounts[-2:, 0], covariance[0, -2:, -2:]
    gain = (c * slope**2 - 2 * b * slope * curvature + a * curvature**2) / (a * c - b * b)
    return float(gain / variance / 2) if variance > 0 else 0.0
