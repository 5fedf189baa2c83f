"""Cross-validation folds, and predictions from fits that never saw the sample."""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ariel_fast.base.arrays import Floats
from ariel_fast.base.errors import InputError

Fold: TypeAlias = tuple[NDArray[np.intp], NDArray[np.intp]]


def make_folds(
    count: int, folds: int = 5, groups: ArrayLike | None = None, seed: int = 0
) -> list[Fold]:
    """Split `count` samples into (training, held-out) indices, as scikit-learn's `cv` takes.

    Samples that share a value of `groups` stay together. With fewer samples or groups than
    `folds`, each is a fold.
    """
    if folds < 2:
        raise InputError(f"folds must be at least 2, not {folds}")
    labels = np.arange(count) if groups is None else np.asarray(groups).astype(str)
    if labels.shape != (count,):
        raise InputError(f"groups must have shape ({count},), not {labels.shape}")
    _, group_of, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        unit = "samples" if groups is None else "groups"
        raise InputError(f"cross-validation needs at least 2 {unit}, not {len(sizes)}")
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    filled = np.zeros(min(folds, len(sizes)), int)
    fold_of = np.empty(len(sizes), int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    held = (fold_of[group_of] == fold for fold in range(len(filled)))
    return [(np.flatnonzero(~out), np.flatnonzero(out)) for out in held]


def out_of_fold(
    estimator: Any, X: ArrayLike, y: ArrayLike, folds: Iterable[Fold] | None = None
) -> Floats:
    """Predict each sample with a copy of one of this package's estimators fitted without it.

    Give the result to the next stage of a stack. `folds` defaults to five shuffled ones. A lone
    sample has no others, and is predicted from itself.
    """
    X, y = np.asarray(X), np.asarray(y)
    if folds is None:
        alone = np.arange(len(X))
        folds = make_folds(len(X)) if len(X) > 1 else [(alone, alone)]
    order, parts = [], []
    for kept, held in folds:
        order.append(held)
        parts.append(dataclasses.replace(estimator).fit(X[kept], y[kept]).predict(X[held]))
    return np.concatenate(parts)[np.argsort(np.concatenate(order))]
