#include "kernels/column_sums.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/tile.hpp"
#include "numerics/product.hpp"
#include "runtime/vectorised.hpp"

namespace ariel_fast {
namespace {

// The work is cut by the table's shape alone, so that sums do not depend on the thread count.
constexpr Index kItemPoints = 100'000;
constexpr Index kItemColumns = 512;
constexpr Index kMostBands = 16;
// The normal equations lose about as many digits as the smallest pivot has leading zeros.
constexpr double kSmallestPivot = 1e-4;

Index pair_count(Index terms) { return terms * (terms + 1) / 2; }

// Weighs the rows and adds up the squares. Returns false if a point was not finite.
template <class T>
bool weigh_complete(const MatrixView<const T>& y, const double* row_weights, Tile& values,
                    double* squares) {
  double added[kTileColumns] = {};
  for (Index i = 0; i < y.rows; ++i) {
    const T* row = &y(i, 0);
    const double weight = row_weights[i];
#pragma omp simd
    for (Index j = 0; j < y.cols; ++j) {
      const double value = weight * row[j];
      values.rows[i][j] = value;
      added[j] += value * value;
    }
  }
  Index faults = 0;
  for (Index j = 0; j < y.cols; ++j) faults += !std::isfinite(added[j]);
  if (faults > 0) return false;
  for (Index j = 0; j < y.cols; ++j) squares[j] += added[j];
  return true;
}

// Zeroes the missing points, and marks them with -1 in `shares`.
template <class T>
void weigh_gapped(const MatrixView<const T>& y, const double* row_weights, Tile& values,
                  Tile& shares, double* squares) {
  for (Index i = 0; i < y.rows; ++i) {
    const T* row = &y(i, 0);
    const double weight = row_weights[i];
#pragma omp simd
    for (Index j = 0; j < y.cols; ++j) {
      const double value = weight * row[j];
      const double kept = std::isfinite(value) ? value : 0;
      values.rows[i][j] = kept;
      shares.rows[i][j] = std::isfinite(value) ? 0 : -1;
      squares[j] += kept * kept;
    }
  }
}

template <class T, class W>
void weigh_points(const MatrixView<const T>& y, const MatrixView<const W>& weights,
                  const double* row_weights, Tile& values, Tile& shares) {
  for (Index i = 0; i < y.rows; ++i) {
    const T* row = &y(i, 0);
    const W* own = &weights(i, 0);
    const double weight = row_weights[i];
#pragma omp simd
    for (Index j = 0; j < y.cols; ++j) {
      const double share = static_cast<double>(own[j]) * own[j];
      const double value = share * weight * row[j];
      values.rows[i][j] = std::isfinite(value) ? value : 0;
      shares.rows[i][j] = std::isfinite(value) ? share : 0;
    }
  }
}

// Fills `values` with what the basis is multiplied by, and `shares` with what its pairs are.
// Returns whether `shares` was needed.
ARIEL_FAST_VECTORISED bool weigh_tile(const RealMatrix& y, const RealMatrix& weights,
                                      const double* row_weights, Tile& values, Tile& shares,
                                      double* squares) {
  bool uneven = true;
  visit_inline(y, [&](const auto& table) {
    if (rows(weights) > 0) {
      visit_inline(weights,
                   [&](const auto& own) { weigh_points(table, own, row_weights, values, shares); });
    } else if (weigh_complete(table, row_weights, values, squares)) {
      uneven = false;
    } else {
      weigh_gapped(table, row_weights, values, shares, squares);
    }
  });
  return uneven;
}

ARIEL_FAST_VECTORISED void multiply_pairs(MatrixView<const double> shapes, double* pairs) {
  for (Index a = 0; a < shapes.rows; ++a) {
    for (Index b = a; b < shapes.rows; ++b, pairs += shapes.cols) {
      const double *first = &shapes(a, 0), *second = &shapes(b, 0);
      for (Index i = 0; i < shapes.cols; ++i) pairs[i] = first[i] * second[i];
    }
  }
}

ColumnSums sum_block(const OrthonormalBasis& basis, const RealMatrix& y, const RealMatrix& weights,
                     Index first, Index last, Index left, Index width) {
  const Index terms = basis.terms, pairs = pair_count(terms);
  ColumnSums sums{terms, width, std::vector<double>((terms + 1) * width), {}, rows(weights) > 0};
  std::vector<double> products;
  Tile values, shares, y_copy, weight_copy;
  for (Index row = first; row < last; row += kTileRows) {
    const Index height = std::min(kTileRows, last - row);
    const double* row_weights = &basis.row_weights[row];
    if (std::all_of(row_weights, row_weights + height, [](double w) { return w == 0; })) continue;
    const auto shapes = basis.shapes().block(0, row, terms, height);
    products.clear();
    for (Index col = 0; col < width; col += kTileColumns) {
      const Index count = std::min(kTileColumns, width - col);
      const RealMatrix own =
          sums.weighted ? weight_copy.view(weights, row, left + col, height, count) : RealMatrix{};
      const bool uneven =
          weigh_tile(y_copy.view(y, row, left + col, height, count), own, row_weights, values,
                     shares, &sums.moments[terms * width + col]);
      add_product(shapes, values.view(height, count), {&sums.moments[col], terms, count, width, 1});
      if (!uneven) continue;
      if (products.empty()) {
        products.resize(pairs * height);
        multiply_pairs(shapes, products.data());
        sums.overlaps.resize(pairs * width);
      }
      add_product(row_major(products.data(), pairs, height), shares.view(height, count),
                  {&sums.overlaps[col], pairs, count, width, 1});
    }
  }
  return sums;
}

void add_at(const ColumnSums& part, Index left, ColumnSums& total) {
  const auto add = [&](const std::vector<double>& from, std::vector<double>& to) {
    for (Index k = 0; k * part.columns < std::ssize(from); ++k) {
      for (Index j = 0; j < part.columns; ++j) {
        to[k * total.columns + left + j] += from[k * part.columns + j];
      }
    }
  };
  if (!part.overlaps.empty()) total.overlaps.resize(pair_count(total.terms) * total.columns);
  add(part.moments, total.moments);
  add(part.overlaps, total.overlaps);
}

}  // namespace

void ColumnSums::add(const ColumnSums& other) { add_at(other, 0, *this); }

bool ColumnSums::factorise(Index column, MatrixView<double> factor) const {
  double largest = weighted ? 0 : 1;
  for (Index a = 0, pair = 0; a < terms; ++a) {
    for (Index b = a; b < terms; ++b, ++pair) {
      factor(a, b) =
          (a == b && !weighted) + (overlaps.empty() ? 0 : overlaps[pair * columns + column]);
    }
    largest = std::fmax(largest, factor(a, a));
  }
  for (Index a = 0; a < terms; ++a) {
    if (!(factor(a, a) > kSmallestPivot * largest)) return false;
    const double scale = 1 / std::sqrt(factor(a, a));
    for (Index b = a; b < terms; ++b) factor(a, b) *= scale;
    for (Index b = a + 1; b < terms; ++b) {
      for (Index c = b; c < terms; ++c) factor(b, c) -= factor(a, b) * factor(a, c);
    }
  }
  return true;
}

ColumnSums sum_columns(const OrthonormalBasis& basis, const RealMatrix& y,
                       const RealMatrix& point_weights, Index first, Index last,
                       const Execution& execution) {
  const Index width = cols(y), height = last - first;
  const Index strips = (width + kItemColumns - 1) / kItemColumns;
  const Index bands =
      std::clamp<Index>(height * std::min(width, kItemColumns) / kItemPoints, 1, kMostBands);
  std::vector<ColumnSums> parts(strips * bands);
  const Execution team{height * width < kItemPoints ? 1 : execution.threads, execution.poll};
  parallel_for(std::ssize(parts), team, [&](Index item) {
    const Index band = item % bands, left = item / bands * kItemColumns;
    parts[item] =
        sum_block(basis, y, point_weights, first + height * band / bands,
                  first + height * (band + 1) / bands, left, std::min(kItemColumns, width - left));
  });
  ColumnSums total{basis.terms,
                   width,
                   std::vector<double>((basis.terms + 1) * width),
                   {},
                   rows(point_weights) > 0};
  for (Index item = 0; item < std::ssize(parts); ++item) {
    add_at(parts[item], item / bands * kItemColumns, total);
  }
  return total;
}

}  // namespace ariel_fast
