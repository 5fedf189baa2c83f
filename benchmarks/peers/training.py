"""Sigma regression and blending as they are usually written, with SciPy and pandas."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.preprocessing import PolynomialFeatures, StandardScaler


def polynomial_sigma(features, errors):
    basis = PolynomialFeatures(2).fit_transform(StandardScaler().fit_transform(features))
    square = np.mean(errors**2, axis=1)
    square /= square.mean()

    def cost(coefficients):
        sigma = np.maximum(basis @ coefficients, 1e-2)
        slope = basis.T @ (1 / sigma - square / sigma**3) / len(basis)
        return np.mean(np.log(sigma) + square / sigma**2 / 2), slope

    return minimize(cost, np.eye(basis.shape[1])[0], jac=True, method="BFGS").x


def fit_blend(depths, sigmas, truth):
    """The weights of the depths and of the sigmas, by maximum likelihood."""
    members = len(depths)
    errors = 1e4 * (np.array(depths) - truth).reshape(members, -1)
    sigmas = 1e4 * np.array(sigmas).reshape(members, -1)

    def cost(weights):
        sigma = weights[members:] @ sigmas
        z = weights[:members] @ errors / weights[:members].sum() / sigma
        return np.mean(np.log(sigma) + z**2 / 2)

    start, bounds = np.full(2 * members, 1 / members), [(1e-6, None)] * (2 * members)
    return minimize(cost, start, bounds=bounds, method="L-BFGS-B").x


def blend_files(paths, output):
    tables = [pd.read_csv(path, index_col="planet_id") for path in paths]
    (sum(tables) / len(tables)).to_csv(output)
