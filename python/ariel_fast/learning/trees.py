"""Gradient-boosted trees from LightGBM (the `trees` extra), kept in its text form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ariel_fast.base.arrays import Floats, as_reals, as_vector
from ariel_fast.base.errors import InputError, require
from ariel_fast.base.runtime import thread_count
from ariel_fast.learning.estimator import Estimator, as_rows
from ariel_fast.learning.folds import make_folds
from ariel_fast.learning.likelihood import SigmaEstimator, rms, sigma_samples

_REPEATABLE = {"deterministic": True, "force_col_wise": True, "seed": 0, "verbosity": -1}
_SMALL_TREES = {"num_leaves": 4, "learning_rate": 0.08, "min_data_in_leaf": 10}


@dataclass(eq=False)
class BoostedTrees(Estimator):
    """A LightGBM regressor of (samples,) targets on (samples, features).

    Attributes:
        rounds: How many trees.
        parameters: LightGBM's own.
        threads: None for all.
    """

    rounds: int = 100
    parameters: Mapping[str, Any] | None = None
    threads: int | None = 1
    fitted = ("text_",)

    def fit(self, X: ArrayLike, y: ArrayLike) -> "BoostedTrees":
        lightgbm = require("lightgbm", "trees")
        features = _as_features(X)
        target = as_vector(y, "y", len(features))
        if not len(target) or not np.isfinite(target).all():
            raise InputError("y must hold at least one number, and no NaN or infinity")
        settings = {"objective": "regression", **_REPEATABLE, **(self.parameters or {})}
        settings["num_threads"] = thread_count(self.threads)
        booster = lightgbm.train(settings, lightgbm.Dataset(features, target), self.rounds)
        self.n_features_in_ = features.shape[1]
        self.text_ = np.frombuffer(booster.model_to_string().encode(), np.uint8)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        self._check_fitted()
        lightgbm = require("lightgbm", "trees")
        features, threads = _as_features(X), thread_count(self.threads)
        try:
            booster = lightgbm.Booster(model_str=self.text_.tobytes().decode())
        except (ValueError, lightgbm.basic.LightGBMError) as error:
            raise InputError(f"the saved trees cannot be read: {error}") from error
        self._check_features(features, booster.num_feature())
        return booster.predict(features, num_threads=threads) if len(features) else np.empty(0)


@dataclass(eq=False)
class TreeSigma(SigmaEstimator):
    """Sigma from trees fitted to the log of the error; X and y are as for `PolynomialSigma`.

    Trees flatter the samples they saw, and a mean of logs is too low, so one factor is then fitted
    to out-of-fold predictions.

    Attributes:
        rounds: How many trees.
        floor: The least sigma.
    """

    rounds: int = 50
    floor: float = 0.0
    fitted = ("text_", "scale_", "worst_")

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> "TreeSigma":
        """With `groups`, the factor is fitted on whole groups held out, such as stars."""
        features, size = sigma_samples(X, y)
        if groups is not None and len(features) != len(as_rows(X, "X")):
            raise InputError("with groups, X and y must hold no NaN or infinity")
        trees, target = BoostedTrees(self.rounds, _SMALL_TREES), np.log(size)
        held_out = target.copy()
        for kept, held in make_folds(len(size), groups=groups) if len(size) > 1 else ():
            held_out[held] = trees.fit(features[kept], target[kept]).predict(features[held])
        self.scale_ = rms(size / np.exp(held_out))
        self.text_ = trees.fit(features, target).text_
        self.n_features_in_, self.worst_ = features.shape[1], size.max()
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """(samples,) sigmas."""
        features = as_rows(X, "X")
        self._check_features(features)
        sigma = np.exp(BoostedTrees().restore(self.state()).predict(features)) * self.scale_
        known = np.isfinite(features).all(axis=1)
        return np.maximum(np.where(known, sigma, self.worst_), self.floor)


def _as_features(values: ArrayLike) -> Any:
    features = as_reals(values, "X")
    return features if features.ndim == 2 else as_rows(features, "X")
