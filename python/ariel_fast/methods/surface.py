"""One drift surface for all channels, after the 4th and 1st places of the 2024 Ariel challenge.

A channel's few polynomial coefficients hold all that its samples say about the surface. With the
depths eliminated, each model is then a small linear problem.
"""

from dataclasses import dataclass

import numpy as np

from ariel_fast._core import kernels
from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError
from ariel_fast.methods.flat_transit import ChannelDepths
from ariel_fast.methods.sides import Sides
from ariel_fast.methods.smoothing import SmoothedMethod
from ariel_fast.methods.visit import Visit

# For ingress and egress, the degree in wavelength of each power of time.
DEGREES = {"A": ((2, 1, 1), (2, 1, 1)), "B": ((2, 1, 1), (2, 2, 2, 1))}
SEPARABLE_DEGREE = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Surface(SmoothedMethod):
    """A drift that is a polynomial in time and wavelength, and a free step in each channel.

    Attributes:
        model: `A`, `B` with more freedom at egress, or `separable` for one drift
            f(time) g(wavelength) over the whole visit.
    """

    name = "surface"
    model: str = "A"

    def __post_init__(self) -> None:
        super().__post_init__()
        names = {name.lower(): name for name in (*DEGREES, "separable")}
        if str(self.model).lower() not in names:
            raise InputError(f"model must be A, B or separable, not {self.model!r}")
        object.__setattr__(self, "model", names[self.model.lower()])

    def _measure(self, visit: Visit) -> ChannelDepths:
        sides = Sides.of(visit)
        if self.model == "separable":
            return _fit_separable(visit, sides)
        fits = [_fit_side(visit, sides, *side) for side in enumerate(DEGREES[self.model])]
        return sides.blend(*zip(*fits, strict=True))


def _fit_side(
    visit: Visit, sides: Sides, number: int, degrees: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """The depths and their variances."""
    side = sides.sides[number]
    amounts, variance = sides.fit(visit, number, len(degrees) - 1)
    level = sides.level(visit)
    shapes = side.shapes(len(degrees) - 1)
    gram = (shapes * side.kept) @ shapes.T
    drift, step = amounts[:-1] / level, amounts[-1] / level
    drift[0] -= 1
    metric, leak, gain = _eliminate_step(gram)
    surface = np.full(drift.shape, np.nan)
    for channels, basis, root in visit.wavelength_bases(variance / level**2, max(degrees)):
        # In an orthonormal basis each degree in wavelength is a problem of its own.
        moments = metric @ (drift[:, channels] * root) @ basis
        terms = np.zeros(moments.shape)
        for order in range(basis.shape[1]):
            free = np.flatnonzero(np.array(degrees) >= order)
            terms[free, order] = np.linalg.solve(metric[free][:, free], moments[free, order])
        surface[:, channels] = terms @ basis.T / root
    depth = (step + leak @ (drift - surface)) / (1 + surface[0])
    # The level comes from the rows on both sides of the transit.
    outside = sides.sides[0].kept.sum() + sides.sides[1].kept.sum() - 2 * side.inside.sum()
    return depth, variance * gain * (1 + side.inside.sum() / outside)


def _fit_separable(visit: Visit, sides: Sides) -> ChannelDepths:
    """The best drift of rank one is the leading singular pair of the channels' own drifts."""
    ingress, egress = sides.sides
    kept, white = np.maximum(ingress.kept, egress.kept), visit.transit.depth
    # With the white transit inside the shapes, only each channel's small excess is linearised.
    powers = kernels.chebyshev_basis(visit.x, -1, 1, SEPARABLE_DEGREE)
    powers[1:] -= powers[1:].mean(axis=1, keepdims=True)
    shapes = np.vstack([powers * (1 - white * ingress.inside), -ingress.inside])
    amounts, variance = visit.fit_channels(shapes, kept)
    drift, step = amounts[1:-1] / amounts[0], amounts[-1] / amounts[0]
    gram = (shapes * kept) @ shapes.T
    without_level = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]
    metric, leak, gain = _eliminate_step(without_level)
    whiten = np.linalg.cholesky(metric).T
    surface = np.full(drift.shape, np.nan)
    for channels, basis, root in visit.wavelength_bases(variance, SEPARABLE_DEGREE):
        moments = (drift[:, channels] * root) @ basis
        direction = np.linalg.svd(whiten @ moments)[2][0]
        surface[:, channels] = np.outer(moments @ direction, basis @ direction / root)
    in_transit = 1 + powers[1:] @ ingress.inside / ingress.inside.sum() @ surface
    depth = white + (step + leak @ (drift - surface)) / in_transit
    # There are no two sides to compare, so the noise serves sigma in place of their gap.
    return ChannelDepths(depth, variance * gain, np.nan_to_num(np.sqrt(variance)))


def _eliminate_step(gram: Floats) -> tuple[Floats, Floats, float]:
    """The drift's metric with the last term free, that term's change for each error of the drift,
    and the factor on its variance when the drift is known."""
    leak = gram[-1, :-1] / gram[-1, -1]
    metric = gram[:-1, :-1] - np.outer(leak, gram[-1, :-1])
    return metric, leak, 1 / (gram[-1, -1] * np.linalg.inv(gram)[-1, -1])
