"""Finding the transit in a white curve, and judging whether it is flat, centred and whole."""

import math
from dataclasses import dataclass

import numpy as np

from ariel_fast._core import kernels
from ariel_fast.base.arrays import Floats
from ariel_fast.data.flags import Flag
from ariel_fast.kernels.window import WindowFit, fit_window

DRIFT_DEGREE = 4
FEWEST_IN_PART = 3
# A planet's depth may be anything up to a few times this.
UNKNOWN_DEPTH = 0.02

# Noise alone reaches about 4 sigma at the best of the windows that are tried.
_DETECTION = 6.0
_ROUND_BOTTOM = 3.0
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
    p1, p2, p3, p4 = np.searchsorted(x, fit.window.contacts(_RAMP_STRETCH)).tolist()
    shapes = fit.derivatives(x)
    window_only = shapes[: DRIFT_DEGREE + 2]
    cut = min(p1, len(x) - p4) < FEWEST_IN_PART
    if cut or p3 - p2 < FEWEST_IN_PART or ramp > _GRAZING_RAMP * (egress - ingress):
        amounts, errors, _ = _fit_shapes(window_only, white, np.ones(len(x)))
        if not fit.depth > _DETECTION * errors[-1]:
            return _absent(fit)
        flags = {Flag.PARTIAL_TRANSIT if cut else Flag.GRAZING, Flag.ASSUMPTION_BROKEN}
        # Without a stretch of flat bottom the depth seen is only a lower limit.
        bottom = min(egress, 1) - max(ingress, -1) - ramp
        doubt = fit.depth / 2 if bottom > ramp else math.hypot(fit.depth, UNKNOWN_DEPTH)
        return TransitCheck(fit, fit.depth, errors[-1], frozenset(flags), doubt)

    kept = np.ones(len(x))
    kept[p1:p2] = kept[p3:p4] = 0
    amounts, errors, _ = _fit_shapes(window_only, white, kept)
    depth, error = fit.depth + amounts[-1], errors[-1]
    if not depth > _DETECTION * error:
        return _absent(fit)

    # A darkened limb makes the bottom round: it rises as 1 - mu towards the ramps.
    chord = (2 * x[p2:p3] - ingress - egress) / (egress - ingress)
    bowl = shapes[DRIFT_DEGREE + 2]
    bowl[:] = 0
    bowl[p2:p3] = 1 - np.sqrt(1 - chord**2)
    amounts, errors, wiggle = _fit_shapes(shapes[: DRIFT_DEGREE + 3], white, kept)
    # The true depth lies between those at the limb and at the centre.
    darkening = amounts[-1] / 2 if amounts[-1] > _ROUND_BOTTOM * errors[-1] else 0.0
    centred = ingress < 0 < egress
    flags = {Flag.POOR_FIT} if wiggle else set()
    if darkening or not centred:
        flags.add(Flag.ASSUMPTION_BROKEN)
    # One short side leaves the drift under the transit to extrapolation.
    doubt = math.hypot(4 * wiggle, 0 if centred else 2 * error)
    return TransitCheck(fit, depth, error, frozenset(flags), doubt, darkening)


def _absent(fit: WindowFit) -> TransitCheck:
    """The whole visit may even lie inside a transit."""
    return TransitCheck(fit, 0.0, 0.0, frozenset({Flag.NO_TRANSIT}), UNKNOWN_DEPTH)


def _fit_shapes(shapes: Floats, y: Floats, kept: Floats) -> tuple[Floats, Floats, float]:
    """The amount of each shape, its error, and the rms of slow residuals that are not noise."""
    amounts, covariance = kernels.fit_columns(shapes.T, y[:, None], kept)
    residuals = (y - amounts[:, 0] @ shapes)[kept > 0]
    count = len(residuals)
    variance = residuals @ residuals / max(count - len(shapes), 1)
    bins = min(_RESIDUAL_BINS, count // 2)
    size, freedom = count // bins, max(bins - len(shapes), 1)
    sums = residuals[: bins * size].reshape(bins, size).sum(axis=1)
    steps = residuals[1:] - residuals[:-1]
    white_noise = steps @ steps / (2 * count - 2)
    slow = sums @ sums / (size * freedom)
    chance = white_noise * (1 + 5 * math.sqrt(2 / freedom))
    wiggle = math.sqrt((slow - white_noise) / size) if slow > chance else 0.0
    errors = np.sqrt(covariance[0].diagonal() * (slow if wiggle else variance))
    return amounts[:, 0], errors, wiggle
