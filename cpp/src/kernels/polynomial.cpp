#include "ariel_fast/kernels/polynomial.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "runtime/vectorised.hpp"

namespace ariel_fast {
namespace {

ARIEL_FAST_VECTORISED Domain finite_span(const double* x, Index count) {
  double low = std::numeric_limits<double>::max(), high = -low;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (Index i = 0; i < count; ++i) {
    const double least = std::isfinite(x[i]) ? x[i] : std::numeric_limits<double>::max();
    const double most = std::isfinite(x[i]) ? x[i] : std::numeric_limits<double>::lowest();
    low = least < low ? least : low;
    high = most > high ? most : high;
  }
  return {low, high};
}

ARIEL_FAST_VECTORISED void fill_chebyshev(const double* x, Index count, Domain domain, int degree,
                                          double* basis) {
  const double scale = 2 / (domain.high - domain.low);
  // Even the constant is NaN where x is not finite, so that a fit leaves that row out.
  for (Index i = 0; i < count; ++i) basis[i] = 1 + (x[i] - x[i]);
  if (degree == 0) return;
  double* scaled = basis + count;
  for (Index i = 0; i < count; ++i) scaled[i] = (x[i] - domain.low) * scale - 1;
  for (int k = 2; k <= degree; ++k) {
    double* next = basis + k * count;
#pragma omp simd
    for (Index i = 0; i < count; ++i)
      next[i] = 2 * scaled[i] * next[i - count] - next[i - 2 * count];
  }
}

}  // namespace

Domain domain_of(std::span<const double> x) {
  const auto [low, high] = finite_span(x.data(), std::ssize(x));
  if (low > high) return {};
  const double margin = low == high ? std::fmax(1.0, std::abs(low)) : 0;
  return {low - margin, high + margin};
}

std::vector<double> chebyshev_basis(std::span<const double> x, Domain domain, int degree) {
  if (degree < 0 || degree > kHighestDegree) {
    throw std::invalid_argument("the degree must be from 0 to 40");
  }
  std::vector<double> basis(x.size() * (degree + 1));
  fill_chebyshev(x.data(), std::ssize(x), domain, degree, basis.data());
  return basis;
}

PolynomialFit polyfit(std::span<const double> x, const RealMatrix& y, int degree,
                      const Weights& weights, const Execution& execution) {
  const Domain domain = domain_of(x);
  const std::vector<double> basis = chebyshev_basis(x, domain, degree);
  const auto design = row_major(basis.data(), degree + 1, std::ssize(x)).transposed();
  return {domain, fit_columns(design, y, weights, Covariance::kSkip, execution).coefficients};
}

}  // namespace ariel_fast
