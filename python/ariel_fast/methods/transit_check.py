"""Finding the transit in a white curve, and judging whether it is flat, centred and whole."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ariel_fast._core import kernels
from ariel_fast.base.arrays import Floats
from ariel_fast.data.flags import Flag
from ariel_fast.kernels.window import Window, WindowFit, fit_window

DRIFT_DEGREE = 4
FEWEST_IN_PART = 3
# A planet's depth may be anything up to a few times this.
UNKNOWN_DEPTH = 0.02

_WINDOW_TERMS = DRIFT_DEGREE + 2
# These four are in sigmas. Noise alone reaches about 4 at the best of the windows that are tried.
_DETECTION, _ROUND_BOTTOM, _POINTED, _CLEAR_SHAPE = 6.0, 3.0, 4.0, 30.0
# In x, on which the visit is 2 long.
_OFF_CENTRE, _LONGEST = 0.2, 1.5
# The linear coefficient of a Sun-like star in the infrared.
_USUAL_DARKENING = 0.2
# The window's ramp is a little shorter than a disc's, and its ends are uncertain.
_RAMP_STRETCH = 1.2
# The ramp's share of the transit is k / (1 - b²), which few planets take past this unless they
# cross near the limb.
_GRAZING_RAMP = 0.4
_RESIDUAL_BINS = 24


@dataclass(frozen=True, eq=False)
class TransitCheck:
    """What a white curve shows.

    Attributes:
        fit: The best window.
        depth: From the samples off the ramps, with a flexible drift.
        error: Its standard deviation.
        flags: The assumptions that fail.
        doubt: The error of a depth that they may cause.
        darkening: The same for limb darkening at 2 µm and beyond.
    """

    fit: WindowFit
    depth: float
    error: float
    flags: frozenset[Flag]
    doubt: float
    darkening: float = 0.0

    @property
    def whole(self) -> bool:
        """Whether there are samples before, inside and after a transit."""
        return not self.flags & {Flag.NO_TRANSIT, Flag.PARTIAL_TRANSIT, Flag.GRAZING}


def check_transit(x: Floats, white: Floats) -> TransitCheck:
    """`x` rises from -1 to 1, and `white` is finite and near 1."""
    fit = fit_window(x, white, DRIFT_DEGREE)
    ingress, egress, ramp = fit.window
    duration, radius = egress - ingress, math.sqrt(max(fit.depth, 0))
    p1, p2, p3, p4 = np.searchsorted(x, fit.window.contacts(_RAMP_STRETCH)).tolist()
    shapes = fit.derivatives(x)
    if min(p1, len(x) - p4) < FEWEST_IN_PART:
        return _not_whole(x, white, fit, Flag.PARTIAL_TRANSIT)
    if p3 - p2 < FEWEST_IN_PART or ramp > min(max(_GRAZING_RAMP, 3 * radius), 0.8) * duration:
        return _not_whole(x, white, fit, Flag.GRAZING)

    kept = np.ones(len(x))
    kept[p1:p2] = kept[p3:p4] = 0
    flat = _fit_shapes(shapes[:_WINDOW_TERMS], white, kept)
    depth, error = fit.depth + flat.amount, flat.error
    if not depth > _DETECTION * error:
        return _absent(fit)
    if depth < _CLEAR_SHAPE * error and _may_graze(x, white, fit):
        return _not_whole(x, white, fit, Flag.GRAZING)

    # A darkened limb makes the bottom round: it rises as 1 - mu towards the ramps.
    shapes[_WINDOW_TERMS] = 0
    shapes[_WINDOW_TERMS, p2:p3] = 1 - np.sqrt(
        1 - ((2 * x[p2:p3] - ingress - egress) / duration) ** 2
    )
    bowl = _fit_shapes(shapes[: _WINDOW_TERMS + 1], white, kept)
    # The true depth lies between those at the limb and at the centre.
    darkening = bowl.amount / 2 if bowl.amount > _ROUND_BOTTOM * bowl.error else 0.0
    # Long ramps mean a chord near the limb, which may be dark without a round bottom to show it.
    chord_mu = math.sqrt(radius * duration / ramp)
    hidden = _USUAL_DARKENING * depth * max(2 / 3 - chord_mu, 0)
    # A short baseline leaves the drift under the transit to extrapolation.
    placed = (
        ingress < 0 < egress and abs(ingress + egress) / 2 < _OFF_CENTRE and duration < _LONGEST
    )
    flags = {Flag.POOR_FIT} if bowl.wiggle else set()
    if darkening or hidden > 2 * error or not placed:
        flags.add(Flag.ASSUMPTION_BROKEN)
    doubt = math.hypot(4 * bowl.wiggle, 0 if placed else 2 * error)
    return TransitCheck(fit, depth, error, frozenset(flags), doubt, max(darkening, hidden))


def _not_whole(x: Floats, white: Floats, fit: WindowFit, flag: Flag) -> TransitCheck:
    error = _fit_shapes(fit.derivatives(x)[:_WINDOW_TERMS], white, np.ones(len(x))).error
    if not fit.depth > _DETECTION * error:
        return _absent(fit)
    # Without a stretch of flat bottom the depth seen is only a lower limit.
    ingress, egress, ramp = fit.window
    bottom = min(egress, 1) - max(ingress, -1) - ramp
    bounded = flag is Flag.PARTIAL_TRANSIT and bottom > 2 * ramp
    doubt = fit.depth / 2 if bounded else math.hypot(fit.depth, UNKNOWN_DEPTH)
    return TransitCheck(fit, fit.depth, error, frozenset({flag, Flag.ASSUMPTION_BROKEN}), doubt)


def _may_graze(x: Floats, white: Floats, fit: WindowFit) -> bool:
    """Whether a dip with hardly any flat bottom fits nearly as well."""
    ingress, egress, _ = fit.window
    pointed = fit._replace(window=Window(ingress, egress, 0.7 * (egress - ingress)))
    squares = _fit_shapes(pointed.derivatives(x)[:-1], white, np.ones(len(x))).squared_error
    return (squares - fit.squared_error) * len(x) < _POINTED**2 * fit.squared_error


def _absent(fit: WindowFit) -> TransitCheck:
    """The whole visit may even lie inside a transit."""
    return TransitCheck(fit, 0.0, 0.0, frozenset({Flag.NO_TRANSIT}), UNKNOWN_DEPTH)


class _ShapeFit(NamedTuple):
    """The last shape's amount and error, the squared error of the fit, and the root mean square
    of slow residuals that noise does not explain."""

    amount: float
    error: float
    squared_error: float
    wiggle: float


def _fit_shapes(shapes: Floats, y: Floats, kept: Floats) -> _ShapeFit:
    amounts, covariance = kernels.fit_columns(shapes.T, y[:, None], kept)
    residuals = (y - amounts[:, 0] @ shapes)[kept > 0]
    count = len(residuals)
    squares = float(residuals @ residuals)
    variance = squares / max(count - len(shapes), 1)
    bins = min(_RESIDUAL_BINS, count // 2)
    size, freedom = count // bins, max(bins - len(shapes), 1)
    sums = residuals[: bins * size].reshape(bins, size).sum(axis=1)
    steps = residuals[1:] - residuals[:-1]
    white_noise = steps @ steps / (2 * count - 2)
    slow = sums @ sums / (size * freedom)
    chance = white_noise * (1 + 5 * math.sqrt(2 / freedom))
    wiggle = math.sqrt((slow - white_noise) / size) if slow > chance else 0.0
    error = math.sqrt(covariance[0, -1, -1] * (slow if wiggle else variance))
    return _ShapeFit(float(amounts[-1, 0]), error, squares, wiggle)
