// Least-squares fits of many columns to one design, in one pass over the data.
#pragma once

#include <span>
#include <vector>

#include "ariel_fast/runtime/parallel.hpp"
#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast {

/// Factors on the residuals, so 1 / sigma. A point is left out if a factor is zero or not finite.
struct Weights {
  /// One for each row, or empty.
  std::span<const double> rows = {};
  /// One for each point, or empty.
  RealMatrix points = MatrixView<const double>{};
};

/// The fits of `fit_columns`. A column whose points do not determine every term is NaN.
struct ColumnFits {
  /// terms x columns.
  std::vector<double> coefficients;
  /// (A'W²A)⁻¹, terms x terms: one for each column, or a single one that all share.
  std::vector<double> covariance;
};

/// Whether `fit_columns` fills in the covariance.
enum class Covariance { kSkip, kCompute };

/// Fits each column of `y` (rows x columns) to `design` (rows x terms, at most 64 terms).
///
/// Points that are not finite are left out, and so are rows of the design that are not.
ColumnFits fit_columns(MatrixView<const double> design, const RealMatrix& y,
                       const Weights& weights = {}, Covariance covariance = Covariance::kSkip,
                       const Execution& execution = {});

}  // namespace ariel_fast
