// The contacts of a flat-bottomed transit, after greySnow's 4th place in the 2024 Ariel challenge.
#pragma once

#include <array>
#include <span>

#include "ariel_fast/runtime/parallel.hpp"

namespace ariel_fast {

/// p1 to p4: ingress is the samples [p1, p2) and egress is [p3, p4).
using Contacts = std::array<Index, 4>;

inline constexpr Index kMostBreakpointSamples = 300'000;

/// Finds the best ramp in the samples before `split`, and the best in the rest.
///
/// A ramp's cost is the squared error of a quadratic before it, a quadratic after it and the line
/// that joins their ends. The minimum is exact over all pairs that leave `margin` (at least 3)
/// samples to each quadratic. `time` must increase, or be empty for even steps. Samples whose value
/// or time is not finite are left out.
Contacts find_breakpoints(std::span<const double> y, std::span<const double> time, Index split,
                          Index margin = 10, const Execution& execution = {});

}  // namespace ariel_fast
