// Where a transit may be: a search over every start and end of a box-shaped dip.
#pragma once

#include "engine/visit/white_model.hpp"

namespace ariel_fast::engine {

struct Dip {
  double start = 0, end = 0, depth = 0;
  bool cut_start = false, cut_end = false;  ///< whether it reaches that end of the visit
};

/// The best dip inside the visit, the best that each end cuts off, and the best of about
/// `expected_duration` if that is positive. The most significant comes first.
std::vector<Dip> find_dips(const Rows& rows, const WhiteSeries& series, double expected_duration);

}  // namespace ariel_fast::engine
