"""An offset and a sigma for each group of samples, such as the planets of one star."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError
from ariel_fast.learning.estimator import as_rows, finite_rows
from ariel_fast.learning.likelihood import SMALLEST_SIGMA, SigmaEstimator, rms

FEWEST_IN_GROUP = 5


@dataclass(eq=False)
class GroupSigma(SigmaEstimator):
    """The mean error of each group, and the sigma that is left once it is added.

    X is (samples,) names. y holds errors, truth minus prediction, (samples,) or (samples,
    channels). A group that had fewer than five samples, or none, gets the offset of all samples.

    Attributes:
        unseen_factor: Such a group's sigma, over the largest of the other sigmas.
    """

    unseen_factor: float = 1.5
    fitted = ("names_", "offsets_", "sigmas_")

    def fit(self, X: ArrayLike, y: ArrayLike) -> "GroupSigma":
        labels = _as_names(X)
        errors = as_rows(y, "y", len(labels))
        usable = finite_rows(errors)
        labels, errors = labels[usable], errors[usable]
        names, counts = np.unique(labels, return_counts=True)
        self.names_ = names[counts >= FEWEST_IN_GROUP]
        groups = [*(errors[labels == name] for name in self.names_), errors]
        self.offsets_ = np.array([part.mean() if len(part) > 1 else 0.0 for part in groups])
        # A new sample also meets the error of the offset itself.
        sigmas = [
            rms(part - offset) * np.sqrt((len(part) + 1) / max(len(part) - 1, 1))
            for part, offset in zip(groups, self.offsets_, strict=True)
        ]
        self.sigmas_ = np.maximum([*sigmas[:-1], self.unseen_factor * max(sigmas)], SMALLEST_SIGMA)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """(samples,) sigmas."""
        index = self._index(X)
        return self.sigmas_[index]

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean Gaussian log likelihood of the errors, once the offsets are added."""
        offset = self.offset(X)[:, None]
        return super().score(X, as_rows(y, "y", len(offset)) - offset)

    def offset(self, X: ArrayLike) -> Floats:
        """(samples,) amounts to add to the predictions."""
        index = self._index(X)
        return self.offsets_[index]

    def seen(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Which samples belong to a group with its own offset and sigma."""
        return self._index(X) >= 0

    def _index(self, X: ArrayLike) -> NDArray[np.intp]:
        self._check_fitted()
        position = {name: index for index, name in enumerate(self.names_)}
        return np.array([position.get(name, -1) for name in _as_names(X)], np.intp)


def _as_names(values: ArrayLike) -> NDArray[np.str_]:
    names = np.asarray(values).astype(str)
    if names.ndim == 0 or names.size != len(names):
        raise InputError(f"X must hold one name for each sample, not shape {names.shape}")
    return names.ravel()
