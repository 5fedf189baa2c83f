// The weighted moving mean of a spectrum.
#pragma once

#include <span>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast {

/// Averages `width` channels around each one, without crossing from one run of equal `sensor` to
/// the next. `weights` are inverse variances, and all inputs finite. A window without weight gets
/// the mean 0 and an infinite variance.
void smooth_spectrum(std::span<const double> values, std::span<const double> weights,
                     std::span<const Index> sensor, Index width, std::span<double> mean,
                     std::span<double> variance);

}  // namespace ariel_fast
