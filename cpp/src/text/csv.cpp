#include "ariel_fast/text/csv.hpp"

#include <charconv>
#include <stdexcept>
#include <vector>

namespace ariel_fast {

std::string csv_rows(std::span<const std::int64_t> ids, MatrixView<const double> values,
                     const Execution& execution) {
  if (std::ssize(ids) != values.rows) throw std::invalid_argument("each row needs one id");
  constexpr Index widest_cell = 25;  // "-1.2345678901234567e-308,"
  std::vector<std::string> lines(values.rows);
  parallel_for(values.rows, execution, [&](Index row) {
    std::string& line = lines[row];
    line.resize((values.cols + 1) * widest_cell);
    char* const end = line.data() + line.size();
    char* at = std::to_chars(line.data(), end, ids[row]).ptr;
    for (Index col = 0; col < values.cols; ++col) {
      *at++ = ',';
      at = std::to_chars(at, end, values(row, col)).ptr;
    }
    *at++ = '\n';
    line.resize(at - line.data());
  });
  std::string text;
  text.reserve(values.rows * (values.cols + 1) * widest_cell);
  for (const std::string& line : lines) text += line;
  return text;
}

}  // namespace ariel_fast
