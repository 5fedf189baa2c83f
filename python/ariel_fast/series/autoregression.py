"""Many independent autoregressions behind one estimator."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ariel_fast.base.arrays import Floats, as_reals
from ariel_fast.base.errors import InputError
from ariel_fast.base.runtime import thread_count
from ariel_fast.series.frames import Labels, is_pandas
from ariel_fast.series.learners import Features, LinearLearner, PluggedLearner
from ariel_fast.series.samples import Samples, from_list, from_matrix, is_list_of_series

MOST_ORDER = 2000
MOST_VALUES = 1 << 28
_REACH = 3  # how many of its own ranges a sound forecast may stray from a series


class DivergenceWarning(RuntimeWarning):
    """A forecast ran far outside the values of its series."""


@dataclass(eq=False)
class AutoRegressor:
    """For each series, a regression of the next value on the standardised `order` before it.

    `y` is time x series (an array or a DataFrame), one series, or a list with an array for each
    series. Series of different lengths come as such a list, or padded with NaN at either end.
    The index of a DataFrame must be evenly spaced, and the forecast continues it.

    Attributes:
        order: The length of the window.
        regressor: A scikit-learn regressor to use instead of least squares.
        features: A function from (rows, order) windows, oldest value first, to the regression's
            (rows, any) inputs.
        threads: None for all.
        diverged_: After `forecast`, whether each series' forecast diverged.
    """

    order: int = 48
    regressor: Any = None
    features: Features | None = None
    threads: int | None = None

    def fit(self, y: Any) -> "AutoRegressor":
        """Learn from `y` alone."""
        samples, labels = _read(y)
        _check_lengths(samples.stop - samples.start, self._checked_order(), samples)
        return self._start(samples, labels)

    def update(self, y: Any) -> "AutoRegressor":
        """Learn also from the samples that come next, at a constant cost for each.

        For a model of several series, a 1-D `y` is one time step.
        """
        if not hasattr(self, "_learner"):
            samples, labels = _read(y)
            if samples.single and labels is None and len(samples.values) > 1:
                raise InputError(
                    "a first update with a 1-D y could be one series or one time step: "
                    "pass y[:, None] or y[None, :]"
                )
            return self._start(samples, labels)
        labels, count = self._labels, len(self._missed)
        if labels and is_pandas(y):
            y, labels = labels.joined(y)
        samples = _read_values(y, self._naming.names, count)
        if len(samples) != count:
            raise InputError(f"the model has {count} series, but y has {len(samples)}")
        if labels and labels is self._labels:
            labels = labels.advanced(len(samples.values)) if samples.aligned else None
        late = (self._missed > 0) | (samples.aligned & (samples.start > 0))
        if (gap := late & (samples.stop > samples.start) & (self._learner.counts > 0)).any():
            raise InputError(f"{samples.name(gap.argmax())} has a gap: it resumes after a NaN")
        return self._absorb(samples, labels)

    def forecast(self, steps: int) -> Any:
        """The next `steps` values after each series' own last: (steps, series), or like `y`.

        A forecast that diverges is kept, marked in `diverged_`, and gives a `DivergenceWarning`.
        """
        values = self._forecast(steps)
        if self._labels:
            return self._labels.wrap(values, self._missed, self._naming.single)
        return values[:, 0] if self._naming.single else values

    def validate(self, y: Any, fraction: float = 0.4) -> float:
        """100 x (1 - SMAPE) of a forecast of the last `fraction` of each series from the rest.

        A copy is fitted, and this model stays as it is.
        """
        if not 0 < fraction < 1:
            raise InputError(f"the fraction held out must be between 0 and 1, not {fraction}")
        samples = _read(y)[0]
        lengths = samples.stop - samples.start
        held = np.clip(np.round(fraction * lengths).astype(np.int64), 1, None)
        _check_lengths(lengths, self._checked_order(), samples)
        _check_lengths(lengths - held, self.order, samples, " once its end is held out")
        known = [samples[i][:-steps] for i, steps in enumerate(held)]
        copy = replace(self)._start(from_list(known, samples.names), None)
        values = copy._forecast(int(held.max()))
        errors = [
            steps * smape(values[:steps, i], samples[i][-steps:]) for i, steps in enumerate(held)
        ]
        return float(100 * (1 - sum(errors) / held.sum()))

    @property
    def coef_(self) -> Floats:
        """(series, order): the weights of the window, oldest value first, in the data's units."""
        return self._weights()[:, 1:].copy()

    @property
    def intercept_(self) -> Floats:
        """(series,)"""
        return self._weights()[:, 0].copy()

    def _start(self, samples: Samples, labels: Labels | None) -> "AutoRegressor":
        count, order = len(samples), self._checked_order()
        self._learner: LinearLearner | PluggedLearner = (
            LinearLearner(count, order)
            if self.regressor is None and self.features is None
            else PluggedLearner(count, order, self.regressor, self.features)
        )
        self._naming = replace(samples, values=np.empty((0, count)))
        self._low, self._high = np.full(count, np.inf), np.full(count, -np.inf)
        self._missed = np.zeros(count, np.int64)  # rows of NaN since each series' last sample
        return self._absorb(samples, labels)

    def _absorb(self, samples: Samples, labels: Labels | None) -> "AutoRegressor":
        self._learner.absorb(samples, thread_count(self.threads))
        self._low = np.minimum(self._low, samples.low)
        self._high = np.maximum(self._high, samples.high)
        if samples.aligned:
            self._missed[samples.stop > samples.start] = 0
            self._missed += len(samples.values) - samples.stop
        self._labels: Labels | None = labels and labels.trimmed(self._missed)
        return self

    def _forecast(self, steps: int) -> Floats:
        counts = self._counts()
        _check_count(steps, "steps", MOST_VALUES // len(counts))
        values = self._learner.forecast(steps, thread_count(self.threads))
        # A trend goes on, so the margin grows with the horizon.
        rounding = 1e-9 * np.maximum(-self._low, self._high)
        margin = _REACH * (1 + steps / counts) * (self._high - self._low + rounding)
        lowest, highest = values.min(axis=0), values.max(axis=0)
        self.diverged_ = ~((lowest >= self._low - margin) & (highest <= self._high + margin))
        if self.diverged_.any():
            warnings.warn(
                f"the forecast diverges for {self.diverged_.sum()} of {len(counts)} series, the "
                f"first being {self._naming.name(self.diverged_.argmax())}: try a lower order or "
                "fewer steps",
                DivergenceWarning,
                stacklevel=3,
            )
        return values

    def _weights(self) -> Floats:
        if not isinstance(learner := getattr(self, "_learner", None), LinearLearner):
            raise AttributeError("only a fitted model with no regressor or features has weights")
        self._counts()
        return learner.weights(thread_count(self.threads))

    def _counts(self) -> Any:
        if not hasattr(self, "_learner"):
            raise InputError("this AutoRegressor is not fitted: call fit or update first")
        _check_lengths(self._learner.counts, self._learner.order, self._naming)
        return self._learner.counts

    def _checked_order(self) -> int:
        return _check_count(self.order, "order", MOST_ORDER)


def smape(forecast: ArrayLike, truth: ArrayLike) -> float:
    """The mean of |f - y| / (|f| + |y|). Two zeros count 0, and a forecast that overflowed 1."""
    f, y = as_reals(forecast, "forecast"), as_reals(truth, "truth").astype(np.float64)
    if f.shape != y.shape or not y.size or not np.isfinite(y).all():
        raise InputError(f"the truth must be finite, and have the forecast's shape {f.shape}")
    with np.errstate(invalid="ignore", over="ignore"):
        errors = np.abs(f - y) / (np.abs(f) + np.abs(y))
    return float(np.where(np.isnan(errors), f != y, errors).mean())


def _read(y: Any) -> tuple[Samples, Labels | None]:
    if isinstance(y, Samples):
        return y, None
    if not is_pandas(y):
        return _read_values(y, (), 1), None
    labels = Labels.of(y)
    return _read_values(y, labels.columns, 1), labels


def _read_values(y: Any, names: Any, count: int) -> Samples:
    """A 1-D `y` is one series if `count` is 1, and one time step otherwise."""
    if is_pandas(y):
        y = y.to_numpy(na_value=np.nan) if y.isna().to_numpy().any() else y.to_numpy()
    elif is_list_of_series(y):
        return from_list(y, names if len(names) == len(y) else ())
    values = as_reals(y, "y")
    if values.ndim >= 2:
        return from_matrix(values, names if len(names) == values.shape[1] else ())
    matrix = values.reshape((-1, 1) if count == 1 else (1, -1))
    return replace(_read_values(matrix, names, count), single=count == 1)


def _check_count(value: Any, name: str, most: int) -> int:
    if not isinstance(value, int | np.integer) or not 1 <= value <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {value}")
    return int(value)


def _check_lengths(lengths: Any, order: int, samples: Samples, when: str = "") -> None:
    if (short := lengths <= order).any():
        raise InputError(
            f"{samples.name(short.argmax())} is too short: it has {lengths[short.argmax()]} "
            f"samples{when}, and order {order} needs at least {order + 1}"
        )
