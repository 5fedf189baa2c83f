// Reading a caller's table, whatever its precision and strides, in pieces that stay in cache.
#pragma once

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast {

inline constexpr Index kTileRows = 16;
inline constexpr Index kTileColumns = 288;

/// Like std::visit, but sure to be inlined, and so compiled for the caller's instruction set.
template <class Work>
void visit_inline(const RealMatrix& table, Work&& work) {
  if (const auto* single = std::get_if<MatrixView<const float>>(&table)) {
    work(*single);
  } else {
    work(*std::get_if<MatrixView<const double>>(&table));
  }
}

inline bool has_contiguous_rows(const RealMatrix& table) {
  return std::visit([](const auto& view) { return view.col_stride == 1; }, table);
}

inline bool has_contiguous_columns(const RealMatrix& table) {
  return std::visit([](const auto& view) { return view.row_stride == 1; }, table);
}

inline RealMatrix block_of(const RealMatrix& table, Index row, Index col, Index height,
                           Index width) {
  return std::visit(
      [&](const auto& view) -> RealMatrix { return view.block(row, col, height, width); }, table);
}

struct Tile {
  alignas(64) double rows[kTileRows][kTileColumns];

  MatrixView<const double> view(Index height, Index width) const {
    return {&rows[0][0], height, width, kTileColumns, 1};
  }

  /// A block of `table` with contiguous rows: the table's own if they are, else a copy held here.
  RealMatrix view(const RealMatrix& table, Index row, Index col, Index height, Index width) {
    RealMatrix result = view(height, width);
    visit_inline(table, [&](const auto& whole) {
      const auto block = whole.block(row, col, height, width);
      if (block.col_stride == 1) {
        result = block;
        return;
      }
      for (Index j = 0; j < width; ++j) {
        for (Index i = 0; i < height; ++i) rows[i][j] = block(i, j);
      }
    });
    return result;
  }
};

/// Copies one column of `table` to `values`.
inline void copy_column(const RealMatrix& table, Index column, double* values) {
  visit_inline(table, [&](const auto& view) {
    for (Index i = 0; i < view.rows; ++i) values[i] = view(i, column);
  });
}

}  // namespace ariel_fast
