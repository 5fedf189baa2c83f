"""The linear bias correction of the 2024 challenge's 4th place (greySnow)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ariel_fast.base.arrays import Floats
from ariel_fast.learning.estimator import Estimator, as_rows, finite_rows

FEWEST_FOR_SLOPE = 5


@dataclass(eq=False)
class BiasCorrection(Estimator):
    """Adds `offset_ + slope_ * (mean depth)` to every channel of a planet.

    X holds predicted depths and y true ones, both (planets, channels) or (planets,).
    """

    fitted = ("offset_", "slope_")

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "BiasCorrection":
        depth = as_rows(X, "X")
        self.n_features_in_, level = depth.shape[1], depth.mean(axis=1)
        error = as_rows(y, "y", *depth.shape).mean(axis=1) - level
        weight = np.ones(len(depth)) if sample_weight is None else sample_weight
        weight = as_rows(weight, "sample_weight", len(depth), 1)[:, 0]
        usable = finite_rows(error, np.where(weight > 0, weight, np.nan))
        level, error, weight = level[usable], error[usable], weight[usable] / weight[usable].sum()
        centre = np.sum(weight * level)
        spread = np.sum(weight * (level - centre) ** 2)
        # Planets of one depth, or very few, say nothing of a slope.
        sloped = len(level) >= FEWEST_FOR_SLOPE and spread > (0.01 * centre) ** 2
        self.slope_ = np.sum(weight * (level - centre) * error) / spread if sloped else 0.0
        self.offset_ = np.sum(weight * error) - self.slope_ * centre
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The corrected depths, in the shape of X."""
        self._check_fitted()
        depth = as_rows(X, "X")
        known = np.isfinite(depth)
        level = np.sum(depth, axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
        return (depth + self.offset_ + self.slope_ * level[:, None]).reshape(np.shape(X))

    transform = predict
