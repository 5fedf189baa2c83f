"""Polynomial fits to many columns at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ariel_fast._core import kernels
from ariel_fast.base.arrays import Floats, as_reals, as_vector
from ariel_fast.base.errors import InputError
from ariel_fast.base.runtime import thread_count
from ariel_fast.kernels.arguments import as_columns, as_degree


class PolynomialFit(NamedTuple):
    """Fitted polynomials. Call it to evaluate them.

    Attributes:
        coefficients: (degree + 1, columns), or (degree + 1,) for one curve. They multiply the
            Chebyshev polynomials on `domain`, lowest first, as in `numpy.polynomial.Chebyshev`.
        domain: The interval of x that is mapped to [-1, 1].
    """

    coefficients: Floats
    domain: tuple[float, float]

    def __call__(self, x: ArrayLike) -> Floats:
        """The values at `x`, with the columns along a last axis."""
        positions = as_reals(x, "x")
        basis = kernels.chebyshev_basis(positions, *self.domain, len(self.coefficients) - 1)
        return (basis.T @ self.coefficients).reshape(positions.shape + self.coefficients.shape[1:])

    def powers(self) -> Floats:
        """The coefficients as `numpy.polyfit` gives them: of powers of x, highest first.

        This form cannot hold a polynomial accurately if the domain is far from zero.
        """
        terms = len(self.coefficients)
        conversion = np.zeros((terms, terms))
        for k in range(terms):
            term = np.polynomial.Chebyshev.basis(k, self.domain)
            conversion[: k + 1, k] = term.convert(kind=np.polynomial.Polynomial).coef
        return conversion[::-1] @ self.coefficients


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    degree: int,
    weights: ArrayLike | None = None,
    *,
    threads: int | None = None,
) -> PolynomialFit:
    """Fit a least-squares polynomial in `x` to each column of `y`.

    A point is left out if its x, y or weight is NaN, infinite or masked. A column with too few
    distinct points for the degree gets NaN coefficients.

    Args:
        x: (samples,) with any zero point, order and spacing.
        y: (samples,) or (samples, columns).
        degree: From 0 to 40.
        weights: (samples,), or the shape of `y`. As in NumPy they multiply the residuals, so give
            1 / sigma.
        threads: The most threads to use.
    """
    values = as_columns(y, "y")
    single = values.ndim == 1
    row_weights = point_weights = None
    if weights is not None:
        given = as_reals(weights, "weights")
        if given.shape == values.shape[:1]:
            row_weights = given
        elif given.shape == values.shape:
            point_weights = given
        else:
            raise InputError(
                f"weights must have shape ({len(values)},) or that of y, not {given.shape}"
            )
    coefficients, low, high = kernels.polyfit(
        as_vector(x, "x", len(values)),
        values[:, None] if single else values,
        as_degree(degree),
        row_weights,
        point_weights,
        thread_count(threads),
    )
    return PolynomialFit(coefficients[:, 0] if single else coefficients, (low, high))
