// Tables of numbers as text.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "ariel_fast/runtime/parallel.hpp"
#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast {

/// One line for each row: its id, then its values, with commas between. Each value has the fewest
/// digits that read back to the same bits.
std::string csv_rows(std::span<const std::int64_t> ids, MatrixView<const double> values,
                     const Execution& execution = {});

}  // namespace ariel_fast
