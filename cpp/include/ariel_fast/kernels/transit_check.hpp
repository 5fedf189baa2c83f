// Finding the transit in a white curve, and judging whether it is flat, centred and whole.
#pragma once

#include <span>
#include <vector>

#include "ariel_fast/kernels/window.hpp"

namespace ariel_fast {

enum class Dip { kWhole, kNone, kCut, kGrazing };

struct TransitCheck {
  /// The best window, on a quartic drift.
  WindowFit fit;
  Dip dip = Dip::kNone;
  /// From the samples off the ramps, and its standard deviation.
  double depth = 0;
  double error = 0;
  /// The error of a depth that failed assumptions may cause.
  double doubt = 0;
  /// The same for limb darkening at 2 µm and beyond.
  double darkening = 0;
  /// The transit is not flat, centred and whole.
  bool broken = false;
  /// The residuals hold slow structure.
  bool poor_fit = false;
};

/// `x` rises from -1 to 1, and `white` is finite, near 1 and at least 20 samples long.
TransitCheck check_transit(std::span<const double> x, std::span<const double> white);

/// The finite curve's samples far from the median of the four around them, which follows any ramp.
std::vector<Index> find_spikes(std::span<const double> white);

}  // namespace ariel_fast
