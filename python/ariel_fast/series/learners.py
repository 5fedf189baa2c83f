"""The two ways to learn and run autoregressions: the core's, and a plugged-in regressor's."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ariel_fast._core import series as core
from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import require
from ariel_fast.learning.estimator import as_rows
from ariel_fast.series.samples import Samples

Features = Callable[[Floats], ArrayLike]


class LinearLearner:
    """Least squares from running sums, so that no sample has to be kept."""

    def __init__(self, count: int, order: int) -> None:
        self.order = order
        self.sums = np.zeros((count, 2 * (order + 2)))
        self.head, self.recent = np.zeros((2, count, order))
        self.counts = np.zeros(count, np.int64)
        self._weights: Floats | None = None

    def absorb(self, samples: Samples, threads: int) -> None:
        self._weights = None
        state = self.sums, self.head, self.recent, self.counts
        core.absorb(*state, samples.values, samples.start, samples.stop, threads)

    def weights(self, threads: int) -> Floats:
        """(series, 1 + order): the intercept, then the window's weights, oldest first."""
        if self._weights is None:
            state = self.sums, self.head, self.recent, self.counts
            self._weights = core.solve(*state, threads)
        return self._weights

    def forecast(self, steps: int, threads: int) -> Floats:
        return core.forecast(self.weights(threads), self.recent, steps, threads).T


class PluggedLearner:
    """A scikit-learn regressor a series. It keeps the samples, and refits to forecast."""

    def __init__(self, count: int, order: int, regressor: Any, features: Features | None) -> None:
        if regressor is None:
            regressor = require("sklearn.linear_model", "trees").LinearRegression()
        scaler = require("sklearn.preprocessing", "trees").StandardScaler()
        self.template = require("sklearn.pipeline", "trees").make_pipeline(scaler, regressor)
        self.order, self.features = order, features
        self.pieces: list[list[Floats]] = [[] for _ in range(count)]
        self.counts = np.zeros(count, np.int64)
        self.pipelines: dict[int, Any] = {}

    def absorb(self, samples: Samples, threads: int) -> None:
        for i, pieces in enumerate(self.pieces):
            pieces.append(samples[i].astype(np.float64))
        self.counts += samples.stop - samples.start
        self.pipelines.clear()

    def forecast(self, steps: int, threads: int) -> Floats:
        with require("threadpoolctl", "trees").threadpool_limits(threads):
            return np.stack([self._run(i, steps) for i in range(len(self.pieces))], axis=1)

    def _run(self, series: int, steps: int) -> Floats:
        history = np.concatenate(self.pieces[series])
        if series not in self.pipelines:
            inputs = self._inputs(sliding_window_view(history[:-1], self.order))
            pipeline = require("sklearn.base", "trees").clone(self.template)
            self.pipelines[series] = pipeline.fit(inputs, history[self.order :])
        values = np.concatenate([history[-self.order :], np.full(steps, np.nan)])
        limit = 1e12 * (np.abs(history).max() or 1)
        with np.errstate(over="ignore", invalid="ignore"):
            for step in range(steps):
                window = values[None, step : step + self.order].copy()
                if not abs(window[0, -1]) < limit or np.isinf(inputs := self._inputs(window)).any():
                    break  # it has diverged, and scikit-learn would soon refuse the window
                values[self.order + step] = self.pipelines[series].predict(inputs).item()
        return values[self.order :]

    def _inputs(self, windows: Floats) -> Floats:
        if self.features is None:
            return windows
        return as_rows(self.features(windows), "what `features` returns", len(windows))
