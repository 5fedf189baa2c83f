// One transit seen in many channels, each with its own radius and limb darkening.
#pragma once

#include <span>

#include "ariel_fast/runtime/parallel.hpp"
#include "ariel_fast/transit/model.hpp"

namespace ariel_fast {

/// `transit_curve` for every channel, and far cheaper than a call for each if `slopes` is empty.
///
/// `limb` is channels x (0, 2 or 4) coefficients; a row stride of 0 shares them. `flux` is times x
/// channels with contiguous rows. `slopes` is empty, or each channel's slopes one under another.
void transit_channels(std::span<const double> time, double exposure, const Orbit& orbit,
                      std::span<const double> radius_ratio, MatrixView<const double> limb,
                      MatrixView<double> flux, MatrixView<double> slopes = {},
                      const Execution& execution = {});

}  // namespace ariel_fast
