// From a detector's raw 16-bit reads to binned, calibrated time series, in one pass.
//
// Every step that treats reads one by one is folded into two polynomials for each pixel. The
// recipe of the Ariel Data Challenge is:
//
//   Response pixel;
//   pixel.then({offset, 1 / gain});                                // ADC
//   pixel.then({c0, c1, c2, c3, c4, c5});                          // linearity
//   pixel.then({-dark * early_time, 1}, {-dark * late_time, 1});   // dark current
//   pixel.then({0, 1 / flat});                                     // flat field
//
// `bin_pairs` then takes late minus early, rejects cosmic rays and averages in time.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ariel_fast/runtime/parallel.hpp"
#include "ariel_fast/runtime/view.hpp"

namespace ariel_fast::calibration {

/// Coefficients, lowest power first.
using Polynomial = std::array<double, 6>;

/// What one pixel's early and late raw reads are worth. It starts as the raw value itself.
struct Response {
  Polynomial early{0, 1};
  Polynomial late{0, 1};

  /// Appends a step. Throws std::invalid_argument if the whole would pass the fifth degree.
  void then(const Polynomial& on_early, const Polynomial& on_late);
  void then(const Polynomial& on_both) { then(on_both, on_both); }
};

/// The reads of some pixels: early, late, early, late, ...
struct Reads {
  /// Each pixel's first read.
  std::span<const std::uint16_t* const> pixels;
  /// The number of reads of each pixel.
  Index count = 0;
  /// The distance from one read of a pixel to its next. 1 is the fastest.
  Index stride = 1;
};

struct Binning {
  /// The pairs of reads in one bin.
  Index pairs = 1;
  /// A pair that stands this many standard deviations above the median of its neighbours in time
  /// is replaced by that median. The deviation is the pixel's own scatter. 0 replaces nothing.
  double cosmic_sigma = 0;
};

/// What was seen in one pixel.
struct PixelReport {
  /// The mean of all bins.
  double level = 0;
  /// Pairs whose late read is at the top of the converter's range.
  std::int32_t saturated = 0;
  /// Pairs that were replaced.
  std::int32_t cosmic_rays = 0;
};

/// Writes the mean of late minus early in each bin to `binned`, which is (pixels, bins) with
/// contiguous rows. Reads past the last bin are ignored. T, float or double, is the precision of
/// the arithmetic too. Throws std::invalid_argument if the shapes disagree.
template <class T>
std::vector<PixelReport> bin_pairs(const Reads& reads, std::span<const Response> responses,
                                   const Binning& binning, MatrixView<T> binned,
                                   const Execution& execution = {});

}  // namespace ariel_fast::calibration
