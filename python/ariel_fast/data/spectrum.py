"""The result type of every method."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ariel_fast.base.arrays import Floats, Reals
from ariel_fast.data.flags import Flag


class Estimate(NamedTuple):
    """A fitted value and its standard deviation."""

    value: float
    sigma: float


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A transmission spectrum.

    Attributes:
        wavelength: (channels,) in µm.
        depth: (channels,) (Rp/Rs)², as a fraction.
        sigma: (channels,) the standard deviation of `depth`.
        flags: Reasons to look twice.
        bin_width: (channels,) full widths in µm, where known.
        shared_error: (patterns, channels) one-sigma errors that move channels together. They are
            part of `sigma`; the rest of it is independent between channels.
        parameters: Other fitted values by name, such as the orbit's.
        limb_darkening: (channels, coefficients), where fitted.
        statistics: Figures of the fit by name, such as its reduced chi-square.
        notes: What was masked, modelled or lost, in words.
    """

    wavelength: Floats
    depth: Floats
    sigma: Floats
    flags: frozenset[Flag] = frozenset()
    bin_width: Floats | None = None
    shared_error: Reals | None = None
    parameters: Mapping[str, Estimate] = field(default_factory=dict)
    limb_darkening: Floats | None = None
    statistics: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def covariance(self) -> Floats:
        """The (channels, channels) covariance of `depth`, built on each use."""
        if self.shared_error is None:
            return np.diag(self.sigma**2)
        patterns = self.shared_error.astype(np.float64)
        covariance = patterns.T @ patterns
        np.fill_diagonal(covariance, self.sigma**2)
        return covariance
