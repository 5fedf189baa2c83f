// Averaging the channels of a light-curve table into wider bins. Points that are not finite are
// left out. `flux` is (times, channels); `flux_err` has the same shape, or is empty.
#pragma once

#include <span>
#include <vector>

#include "ariel_fast/runtime/parallel.hpp"
#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast {

/// Sums over the times of each channel, from which its level and its noise follow.
struct ChannelSums {
  std::vector<double> points, flux;
  /// The points that have a positive error, and the sum of its square.
  std::vector<double> errors, variance;
  /// The pairs of successive points, and the sum of their absolute difference.
  std::vector<double> pairs, change;
};

ChannelSums sum_channels(const RealMatrix& flux, const RealMatrix& flux_err,
                         const Execution& execution = {});

/// How each channel enters its bin. Every span has one value for each channel.
struct BinPlan {
  /// The channel's bin, or a negative number for none.
  std::span<const Index> bin;
  /// One over the channel's level.
  std::span<const double> scale;
  /// One over the variance of the scaled channel. That variance stands in for a missing error.
  std::span<const double> weight;
};

/// Writes the weighted mean of each bin's scaled channels to `binned` (times, bins), with NaN where
/// a bin has no point, and its error to `binned_err` unless `flux_err` is empty.
///
/// Returns, for each channel, the sum of its bin's curve over the times at which the channel has a
/// point. The channel's own sum divided by this is its level relative to that curve.
std::vector<double> average_channels(const RealMatrix& flux, const RealMatrix& flux_err,
                                     const BinPlan& plan, MatrixView<double> binned,
                                     MatrixView<double> binned_err,
                                     const Execution& execution = {});

}  // namespace ariel_fast
