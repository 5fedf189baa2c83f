#include "bayes/dense.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <stdexcept>

namespace ariel_fast::bayes {
namespace {

// Eigen stores by columns, so it sees the transpose: L is its upper triangle.
auto mapped(Matrix& matrix) {
  return Eigen::Map<Eigen::MatrixXd>(matrix.values.data(), matrix.cols, matrix.rows);
}

auto mapped(const Matrix& matrix) {
  return Eigen::Map<const Eigen::MatrixXd>(matrix.values.data(), matrix.cols, matrix.rows);
}

Vector to_vector(const Eigen::VectorXd& values) { return {values.begin(), values.end()}; }

}  // namespace

void factorise(Matrix& matrix) {
  const Eigen::LLT<Eigen::MatrixXd> factor(mapped(matrix).transpose());
  if (factor.info() != Eigen::Success) throw std::invalid_argument("the fit is singular");
  mapped(matrix) = factor.matrixU();
}

void solve_lower(const Matrix& factor, Matrix& right) {
  if (right.values.empty()) return;
  mapped(factor).triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(mapped(right));
}

void solve(const Matrix& factor, Vector& right) {
  Eigen::Map<Eigen::VectorXd> values(right.data(), std::ssize(right));
  mapped(factor).transpose().triangularView<Eigen::Lower>().solveInPlace(values);
  mapped(factor).triangularView<Eigen::Upper>().solveInPlace(values);
}

Tridiagonal tridiagonalise(const Matrix& matrix, const Vector& vector) {
  const Eigen::Tridiagonalization<Eigen::MatrixXd> reduced(mapped(matrix));
  Eigen::VectorXd rotated = Eigen::Map<const Eigen::VectorXd>(vector.data(), matrix.rows);
  rotated.applyOnTheLeft(reduced.matrixQ().transpose());
  return {to_vector(reduced.diagonal()), to_vector(reduced.subDiagonal()), to_vector(rotated)};
}

Matrix principal_rows(const Matrix& root) {
  if (root.rows == 0) return root;
  Matrix gram = product(root.view(), transposed(root));
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(mapped(gram));
  mapped(gram) = solver.eigenvectors().rowwise().reverse();
  return product(gram.view(), root);
}

}  // namespace ariel_fast::bayes
