"""A small neural network on pooled features: fitted by scikit-learn, and kept as plain arrays."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ariel_fast.base.arrays import Floats, Reals
from ariel_fast.base.errors import require
from ariel_fast.learning.estimator import Estimator
from ariel_fast.series.features import FEATURES, PARTS

_RANKS = [PARTS // 10, PARTS // 2, PARTS - 1 - PARTS // 10]


@dataclass(eq=False)
class Network(Estimator):
    """One hidden layer of rectified units, from (chunks, 4040) features to (chunks,) targets."""

    units: int = 32
    seed: int = 0
    fitted = ("centre_", "scale_", "hidden_", "hidden_bias_", "output_", "output_bias_")

    def fit(self, X: Reals, y: Floats) -> "Network":
        pooled = pool(X)
        low, self.centre_, high = np.quantile(pooled, [0.1, 0.5, 0.9], axis=0)
        self.scale_ = np.where(high > low, (high - low) / 2, np.inf)  # a constant says nothing
        network = self.trained(self.inputs(pooled), y)
        self.hidden_, self.output_ = network.coefs_
        self.hidden_bias_, self.output_bias_ = network.intercepts_
        return self

    def trained(self, inputs: Floats, y: Floats) -> Any:
        # L-BFGS needs no learning rate, and the weight decay keeps a few chunks from being learnt.
        network = require("sklearn.neural_network", "trees").MLPRegressor(
            hidden_layer_sizes=(self.units,),
            solver="lbfgs",
            alpha=3.0,
            max_iter=200,
            random_state=self.seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", require("sklearn.exceptions", "trees").ConvergenceWarning
            )
            return network.fit(inputs, y)

    def predict(self, X: ArrayLike) -> Floats:
        hidden = np.maximum(self.inputs(pool(np.asarray(X))) @ self.hidden_ + self.hidden_bias_, 0)
        return (hidden @ self.output_ + self.output_bias_)[:, 0]

    def inputs(self, pooled: Floats) -> Floats:
        """Centred and scaled, with the heavy tails of bursts drawn in."""
        return np.arcsinh((pooled - self.centre_) / self.scale_)


def pool(features: Reals) -> Floats:
    """The chunk's own features, and the low, middle and high value of each over the sub-chunks.

    Where a burst falls in a chunk is chance, so the order of the sub-chunks is nothing to learn.
    """
    stretches = features.reshape(len(features), 1 + PARTS, len(FEATURES))
    pooled = np.empty((len(features), 1 + len(_RANKS), len(FEATURES)))
    for out, chunk in zip(pooled, stretches, strict=True):
        out[0], out[1:] = chunk[0], np.sort(chunk[1:], axis=0)[_RANKS]
    return pooled.reshape(len(features), -1)
