"""Blending several predictions of the same depths, with a sigma that stays honest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from ariel_fast.base.arrays import Floats, as_reals, as_vector
from ariel_fast.base.errors import InputError
from ariel_fast.learning.estimator import Estimator, as_rows, finite_rows
from ariel_fast.learning.likelihood import SMALLEST_SIGMA, fit_sigma, rms, solve_nonnegative


def stack_members(depths: Sequence[ArrayLike], sigmas: Sequence[ArrayLike]) -> Floats:
    """The X of `Blend`, (planets, members, 2, channels), from each member's depths and sigmas.

    A depth is (planets, channels). So is a sigma, or it is (planets,).
    """
    if len(depths) != len(sigmas) or not len(depths):
        raise InputError(f"got {len(depths)} depths and {len(sigmas)} sigmas: give one for each")
    planets, channels = as_rows(depths[0], "depth").shape
    stack = np.empty((planets, len(depths), 2, channels))
    for member, (depth, sigma) in enumerate(zip(depths, sigmas, strict=True)):
        stack[:, member, 0] = as_rows(depth, "depth", planets, channels)
        stack[:, member, 1] = as_rows(
            sigma, "sigma", planets, 1 if np.ndim(sigma) == 1 else channels
        )
    return stack


@dataclass(eq=False)
class Blend(Estimator):
    """A weighted mean of members' depths. X is from `stack_members`; y is (planets, channels).

    Given `weights`, it needs no fit. Sigma is then the weighted mean of the members' sigmas, which
    covers errors that are fully correlated, or the members' scatter about the blend if that is
    larger. `fit` makes sigma the likeliest non-negative mix of those sigmas and that scatter.

    Attributes:
        weights: One for each member, scaled to add up to 1. None lets `fit` choose them.
        sigma_weights: The weights of the sigmas without a fit, if they differ.
    """

    weights: Sequence[float] | None = None
    sigma_weights: Sequence[float] | None = None
    fitted = ("weights_", "sigma_mix_", "floors_")

    def fit(self, X: ArrayLike, y: ArrayLike) -> "Blend":
        stack = _as_stack(X)
        truth = as_rows(y, "y", len(stack), stack.shape[3])
        usable = finite_rows(stack, truth)
        depth, sigma, truth = stack[usable, :, 0], stack[usable, :, 1], truth[usable]
        members = self.n_features_in_ = depth.shape[1]
        if self.weights is None:
            self.weights_ = _best_weights(depth - truth[:, None])
        else:
            self.weights_ = _as_weights(self.weights, members)
        blended, guards = _blend(depth, sigma, self.weights_)
        basis = np.concatenate([sigma, guards[:, 1:]], axis=1).transpose(0, 2, 1)
        size = np.abs(blended - truth)
        start = np.append(self.weights_, 0) * rms(size / np.maximum(guards[:, 0], SMALLEST_SIGMA))
        self.sigma_mix_ = fit_sigma(
            basis.reshape(-1, members + 1), size.ravel(), start, SMALLEST_SIGMA, solve_nonnegative
        )
        # The mix may ignore a member's sigma or the scatter. Should either grow beyond anything
        # seen here, as on a planet where one member fails, sigma has to follow it.
        fitted = np.einsum("pck,k->pc", basis, self.sigma_mix_)
        self.floors_ = np.min(
            fitted[:, None] / np.maximum(guards, fitted[:, None] / 1e3 + SMALLEST_SIGMA),
            axis=(0, 2),
        )
        self.floors_[1] = min(self.floors_[1], 1)
        return self

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Floats: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The (planets, channels) depths, and with `return_std` their sigmas too."""
        stack = _as_stack(X)
        depth, sigma, members = stack[:, :, 0], stack[:, :, 1], stack.shape[1]
        if self.weights is None or self.__sklearn_is_fitted__():
            self._check_fitted()
            weights, mix, floors = (
                _as_weights(self.weights_, members),
                self.sigma_mix_,
                self.floors_,
            )
        else:
            weights = _as_weights(self.weights, members)
            given = self.weights if self.sigma_weights is None else self.sigma_weights
            mix, floors = np.append(_as_weights(given, members), 0), np.array([0.0, 1.0])
        blended, guards = _blend(depth, sigma, weights)
        if not return_std:
            return blended
        mixed = np.einsum("pmc,m->pc", sigma, mix[:-1]) + mix[-1] * guards[:, 1]
        least = np.max(guards * floors[:, None], axis=1, initial=SMALLEST_SIGMA)
        return blended, np.maximum(mixed, least)


def _blend(depth: Floats, sigma: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The depths, and (planets, 2, channels): the mean sigma and each planet's scatter."""
    blended = np.einsum("pmc,m->pc", depth, weights)
    scatter = np.sqrt(
        np.einsum("pmc,m->p", (depth - blended[:, None]) ** 2, weights) / depth.shape[2]
    )
    mean_sigma = np.einsum("pmc,m->pc", sigma, weights)
    return blended, np.stack(np.broadcast_arrays(mean_sigma, scatter[:, None]), axis=1)


def _best_weights(errors: Floats) -> Floats:
    """The weights that minimise the sum over planets of the log of the blend's squared error.

    That is the likelihood when sigma is right for each planet, so one bad planet cannot decide.
    """
    grams = np.einsum("pmc,pnc->pmn", errors, errors)
    weights = np.full(errors.shape[1], 1 / errors.shape[1])
    for _ in range(10):
        square = np.einsum("pmn,m,n->p", grams, weights, weights)
        # With few channels a planet's error can vanish by chance; it must not take over.
        square = np.maximum(square, max(np.median(square), SMALLEST_SIGMA**2))
        gram = np.einsum("pmn,p->mn", grams, 1 / square)
        gram += 1e-9 * max(np.trace(gram), 1) * np.eye(len(gram))
        weights = solve_nonnegative(gram, np.ones(len(gram)))
        weights /= weights.sum()
    return weights


def _as_stack(values: ArrayLike) -> Floats:
    stack = as_reals(values, "X").astype(np.float64, copy=False)
    if stack.ndim != 4 or stack.shape[2] != 2 or 0 in stack.shape[1:]:
        raise InputError(f"X must have shape (planets, members, 2, channels), not {stack.shape}")
    if (stack[:, :, 1] < 0).any():
        raise InputError("X holds a negative sigma")
    return stack


def _as_weights(values: ArrayLike, members: int) -> Floats:
    weights = as_vector(values, "weights")
    if len(weights) != members:
        raise InputError(f"got {len(weights)} weights for {members} members: give one for each")
    if not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise InputError(f"weights must be finite, not negative and not all 0: got {weights}")
    return weights / weights.sum()
