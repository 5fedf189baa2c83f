"""Sigma as a binned or polynomial function of a few features.

X is (samples, features). y holds errors, truth minus prediction: (samples,), or (samples,
channels) for one sigma that serves a whole row. The errors should come from held-out predictions.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ariel_fast.base.arrays import Floats, as_vector
from ariel_fast.base.errors import InputError
from ariel_fast.learning.estimator import as_rows
from ariel_fast.learning.likelihood import SigmaEstimator, fit_sigma, rms, sigma_samples

SAMPLES_PER_TERM = 10


@dataclass(eq=False)
class PolynomialSigma(SigmaEstimator):
    """Sigma as a polynomial in all features, fitted by maximum likelihood.

    Beyond the range of the training features sigma may rise but never falls, and a sample with a
    NaN feature gets the largest training error.

    Attributes:
        degree: The total degree. It is lowered until there are ten samples for each term.
        floor: The least sigma. It is raised to the lowest decile of the training errors.
    """

    degree: int = 2
    floor: float = 0.0
    fitted = ("coefficients_", "degree_", "range_", "floor_", "worst_")

    def fit(self, X: ArrayLike, y: ArrayLike) -> "PolynomialSigma":
        if self.degree < 0:
            raise InputError(f"degree must not be negative, not {self.degree}")
        features, size = sigma_samples(X, y)
        samples, count = features.shape
        self.n_features_in_ = count
        self.degree_ = 0
        while (
            self.degree_ < self.degree
            and math.comb(count + self.degree_ + 1, count) * SAMPLES_PER_TERM <= samples
        ):
            self.degree_ += 1
        self.range_ = np.stack([features.min(axis=0), features.max(axis=0)])
        self.floor_ = max(self.floor, min(float(np.quantile(size, 0.1)), float(rms(size))))
        self.worst_ = max(self.floor, size.max())
        basis = self._basis(features)
        start = np.eye(basis.shape[1])[0] * rms(size)
        self.coefficients_ = fit_sigma(basis, size, start, self.floor_)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """(samples,) sigmas."""
        self._check_fitted()
        features = as_rows(X, "X")
        self._check_features(features, self.range_.shape[1])
        known = np.asarray(np.isfinite(features).all(axis=1))
        features = np.where(known[:, None], features, self.range_[0])
        inside, beyond = (
            np.einsum("nk,k->n", self._basis(points), self.coefficients_)
            for points in (np.clip(features, *self.range_), features)
        )
        return np.where(known, np.maximum(np.maximum(inside, beyond), self.floor_), self.worst_)

    def _basis(self, features: Floats) -> Floats:
        width = self.range_[1] - self.range_[0]
        unit = (2 * features - self.range_.sum(axis=0)) / np.where(width > 0, width, np.inf)
        terms = [
            unit[:, list(factors)].prod(axis=1)
            for degree in range(int(self.degree_) + 1)
            for factors in itertools.combinations_with_replacement(range(len(width)), degree)
        ]
        return np.stack(terms, axis=1)


@dataclass(eq=False)
class BinnedSigma(SigmaEstimator):
    """Sigma in bins of the first feature. A bin with too few samples joins its neighbour.

    Attributes:
        bins: A number of equally filled bins, or the edges between bins.
        linear: Fit a straight line in the last feature within each bin, instead of a constant.
        floor: The least sigma.
    """

    bins: int | Sequence[float] = 7
    linear: bool = False
    floor: float = 0.0
    fitted = ("edges_", "lines_", "ranges_", "floors_", "worst_")

    def fit(self, X: ArrayLike, y: ArrayLike) -> "BinnedSigma":
        features, size = sigma_samples(X, y)
        self.n_features_in_ = features.shape[1]
        self.edges_ = self._filled_edges(features[:, 0])
        index = self._bin_of(features)
        parts = [
            PolynomialSigma(int(self.linear), self.floor).fit(features[inside, -1], size[inside])
            for inside in (index == number for number in range(len(self.edges_) + 1))
        ]
        self.lines_ = np.array([np.append(part.coefficients_, 0)[:2] for part in parts])
        self.ranges_ = np.array([part.range_ for part in parts])
        self.floors_ = np.array([part.floor_ for part in parts])
        self.worst_ = max(part.worst_ for part in parts)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """(samples,) sigmas."""
        self._check_fitted()
        features = as_rows(X, "X")
        self._check_features(features)
        index = np.where(np.isfinite(features).all(axis=1), self._bin_of(features), -1)
        sigma = np.full(len(features), self.worst_)
        for number, line in enumerate(self.lines_):
            part = PolynomialSigma()
            part.coefficients_, part.degree_, part.range_ = line, 1, self.ranges_[number]
            part.floor_, part.worst_ = self.floors_[number], self.worst_
            sigma[index == number] = part.predict(features[index == number, -1])
        return sigma

    def _bin_of(self, features: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.edges_, features[:, 0], side="right")

    def _filled_edges(self, values: Floats) -> Floats:
        if not isinstance(self.bins, int | np.integer):
            edges = np.sort(as_vector(self.bins, "bins"))
        elif self.bins >= 1:
            edges = np.quantile(values, np.linspace(0, 1, self.bins + 1)[1:-1])
        else:
            raise InputError(f"bins must be at least 1, not {self.bins}")
        kept, start = [], 0
        for edge, below in zip(edges, np.searchsorted(np.sort(values), edges), strict=True):
            if min(below - start, len(values) - below) >= SAMPLES_PER_TERM:
                kept.append(edge)
                start = below
        return np.array(kept, np.float64)
