#include "numerics/product.hpp"

#include <algorithm>

#include "runtime/vectorised.hpp"

namespace ariel_fast {
namespace {

using Input = MatrixView<const double>;

// A tile of the sum stays in registers while the inner dimension streams past.
template <int Height, int Width>
void add_tile(const Input& left, const Input& right, const MatrixView<double>& sum, Index row,
              Index col) {
  double tile[Height][Width] = {};
  for (Index k = 0; k < left.cols; ++k) {
    const double* values = &right(k, 0) + col;
#pragma omp simd
    for (int j = 0; j < Width; ++j) {
      for (int i = 0; i < Height; ++i) tile[i][j] += left(row + i, k) * values[j];
    }
  }
  for (int i = 0; i < Height; ++i) {
    double* out = &sum(row + i, 0) + col;
    for (int j = 0; j < Width; ++j) out[j] += tile[i][j];
  }
}

template <int Height>
void add_strip(const Input& left, const Input& right, const MatrixView<double>& sum, Index row) {
  Index col = 0;
  for (; col + 8 <= sum.cols; col += 8) add_tile<Height, 8>(left, right, sum, row, col);
  for (; col + 2 <= sum.cols; col += 2) add_tile<Height, 2>(left, right, sum, row, col);
  if (col < sum.cols) add_tile<Height, 1>(left, right, sum, row, col);
}

ARIEL_FAST_VECTORISED void add_panel(Input left, Input right, MatrixView<double> sum) {
  Index row = 0;
  for (; row + 6 <= sum.rows; row += 6) add_strip<6>(left, right, sum, row);
  for (; row + 4 <= sum.rows; row += 4) add_strip<4>(left, right, sum, row);
  for (; row + 2 <= sum.rows; row += 2) add_strip<2>(left, right, sum, row);
  if (row < sum.rows) add_strip<1>(left, right, sum, row);
}

}  // namespace

void add_product(Input left, Input right, MatrixView<double> sum) {
  constexpr Index kPanel = 128;  // rows of `right` that stay in cache for every strip
  if (sum.empty()) return;
  for (Index k = 0; k < left.cols; k += kPanel) {
    const Index depth = std::min(kPanel, left.cols - k);
    add_panel(left.block(0, k, left.rows, depth), right.block(k, 0, depth, right.cols), sum);
  }
}

}  // namespace ariel_fast
