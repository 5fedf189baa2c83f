// Non-owning views of the caller's arrays. Strides count elements and may be zero or negative.
#pragma once

#include <cstddef>
#include <type_traits>
#include <variant>

namespace ariel_fast {

using Index = std::ptrdiff_t;

template <class T>
struct MatrixView {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 1;

  T& operator()(Index row, Index col) const { return data[row * row_stride + col * col_stride]; }
  bool empty() const { return rows == 0 || cols == 0; }
  MatrixView transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  MatrixView block(Index row, Index col, Index height, Index width) const {
    return {data + row * row_stride + col * col_stride, height, width, row_stride, col_stride};
  }
  operator MatrixView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, cols, row_stride, col_stride};
  }
};

/// A view of `rows` x `cols` values stored one row after another.
template <class T>
MatrixView<T> row_major(T* data, Index rows, Index cols) {
  return {data, rows, cols, cols, 1};
}

/// A large input in the precision that the caller holds it in.
using RealMatrix = std::variant<MatrixView<const float>, MatrixView<const double>>;

inline Index rows(const RealMatrix& matrix) {
  return std::visit([](const auto& view) { return view.rows; }, matrix);
}

inline Index cols(const RealMatrix& matrix) {
  return std::visit([](const auto& view) { return view.cols; }, matrix);
}

}  // namespace ariel_fast
