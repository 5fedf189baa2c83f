"""Fitting sigma to errors by the Gaussian likelihood, which is what the challenge scores."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ariel_fast.base.arrays import Floats
from ariel_fast.learning.estimator import Estimator, as_rows, finite_rows

ROUNDS = 50
SMALLEST_SIGMA = 1e-15
_LEAST_GAIN = 1e-9


class SigmaEstimator(Estimator):
    """An estimator whose y holds errors, and which predicts one sigma for each sample."""

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean Gaussian log likelihood of the errors."""
        sigma = self.predict(X)[:, None]
        z = as_rows(y, "y", len(sigma)) / sigma
        return float(-np.mean(z**2 / 2 + np.log(sigma * np.sqrt(2 * np.pi))))


def sigma_samples(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The finite samples' features, and the root mean square of each one's errors."""
    features = as_rows(X, "X")
    errors = as_rows(y, "y", len(features))
    size = np.sqrt(np.einsum("nc,nc->n", errors, errors) / errors.shape[1])
    usable = finite_rows(features, size)
    return features[usable], np.maximum(size[usable], SMALLEST_SIGMA)


def rms(values: Floats, axis: int | None = None) -> Floats:
    return np.sqrt(np.mean(values**2, axis=axis))


def solve_free(gram: Floats, right: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(gram, right, rcond=1e-12)[0], np.float64)


def solve_nonnegative(gram: Floats, right: Floats) -> Floats:
    """The x >= 0 that minimises x'·gram·x / 2 - right'·x (Lawson and Hanson's active set)."""
    x, free = np.zeros(len(right)), np.zeros(len(right), bool)
    for _ in range(3 * len(right)):
        gain = np.where(free, 0, right - gram @ x)
        if gain.max() <= 1e-10 * np.abs(right).max():
            break
        free[gain.argmax()] = True
        while free.any():
            trial = np.zeros_like(x)
            trial[free] = solve_free(gram[np.ix_(free, free)], right[free])
            blocked = np.flatnonzero(trial < 0)
            if not len(blocked):
                x = trial
                break
            steps = x[blocked] / (x[blocked] - trial[blocked])
            x = np.maximum(x + steps.min() * (trial - x), 0)
            free[blocked[steps.argmin()]] = False
    return x


def fit_sigma(
    basis: Floats,
    size: Floats,
    start: Floats,
    floor: float,
    solve: Callable[[Floats, Floats], Floats] = solve_free,
) -> Floats:
    """The c for which errors of this `size` are likeliest under sigma = max(basis·c, floor).

    Fisher scoring from `start`; a step that gains nothing is halved.
    """
    columns = np.ascontiguousarray(basis.T)

    def sigma_of(coefficients: Floats) -> Floats:
        return np.maximum(np.einsum("kn,k->n", columns, coefficients), floor)

    def cost(sigma: Floats) -> float:
        return float(np.mean(np.log(sigma) + 0.5 * (size / sigma) ** 2))

    best, sigma = start, sigma_of(start)
    for _ in range(ROUNDS):
        scaled, lowest = columns / sigma, cost(sigma)
        # einsum, unlike BLAS, adds in the same order at any thread count.
        gram = np.einsum("kn,ln->kl", scaled, scaled)
        step = solve(gram, np.einsum("kn,n->k", scaled, (1 + (size / sigma) ** 2) / 2)) - best
        if step @ gram @ step < _LEAST_GAIN * len(size):  # what the step promises
            break
        trials = (best + step / 2**halvings for halvings in range(20))
        better = next((c for c in trials if cost(sigma_of(c)) < lowest - _LEAST_GAIN), None)
        if better is None:
            break
        best, sigma = better, sigma_of(better)
    return best
