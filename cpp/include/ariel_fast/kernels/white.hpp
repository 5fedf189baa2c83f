// The level and noise of each channel, and the weighted mean of the channels.
#pragma once

#include <span>
#include <vector>

#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast {

struct ChannelStatistics {
  /// The mean of the finite points.
  std::vector<double> level;
  /// The standard deviation of one point, from the steps between successive finite points.
  std::vector<double> noise;
};

/// Of each column of `flux` (times x channels). Too few finite points give NaN.
ChannelStatistics channel_statistics(const RealMatrix& flux);

/// For each row, Σ weight * flux / Σ weight * level over its finite points, or NaN with none.
std::vector<double> white_curve(const RealMatrix& flux, std::span<const double> weights,
                                std::span<const double> level);

}  // namespace ariel_fast
