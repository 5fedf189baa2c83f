#include "ariel_fast/text/csv.hpp"

#include <charconv>
#include <stdexcept>

namespace ariel_fast {

std::string csv_rows(std::span<const std::int64_t> ids, MatrixView<const double> values) {
  if (std::ssize(ids) != values.rows) throw std::invalid_argument("each row needs one id");
  constexpr Index widest_cell = 25;  // "-1.2345678901234567e-308,"
  std::string text(values.rows * (values.cols + 1) * widest_cell, '\0');
  char* at = text.data();
  char* const end = at + text.size();
  for (Index row = 0; row < values.rows; ++row) {
    at = std::to_chars(at, end, ids[row]).ptr;
    for (Index col = 0; col < values.cols; ++col) {
      *at++ = ',';
      at = std::to_chars(at, end, values(row, col)).ptr;
    }
    *at++ = '\n';
  }
  text.resize(at - text.data());
  return text;
}

}  // namespace ariel_fast
