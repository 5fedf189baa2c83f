// The few dense operations that the model needs. Only dense.cpp sees Eigen.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast::bayes {

using Vector = std::vector<double>;

/// Stored by rows. A set of functions or patterns has one in each row.
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  Vector values;

  Matrix() = default;
  Matrix(Index height, Index width, double value = 0)
      : rows(height), cols(width), values(height * width, value) {}
  Matrix(std::span<const double> flat, Index width)
      : rows(std::ssize(flat) / width), cols(width), values(flat.begin(), flat.end()) {}

  double* operator[](Index row) { return values.data() + row * cols; }
  const double* operator[](Index row) const { return values.data() + row * cols; }
  MatrixView<double> view() { return row_major(values.data(), rows, cols); }
  MatrixView<const double> view() const { return row_major(values.data(), rows, cols); }
  /// Adds a row, which must not be one of this matrix's own.
  void append(const double* row) {
    values.insert(values.end(), row, row + cols);
    ++rows;
  }
};

double dot(const double* left, const double* right, Index size);
Matrix transposed(const Matrix& matrix);
Matrix product(MatrixView<const double> left, const Matrix& right);
/// The sum of the squares in each column.
Vector column_squares(const Matrix& matrix);

/// Replaces a positive definite matrix, read from its lower triangle, by its Cholesky factor L.
/// Throws std::invalid_argument if there is none.
void factorise(Matrix& matrix);
/// right = inverse(L) right.
void solve_lower(const Matrix& factor, Matrix& right);
/// right = inverse(L L') right.
void solve(const Matrix& factor, Vector& right);

/// Q' M Q and Q' v, for a symmetric M and an orthogonal Q that makes the first tridiagonal.
struct Tridiagonal {
  Vector diagonal, beside, vector;
};
Tridiagonal tridiagonalise(const Matrix& matrix, const Vector& vector);

/// R with R'R close to a covariance K, by Cholesky steps at the largest remaining variance.
///
/// `column(j, out)` writes column j of K. It stops at `most` rows, or when no variance above
/// `tolerance` is left. `variance` is the diagonal of K on entry and what is left of it on return.
Matrix low_rank_root(Vector& variance, double tolerance, Index most,
                     const std::function<void(Index, double*)>& column);
/// A shorter root of root' root, in the same way.
Matrix shortened(const Matrix& root, double tolerance, Index most);
/// A root of the same covariance whose rows are orthogonal, the largest first.
Matrix principal_rows(const Matrix& root);

}  // namespace ariel_fast::bayes
