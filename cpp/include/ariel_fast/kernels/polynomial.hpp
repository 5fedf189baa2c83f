// Polynomial fits that stay accurate far from the origin, such as on Julian dates.
#pragma once

#include <span>
#include <vector>

#include "ariel_fast/kernels/linear_fit.hpp"

namespace ariel_fast {

inline constexpr int kHighestDegree = 40;

/// The interval that is mapped to [-1, 1].
struct Domain {
  double low = -1;
  double high = 1;
};

/// The span of the finite values of `x`, widened if that is a single point or none.
Domain domain_of(std::span<const double> x);

/// Chebyshev polynomials 0 to `degree` at each `x`, one polynomial after another.
std::vector<double> chebyshev_basis(std::span<const double> x, Domain domain, int degree);

struct PolynomialFit {
  Domain domain;
  /// Of the Chebyshev polynomials on `domain`: (degree + 1) x columns.
  std::vector<double> coefficients;
};

/// Fits a polynomial in `x` to each column of `y`, leaving out the points that are not finite.
/// A column with too few distinct points is NaN.
PolynomialFit polyfit(std::span<const double> x, const RealMatrix& y, int degree,
                      const Weights& weights = {}, const Execution& execution = {});

}  // namespace ariel_fast
